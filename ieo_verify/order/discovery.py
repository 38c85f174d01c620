"""Deciding all pairs of many oracles with few questions to the prover."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ..closure.pairs import Closure
from ..core.bitsets import by_count, intersection, lowest, ones, union
from ..core.draws import is_plain
from ..core.evidence import Proved, Reason, Refuted, Unknown, Witness
from ..core.shapes import NOTHING, Member, Ordered, Shape
from ..deadline import tick, until_deadline
from ..prover import Level
from .budgets import Budgeted
from .clusters import Cluster, clusters
from .expansion import derivation, separation
from .pairwise import Pairwise

if TYPE_CHECKING:
    from ..prover import Prover

Progress = Callable[[int, int], None]
"""Told, now and then, how much of the work is done and how much there is."""

# After so many cheap attempts on one member have failed, the rest wait for the solver, whose
# first answer may settle thousands of them.
_PATIENCE = 16


class Discovery:
    """Chooses the questions. What follows from their verdicts is for the closure to say.

    Shapes are known by position.
    """

    def __init__(
        self, prover: Prover, shapes: Sequence[Shape], progress: Progress | None = None
    ) -> None:
        self.prover = prover
        self._shapes = shapes
        self.progress = progress
        # To the closure, an oracle with draws or cells says nothing. What it makes of that is void.
        self.closure = Closure(prover.gate, [s if is_plain(s) else NOTHING for s in shapes])
        self.pairwise = Pairwise(prover, shapes)
        # For each member, oracles for which the cheap attempts failed; for which all failed; and
        # which entail it all the same.
        self._put_off = dict.fromkeys(self.closure.holders, 0)
        self._given_up = dict.fromkeys(self.closure.holders, 0)
        self._entailed = dict.fromkeys(self.closure.holders, 0)
        self._finds: list[Member] = []  # those that some oracle gave only after the cheap attempts
        self._withholding = 0  # the oracles that entail some member, with no witness at full effort
        self._obstacles: list[tuple[Member, int, Reason]] = []  # with the oracles given up on
        self.is_cut_short = False  # by a deadline
        self._clusters: dict[Member, Cluster] = {}
        for cluster in clusters(self.closure.holders, prover.spec.assumptions):
            self._clusters.update(dict.fromkeys(cluster.members, cluster))
            with until_deadline():
                self.closure.add_table(cluster.secrets, self._report)
        self._budgeted = Budgeted(prover, self.closure, self._clusters)

    def settle(self, lows: int, highs: int, most: Level = Level.FULL) -> None:
        """Decide low ⊑ high, as far as this effort can, for each pair from these bitsets."""
        asked, apart = (lows, highs), self.pairwise.apart
        lows, highs = lows & ~apart, highs & ~apart
        wanted = [member for member, holders in self.closure.holders.items() if holders & lows]
        unlimited = highs & ~self._budgeted.limited
        was_cut_short, self.is_cut_short = self.is_cut_short, True
        with until_deadline():
            if unlimited.bit_count() == 1:
                self._ask_together(wanted, lowest(unlimited))
            for member in wanted:
                self._ask_cheaply(member, lows, unlimited)
            for member in wanted if most > Level.QUICK else ():
                self._ask_fully(member, lows, unlimited, most)
            for done, total in self._budgeted.settle(lows, highs, most):
                self._report(done, total)
            for done, total in self.pairwise.settle(*asked, most):
                self._report(done, total)
            self.is_cut_short = was_cut_short

    def learn(self, verdict: Proved | Refuted) -> None:
        """Take in a verdict that was found elsewhere."""
        with until_deadline():
            self.closure.add(verdict)

    def below(self, low: int, high: int) -> bool | None:
        """Whether low ⊑ high, as far as is known. None: it is not."""
        if self.pairwise.has(low, high):
            return self.pairwise.below(low, high)
        closure = self.closure
        if closure.proved(low) >> high & 1:
            return True
        lacked = (m for m, lacks in closure.lacks.items() if lacks >> high & 1)
        if closure.refuted(low) >> high & 1 or any(closure.gives[m] >> low & 1 for m in lacked):
            return False
        return None

    def rows(self) -> tuple[list[int], list[int]]:
        """For each shape, those that it is proved to be below, and those it is shown not to be."""
        proved, refuted = self.closure.rows()
        return self.pairwise.amended(proved, True), self.pairwise.amended(refuted, False)

    def sources(self, low: int, high: int) -> list[Proved | Refuted]:
        """The verdicts, perhaps on other pairs, from which this pair's follows."""
        if self.pairwise.has(low, high):
            return list(filter(None, [self.pairwise.verdicts.get((low, high))]))
        closure, whole = self.closure, self._budgeted.source(low, high)
        if closure.proved(low) >> high & 1:
            return [*derivation(self.prover, closure, low, high), *([whole] if whole else [])]
        shapes = self._shapes[low], self._shapes[high]
        found = separation(self.prover, closure, low, high, shapes) or whole
        return [found] if found else []

    def reason(self, low: int, high: int) -> Reason:
        """Why a pair that was asked about is undecided."""
        otherwise = Reason.TIMEOUT if self.is_cut_short else Reason.INCOMPLETE
        if self.pairwise.has(low, high):
            return otherwise
        closure = self.closure
        missing = {m for m in closure.members[low] if not closure.gives[m] >> high & 1}
        met = (why for m, highs, why in self._obstacles if m in missing and highs >> high & 1)
        return self._budgeted.reasons.get((low, high)) or next(met, otherwise)

    def lacks_only_a_witness(self, low: int, high: int) -> bool:
        """Whether High seems to determine each member of Low that it is not known to give."""
        closure = self.closure
        return not self.pairwise.has(low, high) and all(
            (closure.gives[member] | self._entailed[member]) >> high & 1
            for member in closure.members[low]
        )

    def _ask_together(self, members: Sequence[Member], high: int) -> None:
        """One pair of worlds may differ in many of the members, and so spare their questions."""
        waiting = [m for m in members if (self._open(m) & ~self._put_off[m]) >> high & 1]
        if found := self.prover.refute_together(waiting, Ordered(self.closure.members[high])):
            self.closure.add(found)

    def _ask_cheaply(self, member: Member, lows: int, highs: int) -> None:
        failures = 0
        for position in self._questions(member, lows, highs):
            # What follows from a question that was put off is best put off with it.
            if not self._would_give(member, self._put_off) >> position & 1:
                high = Ordered(self.closure.members[position])
                if found := self.prover.attempt(member, high, Level.QUICK, thrifty=False):
                    self._learn(member, found)
                    continue
                failures += 1
                if failures == 2 and self._says_nothing(member):
                    return
            self._put_off[member] |= 1 << position
            if failures == _PATIENCE:
                return

    def _ask_fully(self, member: Member, lows: int, highs: int, most: Level) -> None:
        for position in self._questions(member, lows, highs):
            if self._says_nothing(member) or self._follows_from_a_find(member, position):
                continue
            high = Ordered(self.closure.members[position])
            # Nothing refutes what is entailed, and looking for that is most of the cost.
            entailed = bool(self._would_give(member, self._entailed) >> position & 1)
            ask = self.prover.prove if entailed else self.prover.attempt
            # Where full effort found no witness for one member, it is not spent on all that follow.
            hopeless = entailed and self._withholding >> position & 1
            if verdict := ask(member, high, Level.STEADY if hopeless else most, thrifty=False):
                self._learn(member, verdict)
                if isinstance(verdict, Proved):
                    self._finds.append(member)
            elif most is Level.FULL:
                alike = self._alike(position, self._clusters[member].members)
                reason = Reason.NO_EFFICIENT_WITNESS if entailed else self._obstacle(member, high)
                self._given_up[member] |= alike
                self._obstacles.append((member, alike, reason))
                if reason is Reason.NO_EFFICIENT_WITNESS:
                    self._entailed[member] |= alike
                    self._withholding |= 1 << position
            elif entailed or self.prover.seems_entailed(member, high, most):
                self._entailed[member] |= 1 << position

    def _follows_from_a_find(self, member: Member, position: int) -> bool:
        """What took effort to get from an oracle often gives this member with none."""
        closure = self.closure
        given = (find for find in self._finds if closure.gives[find] >> position & 1)
        hopeful = (find for find in given if self._open(member) & closure.holders[find])
        proofs = (self.prover.prove(member, Ordered((find,)), Level.QUICK) for find in hopeful)
        if verdict := next(filter(None, proofs), None):
            self._learn(member, verdict)
        return bool(closure.gives[member] >> position & 1)

    def _says_nothing(self, member: Member) -> bool:
        """Worth asking if no worlds so far differ in it: one easy proof would serve all."""
        separations = self.closure.separations
        if not separations or any(member not in each.silent for each in separations):
            return False
        if verdict := self.prover.attempt(member, NOTHING, Level.STEADY):
            self._learn(member, verdict)
        return isinstance(verdict, Proved)

    def _obstacle(self, member: Member, high: Shape) -> Reason:
        verdict = self.prover.decide(member, high)
        assert isinstance(verdict, Unknown), "`attempt` has run every method"
        return verdict.reason

    def _learn(self, member: Member, verdict: Proved | Refuted) -> None:
        """A proof serves more oracles if it stands with only the members that it reads."""
        if isinstance(verdict, Proved) and isinstance(witness := verdict.witness, Witness):
            read = dict.fromkeys(a.member for plan in witness.plans for a in plan.every_answer)
            verdict = self.prover.certify(member, Ordered(tuple(read)), witness) or verdict
        self.closure.add(verdict)

    def _would_give(self, member: Member, supposed: Mapping[Member, int]) -> int:
        """The oracles from which one rule would lead to the member, if these gave more members."""
        closure = self.closure
        return union(
            intersection((closure.gives[p] | supposed[p] for p in rule.premises), closure.everyone)
            for rule in closure.rules
            if rule.conclusion is member
        )

    def _open(self, member: Member) -> int:
        """The oracles of which it is not known whether they give the member."""
        return self.closure.everyone & ~(self.closure.gives[member] | self.closure.lacks[member])

    def _questions(self, member: Member, lows: int, highs: int) -> Iterator[int]:
        """The oracles to ask about the member, skipping those that earlier answers settle."""
        closure = self.closure
        waiting = self._open(member) & highs
        if not waiting:
            return
        # It does not matter who gives the member if all that have it are already refuted.
        moot = closure.everyone
        for low in ones(closure.holders[member] & lows):
            moot &= closure.refuted(low)
        # The weakest come first. A proof from one serves all that are above it, and on the
        # catalog this halves the time of the opposite order.
        for rest in by_count(waiting & ~moot, closure.lacks.values()):
            while rest := rest & self._open(member) & ~self._given_up[member]:
                position = lowest(rest)
                rest ^= 1 << position
                tick()
                yield position
                if self.progress:
                    self.progress(*self._settled())

    def _alike(self, position: int, members: Iterable[Member]) -> int:
        """The oracles that have the same of these members as the one at this position."""
        found = self.closure.everyone
        for member in members:
            holders = self.closure.holders[member]
            found &= holders if holders >> position & 1 else ~holders
        return found

    def _settled(self) -> tuple[int, int]:
        closure = self.closure
        total = len(closure.holders) * len(self._shapes)
        waiting = (self._open(member) & ~given_up for member, given_up in self._given_up.items())
        return total - sum(each.bit_count() for each in waiting), total

    def _report(self, done: int, total: int) -> None:
        tick()
        if self.progress:
            self.progress(done, total)
