"""Quantifiers: Skolem constants, finite expansion, and instances found by matching."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..core.formulas import conjoin, conjuncts, disjoin, negate
from ..core.matching import match
from ..core.sorts import BOOL, Sort, Vector, is_finite
from ..core.terms import Op, Role, Symbol, Term, subterms, var
from ..core.traversal import substitute, transform
from ..core.worlds import Structure
from ..kernel.evaluate import constant, domain
from .facts import Fact, cited, solved

_MOST_INSTANCES = 300
_MOST_EXPANDED = 20_000
_DEEPEST_SKOLEM = 30
_ROUNDS = 2  # of matching


def instantiated(fact: Fact) -> Fact:
    """With finite quantifiers spelt out, counterexamples named, and instances added."""
    listed: dict[Term, Term | None] = {}
    formula = expand(fact.formula, finite_instances, listed)
    fact = fact.becomes(formula, lambda: (cited("cases", each) for each in listed if listed[each]))
    used = [fact]
    found = skolemise(with_instances(skolemise(conjuncts(formula), used), used), used)
    return solved(conjoin(found), used) if used[1:] else fact


def finite_values(sort: Sort) -> Sequence[Term] | None:
    values = domain(sort, Structure()) if is_finite(sort) else None
    return None if values is None else [constant(value, sort) for value in values]


def expand(
    formula: Term,
    instances: Callable[[Symbol, Term], Iterable[Term] | None],
    listed: dict[Term, Term | None] | None = None,
) -> Term:
    """Replace each `forall` by the conjunction of its instances, where there are any to be had.

    `listed` gets each `forall`, with what took its place.
    """
    allowance, done = _MOST_EXPANDED, {} if listed is None else listed

    # Spelling out only the inner vectors of a nest that is too large would leave a huge formula.
    for nest in subterms(formula, enter=lambda term: term.op is not Op.FORALL and term.cases > 1):
        inside = list(subterms(nest)) if nest.op is Op.FORALL else []
        if nest.cases * len(inside) > _MOST_EXPANDED:
            vectors = (t for t in inside if t.op is Op.FORALL and isinstance(t.ref.sort, Vector))
            done.update(dict.fromkeys(vectors))

    def spelt_out(term: Term) -> Term | None:
        nonlocal allowance
        if (cases := instances(term.ref, term.args[0])) is None:
            return None
        size, kept = sum(1 for _ in subterms(term)), []
        for case in cases:
            allowance -= size
            if allowance < 0:
                return None
            kept.append(case)
        return conjoin(kept)

    def rule(term: Term) -> Term:
        if term.op is Op.FORALL and term not in done:
            done[term] = spelt_out(term)
        return done.get(term) or term

    return transform(formula, rule)


def finite_instances(bound: Symbol, body: Term) -> Iterator[Term] | None:
    values = finite_values(bound.sort)
    return None if values is None else (substitute(body, {bound: value}) for value in values)


def skolemise(formulas: Iterable[Term], used: list[Fact] | None = None) -> list[Term]:
    """Name a counterexample to each `forall` that a formula denies outside any other.

    `used` gets the axioms by which the results follow.
    """
    formulas = list(formulas)
    taken = {symbol.name for formula in formulas for symbol in formula.free}
    names = (name for n in itertools.count() if (name := f"some {n}") not in taken)
    done: dict[tuple[Term, bool], Term] = {}

    def visit(term: Term, asserted: bool, depth: int) -> Term:
        if (term, asserted) not in done:
            done[term, asserted] = rewrite(term, asserted, depth + 1)
        return done[term, asserted]

    def rewrite(term: Term, asserted: bool, depth: int) -> Term:
        if term.sort != BOOL or depth > _DEEPEST_SKOLEM:
            return term
        match term.op, term.args:
            case Op.NOT, [inner]:
                return negate(visit(inner, not asserted, depth))
            case Op.AND, args:
                return conjoin([visit(arg, asserted, depth) for arg in args])
            case Op.OR, args:
                return disjoin([visit(arg, asserted, depth) for arg in args])
            case Op.IMPLIES, [premise, conclusion]:
                sides = (
                    negate(visit(premise, not asserted, depth)),
                    visit(conclusion, asserted, depth),
                )
                return disjoin(sides)
            case Op.FORALL, [body] if not asserted:
                chosen = var(Symbol(next(names), term.ref.sort, Role.CHOSEN, 0, term))
                if used is not None:
                    used.append(cited("choice", term, chosen))
                return visit(substitute(body, {term.ref: chosen}), False, depth)
        return term

    return [visit(formula, True, 0) for formula in formulas]


def universal(formula: Term) -> tuple[tuple[Symbol, ...], Term]:
    """The variables of the outermost `forall`s, and what is said of them."""
    variables: list[Symbol] = []
    while formula.op is Op.FORALL and formula.ref not in variables:
        variables.append(formula.ref)
        formula = formula.args[0]
    return tuple(variables), formula


def _values_for(formula: Term, ground: Sequence[Term]) -> list[list[Term]]:
    """Values of a `forall`'s variables under which its applications are among the ground terms."""
    variables, body = universal(formula)
    inside = subterms(body, enter=lambda term: term.op is not Op.FORALL)
    triggers = [
        t for t in inside if t.op in (Op.APPLY, Op.HAS) and not t.free.isdisjoint(variables)
    ]
    matches = [m for t in triggers for g in ground if (m := match(t, g, variables)) is not None]
    if whole := [[m[v] for v in variables] for m in matches if len(m) == len(variables)]:
        return whole
    values = [dict.fromkeys(m[v] for m in matches if v in m) for v in variables]
    return list(map(list, itertools.islice(itertools.product(*values), _MOST_INSTANCES)))


def with_instances(formulas: Iterable[Term], used: list[Fact] | None = None) -> list[Term]:
    """The formulas' conjuncts, then the instances that matching finds for the universal ones.

    `used` gets the axioms by which those follow.
    """
    found = dict.fromkeys(part for formula in formulas for part in conjuncts(formula))
    for _ in range(_ROUNDS):
        general = [formula for formula in found if formula.op is Op.FORALL]
        if not general:
            break
        outside = subterms(*found, enter=lambda term: term.op is not Op.FORALL)
        ground = [term for term in outside if term.op in (Op.APPLY, Op.HAS)]
        new = ((formula, values) for formula in general for values in _values_for(formula, ground))
        for instance, values in itertools.islice(new, _MOST_INSTANCES):
            for value in values:
                if used is not None:
                    used.append(cited("instance", instance, value))
                instance = substitute(instance.args[0], {instance.ref: value})
            found.update(dict.fromkeys(conjuncts(instance)))
    return list(found)
