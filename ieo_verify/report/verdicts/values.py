"""The values of a world: short for the eye, and whole and exact for JSON."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from ...core.runs import Entries, Run, aligned, has_entries, repeated, runs_of
from ...core.sorts import BOOL, Enumeration, Sort, Uninterpreted, Vector
from ...core.worlds import Value
from ...kernel.errors import Undecided
from ...kernel.reals import exp
from ..numbers import number_json, number_text

_LISTED = 10  # longer vectors and sets are elided
_LISTED_ROWS = 4
_RISING = 4  # a longer run with a step is elided
_LISTED_IN_JSON = 100_000  # a longer vector is given as its runs
_FORMULA = 12  # a longer formula for an irrational number gives way to its decimals


def value_text(value: Value, sort: Sort, *, beside: Value | None = None) -> str:
    """`[0, 1/3, 0.5]`, `Params#1` or `adam`; a frozenset is a set of values of the sort.

    What is elided or rounded never hides that the value differs from `beside`.
    """
    if isinstance(value, str):  # a set's description
        return value
    if isinstance(value, frozenset):
        return _set_text(value, sort, beside)
    if isinstance(sort, Vector) and sort.axes:
        return f"[{', '.join(_rows_text(value, sort.axes[1].of(sort.item), beside))}]"
    if isinstance(sort, Vector):
        return f"[{', '.join(_entries_text(value, sort.item, beside))}]"
    if isinstance(sort, Enumeration):
        return sort.members[int(value)]
    if isinstance(sort, Uninterpreted):
        return f"{sort.name}#{value}"
    if sort == BOOL:
        return "true" if value else "false"
    return _real_text(value, beside)


def value_json(value: Value, sort: Sort) -> Any:
    """Booleans, integers and lists as themselves, a set as `{"set": [...]}`, all else as text.

    A very long vector is `{"runs": [[first, length, step], ...]}`.
    """
    if isinstance(value, str):
        return {"set": value}
    if isinstance(value, frozenset):
        return {"set": [value_json(member, sort) for member in _in_order(value)]}
    if isinstance(sort, Vector) and sort.axes and len(value) <= _LISTED_IN_JSON:
        width = sort.axes[1].length
        return [_entries_json(value[i : i + width], sort.item) for i in range(0, len(value), width)]
    if isinstance(sort, Vector):
        return _entries_json(value, sort.item)
    if isinstance(sort, Enumeration | Uninterpreted):
        return value_text(value, sort)
    return bool(value) if sort == BOOL else number_json(value)


def _real_text(value: Value, beside: Value | None) -> str:
    exact = number_text(value)
    if isinstance(value, int | Fraction) or len(exact) <= _FORMULA:
        return exact
    with suppress(Undecided):
        weight = exp(value)
        if (
            isinstance(weight, int | Fraction)
            and len(text := f"log({number_text(weight)})") <= _FORMULA
        ):
            return text
    for digits in (4, 8, 15):
        rounded = _rounded(value, digits)
        if beside is None or str(beside) == str(value) or rounded != _rounded(beside, digits):
            return rounded or exact
    return exact


def _rounded(value: Value, digits: int) -> str | None:
    try:
        return f"≈{float(value):.{digits}g}"
    except OverflowError:
        return None


def _rows_text(matrix: Entries, row: Vector, beside: Value | None) -> list[str]:
    """All if they are few; else the ends and where `beside` differs, by position."""
    count, others = len(matrix) // row.length, beside if has_entries(beside) else None

    def text(place: int) -> str:
        cut = slice(place * row.length, (place + 1) * row.length)
        return value_text(matrix[cut], row, beside=others and others[cut])

    if count <= _LISTED_ROWS:
        return list(map(text, range(count)))
    differing = (place // row.length for place in _differing(matrix, others or matrix))
    return _elided({0, *itertools.islice(differing, 1), count - 1}, text)


def _entries_text(vector: Entries, item: Sort, beside: Value | None) -> list[str]:
    """Runs as `0 ×998` if that is short; else the ends and where `beside` differs, by position."""
    others = beside if has_entries(beside) else repeated(None, len(vector))

    def entry(place: int) -> str:
        return value_text(vector[place], item, beside=others[place])

    if len(vector) <= _LISTED:
        return list(map(entry, range(len(vector))))
    pieces = list(aligned([vector, others]))
    shown = list(itertools.islice(_runs_text(pieces, item), _LISTED + 1))
    if len(shown) <= _LISTED:
        return shown
    focus = itertools.islice(_differing(vector, others), 2)
    return _elided({0, 1, 2, *focus, len(vector) - 1}, entry)


def _differing(vector: Entries, others: Entries) -> Iterator[int]:
    """The first places of each run at which they do."""
    start = 0
    for own, other in aligned([vector, others]):
        for offset in range(min(own.length, 2)):
            if other.value is not None and str(own.at(offset)) != str(other.at(offset)):
                yield start + offset
        start += own.length


def _elided(places: set[int], text: Callable[[int], str]) -> list[str]:
    shown = []
    for before, place in itertools.pairwise(sorted({-1, *places})):
        shown += [text(place)] if place == before + 1 else ["…", f"#{place}: {text(place)}"]
    return shown


def _runs_text(pieces: Iterable[Sequence[Run]], item: Sort) -> Iterator[str]:
    """Each piece is a run of the vector, with what stands beside it."""

    def kind(piece: Sequence[Run]) -> tuple[str, int]:
        own, other = piece
        return value_text(own.value, item, beside=other.value), own.step

    for (text, step), group in itertools.groupby(pieces, kind):
        runs = [own for own, _ in group]
        if not step:
            count = sum(run.length for run in runs)
            yield text if count == 1 else f"{text} ×{count}"
        for run in runs if step else ():
            if run.length > _RISING:
                yield f"{run.value}, {run.at(1)}, …, {run.at(run.length - 1)}"
            else:
                yield from (str(run.at(offset)) for offset in range(run.length))


def _entries_json(vector: Entries, item: Sort) -> Any:
    if len(vector) > _LISTED_IN_JSON:
        return {"runs": [[value_json(v, item), n, step] for v, n, step in runs_of(vector)]}
    entries: list[Any] = []
    for run in runs_of(vector):
        if run.step:
            entries += range(run.value, run.at(run.length), run.step)
        else:
            entries += [value_json(run.value, item)] * run.length
    return entries


def _set_text(members: frozenset[Value], sort: Sort, beside: Value | None) -> str:
    ordered = _in_order(members)
    if len(ordered) <= _LISTED:
        return "{" + ", ".join(value_text(member, sort) for member in ordered) + "}"
    shared = beside if isinstance(beside, frozenset) else members
    shown = sorted(ordered, key=lambda member: member in shared)[:4]
    listed = ", ".join(value_text(member, sort) for member in shown)
    return f"{{{listed}, … {len(ordered)} in all}}"


def _in_order(members: frozenset[Value]) -> list[Value]:
    def key(value: Value) -> tuple[Any, ...]:
        entries = [run.value for run in runs_of(value)] if has_entries(value) else [value]
        return tuple((0, e) if isinstance(e, int | Fraction) else (1, str(e)) for e in entries)

    return sorted(members, key=key)
