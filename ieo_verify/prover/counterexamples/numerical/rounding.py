"""From separating points in floating point to exact values.

The equations fix some columns, the *pivots*. The others are rounded, and the pivots solved for
again. They often come out rational, or as logarithms of rationals; and otherwise they are roots.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ....core.operations import Op
from ....core.roots import Root, unknown
from ....core.runs import SHORT
from ....core.sorts import BOOL, REAL, Vector, item_of
from ....core.terms import Symbol, Term, build, literal, subterms, var
from ....core.traversal import substitute
from ....core.worlds import Structure, Value
from ....kernel.errors import Undecided
from ....kernel.evaluate import evaluate
from .floats import Array
from .newton import independent, unit_rows
from .pairs import Pairs

_DIGITS = (0, 1, 2, 3, 6)
_MOST_POINTS = 16
_LARGEST_DENOMINATOR = 10**5
_PRECISION = 3e-13
_RADIUS = Fraction(1, 10**10)
_MOST_ROOTS = 4

Chart = Fraction | None
"""How a number is written: as a rational; or, with a temperature T, as T · log of a rational."""


def exact_values(pairs: Pairs, points: Array) -> Iterator[dict[Symbol, Value]]:
    """Values for the cells near these points, the plainest first. They are still proposals."""
    space = pairs.space
    softened, charts = _charts(pairs)
    points = pairs.ranked(points, _spread(pairs, points, softened))[:_MOST_POINTS]
    gaps, _ = space.gaps(pairs.agrees, points)
    slopes = unit_rows(space.slopes(gaps, points, space.real))[0]
    pivots = independent(slopes, np.where(pairs.second, 1e3, 1))
    ways = list(itertools.product(_DIGITS, charts))
    if not pivots.any():  # with nothing to solve for, decimals read best
        ways.sort(key=lambda way: way[1] is not None)
    rounded = np.vstack([_rounded(points, softened, *way) for way in ways])
    pivots = np.tile(pivots, (len(ways), 1))
    solved = space.pulled(pairs.agrees, rounded, pivots)
    irrational: list[tuple[Array, list[Term | None], list[Chart]]] = []
    for row in np.flatnonzero(pairs.separating(solved)).tolist():
        digits, chart = ways[row // len(points)]
        own = [chart if is_softened else None for is_softened in softened]
        columns = zip(solved[row].tolist(), pivots[row], own, strict=True)
        terms = [
            _recognised(number, [way, *charts]) if is_pivot else _written(number, way, digits)
            for number, is_pivot, way in columns
        ]
        if None in terms:
            irrational.append((solved[row], terms, own))
        else:
            with suppress(Undecided):
                yield _cells(pairs, terms)
    # A softmax of logarithms is a rational function, which the kernel finds far easier.
    irrational.sort(key=lambda found: not any(found[2]))
    for point, terms, own in irrational[:_MOST_ROOTS]:
        with suppress(Undecided):
            yield _cells(pairs, _with_roots(pairs, point, terms, own))


def _spread(pairs: Pairs, points: Array, softened: Array) -> Array:
    """How far from 0 the columns are. In a softmax, one that repeats weighs that much more.

    Where it takes nearly all the weight, the others move too little for floats to tell.
    """
    counts = np.hstack([pairs.space.layout.counts(cell.sort) for cell in pairs.space.columns])
    return np.asarray(abs(points + softened * (counts > SHORT) * np.log(counts)).max(1))


def _charts(pairs: Pairs) -> tuple[Array, list[Chart]]:
    """The columns that reach an `exp` or a softmax, and the charts that may suit them."""
    space = pairs.space
    inside = [t.args[0] for t in subterms(pairs.agrees) if t.op in (Op.SOFTMAX, Op.EXP)]
    softened = space.mask([cell for term in inside for cell in term.free]) & space.real
    at = space.at(np.vstack([np.ones(space.width), 1 + softened]))
    rises = (np.diff(np.broadcast_to(at(term)[:, 0], 2))[0] for term in inside)
    slopes = (_rational(abs(float(rise))) for rise in rises)
    temperatures = sorted({1 / slope for slope in slopes if slope}, reverse=True)
    return softened, [None, *(temperatures[:2] or [Fraction(1)] * bool(inside))]


def _rounded(points: Array, softened: Array, digits: int, chart: Chart) -> Array:
    plain = points.round(digits)
    if chart is None:
        return plain
    powers = points / float(chart) / math.log(10)
    exponents = np.floor(powers)
    leading = (10 ** (powers - exponents)).round(digits)
    return np.where(softened, (np.log(leading) + exponents * math.log(10)) * float(chart), plain)


def _coordinate(number: float, chart: Chart) -> float:
    return number if chart is None else math.exp(max(-200, min(number / chart, 200)))


def _in_chart(coordinate: Term, chart: Chart) -> Term:
    if chart is None:
        return coordinate
    logarithm = build(Op.LOG, coordinate)
    return logarithm if chart == 1 else build(Op.MUL, literal(chart), logarithm)


def _written(number: float, chart: Chart, digits: int) -> Term:
    """A number that `_rounded` gave."""
    text = f"{_coordinate(number, chart):.{digits}{'f' if chart is None else 'e'}}"
    return _in_chart(literal(Fraction(text)), chart)


def _rational(number: float) -> Fraction | None:
    near = Fraction(number if math.isfinite(number) else 0).limit_denominator(_LARGEST_DENOMINATOR)
    is_near = abs(number - near) <= _PRECISION * max(1, abs(number))
    return near if is_near and abs(near.numerator) * near.denominator < 10**10 else None


def _recognised(number: float, charts: Sequence[Chart]) -> Term | None:
    for chart in dict.fromkeys(charts):
        rational = _rational(_coordinate(number, chart))
        if rational or (rational == 0 and chart is None):
            return _in_chart(literal(rational), chart)
    return None


def _with_roots(
    pairs: Pairs, point: Array, terms: Sequence[Term | None], charts: Sequence[Chart]
) -> list[Term]:
    """With each missing term given by the equations that fix it."""
    space = pairs.space
    missing = [column for column, term in enumerate(terms) if term is None]

    def completed(coordinates: Sequence[Term]) -> list[Term]:
        found = dict(zip(missing, coordinates, strict=True))
        return [term or _in_chart(found[i], charts[i]) for i, term in enumerate(terms)]

    opened = completed([var(unknown(i)) for i in range(len(missing))])
    cells = {cell: _term(pairs, cell, opened[columns]) for cell, columns in space.columns.items()}
    gaps, _ = space.gaps(pairs.agrees, point[None])
    free = np.array([term is None for term in terms])
    slopes = unit_rows(space.slopes(gaps, point[None], free))[0]
    chosen = independent(slopes.mT, np.ones(slopes.shape[1]))[0]
    entries = (entry for gap in gaps for entry in _entries(pairs, gap.term))
    equations = tuple(substitute(entry, cells) for entry in itertools.compress(entries, chosen))
    near = tuple(Fraction(f"{_coordinate(point[i], charts[i]):.15g}") for i in missing)
    return completed([Root(equations, near, _RADIUS, i).term for i in range(len(near))])


def _entries(pairs: Pairs, term: Term) -> list[Term]:
    """A scalar for each column of the term."""
    if not isinstance(term.sort, Vector):
        return [term]
    return [build(Op.INDEX, term, literal(i)) for i in pairs.space.layout.places(term.sort)]


def _term(pairs: Pairs, cell: Symbol, columns: Sequence[Term]) -> Term:
    sort = cell.sort
    if item_of(sort) != REAL:
        columns = [literal(column.ref, item_of(sort)) for column in columns]
    return pairs.space.layout.term(columns, sort)


def _cells(pairs: Pairs, terms: Sequence[Term | None]) -> dict[Symbol, Value]:
    values = [evaluate(term, Structure(), {}) for term in terms if term is not None]
    found = {}
    for cell, columns in pairs.space.columns.items():
        row = [bool(v) for v in values[columns]] if item_of(cell.sort) == BOOL else values[columns]
        found[cell] = pairs.space.layout.value(row, cell.sort)
    return found
