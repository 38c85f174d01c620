"""Deciding all pairs of many oracles with few questions to the prover."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.evidence import Proved, Refuted, Unknown, Verdict
from ..core.shapes import Member, Ordered, Shape, parts
from .bitsets import ones
from .budgets import Budgeted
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
        self._facts = Facts([parts(shape) for shape in shapes])
        self._given_up = dict.fromkeys(self._facts.holders, 0)
        self._clusters: dict[Member, Cluster] = {}
        for cluster in clusters(self._facts.holders, prover.spec.assumptions):
            self._clusters.update(dict.fromkeys(cluster.members, cluster))
            self._tabulate(cluster)
        self._budgeted = Budgeted(prover, shapes, self._facts, self._clusters)

    def settle(self, lows: int, highs: int) -> None:
        """Decide low ⊑ high, as far as the prover can, for each pair from these bitsets."""
        facts = self._facts
        wanted = [member for member, holders in facts.holders.items() if holders & lows]
        for quick in (True, False):
            for member in wanted:
                self._ask_about(member, lows, highs & ~self._budgeted.limited, quick)
        for done, total in self._budgeted.settle(lows, highs):
            self._report(done, total)

    def rows(self) -> tuple[list[int], list[int]]:
        """For each shape, those that it is proved to be below, and those it is shown not to be."""
        facts = self._facts
        proved = [self._budgeted.proved(low) for low in range(len(self._shapes))]
        refuted = [self._budgeted.refuted(low) for low in range(len(self._shapes))]
        for member, lacks in facts.lacks.items():
            for low in ones(facts.gives[member] & ~facts.holders[member]):
                refuted[low] |= lacks
        if any(yes & no for yes, no in zip(proved, refuted, strict=True)):
            raise AssertionError("a pair of oracles is both proved and refuted")
        return proved, refuted

    def lemmas(self, low: int, high: int) -> list[Lemma]:
        """The verdicts, perhaps on other pairs, from which this pair's verdict was drawn."""
        if self._facts.proved(low) >> high & 1:
            return self._facts.derivation(low, high)
        lemma = self._facts.separating(low, high) or self._budgeted.lemma(low, high)
        return [lemma] if lemma else []

    def _tabulate(self, cluster: Cluster) -> None:
        table = tabulate(cluster)
        if table is None:
            return
        # Oracles with the same members from the cluster give the same ones.
        owning: dict[frozenset[Member], int] = {}
        holding: dict[frozenset[Member], int] = {}
        inside = frozenset(cluster.members)
        for position, each in enumerate(self._facts.parts):
            for groups, found in (
                (owning, each[0].members),
                (holding, self._facts.members[position]),
            ):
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
            high = Ordered(self._facts.members[position])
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
                        Lemma(member, high, verdict), self._facts.members[position]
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
            moot &= facts.refuted(low)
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

    @cached_property
    def _largest_first(self) -> list[int]:
        by_size: dict[int, int] = {}
        for position, members in enumerate(self._facts.members):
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
