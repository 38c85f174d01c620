"""Deciding all pairs of many oracles with few questions to the prover."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..core.evidence import Proved, Reason, Refuted, Unknown
from ..core.shapes import Member, Ordered, Shape, parts
from .bitsets import by_count, lowest, ones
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
        # For each member, oracles for which the cheap attempts failed; for which all failed; and
        # which entail it all the same.
        self._put_off = dict.fromkeys(self._facts.holders, 0)
        self._given_up = dict.fromkeys(self._facts.holders, 0)
        self._entailed = dict.fromkeys(self._facts.holders, 0)
        self._clusters: dict[Member, Cluster] = {}
        for cluster in clusters(self._facts.holders, prover.spec.assumptions):
            self._clusters.update(dict.fromkeys(cluster.members, cluster))
            self._tabulate(cluster)
        self._budgeted = Budgeted(prover, shapes, self._facts, self._clusters)

    def settle(self, lows: int, highs: int) -> None:
        """Decide low ⊑ high, as far as the prover can, for each pair from these bitsets."""
        facts = self._facts
        wanted = [member for member, holders in facts.holders.items() if holders & lows]
        for ask in (self._ask_cheaply, self._ask_fully):
            for member in wanted:
                ask(member, lows, highs & ~self._budgeted.limited)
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

    def _ask_cheaply(self, member: Member, lows: int, highs: int) -> None:
        failures = 0
        for position in self._questions(member, lows, highs):
            # What follows from a question that was put off is best put off with it.
            if not self._facts.would_give(member, self._put_off) >> position & 1:
                high = Ordered(self._facts.members[position])
                verdict = self.prover.prove(member, high, quick=True)
                if found := verdict or self.prover.refute(member, high, quick=True):
                    self._learn(member, position, found)
                    continue
                failures += 1
            self._put_off[member] |= 1 << position
            if failures == _PATIENCE:
                return

    def _ask_fully(self, member: Member, lows: int, highs: int) -> None:
        for position in self._questions(member, lows, highs):
            high = Ordered(self._facts.members[position])
            # Nothing refutes what is entailed, and looking for that is most of the cost.
            entailed = bool(self._facts.would_give(member, self._entailed) >> position & 1)
            verdict = (self.prover.prove if entailed else self.prover.decide)(member, high)
            if verdict is None or isinstance(verdict, Unknown):
                alike = self._alike(position, self._clusters[member].members)
                self._given_up[member] |= alike
                if verdict is None or verdict.reason is Reason.NO_EFFICIENT_WITNESS:
                    self._entailed[member] |= alike
            else:
                self._learn(member, position, verdict)

    def _learn(self, member: Member, position: int, verdict: Proved | Refuted) -> None:
        high = self._facts.members[position]
        if isinstance(verdict, Proved):
            self._facts.add_proof(member, Ordered(high), verdict)
        else:
            self._facts.add_refutation(Lemma(member, Ordered(high), verdict), high)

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
        # The weakest come first. A proof from one serves all that are above it, and on the
        # catalog this halves the time of the opposite order.
        for rest in by_count(waiting & ~moot, facts.lacks.values()):
            while rest := rest & facts.open(member) & ~self._given_up[member]:
                position = lowest(rest)
                rest ^= 1 << position
                yield position
                if self._progress:
                    self._progress(*self._settled())

    def _alike(self, position: int, members: Iterable[Member]) -> int:
        """The oracles that have the same of these members as the one at this position."""
        found = self._facts.everyone
        for member in members:
            holders = self._facts.holders[member]
            found &= holders if holders >> position & 1 else ~holders
        return found

    def _settled(self) -> tuple[int, int]:
        facts = self._facts
        total = len(facts.holders) * len(self._shapes)
        waiting = (facts.open(member) & ~given_up for member, given_up in self._given_up.items())
        return total - sum(each.bit_count() for each in waiting), total

    def _report(self, done: int, total: int) -> None:
        if self._progress:
            self._progress(done, total)
