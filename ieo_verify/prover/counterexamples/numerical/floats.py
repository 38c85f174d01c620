"""What terms mean in floating point, for a batch of values at once.

A value is an array with a row for each point of the batch, or one row for all. A scalar has one
column, and a vector one for each stretch of its layout.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from ....core.operations import Op
from ....core.runs import from_runs, runs_of
from ....core.sorts import Sort, Vector
from ....core.terms import Symbol, Term, in_runs, subterms
from ....core.worlds import Structure, Value
from ....kernel.evaluate import evaluate
from ....logic.flatten import ONE

Array = np.ndarray[Any, Any]

_SLACK = 1e-11  # numbers that are closer are taken to tie


@dataclass(frozen=True)
class Layout:
    """A long vector is `singles` free entries, those at `marked` places, and repeats between."""

    singles: int
    marked: frozenset[int] = frozenset()

    def starts(self, length: int) -> Array:
        return _starts(self, length)

    def counts(self, sort: Sort) -> Array:
        """How many entries each column stands for."""
        return _counts(self, sort)

    def columns(self, length: int, indices: Array) -> Array:
        return np.maximum(np.searchsorted(self.starts(length), indices, "right") - 1, 0)

    def row(self, value: Value, sort: Sort) -> Array:
        """The columns for an exact value."""
        entries = [value[i] for i in self.places(sort)] if isinstance(sort, Vector) else [value]
        return np.array(list(map(float, entries)))

    def places(self, sort: Vector) -> list[int]:
        """The first entry that each column stands for."""
        found = [0]
        for length in sort.lengths:
            found = [i * length + j for i in found for j in self.starts(length).tolist()]
        return found

    def term(self, row: Sequence[Term], sort: Sort) -> Term:
        """The term that has these columns."""
        if not isinstance(sort, Vector):
            return row[0]
        runs = runs_of(self.value(row, sort))
        return in_runs(tuple(run.value for run in runs), (run[1:] for run in runs), sort)

    def value(self, row: Sequence[Value], sort: Sort) -> Value:
        """The exact value that has these columns."""
        if not isinstance(sort, Vector):
            return row[0]
        across = self.counts(Vector(sort.item, sort.lengths[-1])).tolist()
        lines = (row[start : start + len(across)] for start in range(0, len(row), len(across)))
        down = self.counts(sort.axes[0]).tolist() if sort.axes else [1]
        return from_runs(
            run
            for line, count in zip(lines, down, strict=True)
            for run in [*zip(line, across, strict=True)] * count
        )


@lru_cache(maxsize=256)
def _starts(layout: Layout, length: int) -> Array:
    cuts = {*range(layout.singles + 1), *layout.marked, *(place + 1 for place in layout.marked)}
    return np.array(sorted(cut for cut in cuts if 0 <= cut < length))


@lru_cache(maxsize=256)
def _counts(layout: Layout, sort: Sort) -> Array:
    lengths = sort.lengths if isinstance(sort, Vector) else (1,)
    along = (np.diff(layout.starts(length), append=length) for length in lengths)
    return np.ravel(reduce(np.outer, along))


class Floats:
    """Evaluates terms without functions or quantifiers.

    With `coarse`, reals are equal unless they differ by far more than rounding could explain.
    """

    def __init__(
        self, layout: Layout, values: Mapping[Symbol, Array], coarse: bool = False
    ) -> None:
        self.layout, self.coarse = layout, coarse
        self._values = values
        self._known: dict[Term, Array] = {}

    def __call__(self, root: Term) -> Array:
        known = self._known
        if root not in known:
            with np.errstate(all="ignore"):
                for term in subterms(root, enter=lambda t: bool(t.free) and t not in known):
                    if term not in known:
                        known[term] = self._value(term)
        return known[root]

    def hold(self, term: Term, value: Array) -> None:
        """Take this for the term's value, whatever its arguments are."""
        self._known[term] = value

    def _value(self, term: Term) -> Array:
        if term.op is Op.SYMBOL:
            return self._values[term.ref]
        if not term.free:
            return _closed(term, self.layout)
        args = [self._known[arg] for arg in term.args]
        if term.op in _ON_ENTRIES:
            return _ON_ENTRIES[term.op](*args)
        return _ON_VECTORS[term.op](self, term, *args)


@lru_cache(maxsize=1024)
def _closed(term: Term, layout: Layout) -> Array:
    value = term.ref if term.op is Op.VALUE else evaluate(term, Structure(), {})
    return layout.row(value, term.sort)[None]


def _truth(test: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *args: test(*args).astype(float)


_ON_ENTRIES: Mapping[Op, Callable[..., Array]] = {
    Op.NOT: lambda a: 1 - a,
    Op.AND: lambda *args: reduce(np.minimum, args),
    Op.OR: lambda *args: reduce(np.maximum, args),
    Op.IMPLIES: lambda a, b: np.maximum(1 - a, b),
    Op.IF: np.where,
    Op.LT: _truth(lambda a, b: a < b - _SLACK),
    Op.LE: _truth(lambda a, b: a <= b + _SLACK),
    Op.GT: _truth(lambda a, b: a > b + _SLACK),
    Op.GE: _truth(lambda a, b: a >= b - _SLACK),
    Op.ADD: lambda *args: reduce(np.add, args),
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.DIV: lambda a, b: np.where(b == 0, 0, a / b),
    Op.NEG: np.negative,
    Op.ABS: np.abs,
    Op.FLOOR: lambda a: np.floor(a + _SLACK),
    Op.LOG: lambda a: np.where(a > 0, np.log(a), 0),
    Op.EXP: np.exp,
    Op.CAST: lambda a: a,
}


def _length(term: Term) -> int:
    assert isinstance(term.sort, Vector)
    return term.sort.length


def _equal(at: Floats, term: Term, a: Array, b: Array) -> Array:
    # Among a million classes, one entry moves a probability by less than the slack.
    tolerance = (1e-3 * abs(a)).clip(1e-8, 1e-5) if at.coarse else _SLACK * abs(a).clip(1e-3, 1)
    same = (abs(a - b) <= tolerance).all(1, keepdims=True)
    return np.asarray(same == (term.op is Op.EQ), float)


def _sum(at: Floats, term: Term, v: Array) -> Array:
    return np.asarray(v @ at.layout.counts(term.args[0].sort))[:, None]


def _softmax(at: Floats, term: Term, v: Array) -> Array:
    weights = np.exp(v - v.max(1, keepdims=True))
    return np.asarray(weights / _sum(at, term, weights))


def _taken(values: Array, columns: Array) -> Array:
    return np.asarray(values[np.arange(len(values))[:, None], columns])


def _order(v: Array) -> Array:
    return np.argsort(-v.round(11), 1, kind="stable")


def _rank(at: Floats, term: Term, v: Array, k: Array) -> Array:
    vector = term.args[0]
    if term.args[1] is ONE:
        return np.asarray(at.layout.starts(_length(vector))[v.round(11).argmax(1)[:, None]], float)
    order = _order(v)
    k = k.clip(1, _length(vector))
    counts = at.layout.counts(vector.sort)[order]
    before = counts.cumsum(1) - counts
    place = np.maximum((before < k).sum(1, keepdims=True) - 1, 0)
    first = at.layout.starts(_length(vector))[_taken(order, place)]
    return np.asarray(first + k - 1 - _taken(before, place))


def _index(at: Floats, term: Term, v: Array, indices: Array) -> Array:
    return _taken(v, at.layout.columns(_length(term.args[0]), indices))


def _stacked(at: Floats, term: Term, *entries: Array) -> Array:
    return np.hstack(np.broadcast_arrays(*(entries[i] for i in at.layout.starts(len(entries)))))


def _onehot(at: Floats, term: Term, index: Array) -> Array:
    length = _length(term)
    return np.asarray(at.layout.starts(length) == index.clip(0, length - 1), float)


def _rows(at: Floats, matrix: Array, columns: int) -> Array:
    across = len(at.layout.starts(columns))
    return matrix.reshape(len(matrix), matrix.shape[1] // across, across)


def _row(at: Floats, term: Term, matrix: Array, index: Array) -> Array:
    rows = _rows(at, matrix, _length(term))
    chosen = at.layout.columns(_length(term.args[0]) // _length(term), index)
    return np.take_along_axis(rows, chosen[:, :, None], 1)[:, 0]


def _product(at: Floats, term: Term, matrix: Array, x: Array) -> Array:
    weighted = x * at.layout.counts(term.args[1].sort)
    return np.asarray((_rows(at, matrix, _length(term.args[1])) * weighted[:, None]).sum(2))


_ON_VECTORS: Mapping[Op, Callable[..., Array]] = {
    Op.EQ: _equal,
    Op.NE: _equal,
    Op.MAX: lambda at, term, v: v.max(1, keepdims=True),
    Op.MIN: lambda at, term, v: v.min(1, keepdims=True),
    Op.SUM: _sum,
    Op.SOFTMAX: _softmax,
    Op.RANK: _rank,
    Op.ARGSORT: lambda at, term, v: at.layout.starts(_length(term))[_order(v)].astype(float),
    Op.INDEX: _index,
    Op.GATHER: _index,
    Op.FILL: lambda at, term, a: a.repeat(len(at.layout.counts(term.sort)), 1),
    Op.VECTOR: _stacked,
    Op.ONEHOT: _onehot,
    Op.ROW: _row,
    Op.MATVEC: _product,
}
