"""Models of the formulas that two worlds are to meet, from z3 and from the numerical search."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...core.evidence import Counterexample
from ...core.formulas import conjoin, connected
from ...core.operations import Op
from ...core.shapes import Element, Member
from ...core.sorts import REAL, Vector, item_of
from ...core.terms import Function, Role, Symbol, Term, apply, subterms, var
from ...core.worlds import Table, default, parameters_of
from ...logic.knowledge import assumed
from ...smt.effort import Effort, Level
from ...smt.models import LADDER, Pins, models
from ...smt.read_model import Model
from ...smt.validity import Validity
from .base_world import Background, templates
from .completions import Completions
from .difficulty import for_sketch, suits_solver

_SMALL = 3  # rungs of the ladder


@dataclass(frozen=True)
class Goal:
    """Two worlds are wanted, in which `low` and each of `high` meet their formulas.

    The query variables and `outsider`, which are free in them, get values too.
    """

    low: Member
    differs: Term
    high: dict[Member, Term]
    replay: Callable[[Counterexample], Iterable[Term]]
    outsider: Symbol | None = None


class Proposer:
    def __init__(self, validity: Validity, background: Background | None) -> None:
        self._solver, self._background = validity.solver, background
        self._assumptions = assumed(validity.spec.assumptions, worlds=2)
        self._queries = {s.name for s in validity.spec.symbols.values() if s.role is Role.QUERY}
        self._completions = Completions()
        self._has_numpy = False  # once it is imported, it is quicker than z3 even on easy questions

    def proposals(self, goal: Goal, effort: Effort) -> Iterator[Model]:
        """z3 needs no NumPy and finds ties, so at first it leads wherever it is quick."""
        formulas = [*goal.high.values(), goal.differs]
        easy, sketched = suits_solver(formulas), for_sketch([goal.low, *goal.high])
        numerical: Iterator[Model] = iter(())
        if not easy or any(item_of(term.sort) == REAL for term in subterms(*formulas)):
            numerical = self._numerical(goal, sketched, effort)
        if effort.level is Level.QUICK and goal.low not in sketched:
            yield from self.models(formulas, _constant_vectors(formulas), LADDER[:1], effort)
        elif effort.level is Level.QUICK and easy:
            yield from numerical if self._completions else ()
            yield from self.models(formulas, Pins(), LADDER[:1], effort)
        yield from numerical
        if effort.level > Level.QUICK:
            ladder = LADDER[:_SMALL] if effort.level is Level.STEADY else LADDER
            for pins in templates(connected(self._assumptions, formulas)):
                yield from self.models(formulas, pins, ladder, effort)

    def doubts(self, formula: Term) -> bool:
        """Whether a formula seems false in some world. An easy one may be left to the solver."""
        if not self._has_numpy and suits_solver([formula]):
            return False
        from . import numerical

        return numerical.doubts(formula, self._assumptions)

    def models(
        self,
        formulas: Sequence[Term],
        pins: Pins,
        ladder: Sequence[tuple[int, int]],
        effort: Effort,
    ) -> Iterator[Model]:
        """Models with the assumptions that bear on the formulas and pins; then with all of them."""
        touched = [*formulas, *map(var, pins.values), *map(_mention, pins.tables)]
        near = connected(self._assumptions, touched) if self._background else self._assumptions
        if not formulas and not near:
            yield Model(pins.sizes, pins.tables, pins.values)
        for assumptions in dict.fromkeys([tuple(near), self._assumptions]):
            wanted, found = [*formulas, *assumptions], False
            for model in models(self._solver, effort, wanted, pins, ladder, self._queries):
                found = True
                yield model
            if not found:
                return

    def _numerical(self, goal: Goal, sketched: set[Member], effort: Effort) -> Iterator[Model]:
        """The members with numbers are settled in floating point, and z3 fills in the rest."""
        agrees = [formula for member, formula in goal.high.items() if member in sketched]
        differs = goal.differs if goal.low in sketched else None
        if not (agrees or differs) or goal.outsider:
            return
        from . import numerical

        self._has_numpy = True
        others = [member for member in goal.high if member not in sketched]
        rest = [*(goal.high[member] for member in others), *([] if differs else [goal.differs])]
        held = [member.term for member in others if isinstance(member, Element)]
        for pins in numerical.proposals(
            conjoin(agrees), differs, held, self._assumptions, self._background, effort.level
        ):
            yield from self._completions.around(pins) if differs else ()
            for model in self.models(rest, pins, LADDER[:1], effort.aside()):
                self._completions.keep(pins, model)
                yield model


def _constant_vectors(formulas: Sequence[Term]) -> Pins:
    """The easiest problem for z3, where Low can differ without them."""
    vectors = (t for t in subterms(*formulas) if t.secret and isinstance(t.sort, Vector))
    leaves = [term for term in vectors if item_of(term.sort) == REAL]
    symbols = (t.ref for t in leaves if t.op is Op.SYMBOL and t.ref.role is not Role.DECOYS)
    tables = {leaf.ref: Table() for leaf in leaves if leaf.op is Op.APPLY}
    return Pins(tables=tables, values={symbol: default(symbol.sort) for symbol in symbols})


def _mention(function: Function) -> Term:
    return apply(function, *map(var, parameters_of(function)))
