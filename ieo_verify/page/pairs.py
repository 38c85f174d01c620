"""Which pairs of oracles get evidence of their own on the page, and that evidence.

A full search for every pair would make the page slow to write. So it is made only for the pairs
from which the rest follow by transitivity. Featured pairs get evidence where it comes cheaply, and
one counterexample serves all the pairs that it separates.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from ..core.bitsets import bitset, ones
from ..core.demands import Decision, Demand
from ..core.evidence import Counterexample, Reason, Refuted, Unknown, Verdict
from ..core.shapes import Member, available
from ..core.spec import Side
from ..kernel.answers import Setting, rules_out
from ..kernel.errors import Undecided
from ..kernel.evaluate import evaluate
from ..kernel.replay import at, effect
from ..order import Order
from ..order.discovery import Progress
from ..prover import Level, Prover

Pair = tuple[str, str]

_MOST = {True: 600, False: 4000, None: 200}  # featured pairs: proved, refuted and undecided
_PATIENCE = 2  # timeouts, after which undecided pairs go without their reason


@dataclass(frozen=True)
class Universe:
    """Oracles that can be compared, because one spec has them all.

    `featured` lists the pairs that readers are likeliest to click, the likeliest first.
    """

    title: str
    prover: Prover
    sides: Mapping[str, Side]
    order: Order
    featured: Sequence[Pair]


def evidence(universe: Universe, progress: Progress | None) -> dict[Pair, list[Decision]]:
    """For some pairs, the decisions behind the verdict. Usually that is one, on the pair itself."""
    order, source = universe.order, _Source(universe)
    wanted = dict.fromkeys([*universe.featured, *order.unknown])
    featured = [
        pair
        for known, most in _MOST.items()
        for pair in islice((each for each in wanted if order.below(*each) is known), most)
    ]
    found = {}
    for done, pair in enumerate(featured):
        if decisions := source.cheaply(pair):
            found[pair] = decisions
        if progress:
            progress(done, len(featured))
    links = [(each[0], name) for each in order.classes for name in each[1:]]
    needed = [*order.edges, *links, *((b, a) for a, b in links), *_separating(order, list(found))]
    for pair in needed:
        if pair not in found:
            found[pair] = source.cheaply(pair) or source.fully(pair)
    return found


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


class _Source:
    """Asks the prover, and remembers the counterexamples that it gave."""

    def __init__(self, universe: Universe) -> None:
        self._universe = universe
        self._separations: list[_Separation] = []
        self._timeouts = 0

    def cheaply(self, pair: Pair) -> list[Decision]:
        """Empty if the pair needs a full search."""
        prover, known = self._universe.prover, self._universe.order.below(*pair)
        low, high = (self._universe.sides[name] for name in pair)
        verdict: Verdict | None
        if known is None:
            return self.fully(pair) if self._timeouts < _PATIENCE else []
        if known:
            verdict = prover.prove(low.shape, high.shape, Level.QUICK)
        elif not (verdict := self._reused(low, high)):
            verdict = prover.refute(low.shape, high.shape, Level.QUICK)
            self._remember(verdict)
        return [Decision(Demand(low, high, known), verdict)] if verdict else []

    def fully(self, pair: Pair) -> list[Decision]:
        order = self._universe.order
        decisions = order.evidence(*pair)
        for decision in decisions:
            self._remember(decision.verdict)
        undecided = order.below(*pair) is None
        return [each for each in decisions if isinstance(each.verdict, Unknown) == undecided]

    def _remember(self, verdict: Verdict | None) -> None:
        if isinstance(verdict, Unknown) and verdict.reason is Reason.TIMEOUT:
            self._timeouts += 1
        if isinstance(verdict, Refuted) and isinstance(verdict.counterexample, Counterexample):
            self._separations.append(_Separation(verdict.counterexample))

    def _reused(self, low: Side, high: Side) -> Refuted | None:
        lows, highs = available(low.shape), available(high.shape)
        for each in self._separations:
            member = next(filter(each.tells, lows), None)
            if member is not None and all(map(each.blinds, highs)):
                aimed = replace(each.worlds, member=member)
                verdict = self._universe.prover.certify(low.shape, high.shape, aimed)
                if isinstance(verdict, Refuted):
                    return verdict
        return None


class _Separation:
    """Two worlds that the prover has replayed, and what the kernel finds of other members there."""

    def __init__(self, worlds: Counterexample) -> None:
        self.worlds = worlds
        self.tells = cache(self._tells)
        self.blinds = cache(self._blinds)

    def _tells(self, member: Member) -> bool:
        """Whether the member rules the other world out, at the counterexample's own query."""
        worlds = self.worlds
        differs = rules_out(member, Setting(worlds.actual), Setting(worlds.other))
        try:
            return bool(evaluate(at(differs, worlds.query), worlds.structure, {}))
        except Undecided:
            return False

    def _blinds(self, member: Member) -> bool:
        """Whether the member gives identical answers to every query."""
        return effect(self.worlds, member)[0]
