"""The search for a step that works one member of Low out from High's answers."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.evidence import Answer, Plan, Query, Step, calls_for
from ...core.formulas import conjoin, conjuncts, connected, equal
from ...core.shapes import Like, Listed, Member, Ordered, Part, queries_of, terms_of, truths_of
from ...core.sorts import is_numeric, join
from ...core.terms import Op, Role, Symbol, Term, build, var
from ...core.traversal import symbols_of
from ...kernel.errors import Rejected
from ...kernel.form import check_plan
from ...lemmas.instances import with_instances
from ...lemmas.normal import Normaliser
from ...logic.knowledge import asked_at, assumed
from ...logic.obligations import Obligation, of_entailment, of_step
from ...smt.effort import Effort, Level
from ...smt.validity import Validity
from ..counterexamples.search import Refuter
from .adaptive import strategy
from .queries import Asking, Inquiry
from .rewriting import Derivation, as_sort, equations_of
from .solve_step import Abstraction, mentions, narrowed

_MOST_GUESSES = 4  # that are put to the solver
_MOST_DROPPED = 40
_MANY_MEMBERS = 32  # past this, a member that High has itself is sought in no other


@dataclass(frozen=True)
class Reduction:
    """A checked step, with the answers that it reads. They all say that they are from part 0."""

    answers: tuple[Answer, ...]
    step: Step
    obligations: tuple[Obligation, ...]


Finder = Callable[[Member, tuple[Member, ...], Asking, Effort], Reduction | None]


class StepSearch:
    def __init__(self, validity: Validity, refuter: Refuter) -> None:
        self._validity = validity
        self._refuter = refuter
        self._assumptions = assumed(validity.spec.assumptions)
        self._equations = equations_of(self._assumptions)
        used = terms_of(Ordered(tuple(oracle.shape for oracle in validity.spec.oracles.values())))
        self._normal = Normaliser(with_instances([*self._assumptions, *mentions(used)]))
        self._names: dict[tuple[Member, Query, int | None], Symbol] = {}
        self._found: dict[tuple[Member, tuple[Member, ...], Asking, Finder], Reduction | None] = {}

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
        return self._remembered(self._solved, low, high, asking, effort)

    def _remembered(
        self, finder: Finder, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        """A search that ran out of work may end otherwise next time, so that is not kept."""
        if len(high) > _MANY_MEMBERS and low in high:
            high = (low,)
        key = low, high, asking, finder
        if key not in self._found:
            found = finder(low, high, asking, effort)
            if found is None and effort.exhausted:
                return None
            self._found[key] = found
        return self._found[key]

    def following(
        self, low: Member, hint: Member, high: tuple[Member, ...], effort: Effort
    ) -> Reduction | str:
        """The step that a `by` spells out, or why it is none."""
        inquiry = self._inquiry(hint, high, Asking.ANYWHERE)
        list(inquiry.rounds(wide=False))
        steps = [replace(step, member=low) for step in self._known(inquiry)]
        if not steps:
            return "a secret or a hard function occurs outside the outputs of the higher side"
        found = (self._checked(inquiry, step, Asking.ANYWHERE, effort) for step in steps)
        return next(filter(None, found), None) or "it was not shown to equal the lower side"

    def adaptive(
        self, low: Part, free: Part, high: Part, asking: Asking, effort: Effort
    ) -> tuple[Reduction, ...] | None:
        """Steps for all of a part of Low, whose queries to `high` may depend on its answers."""
        given = tuple(member for member in free.members if not queries_of(member))
        inquiries = [self._inquiry(m, (*given, *high.members), asking) for m in low.members]
        if not (candidates := inquiries[0].constant_queries()):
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
        found = []
        for inquiry in inquiries if queries is not None else ():
            inquiry.follow(queries or ())
            tried: set[Step] = set()
            steps = (
                self._solved_once(inquiry, asking, effort, tried, assuming=a) for a in (False, True)
            )
            known = (self._checked(inquiry, step, asking, effort) for step in self._known(inquiry))
            if reduction := next(filter(None, itertools.chain(known, steps)), None):
                found.append(reduction)
        return tuple(found) if len(found) == len(inquiries) else None

    def _inquiry(self, low: Member, high: tuple[Member, ...], asking: Asking) -> Inquiry:
        derivation = Derivation(self._normal, self._equations)
        return Inquiry(low, high, asking, derivation, self._assumptions, self._names)

    def _plain(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        inquiry = self._inquiry(low, high, asking)
        tried: set[Step] = set()
        for _ in inquiry.rounds(wide=True):
            # A guess must be right by its normal form; the other steps nearly always are right.
            attempts = itertools.chain(
                ((step, effort) for step in self._known(inquiry)),
                ((step, Effort(Level.PLAIN)) for step in self._guessed(inquiry)),
                ((step, effort) for step in self._renormalised(inquiry)),
                ((step, effort) for step in self._from_sets(inquiry)),
            )
            for step, allowed in attempts:
                if step not in tried and (found := self._checked(inquiry, step, asking, allowed)):
                    return found
                tried.add(step)
        return None

    def _known(self, inquiry: Inquiry) -> Iterator[Step]:
        low, term = inquiry.low, inquiry.derivation.term
        yield from _of_values(low, [term(truth) for truth in truths_of(low)])
        if isinstance(low, Like) and (test := term(low.condition)):
            yield Step(low, test=(low.variable, test))

    def _guessed(self, inquiry: Inquiry) -> Iterator[Step]:
        truths = truths_of(inquiry.low)
        for values in zip(*map(inquiry.derivation.guesses, truths), strict=False):
            right = conjoin(map(equal, truths, map(inquiry.truth.of, values)))
            if not self._refuter.doubts(right):
                yield from _of_values(inquiry.low, values)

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
            yield from Abstraction(inquiry, members_only=True).steps(with_assumptions=False)

    def _solved(
        self, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
    ) -> Reduction | None:
        inquiry = self._inquiry(low, high, asking)
        near = connected(self._assumptions, low.terms + sum((m.terms for m in high), ()))
        if self._falls_short(low, high, asking):
            return None
        tried: set[Step] = set()
        for _ in inquiry.rounds(wide=True):
            if not inquiry.answers and any(map(queries_of, high)) and not tried:
                tried.add(Step(low))
                continue  # nothing has been asked yet
            found = self._solved_once(inquiry, asking, effort, tried, assuming=False)
            # The assumptions may also save calls.
            if near and (found is None or (found.step.solves and _calls(found) > 1)):
                other = self._solved_once(inquiry, asking, effort, tried, assuming=True)
                found = min(filter(None, (found, other)), key=_calls, default=None)
            if found is not None:
                return found
        return None

    def _solved_once(
        self, inquiry: Inquiry, asking: Asking, effort: Effort, tried: set[Step], *, assuming: bool
    ) -> Reduction | None:
        for step in Abstraction(inquiry, members_only=False).steps(with_assumptions=assuming):
            if step not in tried and (found := self._checked(inquiry, step, asking, effort)):
                tried.add(step)
                readable = self._readable(inquiry, found, asking)
                return readable or self._thrifty(inquiry, found, asking)
            tried.add(step)
        return None

    def _falls_short(self, low: Member, high: tuple[Member, ...], asking: Asking) -> bool:
        """Whether two worlds agree at all the queries that would be tried, and differ in Low."""
        if not any(is_numeric(symbol.sort) for symbol in queries_of(*high)):
            return False
        inquiry = self._inquiry(low, high, asking)
        list(inquiry.rounds(wide=True))
        queries = inquiry.truth.queries
        heard = [asked_at(answer.member, queries[s]) for s, answer in inquiry.answers.items()]
        picked = symbols_of(terms_of(*heard), Role.ARBITRARY)
        heard = [asked_at(m, {s: var(replace(s, role=Role.QUERY)) for s in picked}) for m in heard]
        return bool(self._refuter.refute(low, tuple(dict.fromkeys(heard)), Effort(Level.QUICK)))

    def _readable(self, inquiry: Inquiry, solved: Reduction, asking: Asking) -> Reduction | None:
        for step in itertools.islice(dict.fromkeys(self._guessed(inquiry)), _MOST_GUESSES):
            for found in self._well_formed(inquiry, step, asking):
                if self._validity.holds_as_easily(found.obligations, solved.obligations):
                    return found
        return None

    def _thrifty(self, inquiry: Inquiry, found: Reduction, asking: Asking) -> Reduction:
        """The same solve step without each call that it can do without."""
        calls = calls_for(found.answers)
        for call in reversed(calls) if 1 < len(calls) <= _MOST_DROPPED else ():
            dropped = {answer.symbol for answer in call.answers}
            unknowns = (
                replace(u, among=None) if u.among in dropped else u for u in found.step.unknowns
            )
            facts = [f for f in conjuncts(found.step.fits) if dropped.isdisjoint(f.free)]
            step = narrowed(replace(found.step, unknowns=tuple(unknowns)), facts)
            if step != found.step:
                found = self._checked(inquiry, step, asking, Effort(Level.STEADY)) or found
        return found

    def _checked(
        self, inquiry: Inquiry, step: Step, asking: Asking, effort: Effort
    ) -> Reduction | None:
        candidates = self._well_formed(inquiry, step, asking)
        return next((c for c in candidates if self._validity.holds(c.obligations, effort)), None)

    def _well_formed(self, inquiry: Inquiry, step: Step, asking: Asking) -> Iterator[Reduction]:
        """The step, with the values that Low hands over and without. Neither is checked yet."""
        spec, member = self._validity.spec, step.member
        steps = [step]
        if isinstance(member, Like) and member.exposed:
            handed_over = tuple(map(inquiry.derivation.term, member.exposed))
            steps.insert(0, replace(step, exposed=handed_over))
        for step in dict.fromkeys(steps):
            answers = _read_by(step, inquiry.answers)
            try:
                check_plan(Plan(0, None, answers, (step,)), (Part(inquiry.high, None),))
            except Rejected:
                continue
            obligations = tuple(of_step(spec, answers, step))
            if asking is not Asking.IN_PLACE:
                obligations += tuple(of_entailment(spec, answers, step, inquiry.high))
            yield Reduction(answers, step, obligations[::-1])  # the likeliest to fail is first


def _calls(found: Reduction) -> int:
    return len(calls_for(found.answers))


def _of_values(low: Member, values: Sequence[Term | None]) -> Iterator[Step]:
    fitted = [
        value and as_sort(value, t.sort) for value, t in zip(values, truths_of(low), strict=True)
    ]
    if None not in fitted:
        yield Step(low, tuple(filter(None, fitted)))


def _read_by(step: Step, answers: Mapping[Symbol, Answer]) -> tuple[Answer, ...]:
    """The answers that the step reads, and those that their queries read."""
    wanted = {*symbols_of(step.terms, Role.ANSWER), *(u.among for u in step.unknowns)}
    for answer in reversed(list(answers.values())):
        if answer.symbol in wanted:
            wanted.update(symbols_of((term for _, term in answer.query), Role.ANSWER))
    return tuple(answer for symbol, answer in answers.items() if symbol in wanted)
