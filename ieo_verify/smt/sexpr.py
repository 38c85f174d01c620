"""Reading z3's values and function definitions."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

from ..core.sorts import INT, REAL
from ..core.terms import Op, Role, Symbol, Term, build, literal, var
from ..core.worlds import Structure, Value
from ..kernel import reals
from ..kernel.errors import Undecided
from ..kernel.evaluate import constant, evaluate

Expression: TypeAlias = Any  # a token, or a list of expressions

_OPS = {str(op): op for op in Op if not op.isalpha() or op in (Op.NOT, Op.AND, Op.OR)} | {
    "=": Op.EQ,
    "=>": Op.IMPLIES,
    "ite": Op.IF,
    "to_int": Op.FLOOR,
}


def parse(text: str) -> list[Expression]:
    stack: list[list[Expression]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text)):
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = stack.pop()
            stack[-1].append(finished)
        else:
            stack[-1].append(token)
    return stack[0]


def value_of(expression: Expression) -> Value:
    """Raises Undecided for a number that the kernel has no form for."""
    term = term_of(expression, {}, {})
    return term.ref if term.op is Op.VALUE else evaluate(term, Structure(), {})


def definitions_of(model: Expression) -> dict[str, tuple[list[str], Expression]]:
    """The parameters and body of each function in the reply to `get-model`."""
    found = (entry for entry in model if entry[0] == "define-fun")
    return {name: ([p for p, _ in parameters], body) for _, name, parameters, _, body in found}


def term_of(
    expression: Expression,
    names: Mapping[str, Term],
    definitions: Mapping[str, tuple[list[str], Expression]],
) -> Term:
    def inner(part: Expression) -> Term:
        return term_of(part, names, definitions)

    match expression:
        case "true" | "false":
            return literal(expression == "true")
        case str() if expression[0].isdigit():
            return literal(Fraction(expression), REAL if "." in expression else INT)
        case str() if expression in names:
            return names[expression]
        case ["let", bindings, body]:
            return term_of(body, {**names, **{n: inner(e) for n, e in bindings}}, definitions)
        case ["root-obj", polynomial, which]:
            return _root(polynomial, int(which))
        case [str(head), *rest] if head in definitions:
            parameters, body = definitions[head]
            return term_of(body, dict(zip(parameters, map(inner, rest), strict=True)), definitions)
        case [str(head), *rest]:
            return _operation(head, [inner(part) for part in rest])
    raise Undecided("z3 gave a value that cannot be read")


def _operation(head: str, args: Sequence[Term]) -> Term:
    match head, args:
        case "to_real", [number]:
            return number
        case "-", [number]:
            return build(Op.NEG, number)
        case "^", [base, power] if power.op is Op.VALUE and power.ref in range(1, 9):
            return _operation("*", [base] * power.ref)
        case "div", [top, bottom]:
            return build(Op.FLOOR, build(Op.DIV, top, bottom))
        case "mod", [top, bottom]:
            return build(Op.SUB, top, build(Op.MUL, bottom, _operation("div", args)))
        case "*" | "-", _:
            return reduce(lambda a, b: build(_OPS[head], a, b), args)
        case _ if head in _OPS:
            return build(_OPS[head], *args)
    raise Undecided("z3 gave a value that cannot be read")


def _root(polynomial: Expression, which: int) -> Term:
    """Right for a quadratic. The kernel rejects the result for any other."""
    x = Symbol("x", REAL, Role.BOUND)
    term = term_of(polynomial, {"x": var(x)}, {})
    below, c, above = (evaluate(term, Structure(), {x: point}) for point in (-1, 0, 1))
    a, b = Fraction(above + below, 2) - c, Fraction(above - below, 2)
    if not a:
        raise Undecided("z3 gave an algebraic number of high degree")
    spread = reals.exp(reals.divide(reals.log((b * b - 4 * a * c) / (4 * a * a)), 2))
    return constant(reals.bounded(-b / (2 * a) + (spread if which == 2 else -spread)), REAL)
