"""Solve steps on a batch: z3 solves one row, and Newton's method carries that to the others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor

from ..core.evidence import Step
from ..core.sorts import REAL, Sort, Uninterpreted, Vector, item_of
from ..core.terms import Op, Symbol, build, conjuncts
from ..core.worlds import Value, default
from .columns import Column, height, same, spread, take
from .compiler import Interpretation, compile_terms
from .equations import Problem, is_real_equation, problem, slot
from .operations import positive
from .sets import Members

_NEWTON_STEPS = 6
_MOST_MISSES = 8  # solutions in a row that serve no other row, before Newton's method is given up

_Solution = Mapping[Symbol, Value]


def solved(
    step: Step,
    unknowns: Sequence[Symbol],
    interpretation: Interpretation,
    values: Mapping[Symbol, Any],
    every: bool,
) -> list[tuple[dict[Symbol, Column], Tensor]]:
    """Columns for the unknowns, with the rows that they fit: one solution, or `every` one."""
    widths = {s: len(value.slots) for s, value in values.items() if isinstance(value, Members)}
    posed = problem(step, unknowns, widths, every)
    slots = {slot(s, i): column for s in widths for i, column in enumerate(values[s].slots)}
    columns = compile_terms(posed.known, interpretation).run({**values, **slots})
    known = dict(zip(posed.known.values(), columns, strict=True))
    elements: list[list[Any]] = [[] for _ in range(height(*columns))]
    solutions = _solutions(posed, known, elements, interpretation)
    fitting = torch.tensor(list(map(bool, solutions)), device=interpretation.device).bool()
    blank = {symbol: default(symbol.sort) for symbol in unknowns}
    tries = []
    for i in range(max([1, *map(len, solutions)])):
        chosen = [found[min(i, len(found) - 1)] if found else blank for found in solutions]
        tries.append(
            ({s: _column(s, posed, chosen, elements, interpretation) for s in blank}, fitting)
        )
    return tries


def exactly(value: Any, sort: Sort, elements: list[Any]) -> Value:
    """A real object as the kernel's value. Objects are numbered by their place in `elements`."""
    if isinstance(sort, Uninterpreted):
        if not any(same(value, each) for each in elements):
            elements.append(value)
        return next(i for i, each in enumerate(elements) if same(value, each))
    exact = Fraction if item_of(sort) == REAL else lambda entry: entry
    return tuple(map(exact, value.tolist())) if isinstance(sort, Vector) else exact(value.item())


def _solutions(
    posed: Problem,
    known: Mapping[Symbol, Column],
    elements: list[list[Any]],
    interpretation: Interpretation,
) -> list[list[_Solution]]:
    rows, slack = len(elements), Fraction(interpretation.slack)
    numeric = not any(isinstance(s.sort, Uninterpreted) for s in (*known, *posed.unknowns))
    newton = _Newton(posed, interpretation) if numeric and not posed.collected else None
    found: dict[int, Sequence[_Solution]] = {}
    seen: dict[tuple[Value, ...], Sequence[_Solution]] = {}
    misses = 0
    for row in range(rows):
        if row in found:
            continue
        given = {s: exactly(spread(c, rows)[row], s.sort, elements[row]) for s, c in known.items()}
        key = tuple(given.values())
        if key not in seen:
            seen[key] = posed.solutions(given, (Fraction(0), slack / 128, slack))
            others = [other for other in range(row + 1, rows) if other not in found]
            if newton and seen[key] and others and misses < _MOST_MISSES:
                reached = newton.from_solution(seen[key][0], known, others)
                found |= {other: [solution] for other, solution in reached.items()}
                misses = 0 if reached else misses + 1
        found[row] = seen[key]
    return [list(found[row]) for row in range(rows)]


class _Newton:
    """Moves the real unknowns to meet the equations, and keeps the rows in which all then fits."""

    def __init__(self, posed: Problem, interpretation: Interpretation) -> None:
        self.posed, self.slack = posed, interpretation.slack / 128
        self.precise = replace(interpretation, dtype=torch.float64)
        gaps = [build(Op.SUB, *f.args) for f in conjuncts(posed.fits) if is_real_equation(f)]
        self.gaps = compile_terms(gaps, self.precise)
        self.fits = compile_terms([posed.fits], self.precise)
        self.reals = [symbol for symbol in posed.unknowns if item_of(symbol.sort) == REAL]

    def from_solution(
        self, start: _Solution, known: Mapping[Symbol, Column], rows: Sequence[int]
    ) -> dict[int, _Solution]:
        values: dict[Symbol, Any] = {s: take(column, rows) for s, column in known.items()}
        values |= {s: column.double() for s, column in values.items() if item_of(s.sort) == REAL}
        for symbol, value in start.items():
            values[symbol] = spread(self.precise.column(value, symbol.sort), len(rows))
        for _ in range(_NEWTON_STEPS if self.reals and self.gaps.results else 0):
            if not self._step(values, len(rows)):
                break
        values |= {symbol: positive(values[symbol]) for symbol in self.posed.logarithms}
        fitting = self.fits.run(values)[0] | self.fits.run(values, self.slack)[0]
        found = {symbol: values[symbol].tolist() for symbol in start}
        places = fitting.expand(len(rows)).nonzero()[:, 0].tolist()
        return {rows[i]: {symbol: found[symbol][i] for symbol in start} for i in places}

    def _step(self, values: dict[Symbol, Any], rows: int) -> bool:
        """One least-squares step in every row. Whether another could help."""
        with torch.enable_grad():
            moving = [values[symbol].clone().requires_grad_() for symbol in self.reals]
            tried = values | dict(zip(self.reals, moving, strict=True))
            gaps = self.gaps(*(tried[symbol] for symbol in self.gaps.symbols))
            flat = torch.cat(
                [gap.expand(rows, *gap.shape[1:]).reshape(rows, -1) for gap in gaps], 1
            )
            if not flat.requires_grad or not flat.abs().max() > 1e-14:
                return False
            slopes = [
                torch.autograd.grad(gap, moving, retain_graph=True, materialize_grads=True)
                for gap in flat.sum(0)
            ]
        matrix = torch.stack([torch.cat([g.reshape(rows, -1) for g in s], 1) for s in slopes], 1)
        inverse = torch.linalg.pinv(matrix.nan_to_num(0, 0, 0))
        change = (inverse @ flat.detach().nan_to_num(0, 0, 0).unsqueeze(2)).squeeze(2)
        sizes = [each[0].numel() for each in moving]
        for symbol, part in zip(self.reals, change.split(sizes, 1), strict=True):
            values[symbol] = values[symbol] - part.reshape(values[symbol].shape)
        return bool(change.abs().max() > 1e-14)


def _column(
    symbol: Symbol,
    posed: Problem,
    solutions: Sequence[_Solution],
    elements: list[list[Any]],
    interpretation: Interpretation,
) -> Column:
    sort = symbol.sort
    if isinstance(sort, Uninterpreted):
        # An element that equals no answer matters only through that, so any new object will do.
        objects: list[Any] = [
            known[solution[symbol]] if 0 <= solution[symbol] < len(known) else object()
            for solution, known in zip(solutions, elements, strict=True)
        ]
        tensors = all(isinstance(each, Tensor) for each in objects)
        return torch.stack(objects) if tensors and objects else objects
    precise = replace(interpretation, dtype=torch.float64)
    rows: list[Any] = [
        precise.column(v, sort) for v in (default(sort), *(s[symbol] for s in solutions))
    ]
    column = torch.cat(rows)[1:]
    column = positive(column).log() if symbol in posed.logarithms else column
    return column.to(interpretation.dtype_of(sort))
