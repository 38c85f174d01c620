"""Which members could have anything to do with one another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.shapes import Member
from ..core.spec import Assumption
from ..core.terms import HIDDEN, Function, Symbol, Term
from ..core.traversal import functions_of, symbols_of


@dataclass(frozen=True, eq=False)
class Cluster:
    """Members that a chain of shared secrets and assumptions ties together.

    All else can be held fixed while these vary, so it seldom helps to prove or to refute.
    """

    members: tuple[Member, ...]
    secrets: set[Symbol]


def clusters(members: Iterable[Member], assumptions: Iterable[Assumption]) -> list[Cluster]:
    """A partition of the members, none of which may be public."""
    of_members = {member: _unknowns(member.terms) for member in members}
    of_formulas = {each.formula: _unknowns([each.formula]) for each in assumptions}
    groups: list[frozenset[Symbol | Function]] = []
    for group in dict.fromkeys((*of_members.values(), *of_formulas.values())):
        touching = [other for other in groups if other & group]
        groups = [other for other in groups if not other & group] + [group.union(*touching)]
    found = (
        Cluster(
            tuple(member for member, mentioned in of_members.items() if mentioned & group),
            {each for each in group if isinstance(each, Symbol)},
        )
        for group in groups
    )
    return [cluster for cluster in found if cluster.members]


def _unknowns(terms: Sequence[Term]) -> frozenset[Symbol | Function]:
    """What the adversary cannot evaluate: secrets, decoys and `hard` functions."""
    functions = functions_of(term for term in terms if term.hard)
    return frozenset((*symbols_of(terms, *HIDDEN), *(each for each in functions if each.hard)))
