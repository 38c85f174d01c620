"""The values of a world: short for the eye, and whole and exact for JSON."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from ...core.sorts import BOOL, Enumeration, Sort, Uninterpreted, Vector
from ...core.worlds import Value
from ..numbers import number_json, number_text

_LISTED = 10  # longer vectors and sets are elided
_FORMULA = 12  # a longer formula for an irrational number gives way to its decimals


def value_text(value: Value, sort: Sort, *, beside: Value | None = None) -> str:
    """`[0, 1/3, 0.5]`, `Params#1` or `adam`; a frozenset is a set of values of the sort.

    What is elided or rounded never hides that the value differs from `beside`.
    """
    if isinstance(value, str):  # a set's description
        return value
    if isinstance(value, frozenset):
        return _set_text(value, sort, beside)
    if isinstance(sort, Vector):
        others = beside if isinstance(beside, tuple) else (None,) * len(value)
        pairs = list(zip(value, others, strict=True))
        entries = [value_text(entry, sort.item, beside=other) for entry, other in pairs]
        differing = (i for i, (a, b) in enumerate(pairs) if b is not None and str(a) != str(b))
        return f"[{', '.join(_elided(entries, list(itertools.islice(differing, 2))))}]"
    if isinstance(sort, Enumeration):
        return sort.members[int(value)]
    if isinstance(sort, Uninterpreted):
        return f"{sort.name}#{value}"
    if sort == BOOL:
        return "true" if value else "false"
    return _real_text(value, beside)


def value_json(value: Value, sort: Sort) -> Any:
    """Booleans, integers and lists as themselves, a set as `{"set": [...]}`, all else as text."""
    if isinstance(value, str):
        return {"set": value}
    if isinstance(value, frozenset):
        return {"set": [value_json(member, sort) for member in _in_order(value)]}
    if isinstance(sort, Vector):
        return [value_json(entry, sort.item) for entry in value]
    if isinstance(sort, Enumeration | Uninterpreted):
        return value_text(value, sort)
    return bool(value) if sort == BOOL else number_json(value)


def _real_text(value: Value, beside: Value | None) -> str:
    exact = number_text(value)
    if isinstance(value, int | Fraction) or len(exact) <= _FORMULA:
        return exact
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


def _elided(entries: Sequence[str], focus: Sequence[int]) -> list[str]:
    """Runs as `0 ×998` if that is short; else the ends and the focus, with their positions."""
    if len(entries) <= _LISTED:
        return list(entries)
    runs = [(entry, len(list(run))) for entry, run in itertools.groupby(entries)]
    if len(runs) <= 6:
        return [entry if count == 1 else f"{entry} ×{count}" for entry, count in runs]
    shown: list[str] = []
    for before, position in itertools.pairwise(sorted({-1, 0, 1, 2, *focus, len(entries) - 1})):
        adjacent = position == before + 1
        shown += [entries[position]] if adjacent else ["…", f"#{position}: {entries[position]}"]
    return shown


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
        entries = value if isinstance(value, tuple) else (value,)
        return tuple((0, e) if isinstance(e, int | Fraction) else (1, str(e)) for e in entries)

    return sorted(members, key=key)
