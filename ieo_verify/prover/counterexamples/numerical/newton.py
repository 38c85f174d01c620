"""Formulas over the cells of a sketch, and Gauss-Newton steps towards their equations.

A *point* is a row of numbers, with a stretch of columns for each cell.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ....core.formulas import negate
from ....core.operations import ORDERINGS, Op
from ....core.sorts import REAL, item_of
from ....core.terms import TRUE, Symbol, Term, build, subterms
from ....deadline import tick
from .floats import Array, Floats, Layout

JUMPING = ORDERINGS | {Op.FLOOR, Op.RANK, Op.ARGSORT}

_NUDGE = 1e-7  # for difference quotients
_DAMPING = 1e-10
_FLAT = 1e-6  # a slope that may be only rounding
_INSIDE = 0.02  # how far past the edge of an inequality to aim
_SOLVED = 2e-15
_MOST_STEPS = 14


class Gap(NamedTuple):
    """`term` should be `aim` at the points and entries where `wanted` is true."""

    term: Term
    wanted: Array
    aim: float = 0.0


class Space:
    def __init__(self, cells: Sequence[Symbol], layout: Layout) -> None:
        self.layout = layout
        self.columns: dict[Symbol, slice] = {}
        self.width = 0
        for cell in cells:
            self.columns[cell] = slice(self.width, self.width + len(layout.counts(cell.sort)))
            self.width = self.columns[cell].stop
        self.real = self.mask([cell for cell in cells if item_of(cell.sort) == REAL])

    def mask(self, cells: Sequence[Symbol]) -> Array:
        found = np.zeros(self.width, bool)
        for cell in cells:
            found[self.columns[cell]] = True
        return found

    def at(self, points: Array, *, coarse: bool = False) -> Floats:
        values = {cell: points[:, columns] for cell, columns in self.columns.items()}
        return Floats(self.layout, values, coarse)

    def holds(self, formula: Term, points: Array, *, coarse: bool = False) -> Array:
        return np.broadcast_to(self.at(points, coarse=coarse)(formula)[:, 0] > 0, len(points))

    def gaps(self, formula: Term, points: Array) -> tuple[list[Gap], Array]:
        """The equations that the formula sets at each point, and by how much each is missed."""
        at = self.at(points)
        gaps = list(_gaps(formula, at, np.ones((len(points), 1), bool)))
        return gaps, _misses(gaps, at, len(points))

    def slopes(self, gaps: Sequence[Gap], points: Array, free: Array) -> Array:
        """For each point, the Jacobian of the gaps in the free columns, which may vary by point."""
        columns = np.flatnonzero(np.atleast_2d(free).any(0))
        nudges = np.vstack([np.zeros(self.width), np.eye(self.width)[columns] * _NUDGE])
        nudged = (points[:, None] + nudges).reshape(-1, self.width)
        at, before = self.at(nudged), self.at(points)
        # A nudge across a threshold would show the slope of another branch.
        for jump in dict.fromkeys(jump for gap in gaps for jump in _jumps(gap.term)):
            at.hold(jump, before(jump).repeat(len(nudges), 0))
        values = _side_by_side([at(gap.term) for gap in gaps], len(nudged))
        values = values.reshape(len(points), len(nudges), -1)
        found = np.zeros((len(points), self.width, values.shape[2]))
        with np.errstate(all="ignore"):
            found[:, columns] = np.nan_to_num((values[:, 1:] - values[:, :1]) / _NUDGE, posinf=0)
        wanted = _side_by_side([gap.wanted for gap in gaps], len(points))
        return np.asarray((found * wanted[:, None] * np.atleast_2d(free)[:, :, None]).mT)

    def pulled(self, formula: Term, points: Array, free: Array) -> Array:
        """The points, with their free columns moved towards where the equations hold."""
        points, free = points.copy(), np.broadcast_to(free & self.real, points.shape)
        live, before = np.flatnonzero(free.any(1)), np.full(len(points), np.inf)
        for step in range(_MOST_STEPS if len(live) else 0):
            tick()
            gaps, misses = self.gaps(formula, points[live])
            worst = abs(misses).max(1, initial=0)
            keep = (worst > _SOLVED) & np.isfinite(worst) & (worst < 0.8 * before[live])
            before[live] = worst if step else np.inf
            if not keep.any():
                break
            live, gaps = live[keep], [gap._replace(wanted=gap.wanted[keep]) for gap in gaps]
            points[live] -= _step(
                self.slopes(gaps, points[live], free[live]), misses[keep], points[live]
            )
        return points


def _step(slopes: Array, misses: Array, points: Array) -> Array:
    """The shortest move that would close the gaps, if they were linear; but no leap."""
    with np.errstate(all="ignore"):
        slopes, lengths = unit_rows(slopes)
        misses = np.nan_to_num(misses[:, :, None] / lengths)
        if slopes.shape[1] < slopes.shape[2]:
            square = slopes @ slopes.mT + _DAMPING * np.eye(slopes.shape[1])
            move = (slopes.mT @ np.linalg.solve(square, misses))[:, :, 0]
        else:
            square = slopes.mT @ slopes + _DAMPING * np.eye(slopes.shape[2])
            move = np.linalg.solve(square, slopes.mT @ misses)[:, :, 0]
        reach = 1 + abs(points).max(1, keepdims=True)
        move /= np.maximum(1, abs(move).max(1, keepdims=True) / reach)
        return np.asarray(np.nan_to_num(move))


def unit_rows(slopes: Array) -> tuple[Array, Array]:
    """Each equation at one scale, and what it was divided by."""
    lengths = np.maximum(abs(slopes).max(2, keepdims=True), _FLAT)
    return slopes / lengths, lengths


def independent(matrices: Array, preference: Array) -> Array:
    """For each matrix, a largest set of independent columns, by Gram-Schmidt with pivoting."""
    count, rows, width = matrices.shape
    chosen, each = np.zeros((count, width), bool), np.arange(count)
    for _ in range(min(rows, width)):
        lengths = np.linalg.norm(matrices, axis=1)
        scores = np.where(lengths > 1e-4, lengths * preference, 0)
        best, some = scores.argmax(1), scores.max(1) > 0
        if not some.any():
            break
        chosen[each[some], best[some]] = True
        unit = matrices[each, :, best] / np.where(some, lengths[each, best], np.inf)[:, None]
        matrices = matrices - unit[:, :, None] * (unit[:, None] @ matrices)
    return chosen


@lru_cache(maxsize=4096)
def has_slope(root: Term) -> bool:
    """Whether a real cell reaches it with no rounding, rank or comparison on the way."""
    real = subterms(root, enter=lambda term: item_of(term.sort) == REAL)
    return any(term.op is Op.SYMBOL and item_of(term.sort) == REAL for term in real)


@lru_cache(maxsize=4096)
def _jumps(root: Term) -> tuple[Term, ...]:
    """Its outermost comparisons, floors and ranks of cells."""
    terms = subterms(root, enter=lambda term: term.op not in JUMPING)
    return tuple(term for term in terms if term.op in JUMPING and term.free)


def _gaps(formula: Term, at: Floats, where: Array) -> Iterator[Gap]:
    op, args = formula.op, formula.args
    of_reals = any(map(has_slope, args))
    if op is Op.AND or (op is Op.EQ and TRUE in args):
        for arg in args:
            yield from _gaps(arg, at, where)
    elif op is Op.EQ and of_reals:
        gap = build(Op.SUB, *args)
        yield Gap(gap, np.broadcast_to(where, (len(where), at(gap).shape[1])))
    elif op in ORDERINGS and of_reals:
        aim = _INSIDE if op in (Op.GT, Op.GE) else -_INSIDE
        yield Gap(build(Op.SUB, *args), where & (at(formula) == 0), aim)
    elif op in (Op.OR, Op.IMPLIES) and at(formula).shape[1] == 1:
        options = args if op is Op.OR else (negate(args[0]), args[1])
        found = [list(_gaps(option, at, where)) for option in options]
        costs = [
            np.where(
                at(option)[:, 0], 0, abs(_misses(gaps, at, len(where))).sum(1) if gaps else np.inf
            )
            for option, gaps in zip(options, found, strict=True)
        ]
        nearest = np.argmin(np.broadcast_arrays(*costs), 0)[:, None]
        for number, gaps in enumerate(found):
            yield from (gap._replace(wanted=gap.wanted & (nearest == number)) for gap in gaps)


def _misses(gaps: Sequence[Gap], at: Floats, count: int) -> Array:
    return _side_by_side([np.where(gap.wanted, at(gap.term) - gap.aim, 0) for gap in gaps], count)


def _side_by_side(blocks: Sequence[Array], count: int) -> Array:
    wide = (np.broadcast_to(block, (count, block.shape[1])) for block in blocks)
    return np.hstack([np.zeros((count, 0)), *wide])
