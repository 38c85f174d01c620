"""The verdicts that the page's script shows, as one JSON value.

Every pair has its verdict. Evidence for every pair would make the page large and slow to write,
so beyond a fixed number it is kept only for the pairs from which the rest follow by transitivity.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, permutations
from typing import Any

from ..core.demands import Decision
from ..core.evidence import Counterexample, Refuted, Unknown
from ..core.spec import Side, Spec
from ..order import Order
from ..order.bitsets import bitset, ones
from .refutations import worlds_parts
from .scopes import scope_text
from .text import evidence_text

_DIRECT = 1000  # pairs of one spec that have evidence of their own, though they could share
_UNDECIDED = 24  # pairs that are asked again for their reason, which may take a timeout each

Pair = tuple[str, str]


@dataclass(frozen=True)
class Universe:
    """Oracles that can be compared, because one spec has them all.

    `featured` lists the pairs that readers are likeliest to click, the likeliest first.
    """

    title: str
    spec: Spec
    sides: Mapping[str, Side]
    order: Order
    featured: Sequence[Pair]


def page_data(universes: Sequence[Universe]) -> dict[str, Any]:
    """An oracle has the same `key` in all universes in which its name means the same shape."""
    pool: dict[Hashable, int] = {}
    keys: dict[Side, int] = {}
    found = [_universe(universe, keys, pool) for universe in universes]
    return {"universes": found, "pool": list(pool)}


def described(spec: Spec, decision: Decision) -> list[Any]:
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


def _universe(universe: Universe, keys: dict[Side, int], pool: dict[Hashable, int]) -> Any:
    order, spec = universe.order, universe.spec
    position = {name: i for i, name in enumerate(order.names)}
    evidence = {}
    for low, high in _kept(universe):
        undecided = order.below(low, high) is None
        decisions = order.evidence(low, high)
        shown = [d for d in decisions if isinstance(d.verdict, Unknown) == undecided]
        pooled = _pooled([described(spec, decision) for decision in shown], pool)
        evidence[f"{position[low]},{position[high]}"] = pooled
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
        "evidence": evidence,
    }


def _kept(universe: Universe) -> Iterable[Pair]:
    order = universe.order
    wanted = list(dict.fromkeys([*universe.featured, *order.unknown]))
    decided = (pair for pair in wanted if order.below(*pair) is not None)
    undecided = (pair for pair in wanted if order.below(*pair) is None)
    proved = (pair for pair in permutations(order.names, 2) if order.below(*pair))
    links = [(each[0], name) for each in order.classes for name in each[1:]]
    kept = dict.fromkeys([*islice(decided, _DIRECT), *islice(undecided, _UNDECIDED)])
    kept |= dict.fromkeys([*order.edges, *links, *((b, a) for a, b in links)])
    kept |= dict.fromkeys(islice(proved, _DIRECT))
    return [*kept, *_separating(order, list(kept))]


def _separating(order: Order, kept: Sequence[Pair]) -> Iterator[Pair]:
    """Further refuted pairs: with those kept, they imply every refutation by transitivity."""
    names = order.names
    up = {a: bitset(j for j, b in enumerate(names) if order.below(a, b)) for a in names}
    down = {b: bitset(i for i, a in enumerate(names) if order.below(a, b)) for b in names}
    covered = dict.fromkeys(names, 0)

    def cover(low: str, high: str) -> None:
        for i in ones(up[low]):
            covered[names[i]] |= down[high]

    for pair in kept:
        if order.below(*pair) is False:
            cover(*pair)
    rising = sorted(range(len(names)), key=lambda i: down[names[i]].bit_count())
    for low in (names[i] for i in rising):
        for j in reversed(rising):
            if not covered[low] >> j & 1 and order.below(low, names[j]) is False:
                cover(low, names[j])
                yield low, names[j]


def _pooled(value: str | Sequence[Any], pool: dict[Hashable, int]) -> int:
    """The position of a text, or of a list of positions. Equal parts are stored once."""
    entry = value if isinstance(value, str) else tuple(_pooled(item, pool) for item in value)
    return pool.setdefault(entry, len(pool))
