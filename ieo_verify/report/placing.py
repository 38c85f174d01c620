"""The place of an oracle as text and as JSON."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .layout import WIDTH, columns, indent, wrap
from .order import listing, undecided_lines
from .verdicts.sizes import sizes_text, values_text

if TYPE_CHECKING:
    from ..order import Placement
    from ..order.larger import Larger

_CUT_SHORT = (
    "unknown (timeout): the deadline passed, so the neighbours may include oracles that lie "
    "further away, and warnings may be missing"
)
# By the verdicts on placed ⊑ other and on other ⊑ placed.
_STANDINGS = {
    ("proved", "proved"): "equivalent to",
    ("proved", "refuted"): "strictly below",
    ("refuted", "proved"): "strictly above",
    ("refuted", "refuted"): "incomparable to",
    ("proved", "unknown"): "below",
    ("unknown", "proved"): "above",
    ("refuted", "unknown"): "not below",
    ("unknown", "refuted"): "not above",
}


def placement_json(placement: Placement) -> dict[str, Any]:
    return {
        "name": placement.name,
        "equivalent": placement.equivalent,
        "just_below": placement.just_below,
        "just_above": placement.just_above,
        "incomparable": placement.incomparable,
        "unknown": placement.unknown,
        "reasons": placement.reasons,
        "warnings": [{"kind": str(w.kind), "message": w.message} for w in placement.warnings],
        "complete": placement.complete,
        "sizes": dict(placement.sizes),
        "larger": list(map(_larger_json, placement.larger)),
    }


def _larger_json(larger: Larger) -> dict[str, Any]:
    changes = [{**vars(change), "relation": change.relation} for change in larger.changes]
    return {"set": {larger.name: larger.size}, "changes": changes, "unsettled": larger.unsettled}


def placement_text(placement: Placement, definition: str | None = None) -> str:
    groups = {
        "just above it": placement.just_above,
        "equivalent": placement.equivalent,
        "just below it": placement.just_below,
        "incomparable": placement.incomparable,
    }
    entries = {label: listing(names, WIDTH - 20) or ["none"] for label, names in groups.items()}
    explained = zip(placement.unknown, placement.reasons, strict=True)
    entries["undecided"] = undecided_lines(explained, len(placement.unknown))
    lines = columns(
        [
            ["" if position else label + ":", line]
            for label, found in entries.items()
            for position, line in enumerate(found)
        ]
    )
    for warning in placement.warnings:
        lines += wrap(f"warning ({warning.kind}): {warning.message}")
    if not placement.complete:
        lines += wrap(_CUT_SHORT)
    lines += _larger_lines(placement.larger)
    heading = placement.name + (f" = {definition}" if definition else "")
    heading += f"  (at {sizes_text(placement.sizes)})" if placement.sizes else ""
    return "\n".join([heading, *indent(lines)])


def _larger_lines(tried: Sequence[Larger]) -> Iterator[str]:
    """Each size against the given one. Sizes with the same result share their lines."""
    for (name, changes, unsettled), alike in itertools.groupby(
        tried, lambda each: (each.name, each.changes, each.unsettled)
    ):
        at = values_text(name, [each.size for each in alike])
        groups: dict[str, list[str]] = {}
        for change in changes:
            groups.setdefault(_STANDINGS[change.forward, change.backward], []).append(change.other)
        if unsettled:
            groups["not settled in a quick look, against"] = list(unsettled)
        opening = "It changes" if changes else "No change was found"
        yield f"{opening} at {at}{':' if groups else '.'}"
        for standing, names in groups.items():
            yield from indent(wrap(f"{standing} {', '.join(names)}"))


def placement_summary(placement: Placement) -> str:
    """One line, which changes when the oracle's neighbours do."""
    groups = {
        "equivalent to": placement.equivalent,
        "just above": placement.just_below,
        "just below": placement.just_above,
        "undecided against": placement.undecided,
    }
    found = [f"{label} {', '.join(names)}" for label, names in groups.items() if names]
    return f"{placement.name} is {'; '.join(found) or 'comparable to no other'}"
