"""Deciding all pairs of many oracles with few questions to the prover."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.evidence import Proved, Refuted, Unknown, Verdict
from ..core.shapes import Member, Ordered, Part, Shape, parts
from .bitsets import bitset, ones
from .clusters import Cluster, clusters
from .facts import Facts, Lemma
from .tabulation import tabulate

if TYPE_CHECKING:
    from ..prover import Prover

Progress = Callable[[int, int], None]
"""Told, now and then, how much of the work is done and how much there is."""

# After so many cheap attempts on one member have failed, the rest wait for the solver, whose
# first answer may settle thousands of them.
_PATIENCE = 16


class Discovery:
    """Finds the order among shapes, which it refers to by position. It remembers what it found."""

    def __init__(
        self, prover: Prover, shapes: Sequence[Shape], progress: Progress | None = None
    ) -> None:
        self.prover = prover
        self._shapes = shapes
        self._progress = progress
        self._parts = [parts(shape) for shape in shapes]
        self._members = [
            tuple(dict.fromkeys(member for part in each for member in part.members))
            for each in self._parts
        ]
        self._facts = Facts(self._parts)
        self._limited = bitset(i for i, each in enumerate(self._parts) if len(each) > 1)
        self._given_up = dict.fromkeys(self._facts.holders, 0)
        self._clusters: dict[Member, Cluster] = {}
        for cluster in clusters(self._facts.holders, prover.spec.assumptions):
            self._clusters.update(dict.fromkeys(cluster.members, cluster))
            self._tabulate(cluster)
        # Verdicts that count queries are kept by pair, since `&` is no least upper bound there.
        self._counted: dict[Hashable, tuple[int, int, Verdict]] = {}
        self._counted_proved = [1 << i for i in range(len(shapes))]
        self._counted_refuted = [0] * len(shapes)

    def settle(self, lows: int, highs: int) -> None:
        """Decide low ⊑ high, as far as the prover can, for each pair from these bitsets."""
        facts = self._facts
        wanted = [member for member, holders in facts.holders.items() if holders & lows]
        for quick in (True, False):
            for member in wanted:
                self._ask_about(member, lows, highs & ~self._limited, quick)
        for low in ones(lows if highs & self._limited else 0):
            for high in ones(highs & self._limited & ~(self._proved(low) | self._refuted(low))):
                if not self._refuted(low) >> high & 1:
                    self._count(low, high)
            self._report(low + 1, len(self._shapes))

    def rows(self) -> tuple[list[int], list[int]]:
        """For each shape, those that it is proved to be below, and those it is shown not to be."""
        facts = self._facts
        proved = [self._proved(low) for low in range(len(self._shapes))]
        refuted = list(self._counted_refuted)
        for member, lacks in facts.lacks.items():
            for low in ones(facts.holders[member] | facts.gives[member]):
                refuted[low] |= lacks
        if any(yes & no for yes, no in zip(proved, refuted, strict=True)):
            raise AssertionError("a pair of oracles is both proved and refuted")
        return proved, refuted

    def lemmas(self, low: int, high: int) -> list[Lemma]:
        """The verdicts, perhaps on other pairs, from which this pair's verdict was drawn."""
        if all(self._facts.gives[member] >> high & 1 for member in self._members[low]):
            return self._facts.derivation(self._members[low], self._parts[high][0].members)
        if lemma := self._facts.separating(low, high):
            return [lemma]
        if counted := self._counted.get(self._essence(low, high)):
            first, second, verdict = counted
            if not isinstance(verdict, Unknown):
                return [Lemma(self._shapes[first], self._shapes[second], verdict)]
        return []

    def _proved(self, low: int) -> int:
        found = self._facts.everyone
        for member in self._members[low]:
            found &= self._facts.gives[member]
        return found | self._counted_proved[low]

    def _refuted(self, low: int) -> int:
        found = self._counted_refuted[low]
        for member in self._members[low]:
            found |= self._facts.lacks[member]
        return found

    def _tabulate(self, cluster: Cluster) -> None:
        table = tabulate(cluster)
        if table is None:
            return
        # Oracles with the same members from the cluster give the same ones.
        owning: dict[frozenset[Member], int] = {}
        holding: dict[frozenset[Member], int] = {}
        inside = frozenset(cluster.members)
        for position, each in enumerate(self._parts):
            for groups, found in ((owning, each[0].members), (holding, self._members[position])):
                key = inside.intersection(found)
                groups[key] = groups.get(key, 0) | 1 << position
        gives, may_give = dict.fromkeys(cluster.members, 0), dict.fromkeys(cluster.members, 0)
        distinct = owning | holding
        for done, high in enumerate(distinct):
            for member in table.given_by(high):
                gives[member] |= owning.get(high, 0)
                may_give[member] |= holding.get(high, 0)
            self._report(done, len(distinct))
        for member in cluster.members:
            self._facts.gives[member] |= gives[member]
            self._facts.lacks[member] |= self._facts.everyone & ~may_give[member]

    def _ask_about(self, member: Member, lows: int, highs: int, quick: bool) -> None:
        failures = 0
        for position in self._questions(member, lows, highs):
            high = Ordered(self._members[position])
            verdict: Verdict | None
            if quick:
                verdict = self.prover.refute(member, high, quick=True)
                verdict = verdict or self.prover.prove(member, high, quick=True)
            else:
                verdict = self.prover.decide(member, high)
            match verdict:
                case Proved():
                    self._facts.add_proof(member, high, verdict)
                case Refuted():
                    self._facts.add_refutation(
                        Lemma(member, high, verdict), self._members[position]
                    )
                case Unknown():
                    self._given_up[member] |= self._alike(position, self._clusters[member].members)
                case None:
                    failures += 1
            if self._progress:
                self._progress(*self._settled())
            if failures == _PATIENCE:
                return

    def _questions(self, member: Member, lows: int, highs: int) -> Iterator[int]:
        """The oracles to ask about the member, skipping those that earlier answers settle."""
        facts = self._facts
        waiting = facts.open(member) & highs
        if not waiting:
            return
        # It does not matter who gives the member if all that have it are already refuted.
        moot = facts.everyone
        for low in ones(facts.holders[member] & lows):
            moot &= self._refuted(low)
        # A counterexample for a large oracle serves all the oracles inside it.
        for same_size in self._largest_first:
            rest = waiting & same_size & ~moot
            while rest := rest & facts.open(member) & ~self._given_up[member]:
                position = rest.bit_length() - 1
                rest ^= 1 << position
                yield position

    def _alike(self, position: int, members: Iterable[Member]) -> int:
        """The oracles that have the same of these members as the one at this position."""
        found = self._facts.everyone
        for member in members:
            holders = self._facts.holders[member]
            found &= holders if holders >> position & 1 else ~holders
        return found

    def _count(self, low: int, high: int) -> None:
        """Decide a pair in which High has a budget."""
        essence = self._essence(low, high)
        if essence not in self._counted:
            shapes = self._shapes[low], self._shapes[high]
            found = self.prover.decide(*shapes)
            self._counted[essence] = (low, high, found)
            if isinstance(found, Refuted):
                self._facts.add_refutation(Lemma(*shapes, found), self._members[high])
        match self._counted[essence][2]:
            case Proved():
                self._counted_proved[low] |= 1 << high
            case Refuted():
                self._counted_refuted[low] |= 1 << high

    def _essence(self, low: int, high: int) -> Hashable:
        """All that the pair's verdict depends on.

        That leaves out the members of Low that High gives for free, and the members of High that
        have nothing to do with the rest.
        """
        needed = {m for m in self._members[low] if not self._facts.gives[m] >> high & 1}
        touched = {self._clusters[member] for member in needed}
        relevant = {m for m in self._members[high] if self._clusters[m] in touched}
        return _within(self._parts[low], needed), _within(self._parts[high], relevant)

    @cached_property
    def _largest_first(self) -> list[int]:
        by_size: dict[int, int] = {}
        for position, members in enumerate(self._members):
            by_size[len(members)] = by_size.get(len(members), 0) | 1 << position
        return [by_size[size] for size in sorted(by_size, reverse=True)]

    def _settled(self) -> tuple[int, int]:
        facts = self._facts
        total = len(facts.holders) * len(self._shapes)
        waiting = (facts.open(member) & ~given_up for member, given_up in self._given_up.items())
        return total - sum(each.bit_count() for each in waiting), total

    def _report(self, done: int, total: int) -> None:
        if self._progress:
            self._progress(done, total)


def _within(found: Iterable[Part], members: set[Member]) -> Hashable:
    kept = ((frozenset(members.intersection(part.members)), part.budget) for part in found)
    return tuple(part for part in kept if part[0])
