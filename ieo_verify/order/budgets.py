"""Pairs in which High has a budget. `&` is no least upper bound there, so each is asked whole."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ..core.evidence import Proved, Refuted, Unknown, Verdict
from ..core.shapes import Member, Part, Shape, has_candidates
from .bitsets import bitset, ones, union
from .clusters import Cluster
from .facts import Facts, Lemma

if TYPE_CHECKING:
    from ..prover import Prover


class Budgeted:
    """What such pairs add to the facts about members. `limited` are the oracles with a budget."""

    def __init__(
        self,
        prover: Prover,
        shapes: Sequence[Shape],
        facts: Facts,
        clusters: Mapping[Member, Cluster],
    ) -> None:
        self._prover, self._shapes, self._facts, self._clusters = prover, shapes, facts, clusters
        self.limited = bitset(i for i, parts in enumerate(facts.parts) if len(parts) > 1)
        self._proved = [1 << i for i in range(len(shapes))]
        self._refuted = [0] * len(shapes)
        self._verdicts: dict[Hashable, tuple[Shape, Shape, Verdict]] = {}
        self._refutations: list[tuple[int, int, Lemma]] = []  # with the lows and highs it parts

    def proved(self, low: int) -> int:
        return self._facts.proved(low) | self._proved[low]

    def refuted(self, low: int) -> int:
        return self._facts.refuted(low) | self._refuted[low]

    def settle(self, lows: int, highs: int) -> Iterator[tuple[int, int]]:
        """Decide the open pairs among these, yielding the progress as (done, total)."""
        highs &= self.limited
        if not highs:
            return
        pairs = [(low, high) for low in ones(lows) for high in ones(highs & self._open(low))]
        tried: dict[Hashable, Proved | None] = {}
        for done, (low, high) in enumerate(pairs):
            essence, shapes = self._essence(low, high), (self._shapes[low], self._shapes[high])
            if essence not in tried:
                tried[essence] = self._prover.prove(*shapes, quick=True)
            if proof := tried[essence]:
                self._verdicts.setdefault(essence, (*shapes, proof))
                self._proved[low] |= 1 << high
            yield done, 2 * len(pairs)

        # Refuting a weak Low against a strong High settles the most pairs.
        above = [self.proved(i) for i in range(len(self._shapes))]
        sizes = [row.bit_count() for row in above]
        pairs.sort(key=lambda pair: (-sizes[pair[0]], sizes[pair[1]]))
        for done, (low, high) in enumerate(pairs, len(pairs)):
            if self._open(low) >> high & 1:
                self._decide(low, high, above)
                yield done, 2 * len(pairs)

    def lemma(self, low: int, high: int) -> Lemma | None:
        """The verdict, perhaps on another pair, from which this pair's was drawn."""
        for lows, highs, lemma in self._refutations:
            if lows >> low & highs >> high & 1:
                return lemma
        match self._verdicts.get(self._essence(low, high)):
            case (first, second, Proved() as proof):
                return Lemma(first, second, proof)
        return None

    def _open(self, low: int) -> int:
        return ~(self.proved(low) | self.refuted(low))

    def _decide(self, low: int, high: int, above: Sequence[int]) -> None:
        essence = self._essence(low, high)
        if essence not in self._verdicts:
            shapes = self._shapes[low], self._shapes[high]
            found = self._prover.decide(*shapes)
            self._verdicts[essence] = (*shapes, found)
            if isinstance(found, Refuted):
                self._facts.add_refutation(Lemma(*shapes, found), self._facts.members[high])
        first, second, verdict = self._verdicts[essence]
        if isinstance(verdict, Proved):
            self._proved[low] |= 1 << high
        elif not isinstance(verdict, Unknown):
            # If low ⊑ a ⊑ b ⊑ high, the reductions would compose; but see `Facts._meeting`.
            vague = union(h for m, h in self._facts.holders.items() if has_candidates(m))
            lows = above[low] & ~vague | 1 << low
            highs = bitset(i for i, row in enumerate(above) if row >> high & 1) & ~vague | 1 << high
            self._refutations.append((lows, highs, Lemma(first, second, verdict)))
            for each in ones(lows):
                self._refuted[each] |= highs

    def _essence(self, low: int, high: int) -> Hashable:
        """All that the pair's verdict depends on.

        That leaves out the members of Low that High gives for free, and the members of High that
        have nothing to do with the rest.
        """
        facts = self._facts
        needed = {m for m in facts.members[low] if not facts.gives[m] >> high & 1}
        touched = {self._clusters[member] for member in needed}
        relevant = {m for m in facts.members[high] if self._clusters[m] in touched}
        return _within(facts.parts[low], needed), _within(facts.parts[high], relevant)


def _within(parts: Iterable[Part], members: set[Member]) -> Hashable:
    kept = ((frozenset(members.intersection(part.members)), part.budget) for part in parts)
    return tuple(part for part in kept if part[0])
