"""Quick evaluation in floating point, to sift proposals before the kernel sees them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from ...core.sorts import INT, REAL, Sort, Vector, item_of
from ...core.terms import Op, Symbol, Term
from ...core.worlds import Structure, Value
from ...kernel.errors import Undecided
from ...kernel.evaluate import MOST_CASES, Valuation, clamp, domain, entrywise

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
        self._inner: dict[tuple[Symbol, Value], Valuation] = {}  # shared between formulas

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
        for point in points:
            if (bound, point) not in self._inner:
                self._inner[bound, point] = self.under({**self.values, bound: point}, cases)
            if not self._inner[bound, point].of(body):
                return False
        return True

    def operate(self, term: Term, args: list[Value]) -> Value:
        operation = _in_floats(term)
        try:
            return super().operate(term, args) if operation is None else operation(args)
        except (OverflowError, ValueError) as error:
            raise Undecided("a number is too large") from error


@lru_cache(maxsize=4096)
def _in_floats(term: Term) -> Callable[[list[Value]], Value] | None:
    """How to work the term out, unless the exact way will do."""
    op = term.op
    if all(item_of(each.sort) != REAL for each in (term, *term.args)):
        return None
    if op in _ON_FLOATS:
        return lambda args: entrywise(_ON_FLOATS[op], [*map(_inexact, args)])
    if op in (Op.EQ, Op.NE):
        return lambda args: _close(args) == (op is Op.EQ)
    if op is Op.RANK and term.args[0].op in (Op.ADD, Op.SUB):
        return _rank
    return _softmax if op is Op.SOFTMAX else None


def _inexact(value: Value) -> Value:
    return value if isinstance(value, tuple) else float(value)


def _close(args: list[Value]) -> bool:
    close = args[0] == args[1] or entrywise(lambda a, b: abs(a - b) < _SLACK, args)
    return all(close) if isinstance(close, tuple) else bool(close)


def _rank(args: list[Value]) -> int:
    """Rounding keeps the ties that a sum has in exact arithmetic."""
    vector, k = args
    order = sorted(range(len(vector)), key=lambda i: -round(vector[i], 9))
    return order[int(clamp(k - 1, len(vector)))]


def _softmax(args: list[Value]) -> tuple[float, ...]:
    top = max(args[0])
    weights = [math.exp(entry - top) for entry in args[0]]
    total = math.fsum(weights)
    return tuple([weight / total for weight in weights])
