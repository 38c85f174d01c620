"""The built-in functions. Each is one entry: how it is called, and the term that it stands for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial, reduce
from typing import NamedTuple

from ..core.operations import Op, Operand
from ..core.sorts import INT, REAL, Vector
from ..core.terms import Role, Symbol, Term, build, literal, var
from ..core.typecheck import misfit


class BuiltIn(NamedTuple):
    usage: str  # with `...` if the last argument may be repeated
    takes: tuple[Operand, ...]
    expand: Callable[..., Term]

    @property
    def name(self) -> str:
        return self.usage.partition("(")[0]

    def accepts(self, count: int) -> bool:
        return count == len(self.takes) or (count > len(self.takes) and "..." in self.usage)


def _first_that(wins: Op, *args: Term) -> Term:
    return reduce(lambda a, b: build(Op.IF, build(wins, a, b), a, b), args)


_max, _min = partial(_first_that, Op.GE), partial(_first_that, Op.LE)
_A, _V = Operand.NUMBERS, Operand.SCORES
_ONE = literal(1)

BUILT_INS = (
    BuiltIn("argmax(v)", (_V,), lambda v: build(Op.RANK, v, _ONE)),
    BuiltIn("rank(v, k)", (_V, Operand.POSITION), partial(build, Op.RANK)),
    BuiltIn("argsort(v)", (_V,), partial(build, Op.ARGSORT)),
    BuiltIn("max(v)", (_V,), partial(build, Op.MAX)),
    BuiltIn("min(v)", (_V,), partial(build, Op.MIN)),
    BuiltIn("max(a, b, ...)", (_A, _A), _max),
    BuiltIn("min(a, b, ...)", (_A, _A), _min),
    BuiltIn("sum(v)", (_V,), partial(build, Op.SUM)),
    BuiltIn("softmax(v)", (_V,), partial(build, Op.SOFTMAX)),
    BuiltIn("abs(a)", (_A,), partial(build, Op.ABS)),
    BuiltIn("floor(a)", (_A,), partial(build, Op.FLOOR)),
    BuiltIn("log(a)", (_A,), partial(build, Op.LOG)),
)
NAMES = tuple(dict.fromkeys(each.name for each in BUILT_INS))


def calls_of(term: Term) -> Iterator[tuple[str, tuple[Term, ...]]]:
    """The names and arguments of the calls that expand to the term, the most telling first."""
    for built_in, paths in _expansions().get(term.op, ()):
        args = tuple(filter(None, (_follow(term, path) for path in paths)))
        fit = len(args) == len(paths) and not misfit(built_in.takes, [arg.sort for arg in args])
        if fit and built_in.expand(*args) is term:
            yield built_in.name, args


_Path = Sequence[tuple[Op, int]]  # the operations on the way down, each with the argument to take


@cache
def _expansions() -> dict[Op, list[tuple[BuiltIn, list[_Path]]]]:
    """By the operation at the top: the built-ins, and where their arguments end up."""
    samples = []
    for built_in in BUILT_INS:
        sorts = (INT if each is Operand.POSITION else Vector(REAL, 2) for each in built_in.takes)
        args = [var(Symbol("argument", sort, Role.BOUND, i)) for i, sort in enumerate(sorts)]
        samples.append((built_in.expand(*args), args, built_in))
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
