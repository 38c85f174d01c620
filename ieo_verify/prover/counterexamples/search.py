"""The search for two worlds that High cannot tell apart and Low can."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...core.evidence import Counterexample
from ...core.formulas import conjoin, connected, negate
from ...core.shapes import Element, Member, Ordered, queries_of, terms_of
from ...core.terms import Role, Term
from ...core.traversal import symbols_of
from ...core.worlds import value_in
from ...kernel.answers import answer
from ...kernel.errors import Undecided, require
from ...kernel.replay import effect, replay
from ...lemmas.instances import universal
from ...logic.knowledge import compatible, for_every_query, identical
from ...smt.effort import Effort, Level
from ...smt.validity import Validity
from .base_world import Background, accepted, split
from .difficulty import for_sketch
from .proposals import Goal, Proposer
from .shrink import minimised

_MOST_REMEMBERED = 12
_MOST_UNRELATED = 16
_FEWEST_TOGETHER, _MOST_TOGETHER = 3, 24


class Refuter:
    def __init__(self, validity: Validity, background: Background | None) -> None:
        self._validity = validity
        self._background = background
        self._spec = validity.spec
        self._proposer = Proposer(validity, background)
        self.models, self.doubts = self._proposer.models, self._proposer.doubts
        self._found: dict[Member | tuple[Member, ...], list[Counterexample]] = {}  # by Low, by High
        self._small: dict[int, Counterexample] = {}
        self._failed: set[tuple[Member, tuple[Member, ...], Level]] = set()

    def refute(
        self, low: Member, high: tuple[Member, ...], effort: Effort
    ) -> Counterexample | None:
        if (low, high, effort.level) in self._failed:
            return None
        found = self.search(self._goal(low, high), effort)
        if found is None and not effort.exhausted:
            self._failed.add((low, high, effort.level))
        return found

    def together(self, lows: Sequence[Member], high: tuple[Member, ...]) -> Counterexample | None:
        """Worlds that differ in each of the Lows that has no numbers, and no secret of High's."""
        seen, numeric = set(symbols_of(terms_of(*high), Role.SECRET)), for_sketch([*lows, *high])
        apart = [m for m in lows if m not in numeric and seen.isdisjoint(symbols_of(m.terms))]
        if not _FEWEST_TOGETHER <= len(apart) <= _MOST_TOGETHER:
            return None
        differs = conjoin(negate(compatible(member)) for member in apart)
        goal = replace(self._goal(apart[0], high), differs=differs)
        effort = Effort(Level.QUICK)
        return self._first_accepted(goal, self._proposed(goal, effort), effort)

    def _goal(self, low: Member, high: tuple[Member, ...]) -> Goal:
        same = {member: for_every_query(identical(member)) for member in high}
        return Goal(low, negate(compatible(low)), same, lambda found: self._replay(found, high))

    def _replay(self, found: Counterexample, high: tuple[Member, ...]) -> tuple[Term, ...]:
        return replay(self._spec, found.member, Ordered(high), found)

    def search(self, goal: Goal, effort: Effort) -> Counterexample | None:
        proposals = itertools.chain(self._remembered(goal), self._proposed(goal, effort))
        if found := self._first_accepted(goal, proposals, effort):
            for key in (goal.low, tuple(goal.high)):
                earlier = self._found.setdefault(key, [])
                if goal.outsider is None and not any(each is found for each in earlier):
                    earlier.append(found)
        return found

    def _first_accepted(
        self, goal: Goal, proposals: Iterable[Counterexample], effort: Effort
    ) -> Counterexample | None:
        for found in proposals:
            if accepted(self._validity, effort.aside(), partial(self._left_of, goal, found)):
                return found
        return None

    def _left_of(self, goal: Goal, found: Counterexample) -> tuple[Term, ...]:
        """What the replay leaves for a solver. Random queries expose most false ones far sooner."""
        left = tuple(goal.replay(found))
        require(not any(self.doubts(universal(each)[1]) for each in left), "a query tells")
        return left

    def known_outsider(self, goal: Goal, high: Element, effort: Effort) -> Counterexample | None:
        """A world found earlier, in which High's value is not in Low's set."""
        firsts = (found[0] for found in self._found.values() if found)
        query = {symbol: value_in({}, symbol) for symbol in queries_of(goal.low, high)}
        for earlier in itertools.islice(firsts, _MOST_REMEMBERED):
            structure, world = earlier.structure, earlier.actual
            with suppress(Undecided):
                value = answer(high, structure, world, query)
                found = Counterexample(structure, world, world, query, goal.low, value)
                if accepted(self._validity, effort.aside(), partial(goal.replay, found)):
                    return found
        return None

    def _remembered(self, goal: Goal) -> Iterator[Counterexample]:
        """Worlds that served for this Low, or for this High, often serve again."""
        if goal.outsider is None:
            for earlier in self._found.get(goal.low, [])[:_MOST_REMEMBERED]:
                if all(effect(earlier, member)[0] for member in goal.high):
                    yield earlier
            for earlier in self._found.get(tuple(goal.high), [])[:_MOST_REMEMBERED]:
                if effect(earlier, goal.low)[1]:
                    asked = queries_of(goal.low, *goal.high)
                    query = {symbol: value_in(earlier.query, symbol) for symbol in asked}
                    yield replace(earlier, member=goal.low, query=query)

    def _proposed(self, goal: Goal, effort: Effort) -> Iterator[Counterexample]:
        asked = queries_of(goal.low, *goal.high)
        for model in self._proposer.proposals(goal, effort):
            structure, actual = split(model, self._background)
            yield Counterexample(
                structure,
                actual,
                split(model, self._background, world=1)[1] if goal.outsider is None else actual,
                {symbol: value_in(model.values, symbol) for symbol in asked},
                goal.low,
                goal.outsider and value_in(model.values, goal.outsider),
            )

    def minimised(self, found: Counterexample, high: tuple[Member, ...]) -> Counterexample:
        """Once for each counterexample: it is remembered in its small form."""
        if id(found) not in self._small:
            found = self._minimised(found, high)
            self._found.setdefault(found.member, []).insert(0, found)
            self._small[id(found)] = found
        return found

    def _minimised(self, found: Counterexample, high: tuple[Member, ...]) -> Counterexample:
        """Among many assumptions, attempts meet the related ones alone, and the result all."""
        terms, assumptions = terms_of(found.member, *high), self._spec.assumptions
        near = set(connected([assumption.formula for assumption in assumptions], terms))
        if len(assumptions) - len(near) > _MOST_UNRELATED:
            kept = tuple(assumption for assumption in assumptions if assumption.formula in near)
            related = set(symbols_of((*terms, *near)))
            worlds = found.actual, found.other
            actual, other = ({s: v for s, v in w.items() if s in related} for w in worlds)
            rest = {s: v for s, v in found.actual.items() if s not in related}
            small = minimised(
                replace(found, actual=actual, other=other),
                partial(replay, replace(self._spec, assumptions=kept), found.member, Ordered(high)),
            )
            small = replace(small, actual={**rest, **small.actual}, other={**rest, **small.other})
            if accepted(self._validity, Effort(), partial(self._replay, small, high)):
                return small
        return minimised(found, lambda proposal: self._replay(proposal, high))
