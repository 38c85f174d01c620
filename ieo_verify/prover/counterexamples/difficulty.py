"""Which parts of a question are for z3, and which for the numerical search."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ...core.operations import TRANSCENDENTAL, Op
from ...core.shapes import Listed, Member
from ...core.sorts import BOOL, Uninterpreted, Vector, is_numeric, item_of
from ...core.terms import Term, subterms

DEEP = 40
"""z3 can get stuck on a term that is nested deeper than this."""

_SHORT = 4


def for_sketch(members: Sequence[Member]) -> set[Member]:
    """Those with secret numbers, and those that share a value with them; or all, if one is deep."""
    deep = any(term.depth > DEEP for member in members for term in member.terms)
    closed = [each for each in members if not (isinstance(each, Listed) and each.is_open)]
    numeric = (each for each in closed if any(is_numeric(term.sort) for term in _values(each)))
    shared = frozenset[Term]().union(*map(_values, numeric))
    return {member for member in closed if deep or shared & _values(member)}


@lru_cache(maxsize=1024)
def _values(member: Member) -> frozenset[Term]:
    """Its secret subterms that are no elements."""
    terms = subterms(*member.terms)
    return frozenset(t for t in terms if t.secret and not isinstance(t.sort, Uninterpreted))


def suits_solver(formulas: Sequence[Term]) -> bool:
    """Whether they are shallow, linear in the reals, and about short vectors only."""
    for term in subterms(*formulas):
        factors = sum(bool(arg.free) for arg in term.args[term.op is Op.DIV :])
        curved = {Op.MUL: factors > 1, Op.DIV: factors > 0, Op.FLOOR: True}.get(term.op)
        if term.free and item_of(term.sort) != BOOL and (curved or term.op in TRANSCENDENTAL):
            return False
        if term.depth > DEEP or (isinstance(term.sort, Vector) and term.sort.length > _SHORT):
            return False
    return True
