"""Arbitrary oracles to state the order laws over, and checking a law. `proofs/` has the laws.

One secret, WORLD, stands for all the secrets and decoys of any spec, and ranges over the worlds
that meet its assumptions. One variable, QUERY, stands for all its query variables. The functions
of the two are uninterpreted, so what is proved of them holds for whatever a spec puts there.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ieo_verify.core.formulas import conjoin, forall, implies, negate
from ieo_verify.core.shapes import Element, Like, Member
from ieo_verify.core.sorts import BOOL, Enumeration, Sort, Uninterpreted
from ieo_verify.core.terms import FALSE, Function, Op, Role, Symbol, Term, apply, make, var
from ieo_verify.core.traversal import substitute, symbols_of, transform
from ieo_verify.kernel.errors import Undecided
from ieo_verify.lemmas.attempts import Attempt, attempts
from ieo_verify.lemmas.instances import finite_values
from ieo_verify.logic.knowledge import contains
from ieo_verify.logic.lemmas import Checker
from ieo_verify.logic.obligations import Obligation
from ieo_verify.smt.effort import Effort
from ieo_verify.smt.solver import Outcome, Solver

WORLD = var(Symbol("world", Uninterpreted("World"), Role.SECRET))
QUERY = var(Symbol("query", Uninterpreted("Query"), Role.QUERY))
VALUE = Uninterpreted("Value")

_TIMEOUT = 60.0
_SIZES = (2, 3, 4)


@dataclass(frozen=True)
class Law:
    """The premises imply the goal. No term may have a vector or a `log`: z3 sees less of those."""

    goal: Term
    given: Sequence[Term] = ()

    def is_proved(self) -> bool:
        """For sorts of every size. It does not count unless the premises have a model."""
        obligation = self._obligation()
        try:
            Checker(Solver(_TIMEOUT).is_unsat).check(obligation, _whole(obligation).proof)
        except Undecided:
            return False
        return Law(FALSE, self.given).has_countermodel()

    def has_countermodel(self) -> bool:
        """Whether z3 finds a small model of the premises in which the goal is false."""
        stated = self._obligation()
        small = (_whole(replace(stated, goal=_finite(stated.goal, size))) for size in _SIZES)
        return any(
            Solver(_TIMEOUT).check(each.script, Effort())[0] is Outcome.SAT for each in small
        )

    def _obligation(self) -> Obligation:
        return Obligation("an order law", (), implies(conjoin(self.given), self.goal))


def _whole(obligation: Obligation) -> Attempt:
    """With the premises inside the goal, the last attempt drops none and keeps the quantifiers."""
    *_, last = attempts(obligation)
    return last


def _finite(formula: Term, size: int) -> Term:
    """With `size` elements in each uninterpreted sort. Left to itself, z3 can miss small models."""

    def finite(sort: Sort) -> Sort:
        members = tuple(map(str, range(size)))
        return Enumeration(sort.name, members) if isinstance(sort, Uninterpreted) else sort

    def resorted(term: Term) -> Term:
        ref = term.ref
        if isinstance(ref, Symbol):
            ref = replace(ref, sort=finite(ref.sort))
        elif isinstance(ref, Function):
            parameters = tuple(map(finite, ref.parameters))
            ref = replace(ref, parameters=parameters, result=finite(ref.result))
        if term.op is Op.FORALL and (values := finite_values(ref.sort)):
            # Written out here in full: the encoding gives up on a large expansion.
            return conjoin(substitute(term.args[0], {ref: value}) for value in values)
        return make(term.op, term.args, finite(term.sort), ref)

    return transform(formula, resorted)


def uninterpreted(name: str, result: Sort, *args: Term, hard: bool = False) -> Term:
    """Any function of the arguments: the same one wherever the name and the sorts are the same."""
    return apply(Function(name, tuple(arg.sort for arg in args), result, hard), *args)


def any_oracle(name: str, *index: Term) -> Like:
    """Stands for every shape: it rules a world out by any relation to the actual one and the query.

    With an index, it is one of a family of such oracles.
    """
    other = Symbol("other world", WORLD.sort, Role.BOUND)
    return Like(other, WORLD, uninterpreted(name, BOOL, *index, var(other), WORLD, QUERY))


def any_element(name: str, sort: Sort = VALUE) -> Element:
    """It is `hard`, so that a witness can only be told it."""
    return Element(uninterpreted(name, sort, WORLD, QUERY, hard=True))


def any_set(name: str, truth: Element) -> Like:
    """A set of any size, finite or not, with one true member."""
    value = Symbol("value", truth.sort, Role.BOUND)
    return Like(value, truth.term, uninterpreted(name, BOOL, var(value), WORLD, QUERY, hard=True))


def well_formed(*members: Member) -> Term:
    """Each `like` set holds its subject, as loading a spec makes sure."""
    return conjoin(always(contains(m, m.subject)) for m in members if isinstance(m, Like))


def always(formula: Term) -> Term:
    """The formula for all values of its free symbols: in all worlds, and at every query."""
    return forall(symbols_of([formula]), formula)


def exists(symbols: Iterable[Symbol], formula: Term) -> Term:
    return negate(forall(symbols, negate(formula)))
