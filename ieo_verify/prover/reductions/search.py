"""The search for a step that works one member of Low out from High's answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ...core.evidence import Query, Step
from ...core.shapes import (
    Element,
    Member,
    Ordered,
    Part,
    queries_of,
    terms_of,
)
from ...core.sorts import Uninterpreted
from ...core.terms import Symbol, Term
from ...lemmas.instances import with_instances
from ...lemmas.normal import Normaliser
from ...logic.knowledge import assumed
from ...smt.effort import Effort, Level
from ...smt.validity import Validity
from ..counterexamples.search import Refuter
from .adaptive import strategy
from .algebra.rewriting import Derivation, equations_of
from .judge import Judge
from .plain_steps import known_steps, plain_step
from .queries import Asking, Inquiry
from .reduction import Finder, Reduction, well_formed
from .solve_step import mentions
from .solving import MOST_INDICES, solved_in_rounds, solved_step
from .stages import has_choices, in_two_stages, middles

_MOST_EQUIVALENTS = 2
_MANY_MEMBERS = 32  # past this, a member that High has itself is sought in no other

_Question = tuple[Member, tuple[Member, ...], Asking, Finder, bool]


class StepSearch:
    def __init__(self, validity: Validity, refuter: Refuter) -> None:
        self._validity = validity
        self._refuter = refuter
        self._assumptions = assumed(validity.spec.assumptions)
        self._equations = equations_of(self._assumptions)
        used = terms_of(Ordered(tuple(oracle.shape for oracle in validity.spec.oracles.values())))
        self._normal = Normaliser(with_instances([*self._assumptions, *mentions(used)]))
        self._judge = Judge(validity, refuter, self._normal)
        self._names: dict[tuple[Member, Query, int | None], Symbol] = {}
        self._found: dict[_Question, Reduction] = {}
        self._failed: set[tuple[_Question, bool]] = set()
        self._too_hard: dict[_Question, Level] = {}

    def plain(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        """A term or a set of known values."""
        return self._remembered(self._plain, low, high, asking, effort)

    def find(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        """A plain step if there is one, and else one in two stages or a solve step.

        A quick effort solves nothing. It tries two stages only where calls need not be spared.
        """
        if found := self.plain(low, high, asking, effort.aside()):
            return found
        if effort.level > Level.QUICK:
            return self._remembered(self._staged_or_solved, low, high, asking, effort)
        if has_choices(high) and not effort.thrifty:
            return self._remembered(self._plain_twice, low, high, asking, effort)
        return None

    def _remembered(
        self, finder: Finder, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        """A search that ran out of work is made again only with more effort."""
        if len(high) > _MANY_MEMBERS and low in high:
            high = (low,)
        key = low, high, asking, finder, effort.thrifty or finder == self._plain
        if found := self._found.get(key):
            return found
        # Full effort writes out more than the others do.
        tried = key, finder != self._plain and effort.level is Level.FULL
        before = effort.exhausted
        if tried in self._failed:
            return None
        if key in self._too_hard and effort.level <= self._too_hard[key]:
            effort.exhausted += 1
        elif found := finder(low, high, asking, effort):
            self._found[key] = found
        elif not effort.exhausted:
            self._failed.add(tried)
        elif not before:
            self._too_hard[key] = effort.level
        return found

    def following(
        self, low: Member, hint: Member, high: tuple[Member, ...], effort: Effort
    ) -> Reduction | str:
        """The step that a `by` spells out, or why it is none."""
        inquiry = self._inquiry(hint, high, Asking.ANYWHERE)
        list(inquiry.rounds(wide=False))
        steps = [replace(step, member=low) for step in known_steps(inquiry)]
        if not steps:
            return "a secret or a hard function occurs outside the outputs of the higher side"
        found = (self._judge.checked(inquiry, step, effort) for step in steps)
        return next(filter(None, found), None) or "it was not shown to equal the lower side"

    def adaptive(
        self, low: Part, free: Part, high: Part, asking: Asking, effort: Effort
    ) -> tuple[Reduction, ...] | None:
        """Steps for all of a part of Low, whose queries to `high` may depend on its answers."""
        given = tuple(member for member in free.members if not queries_of(member))
        told = (*given, *high.members)
        if not (candidates := self._inquiry(low.members[0], told, asking).constant_queries()):
            return None
        queries = strategy(
            self._refuter,
            effort,
            low.members,
            given,
            high.members,
            candidates,
            calls=high.budget or 0,
            once=asking is Asking.ONCE,
        )
        if queries is None:
            return None
        found = tuple(self.at(queries, member, told, asking, effort) for member in low.members)
        return tuple(filter(None, found)) if all(found) else None

    def at(
        self,
        queries: Sequence[Mapping[Symbol, Term]],
        low: Member,
        high: tuple[Member, ...],
        asking: Asking,
        effort: Effort,
    ) -> Reduction | None:
        """A step that asks High at these queries, which are terms of the spec, and nowhere else."""
        inquiry, tried = self._inquiry(low, high, asking), set[Step]()
        inquiry.follow(queries)
        solved = (
            solved_step(self._judge, inquiry, effort, tried, assuming=a) for a in (False, True)
        )
        return plain_step(self._judge, inquiry, effort, tried) or next(filter(None, solved), None)

    def _inquiry(self, low: Member, high: tuple[Member, ...], asking: Asking) -> Inquiry:
        derivation = Derivation(self._normal, self._equations)
        return Inquiry(low, high, asking, derivation, self._assumptions, self._names)

    def _plain(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        inquiry, tried = self._inquiry(low, high, asking), set[Step]()
        # A term is made of answers that match Low's own pieces, or of those at listed values.
        wide = any(not isinstance(symbol.sort, Uninterpreted) for symbol in queries_of(*high))
        found = (plain_step(self._judge, inquiry, effort, tried) for _ in inquiry.rounds(wide))
        with self._validity.solver.rationed(effort):
            return next(filter(None, found), None)
        return None

    def _plain_twice(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        if not any(self.plain(Element(each), high, asking, effort) for each in middles(high)):
            return None
        return self._staged(low, high, asking, effort, Effort(Level.PLAIN))

    def _staged_or_solved(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        if same := self._simplest_equivalent(high, asking):
            # Solving has no more to go on than that, and is far easier there.
            finder = partial(self._remembered, self._solved)
            return self._staged(low, high, asking, effort, Effort(Level.PLAIN)) or (
                finder(low, same, asking, effort) and finder(low, high, asking, effort)
            )
        # A middle term may take more calls than Low, so with a choice of queries it comes last.
        brief = Level.PLAIN if has_choices(high) and effort.thrifty else Level.QUICK
        found = self._staged(low, high, asking, effort, Effort(brief, thrifty=effort.thrifty))
        found = found or self._remembered(self._solved, low, high, asking, effort)
        if not found and (effort.exhausted or brief is Level.PLAIN):
            return self._staged(low, high, asking, effort.aside(), effort.aside(Level.STEADY))
        return found

    def _simplest_equivalent(self, high: tuple[Member, ...], asking: Asking) -> tuple[Member, ...]:
        """One middle term that gives each member and is given by them, as plain terms; or ()."""

        def gives(high: tuple[Member, ...], low: Member) -> bool:
            return bool(self.plain(low, high, asking, Effort(Level.QUICK)))

        found = ((middle,) for middle in map(Element, middles(high)[:_MOST_EQUIVALENTS]))
        return next(
            (m for m in found if gives(high, *m) and all(gives(m, each) for each in high)), ()
        )

    def _staged(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort, solving: Effort
    ) -> Reduction | None:
        """`solving` is for all the solve steps that are tried as the first stage."""

        def first(middle: Member, high: tuple[Member, ...]) -> Reduction | None:
            found = self.plain(middle, high, asking, effort.aside())
            if found or solving.level is Level.PLAIN or solving.is_spent:
                return found
            refuted = self._refuter.refute(middle, high, Effort(Level.QUICK))
            return (
                None if refuted else self._remembered(self._solved, middle, high, asking, solving)
            )

        def second(low: Member, middle: tuple[Member, ...]) -> Reduction | None:
            return self.plain(low, middle, asking, effort.aside(Level.QUICK))

        for answers, step in in_two_stages(low, high, first, second):
            found = well_formed(self._validity.spec, step, answers, high, asking)
            if found and self._validity.holds(found.obligations, effort):
                return found
        return None

    def _solved(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        if has_choices(high):
            whole = self._inquiry(low, high, asking)
            list(whole.rounds(wide=True, most=MOST_INDICES))
            if self._judge.falls_short(whole, whole.answers.values()):
                return None
        with self._validity.solver.rationed(effort):
            return solved_in_rounds(self._judge, self._inquiry(low, high, asking), effort)
        return None
