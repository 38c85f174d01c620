"""What a member answers in a concrete world, and what that answer says about another world.

The comparisons are formulas with the worlds' values written in, so that one definition serves
whether the queries can be enumerated or not.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..core.formulas import conjoin, disjoin, equal, forall, negate
from ..core.shapes import Element, Like, Listed, Member
from ..core.sorts import INT, item_of
from ..core.terms import FALSE, Op, Role, Symbol, Term, build, literal, var
from ..core.tolerance import Approximate, close
from ..core.traversal import fresh, substitute
from ..core.worlds import Structure, Value, World, value_in
from .evaluate import Valuation, constant, domain


def answer(
    member: Member, structure: Structure, world: World, query: Mapping[Symbol, Value]
) -> Value:
    """A value, or a frozenset of values; None for a `like` set that cannot be enumerated."""
    valuation = Valuation(structure, {**world, **query})
    match member:
        case Element(term):
            return valuation.of(term)
        case Listed(truths, _):
            decoys = (valuation.of(decoy) for decoy in Setting(world).decoys(member))
            return frozenset((*map(valuation.of, truths), *decoys))
        case Like():
            values = domain(member.sort, structure)
            if values is None:
                return None
            return frozenset(
                value
                for value in values
                if valuation.of(member.holds(constant(value, member.sort)))
            )


@dataclass(frozen=True)
class Setting:
    """A world, in which the symbols of `changes` have other values, given as terms."""

    world: World
    changes: tuple[tuple[Symbol, Term], ...] = ()

    def put(self, term: Term) -> Term:
        """The term with this world's values in place of its secrets and single decoys."""
        hidden = (symbol for symbol in term.free if symbol.role in (Role.SECRET, Role.DECOY))
        values = {symbol: constant(value_in(self.world, symbol), symbol.sort) for symbol in hidden}
        return substitute(term, values | dict(self.changes))

    def decoys(self, member: Listed) -> list[Term]:
        found: list[Term] = []
        for decoy in member.decoys:
            if decoy.role is Role.DECOYS:
                found += (constant(value, decoy.sort) for value in value_in(self.world, decoy))
            else:
                found.append(self.put(var(decoy)))
        return found

    def listing(self, member: Listed) -> list[Term]:
        return [*map(self.put, member.truths), *self.decoys(member)]

    def holds(self, member: Member, value: Term) -> Term:
        """The value is the element, or is in the set. It must mention no secret."""
        match member:
            case Element(term):
                return equal(self.put(term), value)
            case Listed():
                return _among(value, self.listing(member))
            case Like() if item_of(member.sort) == INT != item_of(value.sort):
                whole = build(Op.FLOOR, value)
                return conjoin([equal(whole, value), self.put(member.holds(whole))])
            case _:
                return self.put(member.holds(value))


def identical(member: Member, one: Setting, two: Setting) -> Term:
    """The member has the same answer in both worlds. Query variables stay free."""
    match member:
        case Element(term):
            return equal(one.put(term), two.put(term))
        case Listed():
            first, second = one.listing(member), two.listing(member)
            return conjoin(
                [*(_among(v, second) for v in first), *(_among(v, first) for v in second)]
            )
        case Like():
            taken = {symbol for _, term in one.changes + two.changes for symbol in term.free}
            bound = fresh(member.variable, taken)
            same = equal(one.holds(member, var(bound)), two.holds(member, var(bound)))
            handed_over = (equal(one.put(term), two.put(term)) for term in member.exposed)
            return conjoin([forall([bound], same), *handed_over])


def rules_out(member: Member, actual: Setting, other: Setting) -> Term:
    """The member's answer in `actual` rules `other` out. Query variables stay free."""
    match member:
        case Approximate(term, tolerance):  # no one value is within the error of both
            return negate(close(actual.put(term), other.put(term), 2 * tolerance.error))
        case Element(term) | Like(_, term, _):
            return negate(actual.holds(member, other.put(term)))
        case Listed(truths, decoys):
            listing, claimed = actual.listing(member), [other.put(term) for term in truths]
            missing = disjoin(negate(_among(value, listing)) for value in claimed)
            # The decoys must make up whatever the other world's true members leave over.
            left_over = [
                build(Op.IF, _among(value, claimed + listing[:i]), literal(0), literal(1))
                for i, value in enumerate(listing)
            ]
            too_many = build(Op.GT, build(Op.ADD, literal(0), *left_over), literal(len(decoys)))
            return disjoin([missing, FALSE if member.is_open else too_many]) if truths else FALSE


def _among(value: Term, values: list[Term]) -> Term:
    return disjoin(equal(value, each) for each in values)
