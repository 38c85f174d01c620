"""The place of an oracle as text and as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .layout import WIDTH, columns, indent, wrap
from .order import listing, undecided_lines

if TYPE_CHECKING:
    from ..order import Placement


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
    }


def placement_text(placement: Placement, definition: str | None = None) -> str:
    groups = {
        "just above it": placement.just_above,
        "equivalent": placement.equivalent,
        "just below it": placement.just_below,
        "incomparable": placement.incomparable,
    }
    entries = {label: listing(names, WIDTH - 20) or ["none"] for label, names in groups.items()}
    entries["undecided"] = undecided_lines(placement.unknown)
    lines = columns(
        [
            ["" if position else label + ":", line]
            for label, found in entries.items()
            for position, line in enumerate(found)
        ]
    )
    for warning in placement.warnings:
        lines += wrap(f"warning ({warning.kind}): {warning.message}")
    heading = placement.name + (f" = {definition}" if definition else "")
    return "\n".join([heading, *indent(lines)])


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
