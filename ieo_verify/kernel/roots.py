"""Whether equations F have a root in a box, by Krawczyk's test.

F is evaluated with the whole box as its argument. That succeeds only if every comparison, rank and
floor on the way comes out alike all over the box, so F is smooth there. If x - A·F(x) then maps
the box into its interior, for some matrix A, it has a fixed point, and that is the one root.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache

from ..core.roots import Root, unknown
from ..core.terms import Symbol, Term
from .errors import Undecided
from .intervals import Interval
from .reals import Coordinate, Number, bounds_of

Evaluate = Callable[[Term, Mapping[Symbol, Number]], Number]

_DIGITS = 30
_MOST_EQUATIONS = 16


def value_of(root: Root, evaluate: Evaluate) -> Number:
    """Raises Undecided unless the test shows that the root exists."""
    if not 0 <= root.coordinate < len(root.near) == len(root.equations) <= _MOST_EQUATIONS:
        raise Undecided("a root needs one equation for each of a few unknowns")
    return _solution(root._replace(coordinate=0), evaluate)[root.coordinate]


@cache
def _solution(root: Root, evaluate: Evaluate) -> tuple[Number, ...]:
    symbols = [unknown(i) for i in range(len(root.near))]
    box = [Coordinate(root._replace(coordinate=i)) for i in range(len(symbols))]
    anywhere = {symbol: each.number for symbol, each in zip(symbols, box, strict=True)}
    centre = dict(zip(symbols, root.near, strict=True))
    values = [evaluate(equation, anywhere) for equation in root.equations]
    misses = [bounds_of(evaluate(equation, centre), _DIGITS) for equation in root.equations]
    slopes = [[each.slope(value, _DIGITS) for value in values] for each in box]
    rough = [[Fraction(slope.low) for slope in row] for row in zip(*slopes, strict=True)]
    for i, row in enumerate(_inverse(rough)):
        spread = sum(_distance(row, column, int(i == j)) for j, column in enumerate(slopes))
        if root.radius <= 0 or _distance(row, misses, 0) + spread * root.radius >= root.radius:
            raise Undecided("the equations were not shown to have a root there")
    for each in box:
        each.zeros = tuple(values)
    return tuple(anywhere.values())


def _distance(row: Sequence[Fraction], column: Sequence[Interval], target: int) -> Fraction:
    """The most by which their product misses the target."""
    total = Interval.around(-target, _DIGITS)
    for factor, entry in zip(row, column, strict=True):
        total += Interval.around(factor, _DIGITS) * entry
    return max(abs(Fraction(total.low)), abs(Fraction(total.high)))


def _inverse(matrix: Sequence[Sequence[Fraction]]) -> list[list[Fraction]]:
    """By Gauss-Jordan. The test is sound whatever this returns."""
    size = len(matrix)
    rows = [[*row, *(Fraction(i == j) for j in range(size))] for i, row in enumerate(matrix)]
    for i in range(size):
        rows[i:] = sorted(rows[i:], key=lambda row: not row[i])
        pivot = [entry / (rows[i][i] or 1) for entry in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[size:] for row in rows]
