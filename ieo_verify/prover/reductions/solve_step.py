"""The solve step: High's answers as a problem over unknowns, with no function left to invert."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...core.evidence import Step, Unsolved
from ...core.formulas import conjoin, conjuncts, connected, equal, implies
from ...core.shapes import Element, Like, Listed, Member, has_candidates, truths_of
from ...core.terms import MOST_EVALUATIONS, Op, Role, Symbol, Term, build, subterms, var
from ...core.tolerance import Approximate
from ...core.traversal import substitute, symbols_of, with_args
from ...kernel.form import count_points, count_values
from ...lemmas.instances import expand, finite_instances, finite_values, with_instances
from .algebra.rewriting import is_open
from .queries import Inquiry

_MOST_COMPARED = 24


class Abstraction:
    """With `members_only`, the unknowns are just the members of High's listed sets."""

    def __init__(self, inquiry: Inquiry, *, members_only: bool) -> None:
        self._inquiry = inquiry
        self._members_only = members_only
        self._unknowns: dict[Term, Unsolved] = {}
        self._listed: dict[Term, Symbol] = {}  # a member's normal form, and a set that holds it
        self._done: dict[Term, Term] = {}
        self._counts: dict[Term, int] = {}  # of the values that each takes as the unknowns vary
        self._applications: list[tuple[Term, Term]] = []  # over abstract arguments; its stand-in
        for symbol, member in inquiry.sets(Listed):
            for term in member.terms:
                if term.op is not Op.SYMBOL or term.ref.role is not Role.DECOYS:
                    self._listed.setdefault(inquiry.derivation.normal(term), symbol)

    def steps(self, *, with_assumptions: bool) -> Iterator[Step]:
        low = self._inquiry.low
        facts = list(self._heard())
        if with_assumptions:
            facts += map(self._abstract, self._assumed())
        # Low's applications are solved for like any other; or else made once solving is done.
        for evaluated in (False,) if has_candidates(low) else (False, True):
            values = tuple(self._abstract(term, evaluated=evaluated) for term in truths_of(low))
            yield from self._step(Step(low, values), facts)
        if isinstance(low, Approximate):
            yield from self._step(Step(low, (self._abstract(low.term),), middle=True), facts)
        if isinstance(low, Like):
            test = low.variable, self._abstract(low.condition, evaluated=True)
            yield from self._step(Step(low, test=test), facts)

    def _step(self, step: Step, facts: list[Term]) -> Iterator[Step]:
        facts = [part for fact in (*facts, *self._congruences()) for part in conjuncts(fact)]
        facts = [fact for fact in facts if symbols_of([fact], Role.UNKNOWN)]
        if self._members_only:
            listed = {u.symbol for u in self._unknowns.values() if u.among is not None}
            if not listed or not listed.issuperset(symbols_of(step.terms, Role.UNKNOWN)):
                return
            facts = [f for f in facts if listed.issuperset(symbols_of([f], Role.UNKNOWN))]
        yield narrowed(replace(step, unknowns=tuple(self._unknowns.values())), facts)

    def _heard(self) -> Iterator[Term]:
        inquiry = self._inquiry
        for symbol, answer in inquiry.answers.items():
            for variable, term in answer.query:  # a query by cases is kept as it was computed
                if term.op is Op.IF:
                    self._done.setdefault(
                        inquiry.truth.queries[symbol][variable], self._abstract(term)
                    )
            if isinstance(answer.member, Element) or answer.exposed is not None:
                yield equal(self._abstract(inquiry.truth.of(var(symbol)), heard=True), var(symbol))
        for symbol, member in inquiry.sets(Listed):
            assert isinstance(member, Listed)
            singles = (var(decoy) for decoy in member.decoys if decoy.role is Role.DECOY)
            values = [self._abstract(term) for term in (*member.truths, *singles)]
            implied = {var(u.symbol) for u in self._unknowns.values() if u.among == symbol}
            yield from (build(Op.HAS, var(symbol), v) for v in values if v not in implied)
            if not member.is_open:
                yield build(Op.COVERS, var(symbol), *values)
        for symbol, member in inquiry.sets(Like):
            yield from self._tested(symbol, member)

    def _tested(self, symbol: Symbol, member: Member) -> Iterator[Term]:
        assert isinstance(member, Like)
        subject = self._abstract(member.subject)
        if self._is_few(build(Op.HAS, var(symbol), subject)):
            yield build(Op.HAS, var(symbol), subject)
        if member.exposed:
            yield self._abstract(member.holds(member.subject))
        for point in finite_values(member.sort) or self._inquiry.likely_values(member.sort):
            inside = self._abstract(member.holds(self._inquiry.truth.of(point)))
            yield equal(inside, build(Op.HAS, var(symbol), point))

    def _assumed(self) -> list[Term]:
        """The assumptions, at the terms that the problem mentions."""
        seeds = [*self._done, *self._inquiry.low.terms]
        near = [expand(f, finite_instances) for f in connected(self._inquiry.assumptions, seeds)]
        mentioned = mentions(seeds)
        found = with_instances([*near, *mentioned])
        return [formula for formula in found if formula not in mentioned and formula.secret]

    def _abstract(self, root: Term, *, heard: bool = False, evaluated: bool = False) -> Term:
        """The term over unknowns. `evaluated`: only after solving, so it may call functions."""
        root = expand(root, finite_instances)
        done = dict(self._done) if evaluated else self._done
        for term in subterms(root, enter=lambda term: term not in done):
            if term not in done:
                args = tuple(done[arg] for arg in term.args)
                done[term] = self._node(term, with_args(term, args), evaluated)
        if heard and root.op is Op.APPLY and self._can_call(root, self._done):
            return with_args(root, tuple(done[arg] for arg in root.args))
        return done[root]

    def _can_call(self, term: Term, done: dict[Term, Term]) -> bool:
        return not term.ref.hard and self._is_few(
            with_args(term, tuple(done[arg] for arg in term.args))
        )

    def _is_few(self, call: Term) -> bool:
        """Whether the call is needed at few enough points to be made at them all."""
        counts = self._counts
        sets = dict(self._inquiry.sets(Listed))
        listed = {u.symbol: len(sets[u.among].terms) for u in self._unknowns.values() if u.among}
        for term in subterms(*call.args, enter=lambda term: term not in counts):
            if term not in counts:
                counts[term] = count_values(term, counts, listed)
        return count_points(call, counts) <= MOST_EVALUATIONS

    def _node(self, term: Term, rebuilt: Term, evaluated: bool) -> Term:
        derivation = self._inquiry.derivation
        among = self._listed.get(derivation.normal(term)) if self._listed else None
        leaf = term.op in (Op.SYMBOL, Op.APPLY) or rebuilt.hard
        result = rebuilt
        if not is_open(term) and (leaf or (among and self._members_only)):
            easy = term.op is Op.APPLY and not term.ref.hard and not (among and self._members_only)
            few = easy and self._is_few(rebuilt)
            bound = bool(symbols_of([term], Role.BOUND))
            result = derivation.term(term) or (
                rebuilt if bound or (easy and (few or evaluated)) else self._unknown(term, among)
            )
            if term.op is Op.APPLY and not few:
                self._applications.append((rebuilt, result))
        return result

    def _unknown(self, term: Term, among: Symbol | None) -> Term:
        form = self._inquiry.derivation.normal(term)
        symbol = Symbol(f"u{len(self._unknowns) + 1}", term.sort, Role.UNKNOWN)
        return var(self._unknowns.setdefault(form, Unsolved(symbol, term, among)).symbol)

    def _congruences(self) -> Iterator[Term]:
        """Equal arguments give equal results."""
        usable = [
            (call, value)
            for call, value in self._applications[:_MOST_COMPARED]
            if not symbols_of([call], Role.BOUND) and value is not call
        ]
        for (one, first), (two, second) in itertools.combinations(usable, 2):
            if one.ref == two.ref:
                same = conjoin(equal(a, b) for a, b in zip(one.args, two.args, strict=True))
                yield implies(same, equal(first, second))


def mentions(terms: Iterable[Term]) -> list[Term]:
    """Formulas that say nothing, but put the terms' applications where matching will see them."""
    calls = (t for t in subterms(*terms) if t.op is Op.APPLY and not symbols_of([t], Role.BOUND))
    return [build(Op.EQ, call, call) for call in calls]


def narrowed(step: Step, facts: list[Term]) -> Step:
    """The step with those facts, and those unknowns, that bear on its result."""
    wanted = set(symbols_of((*step.values, *(step.test[1:] if step.test else ())), Role.UNKNOWN))
    kept: set[Term] = set()
    while more := [f for f in facts if f not in kept and not wanted.isdisjoint(f.free)]:
        kept.update(more)
        wanted.update(symbols_of(more, Role.UNKNOWN))
    unknowns = tuple(unknown for unknown in step.unknowns if unknown.symbol in wanted)
    fits = conjoin(fact for fact in facts if fact in kept)
    # They are numbered as the witness will have them, so that the gate meets the same obligations.
    names = {u.symbol: replace(u.symbol, name=f"u{n}") for n, u in enumerate(unknowns, 1)}
    terms = {old: var(new) for old, new in names.items()}
    step = replace(step, fits=fits).with_terms(lambda term: substitute(term, terms))
    return replace(step, unknowns=tuple(replace(u, symbol=names[u.symbol]) for u in unknowns))
