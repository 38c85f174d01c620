"""All that some verdicts imply for the pairs of many oracles. `proofs/` proves the rules.

Without budgets, Low ⊑ High exactly when High gives each member of Low. So a proof is kept as a
rule, "these members give that one", and a counterexample as the members that it leaves identical
and those that it rules out. Oracles are known by position, and sets of them are bitsets.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ..core.bitsets import bitset, intersection, ones, union
from ..core.draws import is_plain
from ..core.evidence import Counterexample, Family, Proved, Refuted
from ..core.evidence.bounds import LowerBound
from ..core.shapes import Member, Part, Shape, available, has_candidates, parts
from ..core.spec import Reading
from ..core.terms import Symbol
from ..kernel.errors import require
from ..kernel.replay import changed, effect
from ..logic.certify import Gate
from .effects import Effects
from .tabulation import tabulate


@dataclass(frozen=True)
class Rule:
    premises: frozenset[Member]
    conclusion: Member
    verdict: Proved


@dataclass
class WorldPair:
    """Two worlds, by their effect on members. The sets grow as rules are found."""

    worlds: Counterexample
    verdict: Refuted
    identical: set[Member]
    ruling: set[Member]  # these rule the other world out at some query
    silent: set[Member] = field(default_factory=set)  # these rule it out at no query
    blind: int = 0  # the oracles that have only identical members


class Closure:
    """For each member: `holders` have it, perhaps under a budget; `gives` are proved to give it,
    with no budget in the way; and `lacks` are shown not to give it, whatever their budgets.
    """

    def __init__(self, gate: Gate, shapes: Sequence[Shape]) -> None:
        require(is_plain(*shapes), "the rules know nothing of draws and cells")
        self._gate = gate
        self.parts = list(map(parts, shapes))
        self.members = [
            tuple(dict.fromkeys(m for p in own for m in p.members)) for own in self.parts
        ]
        self.everyone = (1 << len(shapes)) - 1
        self.holders: dict[Member, int] = {}
        for position, members in enumerate(self.members):
            for member in members:
                self.holders[member] = self.holders.get(member, 0) | 1 << position
        self._owners = dict.fromkeys(self.holders, 0)  # holders with no budget
        for position, (free, *_) in enumerate(self.parts):
            for member in free.members:
                self._owners[member] |= 1 << position
        self.gives, self.lacks = dict(self._owners), dict.fromkeys(self.holders, 0)
        self.rules: list[Rule] = []
        self.separations: list[WorldPair] = []
        self._proved = [1 << position for position in range(len(shapes))]  # with budgets
        self._refuted = [0] * len(shapes)

    def proved(self, low: int) -> int:
        """The oracles that the one at this position is below."""
        giving = intersection((self.gives[member] for member in self.members[low]), self.everyone)
        return giving | self._proved[low]

    def refuted(self, low: int) -> int:
        """Some of those that it is not below: `rows` has more."""
        return union(self.lacks[member] for member in self.members[low]) | self._refuted[low]

    def rows(self) -> tuple[list[int], list[int]]:
        positions = range(len(self.parts))
        proved, refuted = list(map(self.proved, positions)), list(map(self.refuted, positions))
        for member, lacks in self.lacks.items():  # what gives a member rules out all that it does
            for low in ones(self.gives[member] & ~self.holders[member]):
                refuted[low] |= lacks
        clash = any(yes & no for yes, no in zip(proved, refuted, strict=True))
        require(not clash, "a pair of oracles is both proved and refuted")
        return proved, refuted

    def add(self, verdict: Proved | Refuted) -> None:
        """Learn what a verdict says about single members, whichever oracles it is on."""
        low, high = _sides(verdict)
        if isinstance(verdict, Proved) and len(parts(high)) == 1:
            for member in available(low):
                self._add_rule(Rule(frozenset(available(high)), member, verdict))
        elif isinstance(verdict, Refuted) and isinstance(verdict.counterexample, Counterexample):
            self._add_worlds(verdict.counterexample, verdict, available(high))

    def add_table(self, secrets: set[Symbol], progress: Callable[[int, int], None]) -> None:
        """Decide the members that mention these secrets, if their worlds can be listed."""
        members = [member for member in self.holders if _mentions(member, secrets)]
        table = self._gate.consistent and tabulate(self._gate.spec, secrets, members)
        if not table:
            return
        inside, given_by = frozenset(members), cache(table.given_by)
        may_give = dict.fromkeys(members, 0)
        for position, own in enumerate(self.parts):
            bit = 1 << position
            for found, had in ((self.gives, own[0].members), (may_give, self.members[position])):
                for member in given_by(inside.intersection(had)):
                    found[member] |= bit
            progress(position, len(self.parts))
        for member in members:
            self.lacks[member] |= self.everyone & ~may_give[member]

    def extend(self, low: int, high: int, verdict: Proved | Refuted) -> bool:
        """Apply a verdict to a pair that differs from its own only in idle members."""
        first, second = _sides(verdict)
        lows, highs = set(available(first)), set(available(second))
        if isinstance(verdict, Proved):
            lows = {member for member in self.members[low] if not self.gives[member] >> high & 1}
        else:
            found = verdict.counterexample
            assert isinstance(found, Counterexample | Family | LowerBound)
            moved = found.moved if isinstance(found, LowerBound) else changed(found)
            highs.update(member for member in self.members[high] if _mentions(member, moved))
        pairs = ((low, lows, first), (high, highs, second))
        if any(budgets(self.parts[i], kept) != budgets(parts(own)) for i, kept, own in pairs):
            return False
        (self._proved if isinstance(verdict, Proved) else self._refuted)[low] |= 1 << high
        return True

    def spread(self, low: int, high: int) -> tuple[int, int]:
        """If low ⊑ a ⊑ b ⊑ high, the reductions compose. Returns each such a and b."""
        require(self.refuted(low) >> high & 1, "the pair is not refuted")
        exact = ~union(held for member, held in self.holders.items() if has_candidates(member))
        lows = self.proved(low) & exact | 1 << low
        under = bitset(b for b in range(len(self.parts)) if self.proved(b) >> high & 1)
        for each in ones(lows):
            self._refuted[each] |= under & exact | 1 << high
        return lows, under & exact | 1 << high

    def _add_rule(self, rule: Rule) -> None:
        self.rules.append(rule)
        waiting = [rule]
        while waiting:
            fired = waiting.pop()
            # A reduction may answer for a set of candidates with a mere subset, or without the
            # values that come with it. The next may need more, so the oracle itself must have it.
            having = ((self._owners if has_candidates(p) else self.gives) for p in fired.premises)
            met = (each.get(p, 0) for each, p in zip(having, fired.premises, strict=True))
            known = self.gives.get(fired.conclusion, 0)
            if gained := intersection(met, self.everyone) & ~known:
                self.gives[fired.conclusion] = known | gained
                waiting += [each for each in self.rules if fired.conclusion in each.premises]
        for separation in self.separations:
            if _apply(rule, separation):
                self._settle(separation)

    def _add_worlds(self, found: Counterexample, verdict: Refuted, high: Iterable[Member]) -> None:
        moved = changed(found)
        identical = {*high, *(member for member in self.holders if not _mentions(member, moved))}
        new = [separation := WorldPair(found, verdict, identical, {found.member})]
        self._close(separation)
        effects = Effects(found)
        for member in self.holders:
            # Evaluation is dear, and the rules often tell what it would.
            if member not in identical and member not in separation.ruling:
                same, rules_out = effects.on(member)
                if same or rules_out:
                    (identical if same else separation.ruling).add(member)
                    self._close(separation)
        # Only for a set of candidates does it matter which of the worlds is the actual one.
        swapped = replace(found, actual=found.other, other=found.actual)
        sets = (member for member in self.holders if has_candidates(member))
        back = {member for member in sets if member not in identical and effect(swapped, member)[1]}
        if not back <= separation.ruling:
            new.append(WorldPair(swapped, verdict, set(identical), back))
        self.separations += new
        for each in new:
            self._settle(each)

    def _close(self, separation: WorldPair) -> None:
        separation.silent |= separation.identical
        while sum(_apply(rule, separation) for rule in self.rules):
            pass

    def _settle(self, separation: WorldPair) -> None:
        self._close(separation)
        seeing = (held for m, held in self.holders.items() if m not in separation.identical)
        separation.blind = self.everyone & ~union(seeing)
        for member in separation.ruling & self.holders.keys():
            self.lacks[member] |= separation.blind


def _apply(rule: Rule, separation: WorldPair) -> bool:
    """Apply the entailment behind a rule, forwards or backwards. True if that adds anything."""
    doubtful = rule.premises - separation.silent
    if not doubtful and rule.conclusion not in separation.silent:
        separation.silent.add(rule.conclusion)
        # A set of candidates can differ in its false members, and still rule nothing out.
        if not has_candidates(rule.conclusion):
            separation.identical.add(rule.conclusion)
        return True
    new = (
        len(doubtful) == 1 and rule.conclusion in separation.ruling and doubtful - separation.ruling
    )
    separation.ruling.update(new or ())
    return bool(new)


def budgets(
    own: Iterable[Part], kept: Container[Member] | None = None
) -> dict[tuple[frozenset[Member], bool], int]:
    """The parts with only the members that are kept: by members and by whether there is a limit."""
    found: dict[tuple[frozenset[Member], bool], int] = {}
    for part in own:
        if members := frozenset(m for m in part.members if kept is None or m in kept):
            key = members, part.budget is not None
            found[key] = found.get(key, 0) + (part.budget or 0)
    return found


def _sides(verdict: Proved | Refuted) -> tuple[Shape, Shape]:
    assert verdict.sides is not None
    require(verdict.scope.reading is Reading.KNOWLEDGE, "the verdict is for the other reading")
    require(is_plain(*verdict.sides), "the rules know nothing of draws and cells")
    return verdict.sides


def _mentions(member: Member, symbols: set[Symbol]) -> bool:
    return any(not symbols.isdisjoint(term.free) for term in member.terms)
