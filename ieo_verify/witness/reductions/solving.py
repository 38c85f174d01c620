"""Solve steps on a batch: z3 solves one row, and Newton's method carries that to the others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor

from ...core.evidence import Step
from ...core.formulas import conjuncts
from ...core.operations import RANGES, TRANSCENDENTAL, Range
from ...core.sorts import REAL, Sort, Uninterpreted, Vector, alike, item_of
from ...core.terms import Op, Role, Symbol, Term, build, subterms
from ...core.worlds import Value, default
from ..tensors.columns import Column, height, same, spread, take
from ..tensors.compiler import Interpretation, compile_terms
from ..tensors.operations import positive
from ..tensors.sets import Members
from .equations import Problem, is_real_equation, problem

_NEWTON_STEPS = 16
_STARTS = 48
_MOST_MISSES = 8  # solutions in a row that serve no other row, before Newton's method is given up

_Solution = Mapping[Symbol, Value]


def solved(
    step: Step,
    unknowns: Sequence[Symbol],
    interpretation: Interpretation,
    values: Mapping[Symbol, Any],
) -> list[tuple[dict[Symbol, Column], Tensor]]:
    """Each solution that the step wants: columns for the unknowns, with the rows that they fit."""
    sets = {symbol: value.slots for symbol, value in values.items() if isinstance(value, Members)}
    posed, slots = problem(step, unknowns, sets)
    columns = compile_terms(posed.known, interpretation).run({**values, **slots})
    known = dict(zip(posed.known.values(), columns, strict=True))
    elements = [Numbering(interpretation) for _ in range(height(*columns))]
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


class Numbering:
    """Real objects as the kernel's values, and back. Each sort's objects are numbered from 0."""

    def __init__(self, interpretation: Interpretation) -> None:
        self.interpretation = interpretation
        self.objects: defaultdict[Sort, list[Any]] = defaultdict(list)

    def exact(self, value: Any, sort: Sort) -> Value:
        if isinstance(sort, Uninterpreted):
            known = self.objects[sort]
            if not any(same(value, each) for each in known):
                known.append(value)
            return next(i for i, each in enumerate(known) if same(value, each))
        number = Fraction if item_of(sort) == REAL else lambda entry: entry
        is_vector = isinstance(sort, Vector)
        return tuple(map(number, value.tolist())) if is_vector else number(value.item())

    def real(self, number: int, sort: Sort) -> Any:
        """A number that no object has yet gets a stand-in: it only has to be a new one."""
        for copy in range(number + len(self.objects[sort]) + 1):
            if number >= len(self.objects[sort]):
                anything = Symbol("any", sort, Role.ARBITRARY, copy)
                self.exact(self.interpretation.constant(anything)[0], sort)
        return self.objects[sort][min(number, len(self.objects[sort]) - 1)]


def _solutions(
    posed: Problem,
    known: Mapping[Symbol, Column],
    elements: Sequence[Numbering],
    interpretation: Interpretation,
) -> list[list[_Solution]]:
    rows, slack = len(elements), Fraction(interpretation.slack)
    numeric = not any(isinstance(s.sort, Uninterpreted) for s in (*known, *posed.unknowns))
    newton = _Newton(posed, interpretation) if numeric and not posed.collected else None
    found: dict[int, Sequence[_Solution]] = {}
    seen: dict[tuple[Value, ...], Sequence[_Solution]] = {}
    misses = 0
    if newton and any(term.op in TRANSCENDENTAL for term in subterms(posed.fits)):
        # z3 only approximates these, so Newton's method goes first, from random starts.
        for start in newton.starts():
            if left := [row for row in range(rows) if row not in found]:
                reached = newton.from_solution(start, known, left)
                found |= {row: [solution] for row, solution in reached.items()}
    for row in range(rows):
        if row in found:
            continue
        given = {s: elements[row].exact(spread(c, rows)[row], s.sort) for s, c in known.items()}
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
        gaps = [_gap(*f.args) for f in conjuncts(posed.fits) if is_real_equation(f)]
        self.gaps = compile_terms(gaps, self.precise)
        self.fits = compile_terms([posed.fits], self.precise)
        self.reals = [symbol for symbol in posed.unknowns if item_of(symbol.sort) == REAL]

    def starts(self) -> Iterator[_Solution]:
        generator = torch.Generator().manual_seed(0)
        for _ in range(_STARTS):
            start = {symbol: default(symbol.sort) for symbol in self.posed.unknowns}
            for symbol in self.reals:
                drawn = torch.randn(torch.tensor(start[symbol]).shape, generator=generator)
                is_share = symbol in self.posed.logarithms
                start[symbol] = (drawn.softmax(0) if is_share else drawn).tolist()
            yield start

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


def _gap(left: Term, right: Term) -> Term:
    """Probabilities are compared by their logarithms, so that the small ones count too."""

    def is_probability(term: Term) -> bool:
        picked = term.args[0] if RANGES.get(term.op) is Range.ENTRY else term
        return RANGES.get(picked.op) is Range.PROBABILITY

    if is_probability(left) or is_probability(right):
        left, right = build(Op.LOG, left), build(Op.LOG, right)
    return build(Op.SUB, left, right)


def _column(
    symbol: Symbol,
    posed: Problem,
    solutions: Sequence[_Solution],
    elements: Sequence[Numbering],
    interpretation: Interpretation,
) -> Column:
    sort = symbol.sort
    if isinstance(sort, Uninterpreted):
        objects = [n.real(s[symbol], sort) for s, n in zip(solutions, elements, strict=True)]
        return torch.stack(objects) if objects and alike(sort, interpretation.inputs) else objects
    precise = replace(interpretation, dtype=torch.float64)
    rows: list[Any] = [
        precise.column(v, sort) for v in (default(sort), *(s[symbol] for s in solutions))
    ]
    column = torch.cat(rows)[1:]
    column = positive(column).log() if symbol in posed.logarithms else column
    return column.to(interpretation.dtype_of(sort))
