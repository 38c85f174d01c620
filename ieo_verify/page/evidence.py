"""The verdicts that the page's script shows, as one JSON value."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from ..core.demands import Decision
from ..core.evidence import Counterexample, Refuted, Unknown
from ..core.spec import Side, Spec
from ..order.discovery import Progress
from ..report.verdicts.refutations import worlds_parts
from ..report.verdicts.scopes import scope_text
from ..report.verdicts.text import evidence_text
from .pairs import Universe, evidence


def page_data(universes: Sequence[Universe], progress: Progress | None) -> dict[str, Any]:
    """An oracle has the same `key` in all universes in which its name means the same shape."""
    pool: dict[Hashable, int] = {}
    keys: dict[Side, int] = {}
    found = [_universe(universe, keys, pool, progress) for universe in universes]
    return {"universes": found, "pool": list(pool)}


def _described(spec: Spec, decision: Decision) -> list[Any]:
    """Low, High, the verdict, the sections of a table of two worlds, further lines, the scope."""
    low, high, verdict = decision.demand.low, decision.demand.high, decision.verdict
    sections: Sequence[Any] = ()
    if isinstance(verdict, Refuted) and isinstance(verdict.counterexample, Counterexample):
        sections, lines = worlds_parts(spec, low, high, verdict.counterexample)
    else:
        lines = evidence_text(spec, low, high, verdict).split("\n")
    if isinstance(verdict, Unknown):
        lines = [f"reason: {verdict.reason}", " ".join(line.strip() for line in lines)]
    return [low.text, high.text, verdict.verdict, sections, lines, scope_text(verdict.scope)]


def _universe(
    universe: Universe, keys: dict[Side, int], pool: dict[Hashable, int], progress: Progress | None
) -> dict[str, Any]:
    order, spec = universe.order, universe.prover.spec
    position = {name: i for i, name in enumerate(order.names)}
    stored = {
        f"{position[low]},{position[high]}": _pooled([_described(spec, d) for d in found], pool)
        for (low, high), found in evidence(universe, progress).items()
    }
    letters = {True: "p", False: "r", None: "u"}
    return {
        "title": universe.title,
        "oracles": [
            {
                "name": name,
                "key": keys.setdefault(universe.sides[name], len(keys)),
                "definition": oracle.definition if oracle else "",
                "comment": oracle.comment if oracle else "",
            }
            for name in order.names
            for oracle in [spec.oracles.get(name)]
        ],
        "verdicts": ["".join(letters[order.below(a, b)] for b in order.names) for a in order.names],
        "evidence": stored,
    }


def _pooled(value: str | Sequence[Any], pool: dict[Hashable, int]) -> int:
    """The position of a text, or of a list of positions. Equal parts are stored once."""
    entry = value if isinstance(value, str) else tuple(_pooled(item, pool) for item in value)
    return pool.setdefault(entry, len(pool))
