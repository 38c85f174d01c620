"""The values of vectors. A long one is kept as runs, so its cost does not follow its length.

A vector is a tuple or a `Runs`, and every function here takes both. They return a tuple up to
`SHORT` entries, and a `Runs` beyond. Keep to that in keys: a long tuple equals its `Runs`, but
hashes differently.
"""

from __future__ import annotations

import itertools
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias, TypeGuard

SHORT = 16
_HASHED = 8  # entries at each end


class Run(NamedTuple):
    """`length` entries from `value` on. Only integers have a `step`, as a ranking of ties does."""

    value: Any
    length: int
    step: int = 0

    def at(self, offset: int) -> Any:
        return self.value + offset * self.step if self.step else self.value


class Runs(Sequence[Any]):
    """Made by `from_runs`. Iterating over it visits every entry: go through `runs_of` instead."""

    __slots__ = ("runs", "starts")

    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = tuple(map(_checked, runs))
        self.starts = (0, *itertools.accumulate(run.length for run in self.runs))

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return _sliced(self, place)
        return self.tail(place).value

    def tail(self, place: int) -> Run:
        """What is left of a run from this place on."""
        number = bisect_right(self.starts, place) - 1
        run, offset = self.runs[number], place - self.starts[number]
        return Run(run.at(offset), run.length - offset, run.step)

    def __iter__(self) -> Iterator[Any]:
        return (run.at(offset) for run in self.runs for offset in range(run.length))

    def __eq__(self, other: object) -> bool:
        if not has_entries(other) or len(self) != len(other):
            return False
        return all(
            mine.value == theirs.value and (mine.length == 1 or mine.step == theirs.step)
            for mine, theirs in aligned([self, other])
        )

    def __hash__(self) -> int:
        return hash((len(self), self[:_HASHED], self[-_HASHED:]))

    def __repr__(self) -> str:
        return f"from_runs({[tuple(run if run.step else run[:2]) for run in self.runs]})"


Entries: TypeAlias = tuple[Any, ...] | Runs
"""The value of a vector."""


def has_entries(value: object) -> TypeGuard[Entries]:
    return type(value) is tuple or type(value) is Runs


def from_runs(runs: Iterable[tuple[Any, int] | tuple[Any, int, int]]) -> Entries:
    """The vector of these (value, length) or (value, length, step). Empty runs are left out."""
    merged: list[Run] = []
    for run in (_checked(Run(*each)) for each in runs if each[1] != 0):
        if merged and _continues(merged[-1], run):
            merged[-1] = Run(merged[-1].value, merged[-1].length + run.length, run.step)
        else:
            merged.append(run)
    whole = Runs(merged)
    return whole if len(whole) > SHORT else tuple(whole)


def from_entries(entries: Iterable[Any]) -> Entries:
    listed = tuple(entries)
    return listed if len(listed) <= SHORT else from_runs((entry, 1) for entry in listed)


def repeated(value: Any, length: int) -> Entries:
    return (value,) * length if length <= SHORT else Runs([Run(value, length)])


def _checked(run: Run) -> Run:
    if type(run.length) is not int or run.length < 1:
        raise ValueError(f"a run cannot have the length {run.length}")
    if type(run.step) is not int or (run.step and type(run.value) is not int):
        raise ValueError("only integers rise in steps, and only in whole ones")
    return run


def _continues(last: Run, run: Run) -> bool:
    """Where that is plain to see: comparing irrational numbers is slow, and can fail."""
    due, value = last.at(last.length), run.value
    plain = type(due) is type(value) and isinstance(value, int | Fraction | float)
    return last.step == run.step and (due is value or (plain and due == value))


def runs_of(vector: Entries) -> tuple[Run, ...]:
    """Neighbours may be equal. A tuple has a run for each entry."""
    return vector.runs if isinstance(vector, Runs) else tuple(Run(entry, 1) for entry in vector)


def counted(vector: Entries) -> Iterator[tuple[Any, int]]:
    """Each value with the number of times that it repeats there, in order."""
    for run in runs_of(vector):
        if run.step:
            yield from ((run.at(offset), 1) for offset in range(run.length))
        else:
            yield run.value, run.length


def extremes(vector: Entries) -> Sequence[Any]:
    """Some of the entries, among which are the least and the greatest."""
    if isinstance(vector, tuple):
        return vector
    ends = (run.at(run.length - 1) for run in vector.runs if run.step)
    return [*(run.value for run in vector.runs), *ends]


def total(vector: Entries) -> Any:
    if isinstance(vector, tuple):
        return sum(vector)
    return sum(value * n + step * (n * (n - 1) // 2) for value, n, step in vector.runs)


def aligned(operands: Sequence[Any]) -> Iterator[list[Run]]:
    """The runs of vectors of one length, cut to go together. A scalar stands for each entry."""
    [length] = {len(each) for each in operands if has_entries(each)}
    columns = [runs_of(each) if has_entries(each) else (Run(each, length),) for each in operands]
    waiting = [iter(column) for column in columns]
    current = list(map(next, waiting))
    while length:
        shortest = min(run.length for run in current)
        yield [Run(run.value, shortest, run.step) for run in current]
        length -= shortest
        current = [
            Run(run.at(shortest), run.length - shortest, run.step)
            if run.length > shortest
            else next(rest, run)
            for run, rest in zip(current, waiting, strict=True)
        ]


def entrywise(operation: Callable[..., Any], operands: Sequence[Any]) -> Any:
    """The operation on scalars, or on vectors entry by entry. A scalar stands for each entry."""
    for vector in operands:
        if type(vector) is Runs or (type(vector) is tuple and len(vector) > SHORT):
            return from_runs(run for piece in aligned(operands) for run in _on(operation, piece))
        if type(vector) is tuple:
            columns = [each if type(each) is tuple else [each] * len(vector) for each in operands]
            return tuple(map(operation, *columns))
    return operation(*operands)


def _on(operation: Callable[..., Any], piece: Sequence[Run]) -> Iterator[Run]:
    length = piece[0].length
    if any(run.step for run in piece):
        yield from (Run(operation(*(run.at(i) for run in piece)), 1) for i in range(length))
    else:
        yield Run(operation(*(run.value for run in piece)), length)


def ranking(vector: Entries) -> Entries:
    """The indices from the greatest entry to the least. Ties go to the lower index."""
    # The sort is stable, also in reverse.
    if len(vector) <= SHORT:
        return tuple(sorted(range(len(vector)), key=vector.__getitem__, reverse=True))
    values, lengths = zip(*counted(vector), strict=True)
    starts = [0, *itertools.accumulate(lengths)]
    order = sorted(range(len(values)), key=values.__getitem__, reverse=True)
    return from_runs((starts[number], lengths[number], 1) for number in order)


def _sliced(vector: Runs, places: range) -> Entries:
    if places.step != 1:
        return from_entries(vector[place] for place in places)
    cuts = [places.start, *(start for start in vector.starts if start in places), places.stop]
    tails = (
        (vector.tail(start), end - start) for start, end in itertools.pairwise(cuts) if start < end
    )
    return from_runs((run.value, length, run.step) for run, length in tails)
