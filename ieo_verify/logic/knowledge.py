"""The knowledge reading, by self-composition: each secret has a twin in a second world."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from ..core.formulas import conjoin, disjoin, equal, forall, implies
from ..core.shapes import Element, Like, Listed, Member, Shape, children
from ..core.sorts import INT, item_of, join
from ..core.spec import Assumption
from ..core.terms import FALSE, HIDDEN, TRUE, Op, Role, Symbol, Term, build, literal, var
from ..core.tolerance import Approximate, close, error_of
from ..core.traversal import substitute, symbols_of


def twin(symbol: Symbol, world: int = 1) -> Symbol:
    return replace(symbol, copy=world)


def in_world(term: Term, world: int) -> Term:
    """The term in another world. The spec's own symbols are those of world 0."""
    return substitute(term, {s: var(twin(s, world)) for s in term.free if s.role in HIDDEN})


def for_every_query(formula: Term) -> Term:
    # The encoding knows a quantified variable by its role. No spec has a bound one with this copy.
    bound = {s: replace(s, role=Role.BOUND, copy=-1) for s in symbols_of([formula], Role.QUERY)}
    return forall(bound.values(), substitute(formula, {s: var(b) for s, b in bound.items()}))


def assumed(assumptions: Iterable[Assumption], worlds: int = 1) -> tuple[Term, ...]:
    """What holds of worlds 0, 1, ..."""
    return _assumed(tuple(assumption.formula for assumption in assumptions), worlds)


@lru_cache(maxsize=32)  # each obligation of a spec starts from the same ones
def _assumed(formulas: tuple[Term, ...], worlds: int) -> tuple[Term, ...]:
    closed = [for_every_query(formula) for formula in formulas]
    return tuple(dict.fromkeys(in_world(f, world) for world in range(worlds) for f in closed))


def contains(member: Member, value: Term) -> Term:
    """The value will do for the element, or is in the set, as it is in world 0."""
    match member:
        case Element(term):
            return close(value, term, error_of(member))
        case Listed(truths, decoys):
            among = (
                build(Op.HAS, var(d), value) if d.role is Role.DECOYS else equal(value, var(d))
                for d in decoys
            )
            return disjoin([*(equal(value, term) for term in truths), *among])
        case Like() if item_of(member.sort) == INT != item_of(value.sort):
            whole = build(Op.FLOOR, value)
            return conjoin([equal(whole, value), member.holds(whole)])
        case _:
            return member.holds(value)


def compatible(shape: Shape) -> Term:
    """The answer in world 0 does not rule world 1 out. Query variables stay free."""
    match shape:
        case Approximate(term, tolerance):  # some one value is within the error of both
            return close(in_world(term, 1), term, 2 * tolerance.error)
        case Element(term) | Like(_, term, _):
            return contains(shape, in_world(term, 1))
        case Listed(_, ()):
            return identical(shape)
        case Listed(truths, _):
            claimed = [in_world(term, 1) for term in truths]
            inside = conjoin(contains(shape, value) for value in claimed)
            return conjoin([inside, _decoys_make_up_the_rest(shape, claimed)])
    return conjoin(map(compatible, children(shape)))


def _decoys_make_up_the_rest(member: Listed, claimed: list[Term]) -> Term:
    """Some values in the decoys' places give those members of the set that are not claimed."""
    if member.is_open or len(claimed) <= 1:
        return TRUE
    terms = member.terms
    unclaimed = (
        build(Op.IF, among(term, [*claimed, *terms[:i]]), literal(0), literal(1))
        for i, term in enumerate(terms)
    )
    return build(Op.LE, build(Op.ADD, *unclaimed), literal(len(member.decoys)))


def indistinguishable(shape: Shape) -> Term:
    """The oracle rules world 1 out at no query."""
    return for_every_query(compatible(shape))


def entails(high: Shape, low: Shape) -> Term:
    """Valid, given the assumptions in both worlds, exactly when high entails low."""
    return implies(indistinguishable(high), indistinguishable(low))


def identical(member: Member) -> Term:
    """The member's answer is the same in worlds 0 and 1. Query variables stay free."""
    match member:
        case Element(term):
            return equal(term, in_world(term, 1))
        case Listed() if not member.is_open:
            first, second = member.terms, [in_world(term, 1) for term in member.terms]
            return conjoin([*(among(t, second) for t in first), *(among(t, first) for t in second)])
        case _:
            value = Symbol("v", member.sort, Role.BOUND)
            inside = contains(member, var(value))
            exposed = member.exposed if isinstance(member, Like) else ()
            same_set = forall([value], equal(inside, in_world(inside, 1)))
            return conjoin([same_set, *(equal(term, in_world(term, 1)) for term in exposed)])


def among(value: Term, values: Iterable[Term]) -> Term:
    return disjoin(equal(value, each) for each in values)


def asked_at(member: Member, query: Mapping[Symbol, Term]) -> Member:
    """The member with terms in place of its query variables."""
    match member:
        case Approximate(term, tolerance):
            return Approximate(substitute(term, query), tolerance)
        case Element(term):
            return Element(substitute(term, query))
        case Listed(truths, decoys):
            return Listed(tuple(substitute(term, query) for term in truths), decoys)
        case Like(variable, subject, condition):
            return Like(variable, substitute(subject, query), substitute(condition, query))


def outsider_of(high: Member) -> Symbol:
    """The free variable of `inclusion`."""
    return Symbol("a member", high.sort, Role.ARBITRARY)


def inclusion(low: Member, high: Member) -> Term:
    """Valid exactly when rule 1a (high ⊆ low) or 1b (high ∈ low) of Definition 8 holds."""
    if join(low.sort, high.sort) is None:
        return FALSE
    if isinstance(high, Element):
        return contains(low, high.term)
    value = var(outsider_of(high))
    return implies(contains(high, value), contains(low, value))
