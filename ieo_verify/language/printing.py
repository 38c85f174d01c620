"""Terms and shapes as text, in the user's names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from ..core.shapes import Both, Element, Erring, Like, Limit, Listed, Ordered, Shape, terms_of
from ..core.sorts import BOOL, REAL, Enumeration, Uninterpreted, Vector, as_written, axes_of
from ..core.spec import Spec
from ..core.terms import Op, Role, Symbol, Term, build
from ..core.traversal import symbols_of
from . import limits
from .folding import Names, names_of

_BOTH, _LIMIT, _BINDER, _IMPLIES, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _ATOM = range(
    12
)
_INFIX = {
    Op.IMPLIES: _IMPLIES,
    Op.OR: _OR,
    Op.AND: _AND,
    **dict.fromkeys((Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE), _COMPARE),
    Op.ADD: _SUM,
    Op.SUB: _SUM,
    Op.MUL: _PRODUCT,
    Op.DIV: _PRODUCT,
    Op.MATVEC: _PRODUCT,
}


class _Part(NamedTuple):
    """Something still to print, with parentheses if it binds more loosely than `level`."""

    item: Term | Shape
    level: int
    labels: Mapping[Symbol, str]


_Pieces: TypeAlias = Sequence[str | _Part]


def show(term: Term, spec: Spec | None = None, *, width: int = limits.SHOWN_CHARACTERS) -> str:
    """With a spec, its `def`s are folded back. Text beyond `width` characters becomes `…`."""
    return Printer(names_of(spec), spec.constants if spec else {}).text(term, width)


def show_shape(shape: Shape, spec: Spec | None = None) -> str:
    """As `show`. The shape itself is spelt out, and the oracles inside it go by their names."""
    printer = Printer(names_of(spec), spec.constants if spec else {})
    return printer.text(shape, limits.SHOWN_CHARACTERS)


class Printer:
    """Prints from left to right off a stack: depth costs nothing, and it can stop at any point."""

    def __init__(self, names: Names, constants: Mapping[str, int | Fraction]) -> None:
        self.names, self.constants = names, constants
        self._calls: dict[Term, tuple[str, tuple[Term, ...]] | None] = {}

    def text(self, root: Term | Shape, width: int) -> str:
        free = symbols_of([root] if isinstance(root, Term) else terms_of(root))
        labels = self.labelled(
            sorted(free, key=lambda s: (s.copy, s.role is Role.BOUND)), {}, set()
        )
        return self.text_under(root, labels, width)

    def text_under(self, root: Term | Shape, labels: Mapping[Symbol, str], width: int) -> str:
        written: list[str] = []
        length = 0
        stack: list[str | _Part] = [_Part(root, _BOTH, labels)]
        while stack and length <= width:
            piece = stack.pop()
            if isinstance(piece, str):
                written.append(piece)
                length += len(piece)
            elif piece.item is not root and piece.item in self.names.shapes:
                assert not isinstance(piece.item, Term)
                stack.append(self.names.shapes[piece.item])
            else:
                item, wanted, labels = piece
                level, pieces = (
                    self._term(item, labels)
                    if isinstance(item, Term)
                    else self._shape(item, labels)
                )
                stack += reversed(("(", *pieces, ")") if level < wanted else pieces)
        text = "".join(written)
        return text if length <= width else text[: width - 1] + "…"

    def labelled(
        self, symbols: Iterable[Symbol], outer: Mapping[Symbol, str], taken: set[str]
    ) -> dict[Symbol, str]:
        """Each symbol's name, with primes added where it would be read as something else."""
        symbols = list(symbols)
        labels, own = dict(outer), {symbol.name for symbol in symbols}
        for symbol in symbols:
            label = symbol.name
            while label in taken or (label != symbol.name and label in own):
                label += "'"
            taken.add(label)
            labels[symbol] = label
        return labels

    def bind(
        self, symbols: Sequence[Symbol], body: Term, labels: Mapping[Symbol, str]
    ) -> dict[Symbol, str]:
        """Labels for bound variables that hide no name which the body will show."""
        taken: set[str] = set()
        seen, stack = {body}, [body]
        while stack:
            term = stack.pop()
            call = self._call(term) or self.names.built_in(term)
            if call:
                taken.add(call[0])
            elif term.op is Op.SYMBOL and term.ref in body.free and term.ref not in symbols:
                taken.add(labels.get(term.ref, term.ref.name))
            elif term.op is Op.NAMED:
                taken.add(term.ref)
            elif term.op is Op.VALUE and isinstance(term.sort, Enumeration):
                taken.add(_value(term)[1])
            new = {arg for arg in (call[1] if call else term.args) if isinstance(arg, Term)} - seen
            seen |= new
            stack += new
        return self.labelled(symbols, labels, taken)

    def count(self, limit: Limit) -> str:
        """The `const` that the limit is, or else the number."""
        names = limit.constants
        exact = len(names) == 1 and self.constants.get(names[0]) == limit.queries
        return names[0] if exact else str(limit.queries)

    def _shape(self, shape: Shape, labels: Mapping[Symbol, str]) -> tuple[int, _Pieces]:
        match shape:
            case Element(term):
                return self._term(term, labels)
            case Listed():
                return _ATOM, ("{", *_listed(shape.terms, labels), "}")
            case Like(variable, subject, condition):
                inner = self.bind([variable], condition, labels)
                head = (f"{{{inner[variable]} like ", _Part(subject, _BINDER, labels))
                return _ATOM, (*head, " | ", _Part(condition, _BINDER, inner), "}")
            case Ordered(items):
                return _ATOM, ("[", *_listed(items, labels), "]")
            case Both(left, right):
                return _BOTH, (_Part(left, _BOTH, labels), " & ", _Part(right, _LIMIT, labels))
            case Limit(operand):
                return _LIMIT, (_Part(operand, _BINDER, labels), f" limit {self.count(shape)}")
            case Erring(operand):
                return self._shape(operand, labels)

    def _call(self, term: Term) -> tuple[str, tuple[Term, ...]] | None:
        """The term as a `def` or a function, with its arguments."""
        if term not in self._calls:
            call = self.names.fold(term) if term.args else None
            self._calls[term] = call or (
                (term.ref.name, term.args) if term.op is Op.APPLY else None
            )
        return self._calls[term]

    def _term(self, term: Term, labels: Mapping[Symbol, str]) -> tuple[int, _Pieces]:
        op, args = term.op, term.args

        def part(position: int, level: int) -> _Part:
            return _Part(args[position], level, labels)

        if call := self._call(term):
            passed = [arg.args[0] if arg.op is Op.FILL else arg for arg in call[1]]
            bare = not passed and (op is not Op.APPLY or args)
            return _ATOM, (call[0],) if bare else _applied(call[0], passed, labels)
        if built_in := self.names.built_in(term):
            return _ATOM, _applied(*built_in, labels)
        if op in _INFIX:
            return _INFIX[op], _infix(term, labels)
        match op:
            case Op.VALUE:
                level, text = _value(term)
                return level, (text,)
            case Op.SYMBOL:
                return _ATOM, (labels.get(term.ref, term.ref.name),)
            case Op.NAMED:
                return _ATOM, (term.ref,)
            case Op.NOT:
                return _NOT, ("not ", part(0, _NOT))
            case Op.NEG:
                return _SIGN, ("-", part(0, _ATOM))
            case Op.INDEX | Op.GATHER | Op.ROW:
                return _ATOM, (part(0, _ATOM), "[", part(1, _BINDER), "]")
            case Op.IF:
                condition = ("if ", part(0, _IMPLIES), " then ", part(1, _IMPLIES))
                return _BINDER, (*condition, " else ", part(2, _BINDER))
            case Op.FORALL:
                return _BINDER, self._forall(term, labels)
            case Op.HAS:
                return _COMPARE, (part(1, _SUM), " in ", part(0, _SUM))
            case Op.COVERS:
                return _COMPARE, (part(0, _SUM), " within {", *_listed(args[1:], labels), "}")
            case Op.FILL | Op.ONEHOT if isinstance(term.sort, Vector):
                return _ATOM, _applied(op.value, (*args, term.sort), labels)
            case Op.VECTOR if axes := axes_of(term.sort):
                width = axes[1].length
                rows = (build(op, *args[i : i + width]) for i in range(0, len(args), width))
                return _ATOM, _applied(op.value, rows, labels)
            case Op.RUNS:
                return _ATOM, ("vector(", *_runs(term, labels), ")")
            case Op.CAST:
                return _ATOM, _applied(term.sort.name, args, labels)
        return _ATOM, _applied(op.value, args, labels)

    def _forall(self, term: Term, labels: Mapping[Symbol, str]) -> _Pieces:
        symbols, body = [term.ref], term.args[0]
        while body.op is Op.FORALL and body.ref not in symbols and not self._call(body):
            symbols.append(body.ref)
            body = body.args[0]
        inner = self.bind(symbols, body, labels)
        return (f"forall {typed(symbols, inner)}. ", _Part(body, _BINDER, inner))


def typed(symbols: Iterable[Symbol], labels: Mapping[Symbol, str]) -> str:
    return ", ".join(f"{labels[symbol]}: {as_written(symbol.sort)}" for symbol in symbols)


def _infix(term: Term, labels: Mapping[Symbol, str]) -> _Pieces:
    level, first = _INFIX[term.op], term.args[0]
    # A run of `+`, `and` or `or` is read as one term, so an inner one keeps its parentheses.
    leftward = level in (_SUM, _PRODUCT) and not (term.op is first.op is Op.ADD)
    pieces: list[str | _Part] = [_Part(first, level if leftward else level + 1, labels)]
    for arg in term.args[1:]:
        pieces += (f" {term.op} ", _Part(arg, level + (term.op is not Op.IMPLIES), labels))
    return pieces


def _applied(name: str, args: Iterable[Term | Vector], labels: Mapping[Symbol, str]) -> _Pieces:
    return (name + "(", *_listed(args, labels), ")")


def _listed(
    items: Iterable[Term | Shape | Vector], labels: Mapping[Symbol, str]
) -> Iterator[str | _Part]:
    for position, item in enumerate(items):
        if position:
            yield ", "
        yield item.extent if isinstance(item, Vector) else _Part(item, _BOTH, labels)


def _runs(vector: Term, labels: Mapping[Symbol, str]) -> Iterator[str | _Part]:
    for position, (first, (length, step)) in enumerate(zip(vector.args, vector.ref, strict=True)):
        yield from (", " * bool(position), _Part(first, _PRODUCT, labels))
        yield f" ×{length}" * (length > 1) + f" in steps of {step}" * bool(step and length > 1)


def _value(term: Term) -> tuple[int, str]:
    sort, value = term.sort, term.ref
    if sort == BOOL:
        return _ATOM, "true" if value else "false"
    if isinstance(sort, Enumeration) and 0 <= value < len(sort.members):
        return _ATOM, sort.members[value]
    if isinstance(sort, Enumeration | Uninterpreted):
        return _ATOM, f"{sort.name}#{value}"
    text = number(Fraction(value) if sort == REAL else value)
    return _PRODUCT if "/" in text else _SIGN if value < 0 else _ATOM, text


def number(value: int | Fraction) -> str:
    """Exact text that reads back with the same sort: `2`, `2.0`, `0.25`, `1/3`."""
    if isinstance(value, int):
        return str(value)
    places = value.denominator.bit_length()
    scaled = abs(value) * 10**places
    if scaled.denominator != 1:
        return str(value)
    whole, part = divmod(int(scaled), 10**places)
    return f"{'-' * (value < 0)}{whole}.{str(part).zfill(places).rstrip('0') or '0'}"
