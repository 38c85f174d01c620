"""Which pairs of oracles get evidence of their own on the page, and that evidence.

Asking the prover about every pair would make the page slow to write. So one counterexample serves
all the pairs that it separates, and past a fixed number of pairs only those are kept from which the
rest follow by transitivity.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ..core.demands import Decision, Demand
from ..core.evidence import Counterexample, Refuted, Unknown
from ..core.shapes import Member, available
from ..core.spec import Reading, Side, Spec
from ..kernel.replay import effect
from ..order import Order
from ..order.bitsets import bitset, ones
from ..prover.scopes import scope_of

Pair = tuple[str, str]

# The most featured pairs that are proved, refuted and undecided. Asking why a pair is undecided
# can take a whole timeout.
_MOST = {True: 600, False: 4000, None: 8}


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


def kept_pairs(universe: Universe) -> list[Pair]:
    order = universe.order
    wanted = dict.fromkeys(universe.featured)
    kept: dict[Pair, None] = {}
    for known, most in _MOST.items():
        kept |= dict.fromkeys(islice((p for p in wanted if order.below(*p) is known), most))
    links = [(each[0], name) for each in order.classes for name in each[1:]]
    kept |= dict.fromkeys([*order.edges, *links, *((b, a) for a, b in links)])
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


def evidence(universe: Universe, pairs: Sequence[Pair]) -> Iterator[list[Decision]]:
    """For each pair, the decisions behind its verdict. Usually that is one, on the pair itself."""
    order = universe.order
    found: dict[Member, list[_Separation]] = {}
    for pair in pairs:
        low, high = (universe.sides[name] for name in pair)
        known = order.below(*pair)
        earlier = (each for member in available(low.shape) for each in found.get(member, ()))
        if known is False and (fit := next((e for e in earlier if e.blinds(high)), None)):
            yield [fit.decision(universe.spec, low, high)]
            continue
        decisions = order.evidence(*pair)
        for decision in decisions:
            if isinstance(verdict := decision.verdict, Refuted) and isinstance(
                worlds := verdict.counterexample, Counterexample
            ):
                found.setdefault(worlds.member, []).append(_Separation(verdict, worlds))
        yield [d for d in decisions if isinstance(d.verdict, Unknown) == (known is None)]


class _Separation:
    """Two worlds that the kernel has replayed, and that one member tells apart.

    They refute any Low with that member against any High that answers alike in both.
    """

    def __init__(self, verdict: Refuted, worlds: Counterexample) -> None:
        self._scope = verdict.scope
        self._worlds = worlds
        self._identical: dict[Member, bool] = {}

    def blinds(self, high: Side) -> bool:
        for member in available(high.shape):
            if member not in self._identical:
                self._identical[member] = effect(self._worlds, member)[0]
            if not self._identical[member]:
                return False
        return True

    def decision(self, spec: Spec, low: Side, high: Side) -> Decision:
        scope = scope_of(
            spec,
            Reading.KNOWLEDGE,
            (low.shape, high.shape),
            consistent=self._scope.consistent,
            solver_replayed=self._scope.solver_replayed,
        )
        return Decision(Demand(low, high, False), Refuted(self._worlds, scope))
