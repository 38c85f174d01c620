"""What is known about single members, spread over all oracles at once.

Without budgets, Low ⊑ High exactly when High gives each member of Low. So a proof is kept as a
rule, "these members give that one", and a counterexample as the members that it leaves identical
and those that it rules out. Each then settles every oracle that it applies to.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..core.evidence import Counterexample, Proved, Refuted, Witness
from ..core.shapes import Member, Part, Shape, has_candidates
from ..core.worlds import value_in
from ..kernel.replay import effect
from .bitsets import intersection, union


@dataclass(frozen=True)
class Lemma:
    """A verdict of the prover on low ⊑ high."""

    low: Shape
    high: Shape
    verdict: Proved | Refuted


@dataclass(frozen=True)
class Rule:
    premises: frozenset[Member]
    conclusion: Member
    lemma: Lemma


@dataclass
class Separation:
    """Two worlds, by their effect on members. The sets grow as rules are found."""

    identical: set[Member]
    ruling: set[Member]  # these rule the other world out at some query
    lemma: Lemma
    blind: int = 0  # the oracles that have only identical members
    silent: set[Member] = field(default_factory=set)  # these rule it out at no query


class Facts:
    """For each member, sets of oracles, as bitsets over their positions.

    `holders` have the member, perhaps under a budget. `gives` are proved to give it, with no
    budget in the way. `lacks` are shown not to give it, whatever their budgets.
    """

    def __init__(self, oracles: Sequence[Sequence[Part]]) -> None:
        self.parts = oracles
        self.members = [
            tuple(dict.fromkeys(member for part in parts for member in part.members))
            for parts in oracles
        ]
        self.everyone = (1 << len(oracles)) - 1
        self.holders: dict[Member, int] = {}
        self._owners: dict[Member, int] = {}  # holders with no budget
        for position, parts in enumerate(oracles):
            bit = 1 << position
            for part in parts:
                for member in part.members:
                    self.holders[member] = self.holders.get(member, 0) | bit
                    owned = bit if part.budget is None else 0
                    self._owners[member] = self._owners.get(member, 0) | owned
        self.gives = dict(self._owners)
        self.lacks = dict.fromkeys(self.holders, 0)
        self._rules: list[Rule] = []
        self._separations: list[Separation] = []

    def open(self, member: Member) -> int:
        """The oracles of which it is not known whether they give the member."""
        return self.everyone & ~(self.gives[member] | self.lacks[member])

    def proved(self, low: int) -> int:
        """The oracles that give each member of the one at this position."""
        return intersection((self.gives[member] for member in self.members[low]), self.everyone)

    def refuted(self, low: int) -> int:
        """The oracles that lack some member of the one at this position."""
        return union(self.lacks[member] for member in self.members[low])

    def would_give(self, member: Member, supposed: Mapping[Member, int]) -> int:
        """The oracles from which one rule would lead to the member, if these gave more members."""
        return union(
            intersection((self.gives[p] | supposed[p] for p in rule.premises), self.everyone)
            for rule in self._rules
            if rule.conclusion is member
        )

    def add_proof(self, member: Member, high: Shape, verdict: Proved) -> None:
        """Learn from a proof that `high`, which has no budget, gives the member."""
        assert isinstance(verdict.witness, Witness)
        read = (answer.member for plan in verdict.witness.plans for answer in plan.answers)
        rule = Rule(frozenset(read), member, Lemma(member, high, verdict))
        self._rules.append(rule)
        waiting = [rule]
        while waiting:
            fired = waiting.pop()
            gained = self._meeting(fired.premises) & ~self.gives[fired.conclusion]
            if gained:
                self.gives[fired.conclusion] |= gained
                waiting += [each for each in self._rules if fired.conclusion in each.premises]
        for separation in self._separations:
            if _extend(separation, rule):
                self._spread(separation)

    def add_refutation(self, lemma: Lemma, high: Iterable[Member]) -> None:
        """Try a counterexample on every member. It is known to leave `high` alike."""
        assert isinstance(lemma.verdict, Refuted)
        found = lemma.verdict.counterexample
        if not isinstance(found, Counterexample):
            return
        worlds = found.actual, found.other
        changed = {s for w in worlds for s in w if value_in(worlds[0], s) != value_in(worlds[1], s)}
        untouched = (m for m in self.holders if all(changed.isdisjoint(t.free) for t in m.terms))
        separation = Separation({*high, *untouched}, {found.member}, lemma)
        self._close(separation)
        for member in self.holders:
            # Evaluation is dear, and the rules often tell what it would.
            if member not in separation.identical and member not in separation.ruling:
                same, rules_out = effect(found, member)
                if same or rules_out:
                    (separation.identical if same else separation.ruling).add(member)
                    self._close(separation)
        identical, separations = separation.identical, [separation]

        # Only for a set of candidates does it matter which of the worlds is the actual one.
        swapped = replace(found, actual=found.other, other=found.actual)
        sets = (m for m in self.holders if has_candidates(m) and m not in identical)
        back = {member for member in sets if effect(swapped, member)[1]}
        if not back <= separation.ruling:
            separations.append(Separation(set(identical), back, lemma))
        self._separations += separations
        for each in separations:
            self._spread(each)

    def derivation(self, low: int, high: int) -> list[Lemma]:
        """The proofs that lead from High's members to Low's, in the order in which they apply."""
        owned = set(self.parts[high][0].members)
        usable, made_by = set(owned), dict[Member, Rule]()
        while fired := [
            rule
            for rule in self._rules
            if rule.premises <= usable and rule.conclusion not in owned | made_by.keys()
        ]:
            made_by[fired[0].conclusion] = fired[0]
            if not has_candidates(fired[0].conclusion):
                usable.add(fired[0].conclusion)
        needed, chain = set(self.members[low]), []
        for member, rule in reversed(made_by.items()):
            if member in needed:
                needed |= rule.premises
                chain.append(rule.lemma)
        return chain[::-1]

    def separating(self, low: int, high: int) -> Lemma | None:
        """A counterexample that also separates the oracles at these positions."""
        told = {m for m in self.holders if (self.holders[m] | self.gives[m]) >> low & 1}
        found = (s for s in self._separations if s.blind >> high & 1 and s.ruling & told)
        return next((separation.lemma for separation in found), None)

    def _meeting(self, premises: Iterable[Member]) -> int:
        """The oracles to which a rule applies.

        A reduction may answer for a set of candidates with a mere subset, or without the values
        that come with a `like` set. The next reduction may need more, so such a set counts only
        where the oracle itself has it.
        """
        found = ((self._owners if has_candidates(p) else self.gives)[p] for p in premises)
        return intersection(found, self.everyone)

    def _close(self, separation: Separation) -> None:
        separation.silent |= separation.identical
        while sum(_extend(separation, rule) for rule in self._rules):
            pass

    def _spread(self, separation: Separation) -> None:
        self._close(separation)
        seeing = union(
            h for member, h in self.holders.items() if member not in separation.identical
        )
        separation.blind = self.everyone & ~seeing
        for member in separation.ruling:
            self.lacks[member] |= separation.blind


def _extend(separation: Separation, rule: Rule) -> bool:
    """Apply the entailment behind a rule, forwards or backwards. True if that adds anything."""
    doubtful = rule.premises - separation.silent
    if not doubtful and rule.conclusion not in separation.silent:
        separation.silent.add(rule.conclusion)
        # A set of candidates can differ in its false members, and still rule nothing out.
        if not has_candidates(rule.conclusion):
            separation.identical.add(rule.conclusion)
        return True
    if len(doubtful) == 1 and rule.conclusion in separation.ruling:
        new = not doubtful <= separation.ruling
        separation.ruling |= doubtful
        return new
    return False
