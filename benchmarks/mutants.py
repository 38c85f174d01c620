"""The small changes that `mutation.py` makes to a module, one at a time."""

import ast
import copy
from collections import Counter
from dataclasses import dataclass

OPERATORS = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
}
_PAIRS = "all any, min max, conjoin disjoin, TRUE FALSE, AND OR, LT LE, GT GE, EQ NE, ADD SUB, "
_PAIRS += "MAX MIN, lt le, gt ge, low high, actual other, one two, down up, top bottom"
NAMES = {a: b for pair in _PAIRS.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
UNWRAPPED = {"negate", "abs", "everywhere", "reversed"}


def changes(node):
    """What may stand in the node's place."""

    def but(**fields):
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.Compare(ops=ops):
            for i, op in enumerate(ops):
                yield but(ops=[*ops[:i], OPERATORS[type(op)](), *ops[i + 1 :]])
        case ast.BinOp(op=op) if type(op) in OPERATORS:
            yield but(op=OPERATORS[type(op)]())
        case ast.BoolOp(values=values):
            for i in range(len(values)):
                rest = values[:i] + values[i + 1 :]
                yield but(values=rest) if rest[1:] else rest[0]
        case ast.UnaryOp(op=ast.Not() | ast.USub(), operand=operand):
            yield operand
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
        case ast.Constant(value=bool(value)):
            yield but(value=not value)
        case ast.Constant(value=int(value)) if value < 10:  # larger ones are limits on effort
            yield but(value=value + 1)
        case ast.Name(id=name, ctx=ast.Load()) if name in NAMES:
            yield but(id=NAMES[name])
        case ast.Attribute(attr=name, ctx=ast.Load()) if name in NAMES:
            yield but(attr=NAMES[name])
        case ast.Call(func=ast.Name(id=name), args=[argument]) if name in UNWRAPPED:
            yield argument
        case ast.Call(func=ast.Name(id="conjoin" | "disjoin"), args=[ast.List(elts=items)]):
            for i in range(len(items)):
                yield but(args=[ast.List(items[:i] + items[i + 1 :], ast.Load())])
        case ast.Expr(value=ast.Call() | ast.Yield()) | ast.AugAssign() | ast.Raise():
            yield ast.Pass()
        case ast.If(test=test, body=[ast.Return() | ast.Continue()], orelse=[]):
            yield but(test=ast.copy_location(ast.Constant(False), test))


@dataclass(frozen=True)
class Mutant:
    name: str  # has no line number, so that it outlives edits elsewhere
    place: str
    line: int
    lines: range  # a test must run one of these to notice
    is_global: bool
    module: ast.Module
    top: ast.stmt
    old: ast.AST
    new: ast.AST

    def _changed(self, root):
        new = ast.copy_location(copy.copy(self.new), self.old)
        return ast.fix_missing_locations(_replaced(root, self.old, new))

    def tree(self):
        return self._changed(self.module)

    def statement(self):
        return self._changed(self.top)


def _replaced(node, old, new):
    if node is old:
        return new
    if isinstance(node, list):
        return [_replaced(each, old, new) for each in node]
    inside = not hasattr(node, "lineno") or node.lineno <= old.lineno <= node.end_lineno
    if not isinstance(node, ast.AST) or not inside:
        return node
    changed = copy.copy(node)
    for field, value in ast.iter_fields(node):
        setattr(changed, field, _replaced(value, old, new))
    return changed


def _sites(node, place, statement):
    """Each node that runs, with its function and statement. The code's checks on itself stay."""
    if isinstance(node, ast.Assert) or getattr(node, "arg", None) == "strict":
        return
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        place = (*place, node.name)
        kept = ast.FunctionDef if isinstance(node, ast.ClassDef) else ast.stmt
        children = [each for each in node.body if isinstance(each, kept)]
    else:
        statement = node if isinstance(node, ast.stmt | ast.pattern) else statement
        yield node, place, statement
        annotation = getattr(node, "annotation", None)
        children = [each for each in ast.iter_child_nodes(node) if each is not annotation]
    for child in children:
        yield from _sites(child, place, statement)


def _brief(node):
    text = ast.unparse(node).splitlines()[0].replace("'", '"')
    return text if len(text) <= 70 else text[:67] + "..."


def mutants(path, label):
    module = ast.parse(path.read_text(encoding="utf-8"))
    seen = Counter()
    for top in module.body:
        for node, place, statement in _sites(top, (), top):
            for new in changes(node):
                name = f"{label} {'.'.join(place) or '(module)'}: {_brief(node)} -> {_brief(new)}"
                seen[name] += 1
                name += f" #{seen[name]}" * (seen[name] > 1)
                first, last = (statement.lineno, node.end_lineno) if place else (1, 10_000)
                lines = range(first, last + 1)
                where = ".".join(place)
                yield Mutant(name, where, node.lineno, lines, not place, module, top, node, new)
