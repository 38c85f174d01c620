"""Pairs in which High has a budget. `&` is no least upper bound there, so each is asked whole."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import partial, reduce
from typing import TYPE_CHECKING

from ..closure.pairs import Closure, budgets
from ..core.bitsets import bitset, ones
from ..core.evidence import Proved, Reason, Refuted, Unknown, Verdict
from ..core.formulas import connected
from ..core.shapes import NOTHING, Both, Limit, Member, Ordered, Shape, terms_of
from ..prover import Level
from .clusters import Cluster

if TYPE_CHECKING:
    from ..prover import Prover


class Budgeted:
    """Asks about such pairs, in few questions. `limited` are the oracles with a budget."""

    def __init__(
        self, prover: Prover, closure: Closure, clusters: Mapping[Member, Cluster]
    ) -> None:
        self._prover, self._closure, self._clusters = prover, closure, clusters
        self.limited = bitset(i for i, parts in enumerate(closure.parts) if len(parts) > 1)
        self.reasons: dict[tuple[int, int], Reason] = {}  # for the pairs left undecided
        self._shapes: dict[Hashable, Shape] = {}
        self._proofs: dict[tuple[Shape, Shape], Proved | None] = {}
        self._learnt: set[int] = set()
        self._sources: list[tuple[int, int, Proved | Refuted]] = []  # with the lows and the highs

    def settle(self, lows: int, highs: int, most: Level) -> Iterator[tuple[int, int]]:
        """Decide the open pairs among these, yielding the progress as (done, total)."""
        highs &= self.limited
        if not highs:
            return
        pairs = [(low, high) for low in ones(lows) for high in ones(highs & self._open(low))]
        for done, (low, high) in enumerate(pairs):
            self._apply(low, high, self._quick_proof(*self._essence(low, high)))
            yield done, 2 * len(pairs)

        if most is Level.QUICK:
            return
        # Refuting a weak Low against a strong High settles the most pairs.
        sizes = [self._closure.proved(i).bit_count() for i in range(len(self._closure.parts))]
        pairs.sort(key=lambda pair: (-sizes[pair[0]], sizes[pair[1]]))
        for done, (low, high) in enumerate(pairs, len(pairs)):
            if self._open(low) >> high & 1:
                self._decide(low, high, most)
                yield done, 2 * len(pairs)

    def source(self, low: int, high: int) -> Proved | Refuted | None:
        """The verdict, perhaps on another pair, from which this pair's was drawn."""
        return next(
            (v for lows, highs, v in self._sources if lows >> low & highs >> high & 1), None
        )

    def _open(self, low: int) -> int:
        return ~(self._closure.proved(low) | self._closure.refuted(low))

    def _quick_proof(self, low: Shape, high: Shape) -> Proved | None:
        if (low, high) not in self._proofs:
            self._proofs[low, high] = self._prover.prove(low, high, Level.QUICK)
        return self._proofs[low, high]

    def _decide(self, low: int, high: int, most: Level) -> None:
        """What seemed to have no bearing may have one after all, so more of High is asked next."""
        needed, relevant = self._essence(low, high)
        ask = (
            self._prover.decide if most is Level.FULL else partial(self._prover.attempt, most=most)
        )
        verdict = ask(needed, relevant)
        if self._apply(low, high, verdict):
            return
        kept = set(members := self._closure.members[high])
        if not isinstance(verdict, Proved | Refuted):
            assumed = (assumption.formula for assumption in self._prover.spec.assumptions)
            near = set(connected([*terms_of(*members), *assumed], terms_of(needed, relevant)))
            kept = {member for member in members if near.intersection(member.terms)}
        self._apply(low, high, ask(needed, self._within(high, kept)))

    def _apply(self, low: int, high: int, verdict: Verdict | None) -> bool:
        if isinstance(verdict, Unknown):
            self.reasons[low, high] = verdict.reason
        if verdict is None or isinstance(verdict, Unknown):
            return False
        extends = self._closure.extend(low, high, verdict)
        if isinstance(verdict, Refuted) and id(verdict) not in self._learnt:
            self._learnt.add(id(verdict))  # the prover keeps it, so no other gets this id
            self._closure.add(verdict)
        if extends:
            refuted = isinstance(verdict, Refuted)
            pairs = self._closure.spread(low, high) if refuted else (1 << low, 1 << high)
            self._sources.append((*pairs, verdict))
        return not self._open(low) >> high & 1

    def _essence(self, low: int, high: int) -> tuple[Shape, Shape]:
        """A pair that many share, and that nearly always has the same verdict.

        It leaves out the members of Low that High gives for free, and the members of High that
        share no secret with the rest.
        """
        closure = self._closure
        needed = {m for m in closure.members[low] if not closure.gives[m] >> high & 1}
        touched = {self._clusters[member] for member in needed}
        relevant = {m for m in closure.members[high] if self._clusters[m] in touched}
        return self._within(low, needed), self._within(high, relevant)

    def _within(self, position: int, members: set[Member]) -> Shape:
        """The oracle with only these members."""
        parts = self._closure.parts[position]
        key = frozenset(budgets(parts, members).items())
        if key not in self._shapes:
            kept = ((Ordered(tuple(m for m in p.members if m in members)), p.budget) for p in parts)
            operands: list[Shape] = [Limit(s, n, ()) if n else s for s, n in kept if s.items]
            self._shapes[key] = reduce(Both, operands or [NOTHING])
        return self._shapes[key]
