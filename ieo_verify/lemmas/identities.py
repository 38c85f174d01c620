"""Proofs of what the normaliser does, one rewrite at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..core.formulas import conjoin, equal
from ..core.operations import ARITHMETIC, ENTRYWISE, ORDERINGS, TRANSCENDENTAL
from ..core.sorts import is_numeric
from ..core.terms import (
    TRUE,
    Op,
    Role,
    Symbol,
    Term,
    build,
    is_vector,
    subterms,
    var,
)
from ..core.traversal import with_args
from ..logic.axioms import at, difference, first, inverted, rank
from ..logic.flatten import ONE, ZERO, Flattening, less, log_shares, normaliser, plus, products_in
from .facts import Fact, cited, solved
from .normal import Normaliser, Reason, Rewrite, positive_inside
from .vectors import vector_facts

_PLAIN = (ENTRYWISE | {Op.EQ, Op.NE, Op.VALUE, Op.NAMED, Op.FILL}) - TRANSCENDENTAL - {Op.FLOOR}


def normalised(fact: Fact, normal: Normaliser) -> Fact:
    """The fact in normal form. What the normaliser was given must be among its conjuncts."""
    return fact.becomes(normal(fact.formula), lambda: _Identities(fact, normal).equations())


class _Identities:
    def __init__(self, fact: Fact, normal: Normaliser) -> None:
        self._fact = fact
        self._normal = normal

    def equations(self) -> Iterator[Fact]:
        """The plain ones are shown together and for all values, as most have the same few forms."""
        plain: list[tuple[Term, dict[Symbol, Term]]] = []
        for rewrite in self._normal.rewrites(self._fact.formula):
            old, new, reasons = rewrite
            if old.op is Op.FORALL:
                yield cited("unused variable", old)
            elif old.op in _PLAIN and not reasons and not self._inverts_a_product(old):
                plain.append(self._general(rewrite))
            else:
                facts, indices = _entry_by_entry(equal(old, new))
                yield solved(equal(old, new), [*facts, *self._because(reasons, indices)])
        forms = dict.fromkeys(form for form, _ in plain)
        shown = solved(conjoin(forms), [f for form in forms for f in _entry_by_entry(form)[0]])
        yield from (shown.part(form).at(values) for form, values in plain)

    def _inverts_a_product(self, old: Term) -> bool:
        """Or makes an inverse that may be one of its own factors. Neither is plain."""
        if old.op is not Op.DIV:
            return False
        top, bottom = map(self._normal.polynomial, old.args)
        inverses = any(factor.op is Op.DIV for monomial in (*top, *bottom) for factor in monomial)
        return any(bottom) and (inverses or [len(monomial) > 1 for monomial in bottom] == [True])

    def _general(self, rewrite: Rewrite) -> tuple[Term, dict[Symbol, Term]]:
        """The equation over variables, in place of the terms that the rewrite did not look into."""
        old, new, _ = rewrite
        computes = old.op in ARITHMETIC | ORDERINGS or _unfilled(new).op is Op.VALUE
        leaves: set[Term] = set()
        for arg in map(_unfilled, old.args):
            if computes and is_numeric(arg.sort):
                leaves.update(*self._normal.polynomial(arg))
            elif arg.op is not Op.VALUE:
                leaves.add(arg.args[0] if arg.op is Op.NOT else arg)
        values: dict[Symbol, Term] = {}
        general: dict[Term, Term] = {}
        for term in subterms(old, new, enter=lambda term: term not in leaves):
            if term in leaves:
                symbol = Symbol("any", term.sort, Role.BOUND, len(values))
                values[symbol], general[term] = term, var(symbol)
            else:
                general[term] = with_args(term, tuple(general[arg] for arg in term.args))
        return build(Op.EQ, general[old], general[new]), values

    def _because(self, reasons: Iterable[Reason], indices: Sequence[Term]) -> Iterator[Fact]:
        """What is said of vectors is stated at the indices."""
        for name, terms, inner in reasons:
            match name, terms:
                case "same ranks", [u, v, k]:
                    same = self._same_ranks(u, v, inner)
                    yield from (same, cited("entry", same.formula, plus(k, -1)))
                    # An entry of `W @ x` is a sum with its index inside, hidden from a solver.
                    for product in (t for t in subterms(u) if t.op is Op.MATVEC):
                        one, two = (products_in(product, rank(each, k)) for each in (u, v))
                        yield from _linear_sum(one, ZERO, ONE, two)
                case "first of equals", [vector]:
                    yield from (cited("rank", vector, ONE), cited("not skipped", vector, ONE, ZERO))
                case "same softmax", [u, v]:
                    for one, two in ((u, v), (v, u)):
                        same_logs = equal(log_shares(one), log_shares(two))
                        yield cited("crossing", one, two)
                        yield from (cited("entry", same_logs, index) for index in indices)
                case "linear sum", _:
                    yield from _linear_sum(*terms)
                case "linear product", [product, *pairs]:
                    for index in indices:
                        row = partial(products_in, index=Flattening()(index))
                        parts = zip(pairs[::2], map(row, pairs[1::2]), strict=True)
                        yield from _linear_sum(row(product), ZERO, *itertools.chain(*parts))
                case "sum of exps", _:
                    yield sum_of_exps(*terms)
                case "weights", [logits, weights]:
                    yield from self._weights(logits, weights, inner, indices)
                case "positive sum", [vector]:
                    yield self._positive_sum(vector, inner)
                case "positive", [factor]:
                    yield from self._positive(factor, indices)
                case "all shares" | "at least" | "length" | "one-hot sum" | "written", _:
                    yield cited(name, *terms)
                case _:
                    yield from (cited(name, *each) for each in _entries(terms, indices))

    def _same_ranks(self, u: Term, v: Term, reasons: Iterable[Reason]) -> Fact:
        indices = inverted(u, v)
        facts = [cited("inversion", u, v)]
        for reason in reasons:
            if reason.name == "exp increases":
                pairs = itertools.permutations(at(reason.terms[0], index) for index in indices)
                facts += (cited(reason.name, *pair) for pair in pairs)
            else:
                facts += self._because([reason], indices)
        return solved(equal(build(Op.ARGSORT, u), build(Op.ARGSORT, v)), facts)

    def _weights(
        self, logits: Term, weights: Term, reasons: Sequence[Reason], indices: Sequence[Term]
    ) -> Iterator[Fact]:
        """softmax(logits) is exp(logits) over the sum of the weights, which equal exp(logits)."""
        powers, total = build(Op.EXP, logits), normaliser(logits)
        linear = cited("linear sum", powers, ZERO, ONE, weights)
        facts, own = _entry_by_entry(linear.formula.args[0])
        facts += (linear, sum_of_exps(powers, logits, total), *self._because(reasons, own))
        yield solved(equal(build(Op.SUM, weights), build(Op.EXP, total)), facts)
        yield cited("exp is positive", total)
        yield from (cited("exp of a sum", at(log_shares(logits), i), total) for i in indices)

    def _positive_sum(self, vector: Term, reasons: Sequence[Reason]) -> Fact:
        negative = less(vector, ZERO)
        facts = [cited("partial sum", vector, ZERO), cited("at least", vector, ONE)]
        facts += self._because(reasons, [ZERO, first(negative)])
        return solved(less(ZERO, build(Op.SUM, vector)), facts)

    def _positive(self, factor: Term, indices: Sequence[Term]) -> Iterator[Fact]:
        inner, index = positive_inside(factor)
        indices = [index] if index else indices
        if inner.op is Op.EXP:
            yield from (cited("exp is positive", *each) for each in _entries(inner.args, indices))
            return
        source = self._fact.part(self._normal.positive[inner])
        claim = equal(less(ZERO, inner), TRUE) if is_vector(inner) else less(ZERO, inner)
        about = vector_facts(conjoin([source.formula, claim]), Flattening())
        yield solved(claim, [source, *about])
        yield from (cited("entry", claim, index) for index in indices if is_vector(inner))


def sum_of_exps(summed: Term, logits: Term, power: Term) -> Fact:
    """sum(summed) = exp(power), where summed is exp(power) * softmax(logits)."""
    factor, logs = build(Op.EXP, power), log_shares(logits)
    linear = cited("linear sum", summed, ZERO, factor, build(Op.EXP, logs))
    facts, [index] = _entry_by_entry(linear.formula.args[0])
    facts += (cited("exp of a sum", power, at(logs, index)), cited("all shares", logits))
    return solved(equal(build(Op.SUM, summed), factor), [linear, *facts])


def _linear_sum(*terms: Term) -> list[Fact]:
    linear = cited("linear sum", *terms)
    return [linear, *_entry_by_entry(linear.formula.args[0])[0]]


def _entry_by_entry(formula: Term) -> tuple[list[Fact], list[Term]]:
    """What the equations of vectors at the top of the formula mean, and where they would fail."""
    equations = []
    for term in (formula, *formula.args):
        term = term.args[0] if term.op is Op.NOT else term
        if term.op in (Op.EQ, Op.NE) and any(map(is_vector, term.args)):
            equations.append(build(Op.EQ, *term.args))
    indices = [difference(*equation.args) for equation in equations]
    facts = [cited("entries", equation) for equation in equations]
    inner = (equation for equation in equations if equation is not formula)
    return facts + [cited("entry", e, index) for e in inner for index in indices], indices


def _entries(terms: Sequence[Term], indices: Sequence[Term]) -> list[Sequence[Term]]:
    if not any(map(is_vector, terms)):
        return [terms]
    return [[at(term, index) if is_vector(term) else term for term in terms] for index in indices]


def _unfilled(term: Term) -> Term:
    return term.args[0] if term.op is Op.FILL else term
