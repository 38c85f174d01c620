"""Quick evaluation in floating point, to sift proposals before the kernel sees them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence

from ..core.sorts import INT, REAL, Sort, Vector, item_of
from ..core.terms import Op, Symbol, Term
from ..core.worlds import Structure, Value
from ..kernel.errors import Undecided
from ..kernel.evaluate import MOST_CASES, Valuation, domain, entrywise

_SLACK = 1e-10

_ON_FLOATS: Mapping[Op, Callable[..., Value]] = {
    Op.ADD: lambda *numbers: sum(numbers),
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: lambda left, right: left / right if right else 0,
    Op.LT: lambda left, right: left < right - _SLACK,
    Op.LE: lambda left, right: left <= right + _SLACK,
    Op.GT: lambda left, right: left > right + _SLACK,
    Op.GE: lambda left, right: left >= right - _SLACK,
    Op.FLOOR: lambda number: math.floor(number + _SLACK),
    Op.LOG: lambda number: math.log(number) if number > 0 else 0,
    Op.EXP: math.exp,
}


def floats(value: Value) -> Value:
    return tuple(map(float, value)) if isinstance(value, tuple) else float(value)


class Approximation(Valuation):
    """A quantifier over an infinite sort is tried at a few points, and at `vectors`' opposites."""

    def __init__(
        self,
        structure: Structure,
        values: Mapping[Symbol, Value],
        vectors: Sequence[tuple[float, ...]],
        cases: int = 1,
    ) -> None:
        super().__init__(structure, values, cases)
        self._vectors = vectors

    def under(self, values: Mapping[Symbol, Value], cases: int) -> Valuation:
        return Approximation(self.structure, values, self._vectors, cases)

    def points(self, sort: Sort) -> Sequence[Value]:
        if isinstance(sort, Vector) and sort.item == REAL:
            fitting = (v for v in self._vectors if len(v) == sort.length)
            return [(0,) * sort.length, *(tuple(-entry for entry in v) for v in fitting)]
        if sort in (INT, REAL):
            return (0, 1, 2, 3, -1)
        return domain(sort, self.structure) or ()

    def every(self, bound: Symbol, body: Term) -> bool:
        points = self.points(bound.sort)
        cases = self.cases * len(points)
        if cases > MOST_CASES:
            raise Undecided("too many cases")
        return all(self.under({**self.values, bound: point}, cases).of(body) for point in points)

    def operate(self, term: Term, args: list[Value]) -> Value:
        try:
            if term.op in _ON_FLOATS and any(
                item_of(arg.sort) == REAL for arg in (term, *term.args)
            ):
                return entrywise(
                    _ON_FLOATS[term.op],
                    [floats(a) if not isinstance(a, tuple) else a for a in args],
                )
            if (
                term.op in (Op.EQ, Op.NE)
                and args[0] != args[1]
                and item_of(term.args[0].sort) == REAL
            ):
                close = entrywise(lambda left, right: abs(left - right) < _SLACK, args)
                return (all(close) if isinstance(close, tuple) else close) == (term.op is Op.EQ)
            if term.op is Op.RANK and term.args[0].op in (Op.ADD, Op.SUB):
                args = [tuple(round(entry, 9) for entry in args[0]), args[1]]  # keeps ties
            if term.op is Op.SOFTMAX:
                top = max(args[0])
                weights = [math.exp(entry - top) for entry in args[0]]
                total = math.fsum(weights)
                return tuple(weight / total for weight in weights)
        except (OverflowError, ValueError) as error:
            raise Undecided("a number is too large") from error
        return super().operate(term, args)
