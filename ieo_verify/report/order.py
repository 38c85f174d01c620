"""An order as text, by levels, and as JSON."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Any

from ..core.demands import Decision
from ..core.spec import Spec
from .layout import WIDTH, columns, counted, indent
from .verdicts.data import verdict_json
from .verdicts.text import verdict_text

if TYPE_CHECKING:
    from ..order import Order

_UNDECIDED = 40  # pairs that the text lists
_SUMMARY = 16  # classes, edges and undecided pairs that a sweep spells out
_DIGESTED = 10_000  # undecided pairs that go into its digest; a deadline can leave millions
_COLUMN = 44  # a wider class takes several lines


def order_json(order: Order) -> dict[str, Any]:
    return {
        "classes": order.classes,
        "edges": order.edges,
        "unknown": order.unknown,
        "reasons": [order.reason(*pair) for pair in order.unknown],
        "solver_calls": order.solver_calls,
    }


def order_text(order: Order, picture: str | None = None) -> str:
    """The order by levels, unless it went to the file `picture`; then what is undecided."""
    lines = [f"Wrote {picture}."] if picture else [*_levels(order), ""]
    lines.append(_tally(order) + ".")
    if order.open_pairs:
        explained = ((pair, order.reason(*pair)) for pair in order.undecided())
        lines += ["", "Undecided, and so not known to be incomparable:"]
        lines += indent(undecided_lines(explained, order.open_pairs))
    return "\n".join(lines)


def order_summary(order: Order) -> str:
    """A line or a few, which change when any verdict does. A digest stands for a large order."""
    facts = [" = ".join(names) for names in order.classes if len(names) > 1]
    facts += [f"{low} < {high}" for low, high in order.edges]
    facts += [f"{low} ⊑ {high} ?" for low, high in islice(order.undecided(), _DIGESTED)]
    if len(facts) > _SUMMARY:
        return f"{_tally(order)} (order {zlib.crc32(repr(facts).encode()):08x})"
    return "\n".join(listing(facts, WIDTH - 20)) or "no two are comparable"


def _levels(order: Order) -> list[str]:
    """The classes from the top down, each beside those that it covers."""
    covered: dict[str, list[str]] = {}
    for low, high in order.edges:
        covered.setdefault(high, []).append(low)
    rows = [["level", "oracle", "is just above"]]
    for level, names in reversed(list(enumerate(order.levels))):
        labels = [f"{level:>5}"]
        for name in names:
            left = listing(order.equivalent(name), _COLUMN, " =")
            right = listing(covered.get(name, ()), WIDTH - _COLUMN - 11)
            rows += map(list, zip_longest(labels, left, right, fillvalue=""))
            labels = []
    return columns(rows)


def _tally(order: Order) -> str:
    counts = (
        counted(len(order.names), "oracle"),
        counted(len(order.classes), "class", "classes"),
        counted(len(order.edges), "covering edge"),
        counted(order.open_pairs, "undecided pair"),
    )
    return ", ".join(counts)


def undecided_lines(pairs: Iterable[tuple[tuple[str, str], str]], count: int) -> list[str]:
    """The first of `count` pairs, each of which comes with its reason."""
    listed = islice(pairs, _UNDECIDED)
    lines = [f"{low} ⊑ {high} ?  unknown ({reason})" for (low, high), reason in listed]
    if count > _UNDECIDED:
        lines.append(f"and {count - _UNDECIDED} more, which --json lists")
    return lines


def listing(names: Sequence[str], width: int, separator: str = ",") -> list[str]:
    """The names on lines of about this width. No name is split, though it may hold spaces."""
    lines: list[str] = []
    for name in [*(name + separator for name in names[:-1]), *names[-1:]]:
        if lines and len(lines[-1]) + 1 + len(name) <= width:
            lines[-1] += " " + name
        else:
            lines.append(name)
    return lines


def decisions_text(spec: Spec, decisions: Iterable[Decision]) -> str:
    return "\n\n".join(
        verdict_text(spec, d.demand.low, d.demand.high, d.verdict) for d in decisions
    )


def decisions_json(spec: Spec, decisions: Iterable[Decision]) -> list[dict[str, Any]]:
    return [verdict_json(spec, d.demand.low, d.demand.high, d.verdict) for d in decisions]
