"""Linear programs, solved exactly. HiGHS proposes a basis, and fractions decide if it is optimal.

Where it is not, the errors are magnified and HiGHS goes on from there: the iterative refinement of
Gleixner, Steffy and Wolter.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from ...deadline import tick

Rational = int | Fraction
Sparse = dict[int, Rational]

_REFINEMENTS = 12
_LARGEST = 10**6  # after magnifying, more than this is as good as infinite
_MOST_PIVOTS = 100_000


class Solution(NamedTuple):
    values: Mapping[Hashable, Rational]  # those that are left out are 0
    prices: Mapping[Hashable, Rational]  # of the equations, in the dual program


class Program:
    """Minimises a cost over variables that are 0 or more, subject to equations. All have names."""

    def __init__(self) -> None:
        self._rows: dict[Hashable, int] = {}
        self._columns: dict[Hashable, Sparse] = defaultdict(dict)
        self._totals: Sparse = {}

    def add(self, equation: Hashable, variable: Hashable, factor: Rational = 1) -> None:
        if factor:
            self._columns[variable][self._row(equation)] = factor

    def equate(self, equation: Hashable, total: Rational) -> None:
        """Other equations have the total 0."""
        self._totals[self._row(equation)] = total

    def _row(self, equation: Hashable) -> int:
        return self._rows.setdefault(equation, len(self._rows))

    def minimise(self, costs: Mapping[Hashable, Rational]) -> Solution | None:
        """None if there is no optimum, or none was reached."""
        totals = [self._totals.get(row, 0) for row in range(len(self._rows))]
        found = _optimum(
            [*self._columns.values()], [costs.get(v, 0) for v in self._columns], totals
        )
        if found is None:
            return None
        values, prices = found
        named = {name: values[j] for j, name in enumerate(self._columns) if values.get(j)}
        return Solution(named, dict(zip(self._rows, prices, strict=True)))


def _optimum(
    columns: Sequence[Sparse], costs: Sequence[Rational], totals: Sequence[Rational]
) -> tuple[Sparse, list[Rational]] | None:
    import highspy

    solver, basic = _loaded(columns, len(totals)), highspy.HighsBasisStatus.kBasic
    values: Sparse = {}
    prices: list[Rational] = [0] * len(totals)
    reduced, residual = list(costs), list(totals)
    primal: Rational = 0
    dual: Rational = 0
    for _ in range(_REFINEMENTS):
        tick()
        everyone, count = list(range(len(columns))), len(columns)
        least = _magnified([-values.get(j, 0) for j in everyone], primal)
        solver.changeColsBounds(count, everyone, least, [highspy.kHighsInf] * count)
        solver.changeColsCost(count, everyone, _magnified(reduced, dual))
        for row, total in enumerate(_magnified(residual, primal)):
            solver.changeRowBounds(row, total, total)
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        basis = solver.getBasis()
        tight = {i for i, status in enumerate(basis.row_status) if status != basic}
        chosen = [j for j, status in enumerate(basis.col_status) if status == basic]
        square = {j: {i: a for i, a in columns[j].items() if i in tight} for j in chosen}
        found = _solved(_transposed(square), {i: totals[i] for i in tight})
        change = _solved(square, {j: reduced[j] for j in chosen})
        if found is None or change is None:
            return None
        values, residual = found, list(totals)
        for j, value in values.items():
            for i, factor in columns[j].items() if value else ():
                residual[i] -= factor * value
        prices = [price + change.get(i, 0) for i, price in enumerate(prices)]
        reduced = [
            cost - sum(factor * prices[i] for i, factor in column.items() if prices[i])
            for cost, column in zip(costs, columns, strict=True)
        ]
        primal = max(
            [0, *(-value for value in values.values()), *residual, *(-r for r in residual)]
        )
        dual = max(0, -min(reduced))
        if not primal and not dual:
            return values, prices
    return None


def _loaded(columns: Sequence[Sparse], rows: int) -> Any:
    import highspy

    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call,unused-ignore]
    options = {"output_flag": False, "solver": "simplex", "simplex_iteration_limit": _MOST_PIVOTS}
    for name, value in (options | {"small_matrix_value": 1e-12, "threads": 1}).items():
        solver.setOptionValue(name, value)
    zeros = [0.0] * len(columns)
    starts = list(accumulate(map(len, columns), initial=0))
    places = [row for column in columns for row in column]
    factors = [float(factor) for column in columns for factor in column.values()]
    solver.addRows(rows, [0.0] * rows, [0.0] * rows, 0, [], [], [])
    solver.addCols(len(columns), zeros, zeros, zeros, len(places), starts[:-1], places, factors)
    return solver


def _magnified(numbers: Sequence[Rational], unit: Rational) -> list[float]:
    return [float(max(-_LARGEST, min(_LARGEST, n / (unit or 1)))) if n else 0.0 for n in numbers]


def _transposed(lines: Mapping[int, Sparse]) -> dict[int, Sparse]:
    found: dict[int, Sparse] = defaultdict(dict)
    for i, line in lines.items():
        for j, factor in line.items():
            found[j][i] = factor
    return found


def _solved(equations: Mapping[int, Sparse], totals: Sparse) -> Sparse | None:
    """A square system. Most of a basis is triangular, and only the rest needs elimination."""
    rows, totals = {i: dict(equations.get(i, ())) for i in totals}, dict(totals)
    users = _transposed(rows)
    values: Sparse = {}
    deferred: list[tuple[int, int, Sparse]] = []
    size = None
    while size != (size := len(rows)):
        tick()
        for i in [i for i, row in rows.items() if len(row) == 1]:
            for j, factor in rows.pop(i).items() if rows[i] else ():
                values[j] = Fraction(totals[i]) / factor
                for other in users.pop(j).keys() - {i}:
                    totals[other] -= rows[other].pop(j) * values[j]
        for j in [j for j, own in users.items() if len(own) == 1]:
            for i in list(users[j]):
                deferred.append((i, j, row := rows.pop(i)))
                for other in row:
                    del users[other][i]
                del users[j]
    if len(rows) != len(users):
        return None
    if rows:
        dense = [[*(row.get(j, 0) for j in users), totals[i]] for i, row in rows.items()]
        reduced = echelon(dense)
        if reduced[-1][len(users) - 1] != 1:
            return None
        values |= {j: exact(row[-1]) for j, row in zip(users, reduced, strict=True)}
    for i, j, row in reversed(deferred):
        known = sum(factor * values[other] for other, factor in row.items() if other != j)
        values[j] = Fraction(totals[i] - known) / row[j]
    return values


def echelon(rows: Sequence[Sequence[Rational]]) -> list[list[Any]]:
    """The reduced row echelon form. Its entries compare with integers, and are read by `exact`."""
    from flint import fmpq, fmpq_mat

    tick()
    entries = [fmpq(entry.numerator, entry.denominator) for row in rows for entry in row]
    return fmpq_mat(len(rows), len(rows[0]), entries).rref()[0].tolist()  # type: ignore[no-any-return,no-untyped-call,unused-ignore]


def exact(entry: Any) -> Fraction:
    return Fraction(int(entry.p), int(entry.q))
