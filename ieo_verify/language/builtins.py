"""The built-in functions. Each is one entry: how it is called, and the term that it stands for."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial, reduce
from typing import NamedTuple

from ..core.operations import Op, Operand
from ..core.sorts import INT, REAL, Vector, matrix
from ..core.terms import Role, Symbol, Term, build, fill, literal, make, onehot, var
from ..core.typecheck import misfit
from . import limits
from .checking.constants import Constants


class Constant(enum.Enum):
    """An argument that is known when the spec loads."""

    LENGTH = enum.auto()  # passed as the sort of a vector of that length
    COUNT = enum.auto()  # likewise, but each entry is written out
    DIGITS = enum.auto()  # passed as a term


class BuiltIn(NamedTuple):
    usage: str  # with `...` if the last argument may be repeated
    takes: tuple[Operand, ...]
    expand: Callable[..., Term]
    then: tuple[Constant, ...] = ()

    @property
    def name(self) -> str:
        return self.usage.partition("(")[0]

    @property
    def arity(self) -> int:
        return len(self.takes) + len(self.then)

    def accepts(self, count: int) -> bool:
        return count == self.arity or (count > self.arity and "..." in self.usage)


def _first_that(wins: Op, *args: Term) -> Term:
    return reduce(lambda a, b: build(Op.IF, build(wins, a, b), a, b), args)


def _sigmoid(a: Term) -> Term:
    return build(Op.DIV, _ONE, build(Op.ADD, _ONE, _exp(build(Op.NEG, a))))


def _round(a: Term) -> Term:
    return build(Op.FLOOR, build(Op.ADD, a, literal(Fraction(1, 2))))


def _round_to(a: Term, digits: Term) -> Term:
    power = Fraction(10) ** int(Constants().value(digits) or 0)
    scale = literal(power, INT if power >= 1 else REAL)
    if digits.op is not Op.VALUE:  # a verdict's scope names each `const` that its terms hold
        scale = build(Op.ADD, scale, build(Op.MUL, _ZERO, digits))
    return build(Op.DIV, _round(build(Op.MUL, a, scale)), scale)


def _mean(v: Term) -> Term:
    assert isinstance(v.sort, Vector)
    return build(Op.DIV, _sum(v), _sum(fill(_ONE, v.sort)))  # a numeral would hide the `const`


def _topk(v: Term, like: Vector) -> Term:
    assert isinstance(v.sort, Vector)
    if v.sort.of(INT) == like:
        return build(Op.ARGSORT, v)
    ranks = (build(Op.RANK, v, literal(k + 1)) for k in range(like.length))
    return make(Op.VECTOR, tuple(ranks), like)


_max, _min = partial(_first_that, Op.GE), partial(_first_that, Op.LE)
_exp, _log, _sum = partial(build, Op.EXP), partial(build, Op.LOG), partial(build, Op.SUM)
_A, _V, _SCALAR = Operand.NUMBERS, Operand.SCORES, Operand.SCALAR
_N = (Constant.LENGTH,)
_ZERO, _ONE = literal(0), literal(1)

BUILT_INS = (
    BuiltIn("argmax(v)", (_V,), lambda v: build(Op.RANK, v, _ONE)),
    BuiltIn("rank(v, k)", (_V, Operand.POSITION), partial(build, Op.RANK)),
    BuiltIn("argsort(v)", (_V,), partial(build, Op.ARGSORT)),
    BuiltIn("max(v)", (_V,), partial(build, Op.MAX)),
    BuiltIn("min(v)", (_V,), partial(build, Op.MIN)),
    BuiltIn("max(a, b, ...)", (_A, _A), _max),
    BuiltIn("min(a, b, ...)", (_A, _A), _min),
    BuiltIn("sum(v)", (_V,), _sum),
    BuiltIn("softmax(v)", (_V,), partial(build, Op.SOFTMAX)),
    BuiltIn("abs(a)", (_A,), partial(build, Op.ABS)),
    BuiltIn("floor(a)", (_A,), partial(build, Op.FLOOR)),
    BuiltIn("log(a)", (_A,), _log),
    BuiltIn("exp(a)", (_A,), _exp),
    BuiltIn("sigmoid(a)", (_A,), _sigmoid),
    BuiltIn("relu(a)", (_A,), lambda a: _max(a, _ZERO)),
    BuiltIn("round(a)", (_A,), _round),
    BuiltIn("round(a, digits)", (_A,), _round_to, (Constant.DIGITS,)),
    BuiltIn("clip(a, low, high)", (_A, _A, _A), lambda a, low, high: _min(_max(a, low), high)),
    BuiltIn("mean(v)", (_V,), _mean),
    BuiltIn("dot(u, v)", (_V, _V), lambda u, v: _sum(build(Op.MUL, u, v))),
    BuiltIn("logsumexp(v)", (_V,), lambda v: _log(_sum(_exp(v)))),
    BuiltIn("log_softmax(v)", (_V,), lambda v: _log(build(Op.SOFTMAX, v))),
    BuiltIn("topk(v, k)", (_V,), _topk, (Constant.COUNT,)),
    BuiltIn("onehot(i, n)", (Operand.POSITION,), onehot, _N),
    BuiltIn("vector(a, ...)", (_SCALAR,), partial(build, Op.VECTOR)),
    BuiltIn("fill(a, n)", (_SCALAR,), fill, _N),
    BuiltIn("fill(a, m, n)", (_SCALAR,), lambda a, m, n: fill(a, matrix(INT, m, n)), 2 * _N),
)
NAMES = tuple(dict.fromkeys(each.name for each in BUILT_INS))


Call = tuple[str, Sequence[Term | Vector]]
"""A name with its arguments. A sort stands for its length."""


def calls_of(term: Term) -> Iterator[Call]:
    """The calls that expand to the term, the most telling first."""
    for built_in, paths in _expansions().get(term.op, ()):
        args = tuple(filter(None, (_follow(term, path) for path in paths)))
        if len(args) == len(paths) and not misfit(built_in.takes, [arg.sort for arg in args]):
            constants = _constants(built_in.then, term)
            if constants is not None and built_in.expand(*args, *constants) is term:
                yield built_in.name, (*args, *constants)


def _constants(kinds: Sequence[Constant], term: Term) -> Sequence[Term | Vector] | None:
    """What they would have to be."""
    match kinds:
        case [Constant.LENGTH | Constant.COUNT] if (
            isinstance(term.sort, Vector) and not term.sort.axes
        ):
            return [term.sort.of(INT)]
        case [Constant.LENGTH, Constant.LENGTH] if isinstance(term.sort, Vector):
            return term.sort.axes
        case [Constant.DIGITS]:
            scale = term.args[-1]
            digits = _follow(scale, [(Op.ADD, 1), (Op.MUL, 1)])
            if scale.op is Op.VALUE:
                digits = literal(len(str(scale.ref.numerator)) - len(str(scale.ref.denominator)))
            if digits and (value := Constants().value(digits)) is not None:
                return [digits] if -limits.DIGITS < value < limits.DIGITS else None
    return None if kinds else []


_Path = Sequence[tuple[Op, int]]  # the operations on the way down, each with the argument to take


@cache
def _expansions() -> dict[Op, list[tuple[BuiltIn, list[_Path]]]]:
    """By the operation at the top: the built-ins, and where their arguments end up."""
    samples = []
    for built_in in BUILT_INS:
        sorts = (INT if each.admits(INT) else Vector(REAL, 3) for each in built_in.takes)
        args = [var(Symbol("argument", sort, Role.BOUND, i)) for i, sort in enumerate(sorts)]
        then = (_ONE if each is Constant.DIGITS else Vector(INT, 2) for each in built_in.then)
        samples.append((built_in.expand(*args, *then), args, built_in))
    found: dict[Op, list[tuple[BuiltIn, list[_Path]]]] = {}
    for term, args, built_in in sorted(samples, key=lambda each: (-each[0].depth, len(each[1]))):
        found.setdefault(term.op, []).append((built_in, [_path(term, arg.ref) for arg in args]))
    return found


def _path(term: Term, symbol: Symbol) -> _Path:
    for position, arg in enumerate(term.args):
        if symbol in arg.free:
            return [(term.op, position), *_path(arg, symbol)]
    return []


def _follow(term: Term, path: _Path) -> Term | None:
    for op, position in path:
        if term.op is not op or position >= len(term.args):
            return None
        term = term.args[position]
    return term
