"""Pairs of worlds in floating point: draw one, move it, and pull it back until High agrees."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ....core.formulas import conjoin, conjuncts
from ....core.operations import Op
from ....core.runs import SHORT
from ....core.sorts import BOOL, INT, REAL, Enumeration, Vector, item_of
from ....core.terms import Symbol, Term, build, literal, subterms
from ....core.worlds import World
from ....logic.flatten import count_entries
from .floats import Array, Layout
from .newton import JUMPING, Space
from .sketch import Sketch

_FEW_EQUATIONS = 6  # with more, fewer points are pulled
_MOST_HALVED = 48
_HALVINGS = 10
_LARGEST = 1e9
_MODEST = 6
_KINDS_OF_MOVE = 6
_TINY = Fraction(1, 10**9)


class Pairs:
    """Looks for points where `agrees` and `differs` hold. `known` values meet the assumptions."""

    def __init__(
        self, sketch: Sketch, layout: Layout, agrees: Term, differs: Term, known: World, seed: int
    ) -> None:
        self.space = space = Space(sketch.cells, layout)
        self.agrees, self.differs = agrees, conjoin([differs, *_unsaturated(agrees, differs)])
        self._jumps = any(term.op in JUMPING for term in subterms(differs))
        self.second = space.mask(list(sketch.twins))
        self._sketch, self._known = sketch, known
        self._random = np.random.default_rng(seed)
        self._first = np.arange(space.width)  # for each column, its like in the first world
        for cell, other in sketch.twins.items():
            self._first[space.columns[cell]] = self._first[space.columns[other]]
        values = (
            t for t in subterms(agrees, differs) if t.op is Op.VALUE and t.sort in (INT, REAL)
        )
        numerals = {0.0, *(float(t.ref) for t in values if abs(t.ref) < _LARGEST)}
        # The length of a long vector is no scale for its entries.
        lengths = {cell.sort.length for cell in sketch.cells if isinstance(cell.sort, Vector)}
        self._numerals = sorted(numerals - {length for length in lengths if length > SHORT})

    def separating(self, points: Array) -> Array:
        apart = self.space.holds(self.differs, points, coarse=True)
        return np.asarray(apart & self.space.holds(self.agrees, points))

    def ranked(self, points: Array, size: Array) -> Array:
        """Round and untied first; then the small, or if High had only some queries, the far."""
        moved = abs(points - points[:, self._first]).sum(1) / (1 + size)
        cells = (np.sort(points[:, each], 1) for each in self.space.columns.values())
        tied = np.hstack([np.diff(cell, axis=1) == 0 for cell in cells]).any(1)
        uneven = (points != points.round(1)).any(1) | (size > _MODEST)
        return np.asarray(
            points[np.lexsort((size if self._sketch.is_whole else -moved, tied, uneven))]
        )

    def worlds(self, count: int) -> Array:
        """Points whose first world meets the assumptions, as far as that can be brought about."""
        points = np.hstack([self._drawn(cell, count) for cell in self._sketch.cells])
        twins = self._sketch.twins.keys()
        alone = conjoin(part for part in conjuncts(self.agrees) if twins.isdisjoint(part.free))
        return self.space.pulled(alone, points, ~self.second)

    def found(self, count: int, pulled: int, *, halving: bool) -> Iterator[Array]:
        """Batches of separating points, from `count` draws. `halving` seeks where Low jumps."""
        points = self.worlds(count)
        if not self._sketch.is_whole:
            yield from self._doubled(points.round())
        for cell, other in self._sketch.twins.items():
            first = points[:, self.space.columns[other]]
            points[:, self.space.columns[cell]] = self._moved(cell, first)
        points = self._told_apart(points)
        agreeing = self.space.holds(self.agrees, points)
        if agreeing.any():
            yield points[agreeing]
        equations = self.space.gaps(self.agrees, points[:1])[1].shape[1]
        points = points[~agreeing][: pulled * _FEW_EQUATIONS // max(equations, _FEW_EQUATIONS)]
        points = self.space.pulled(self.agrees, points, self.second)
        points = self._told_apart(points)
        agreeing = self.space.holds(self.agrees, points)
        if agreeing.any():
            yield points[agreeing]
        if not (halving and self._jumps):
            return
        points = points[~agreeing]
        misses = abs(self.space.gaps(self.agrees, points)[1]).sum(1).round(9)
        nearest = points[np.argsort(misses, kind="stable")[:_MOST_HALVED]]
        affordable = 1 + pulled // (3 * _MOST_HALVED) if equations else _HALVINGS
        yield from self._closing_in(nearest, min(affordable, _HALVINGS))

    def _doubled(self, points: Array) -> Iterator[Array]:
        """Scaling all secrets at once keeps a sign at every query, not just at those tried.

        Each vector has one value throughout, so that a solver need not write it out.
        """
        second = self.second
        for columns in self.space.columns.values():
            points[:, columns] = points[:, columns][:, :1]
        points[:, second] = points[:, self._first[second]] * (1 + self.space.real[second])
        if (good := self.separating(points)).any():
            yield points[good]

    def _told_apart(self, points: Array) -> Array:
        """Those at which Low differs, after a few more tries at its query."""
        space, aims, found = self.space, self._sketch.aims, []
        # The queries as they are; then drawn anew (None), at each aim, and drawn once more.
        turns = itertools.zip_longest(*([None, *terms, None] for terms in aims.values()))
        for turn in [(), *turns]:
            for cell, aim in zip(aims, turn, strict=False):
                query = space.at(points)(aim) if aim else self._drawn(cell, len(points))
                points[:, space.columns[cell]] = query
            differing = space.holds(self.differs, points, coarse=True)
            found.append(points[differing])
            points = points[~differing]
        return np.vstack(found)

    def _closing_in(self, points: Array, halvings: int) -> Iterator[Array]:
        """Halve the way to a point where Low jumps, in the hope that High does not jump there."""
        space, second, first = self.space, self.second, self._first[self.second]
        for _ in range(halvings if len(points) and (second & space.real).any() else 0):
            near = np.where(second & space.real, (points + points[:, self._first]) / 2, points)
            near = space.pulled(self.agrees, near, second)
            far = points.copy()
            far[:, first] = np.where(space.real[second], near[:, second], points[:, first])
            points = np.where(space.holds(self.differs, near, coarse=True)[:, None], near, far)
            if (good := self.separating(points)).any():
                yield points[good]
                return

    def _often(self, chance: float, count: int) -> Array:
        return self._random.random((count, 1)) < chance

    def _drawn(self, cell: Symbol, count: int) -> Array:
        random, item = self._random, item_of(cell.sort)
        counts = self.space.layout.counts(cell.sort)
        shape = count, len(counts)
        if item not in (INT, REAL):
            members = len(item.members) if isinstance(item, Enumeration) else None
            size = 2 if item == BOOL else members or self._sketch.size(item)
            return random.integers(size, size=shape).astype(float)
        # Most at the scale of logits, and some at that of the numerals in the formulas.
        scale = random.choice([0.1, 0.3, 1, 1, 2, 2, 4], (count, 1))
        numerals = random.choice(self._numerals, (count, 2))
        scale = np.where(self._often(0.15, count), abs(numerals[:, :1]) + 0.01, scale)
        found = random.normal(size=shape) * scale
        found = np.where(self._often(0.2, count), abs(found), found)
        # Many repeats of one entry would otherwise take all of a softmax.
        lower = np.log(counts) + np.log(counts).clip(max=2) * random.uniform(0, 0.5, (count, 1))
        found -= self._often(0.6, count) * lower
        # A few entries far ahead of the others share a softmax among them.
        behind = self._often(0.2, count) & (random.random(shape) < random.random((count, 1)))
        found -= behind * random.uniform(2, 5, (count, 1))
        some = self._often(0.5, count) | (random.random(shape) < 0.6)
        offsets = numerals[:, 1:] * random.choice([-1.2, -1, 1, 1, 1.2], (count, 1))
        found += self._often(0.3, count) * some * offsets
        if (origin := self._sketch.origins.get(cell, cell)) in self._known:
            known = self.space.layout.row(self._known[origin], cell.sort)
            found = np.where(
                self._often(0.3, count), known + found * self._often(0.5, count), found
            )
        # Ties and edges have no volume, but whole numbers, and their logarithms, often lie on one.
        whole = np.log(random.integers(1, 6, shape))
        found = np.where(self._often(0.1, count), whole, found)
        return np.where(self._often(1 if item == INT else 0.25, count), found.round(), found)

    def _moved(self, cell: Symbol, first: Array) -> Array:
        random, (count, width) = self._random, first.shape
        other = self._drawn(cell, count)
        if item_of(cell.sort) != REAL:
            return np.where(random.random(first.shape) < 0.4, other, first)
        # Half get one kind of move alone, since a symmetry must be met exactly.
        alone = random.integers(_KINDS_OF_MOVE, size=(count, 1)) == np.arange(_KINDS_OF_MOVE)
        mixed = random.random(alone.shape) < 0.3
        kinds = np.where(self._often(0.5, count), alone, mixed).T[:, :, None]
        redrawn, swapped, scaled, shifted, stepped, jittered = kinds
        found = np.where(redrawn, other, first)
        each, (one, two) = np.arange(count), random.integers(width, size=(2, count))
        two = np.where(swapped[:, 0], (one + 1 + two % max(1, width - 1)) % width, one)
        found[each, one], found[each, two] = found[each, two], found[each, one]
        found *= np.where(scaled, random.choice([-1, 2, 2, 0.5], (count, 1)), 1)
        steps = random.choice([-4, -2, -1, 1, 2, 4, 0.5, -0.1, 0.1], (count, 2))
        found += shifted * steps[:, :1]
        found[each, random.integers(width, size=count)] += stepped[:, 0] * steps[:, 1]
        spread = random.choice([1, 0.3, 0.03, 0.002], (count, 1))
        return np.asarray(found + jittered * spread * random.normal(size=first.shape))


def _unsaturated(*formulas: Term) -> Iterator[Term]:
    """No softmax of a cell is so near 1, nor one at a drawn scale so near 0, that floats fail."""
    for term in subterms(*formulas):
        if term.op is Op.SOFTMAX and count_entries(term) > 1:
            logits = term.args[0]
            if logits.op is Op.SYMBOL:
                yield build(Op.LT, build(Op.MAX, term), literal(1 - _TINY))
            elif logits.op in (Op.MUL, Op.DIV) and all(arg.free for arg in logits.args):
                yield build(Op.GT, build(Op.MIN, term), literal(_TINY))
