"""The two sides of a problem as machines, and the terms in them that no call changes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

from ...core.sorts import INT, REAL
from ...core.terms import HIDDEN, Op, Role, Term, subterms
from ...core.traversal import is_ground
from ...kernel.history.machines import machines
from ..problem import Problem


class Sides:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.lows = machines(problem.spec.cells, problem.low, low=True)
        self.highs = machines(problem.spec.cells, problem.high, low=False)
        self.machines = (*self.lows, *self.highs)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for machine in self.machines for term in machine.terms)

    @cached_property
    def thresholds(self) -> list[int]:
        """Counts of calls at which a machine may change its ways, smallest first."""
        written = {math.ceil(max(number, -number)) for number in numbers_in(self.terms)}
        return sorted(written.union(machine.budget or 0 for machine in self.machines) - {0})


def numbers_in(terms: Iterable[Term]) -> list[int | Fraction]:
    found = {t.ref for t in subterms(*terms) if t.op is Op.VALUE and t.sort in (INT, REAL)}
    return sorted(found, key=lambda number: (abs(number), -number))


def mentions(term: Term, *roles: Role) -> bool:
    return any(symbol.role in roles for symbol in term.free)


def facts_in(terms: Iterable[Term], changing: tuple[Role, ...] = (Role.CELL,)) -> tuple[Term, ...]:
    """The largest subterms that tell of the world, and have no symbol of a `changing` role."""
    found = subterms(*terms, enter=lambda term: mentions(term, *changing) or not is_ground(term))
    steady = (term for term in found if is_ground(term) and not mentions(term, *changing))
    return tuple(term for term in steady if term.hard or mentions(term, *HIDDEN, Role.DRAW))
