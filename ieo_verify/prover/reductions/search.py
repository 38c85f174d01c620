"""The search for a step that works one member of Low out from High's answers."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ...core.evidence import Answer, Call, Query, Step, calls_for
from ...core.formulas import conjoin, conjuncts, connected, equal, implies
from ...core.shapes import (
    Element,
    Like,
    Listed,
    Member,
    Ordered,
    Part,
    queries_of,
    terms_of,
    truths_of,
)
from ...core.sorts import Uninterpreted, join
from ...core.terms import TRUE, Op, Role, Symbol, Term, build, subterms, var
from ...core.traversal import substitute, symbols_of
from ...lemmas.instances import with_instances
from ...lemmas.normal import Normaliser
from ...logic.flatten import count_entries
from ...logic.knowledge import asked_at, assumed
from ...logic.obligations import Obligation
from ...smt.effort import Effort, Level
from ...smt.validity import Validity
from ..counterexamples.search import Refuter
from .adaptive import strategy
from .guesses import guesses, undone
from .queries import Asking, Inquiry
from .reduction import Finder, Reduction, well_formed
from .rewriting import Derivation, as_sort, equations_of
from .solve_step import Abstraction, mentions, narrowed
from .stages import has_choices, in_two_stages, middles

_MOST_GUESSES = 4  # that are put to the solver
_MOST_DROPPED = 40
_MOST_EQUIVALENTS = 2
_CHEAP_LENGTH = 5  # over longer vectors, calls are dropped only until two have proved to be needed
_MOST_INDICES = 150  # combinations of them, at which a solve step may ask
_MANY_MEMBERS = 32  # past this, a member that High has itself is sought in no other

_Question = tuple[Member, tuple[Member, ...], Asking, Finder]


class StepSearch:
    def __init__(self, validity: Validity, refuter: Refuter) -> None:
        self._validity = validity
        self._refuter = refuter
        self._assumptions = assumed(validity.spec.assumptions)
        self._equations = equations_of(self._assumptions)
        used = terms_of(Ordered(tuple(oracle.shape for oracle in validity.spec.oracles.values())))
        self._normal = Normaliser(with_instances([*self._assumptions, *mentions(used)]))
        self._names: dict[tuple[Member, Query, int | None], Symbol] = {}
        self._found: dict[_Question, Reduction] = {}
        self._failed: set[tuple[_Question, bool]] = set()

    def plain(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        """A term or a set of known values."""
        return self._remembered(self._plain, low, high, asking, effort)

    def find(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        """A plain step if there is one, and else, unless the effort is quick, a solve step."""
        found = self.plain(low, high, asking, effort.aside())
        if found or effort.level is Level.QUICK:
            return found
        return self._remembered(self._staged_or_solved, low, high, asking, effort)

    def _remembered(
        self, finder: Finder, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        """A search that ran out of work may end otherwise next time, so that is not kept."""
        if len(high) > _MANY_MEMBERS and low in high:
            high = (low,)
        if found := self._found.get(key := (low, high, asking, finder)):
            return found
        # Full effort writes out more than the others do.
        tried = key, finder != self._plain and effort.level is Level.FULL
        if tried not in self._failed and (found := finder(low, high, asking, effort)):
            self._found[key] = found
        elif not effort.exhausted:
            self._failed.add(tried)
        return found

    def following(
        self, low: Member, hint: Member, high: tuple[Member, ...], effort: Effort
    ) -> Reduction | str:
        """The step that a `by` spells out, or why it is none."""
        inquiry = self._inquiry(hint, high, Asking.ANYWHERE)
        list(inquiry.rounds(wide=False))
        steps = [replace(step, member=low) for step in self._known(inquiry)]
        if not steps:
            return "a secret or a hard function occurs outside the outputs of the higher side"
        found = (self._checked(inquiry, step, effort) for step in steps)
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
        solved = (self._solved_once(inquiry, effort, tried, assuming=a) for a in (False, True))
        return self._plain_once(inquiry, effort, tried) or next(filter(None, solved), None)

    def _inquiry(self, low: Member, high: tuple[Member, ...], asking: Asking) -> Inquiry:
        derivation = Derivation(self._normal, self._equations)
        return Inquiry(low, high, asking, derivation, self._assumptions, self._names)

    def _plain(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        inquiry, tried = self._inquiry(low, high, asking), set[Step]()
        # A term is made of answers that match Low's own pieces, or of those at listed values.
        wide = any(not isinstance(symbol.sort, Uninterpreted) for symbol in queries_of(*high))
        found = (self._plain_once(inquiry, effort, tried) for _ in inquiry.rounds(wide))
        return next(filter(None, found), None)

    def _plain_once(self, inquiry: Inquiry, effort: Effort, tried: set[Step]) -> Reduction | None:
        """Guesses go first by their normal form alone. The other steps nearly always are right."""
        guessed, doubtful = itertools.tee(self._guessed(inquiry, tried))
        attempts = itertools.chain(
            ((step, effort) for step in self._known(inquiry)),
            ((step, Effort(Level.PLAIN)) for step in guessed),
            ((step, effort) for step in self._renormalised(inquiry)),
            ((step, effort) for step in self._from_sets(inquiry)),
        )
        for step, allowed in attempts:
            if step not in tried and (found := self._checked(inquiry, step, allowed)):
                return found
            tried.add(step)
        for step in itertools.islice(doubtful, _MOST_GUESSES):
            self._show_inverses(inquiry, step, effort)
            for found in self._well_formed(inquiry, step):
                if self._validity.holds(found.obligations, effort, written=False):
                    return found
        return None

    def _known(self, inquiry: Inquiry) -> Iterator[Step]:
        low, term = inquiry.low, inquiry.derivation.term
        yield from _of_values(low, [term(truth) for truth in truths_of(low)])
        if isinstance(low, Like) and (test := term(low.condition)):
            yield Step(low, test=(low.variable, test))

    def _guessed(self, inquiry: Inquiry, tried: Container[Step]) -> Iterator[Step]:
        truths, seen = truths_of(inquiry.low), set[Step]()
        for values in guesses(inquiry.derivation, truths):
            for step in _of_values(inquiry.low, values):
                new = step not in seen and step not in tried
                seen.add(step)
                right = conjoin(map(equal, map(inquiry.truth.of, step.values), truths))
                if new and not self._doubts(right):
                    yield step

    def _doubts(self, formula: Term) -> bool:
        return self._normal(formula) is not TRUE and self._refuter.doubts(formula)

    def _show_inverses(self, inquiry: Inquiry, step: Step, effort: Effort) -> None:
        """Prove first that the step undoes each answer. That leaves little of its own proof."""
        used = set(subterms(*step.values))
        for actual, known, _ in inquiry.derivation.heard:
            for inner, value in reversed(undone(inquiry.derivation, actual, known).items()):
                if value in used and value is not known and value not in step.values:
                    same = equal(inquiry.truth.of(value), inner)
                    lemma = Obligation("an answer is undone", self._assumptions, same)
                    if not self._doubts(same) and self._validity.holds([lemma], effort):
                        break

    def _renormalised(self, inquiry: Inquiry) -> Iterator[Step]:
        derivation = inquiry.derivation
        forms = map(derivation.normal, truths_of(inquiry.low))
        yield from _of_values(inquiry.low, [derivation.term(form) for form in forms])

    def _from_sets(self, inquiry: Inquiry) -> Iterator[Step]:
        """Widen, intersect, or take the members."""
        low = inquiry.low
        if isinstance(low, Like):
            tests = [
                build(Op.HAS, var(symbol), var(low.variable))
                for symbol, member in (*inquiry.sets(Like), *inquiry.sets(Listed))
                if join(member.sort, low.sort) and truths_of(member) == (low.subject,)
            ]
            own = filter(None, map(inquiry.derivation.term, conjuncts(low.condition)))
            if tests:
                yield Step(low, test=(low.variable, conjoin([*tests, *own])))
        if any(inquiry.sets(Listed)):
            steps = Abstraction(inquiry, members_only=True).steps(with_assumptions=False)
            yield from (step for step in steps if not self._depends_on_the_members(inquiry, step))

    def _depends_on_the_members(self, inquiry: Inquiry, step: Step) -> bool:
        """Whether a step seems to go wrong for some choice among the members of sets."""
        if not isinstance(step.member, Element):
            return False
        right = inquiry.truth.of(implies(step.fits, equal(step.values[0], step.member.term)))
        members = {symbol: truths_of(member) for symbol, member in inquiry.sets(Listed)}
        choices = itertools.product(*(members[u.among] for u in step.unknowns if u.among))
        symbols = [unknown.symbol for unknown in step.unknowns]
        return any(
            self._doubts(substitute(right, dict(zip(symbols, choice, strict=False))))
            for choice in itertools.islice(choices, _MOST_GUESSES)
        )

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
        brief = Level.PLAIN if has_choices(high) else Level.QUICK
        found = self._staged(low, high, asking, effort, Effort(brief))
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
        inquiry = self._inquiry(low, high, asking)
        near = connected(self._assumptions, low.terms + sum((m.terms for m in high), ()))
        whole = self._inquiry(low, high, asking)
        if list(whole.rounds(wide=True, most=_MOST_INDICES)) and self._falls_short(
            whole, whole.answers.values()
        ):
            return None
        tried: set[Step] = set()
        for _ in inquiry.rounds(wide=True, most=_MOST_INDICES):
            if not inquiry.answers and any(map(queries_of, high)) and not tried:
                tried.add(Step(low))
                continue  # nothing has been asked yet
            if self._falls_short(inquiry, inquiry.answers.values()):
                continue
            found = self._solved_once(inquiry, effort, tried, assuming=False)
            # The assumptions may also save calls.
            if near and (found is None or (found.step.solves and found.calls > 1)):
                other = self._solved_once(inquiry, effort, tried, assuming=True)
                found = min(filter(None, (found, other)), key=lambda each: each.calls, default=None)
            if found is not None:
                return found
        return None

    def _solved_once(
        self, inquiry: Inquiry, effort: Effort, tried: set[Step], *, assuming: bool
    ) -> Reduction | None:
        for step in Abstraction(inquiry, members_only=False).steps(with_assumptions=assuming):
            if step not in tried and (found := self._checked(inquiry, step, effort)):
                tried.add(step)
                return self._readable(inquiry, found) or self._thrifty(inquiry, found)
            tried.add(step)
        return None

    def _falls_short(self, inquiry: Inquiry, answers: Iterable[Answer]) -> bool:
        """Whether two worlds agree in these answers, and differ in Low."""
        if not has_choices(inquiry.high) and inquiry.asking is not Asking.ONCE:
            return False
        queries = inquiry.truth.queries
        heard = [asked_at(answer.member, queries[answer.symbol]) for answer in answers]
        picked = symbols_of(terms_of(*heard), Role.ARBITRARY)
        heard = [asked_at(m, {s: var(replace(s, role=Role.QUERY)) for s in picked}) for m in heard]
        return bool(
            self._refuter.refute(inquiry.low, tuple(dict.fromkeys(heard)), Effort(Level.QUICK))
        )

    def _readable(self, inquiry: Inquiry, solved: Reduction) -> Reduction | None:
        for step in itertools.islice(self._guessed(inquiry, ()), _MOST_GUESSES):
            for found in self._well_formed(inquiry, step):
                if self._validity.holds_as_easily(found.obligations, solved.obligations):
                    return found
        return None

    def _thrifty(self, inquiry: Inquiry, found: Reduction) -> Reduction:
        """The same solve step without each call that it can do without."""
        calls = calls_for(found.answers)
        costly = any(count_entries(t) > _CHEAP_LENGTH for t in subterms(*terms_of(*inquiry.high)))
        patience = 1 if costly else len(calls)
        for call in reversed(calls) if 1 < len(calls) <= _MOST_DROPPED else ():
            fewer = self._without(call, inquiry, found)
            found, patience = fewer or found, patience - (not fewer)
            if patience < 0:
                break
        return found

    def _without(self, call: Call, inquiry: Inquiry, found: Reduction) -> Reduction | None:
        dropped = {answer.symbol for answer in call.answers}
        kept = (replace(u, among=None) if u.among in dropped else u for u in found.step.unknowns)
        facts = [fact for fact in conjuncts(found.step.fits) if dropped.isdisjoint(fact.free)]
        step = narrowed(replace(found.step, unknowns=tuple(kept)), facts)
        for fewer in self._well_formed(inquiry, step) if step != found.step else ():
            if self._falls_short(inquiry, fewer.answers):
                return None
            if self._validity.holds_as_easily(fewer.obligations, found.obligations):
                return fewer
        return None

    def _checked(self, inquiry: Inquiry, step: Step, effort: Effort) -> Reduction | None:
        candidates = self._well_formed(inquiry, step)
        return next((c for c in candidates if self._validity.holds(c.obligations, effort)), None)

    def _well_formed(self, inquiry: Inquiry, step: Step) -> Iterator[Reduction]:
        """The step, with the values that Low hands over and without."""
        spec, member, heard = self._validity.spec, step.member, inquiry.answers.values()
        steps = [step]
        if isinstance(member, Like) and member.exposed:
            handed_over = tuple(map(inquiry.derivation.term, member.exposed))
            steps.insert(0, replace(step, exposed=handed_over))
        found = (
            well_formed(spec, s, heard, inquiry.high, inquiry.asking) for s in dict.fromkeys(steps)
        )
        return filter(None, found)


def _of_values(low: Member, values: Sequence[Term | None]) -> Iterator[Step]:
    fitted = [
        value and as_sort(value, t.sort) for value, t in zip(values, truths_of(low), strict=True)
    ]
    if None not in fitted:
        yield Step(low, tuple(filter(None, fitted)))
