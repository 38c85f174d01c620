"""One step of a witness, run on a batch: find its unknowns, then form Low's member."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ...core.errors import InputError
from ...core.evidence import Step
from ...core.shapes import Element, Like
from ...core.sorts import REAL, item_of
from ...core.terms import Role, Symbol
from ...core.traversal import symbols_of
from ..tensors.columns import choose, either, side_by_side
from ..tensors.compiler import LARGEST_DOMAIN, Interpretation, compile_terms, values_of
from ..tensors.sets import Described, Members, listing
from .equations import wants_all
from .solving import solved


class Unsolvable(InputError):
    """High's answers are not those of any world: rounding, or a false assumption."""


class CompiledStep:
    def __init__(self, step: Step, interpretation: Interpretation) -> None:
        self.step, self.interpretation = step, interpretation
        exposed = [term for term in step.exposed if term is not None]
        self.values = compile_terms([*step.values, *exposed], interpretation)
        self.fits = compile_terms([step.fits], interpretation)
        self.test = step.test and compile_terms([step.test[1]], interpretation, step.test[:1])
        open_ended = [u.symbol for u in step.unknowns if u.among is None]
        listed = [values_of(symbol.sort) for symbol in open_ended]
        few = math.prod(len(each) for each in listed if each) <= LARGEST_DOMAIN
        self.finite = {s: each for s, each in zip(open_ended, listed, strict=True) if each and few}
        self.arithmetic = [symbol for symbol in open_ended if symbol not in self.finite]
        self.folded = False
        self.reads = {*symbols_of(step.terms, Role.ANSWER, Role.QUERY)}
        self.reads.update(u.among for u in step.unknowns if u.among is not None)
        self.settled: list[dict[Symbol, Any]] = []  # the solutions, if they are the same each time

    def run(self, values: Mapping[Symbol, Any], fixed: Mapping[Symbol, Any]) -> Any:
        """Low's answer. `fixed` is the part of `values` that is the same at every query."""
        if not self.folded:
            self.values, self.folded = self.values.given(fixed), True
        solutions = self.settled or (
            self._solutions(values) if self.step.unknowns else [{**values}]
        )
        if self.reads <= fixed.keys():
            self.settled = solutions
        results = [self.values.run(solution) for solution in solutions]
        member, count = self.step.member, len(self.step.values)
        found = [self._widened(column) for result in results for column in result[:count]]
        if self.step.middle:
            least, most = side_by_side(found).aminmax(dim=-1)
            return (least + most) / 2
        if isinstance(member, Element):
            return found[0]
        shown = iter(results[0][count:])
        revealed = tuple(None if term is None else next(shown) for term in self.step.exposed)
        lift = self.interpretation.lift_of(member.sort)
        if isinstance(member, Like):
            revealed += (None,) * (len(member.exposed) - len(revealed))
        if self.test:
            known = tuple(solutions[0][symbol] for symbol in self.test.symbols[1:])
            return Described(self.test, known, lift, revealed)
        if isinstance(member, Like):
            return Described(_among, (listing(*found),), lift, revealed)
        return listing(*found)

    def _widened(self, column: Any) -> Any:
        is_real = item_of(self.step.member.sort) == REAL
        return column.to(self.interpretation.dtype) if is_real else column

    def _solutions(self, values: Mapping[Symbol, Any]) -> list[dict[Symbol, Any]]:
        """Values with the unknowns among them: one solution, or all for a set of candidates."""
        ranges = {
            u.symbol: values[u.among].slots for u in self.step.unknowns if u.among is not None
        }
        for symbol, each in self.finite.items():
            ranges[symbol] = [self.interpretation.column(value, symbol.sort) for value in each]
        tried = [dict(zip(ranges, c, strict=True)) for c in itertools.product(*ranges.values())]
        if self.arithmetic:
            solve = partial(solved, self.step, self.arithmetic, self.interpretation)
            pairs = [
                ({**each, **found}, fits)
                for each in tried
                for found, fits in solve({**values, **each})
            ]
            tried, fitting = [found for found, _ in pairs], [fits for _, fits in pairs]
        else:
            fitting = self._fitting([{**values, **each} for each in tried])
        kept = _passing(tried, fitting, wants_all(self.step))
        if not kept:
            raise Unsolvable("no values fit High's answers: they break what the witness relies on")
        return [{**values, **each} for each in kept]

    def _fitting(self, tried: Sequence[Mapping[Symbol, Any]]) -> list[Tensor]:
        """Which rows each try fits: exactly, or up to rounding in rows that none fits exactly."""
        exact = [self.fits.run(each)[0] for each in tried]
        solved = either(exact) if exact else None
        if solved is None or solved.all():
            return exact
        slack = self.interpretation.slack
        rough = [self.fits.run(each, slack)[0] for each in tried]
        return [torch.where(solved, a, b) for a, b in zip(exact, rough, strict=True)]


def _among(values: Any, members: Members, slack: float) -> list[Tensor]:
    return [members.test(values, slack)]


def _passing(
    tried: Sequence[Mapping[Symbol, Any]], fitting: Sequence[Tensor], every: bool
) -> list[dict[Symbol, Any]]:
    """The tries that fit, row by row; where one does not, the first that does takes its place.

    Empty if some row has none.
    """
    useful = [(each, fits) for each, fits in zip(tried, fitting, strict=True) if fits.any()]
    if not useful or not either([fits for _, fits in useful]).all():
        return []
    first = dict(useful[-1][0])
    for each, fits in reversed(useful[:-1]):
        first = {key: choose(fits, each[key], first[key]) for key in first}
    if not every:
        return [first]
    return [{key: choose(fits, each[key], first[key]) for key in first} for each, fits in useful]
