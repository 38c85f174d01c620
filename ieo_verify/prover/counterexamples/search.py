"""The search for two worlds that High cannot tell apart and Low can."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...core.evidence import Counterexample
from ...core.formulas import conjoin, connected, negate
from ...core.shapes import Element, Member, Ordered, queries_of, terms_of
from ...core.sorts import REAL, Vector, item_of
from ...core.terms import Function, Op, Role, Symbol, Term, apply, subterms, var
from ...core.traversal import symbols_of
from ...core.worlds import Table, default, parameters_of, value_in
from ...kernel.replay import effect, replay
from ...logic.knowledge import assumed, compatible, for_every_query, identical
from ...smt.effort import Effort, Level
from ...smt.models import LADDER, Pins, models
from ...smt.read_model import Model
from ...smt.validity import Validity
from .base_world import Background, accepted, split, templates
from .difficulty import for_sketch, suits_solver
from .shrink import minimised

_MOST_REMEMBERED = 12
_MOST_UNRELATED = 16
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


class Refuter:
    def __init__(self, validity: Validity, background: Background | None) -> None:
        self._validity = validity
        self._background = background
        self._spec = spec = validity.spec
        self._assumptions = assumed(spec.assumptions, worlds=2)
        self._queries = {s.name for s in spec.symbols.values() if s.role is Role.QUERY}
        self._found: dict[Member, list[Counterexample]] = {}
        self._small: dict[int, Counterexample] = {}
        self._failed: set[tuple[Member, tuple[Member, ...], Level]] = set()

    def remembered(
        self, low: Member, high: tuple[Member, ...], effort: Effort
    ) -> Counterexample | None:
        """A counterexample for the same member against another High often serves again."""
        for earlier in self._found.get(low, [])[:_MOST_REMEMBERED]:
            blind = all(effect(earlier, member)[0] for member in high)
            if blind and accepted(self._validity, effort, partial(self._replay, earlier, high)):
                return earlier
        return None

    def refute(
        self, low: Member, high: tuple[Member, ...], effort: Effort
    ) -> Counterexample | None:
        if (low, high, effort.level) in self._failed:
            return None
        same = {member: for_every_query(identical(member)) for member in high}
        goal = Goal(low, negate(compatible(low)), same, lambda found: self._replay(found, high))
        found = self.remembered(low, high, effort.aside()) or self.search(goal, effort)
        if found is None and not effort.exhausted:
            self._failed.add((low, high, effort.level))
        elif found is not None and found not in self._found.setdefault(low, []):
            self._found[low].append(found)
        return found

    def _replay(self, found: Counterexample, high: tuple[Member, ...]) -> tuple[Term, ...]:
        return replay(self._spec, found.member, Ordered(high), found)

    def search(self, goal: Goal, effort: Effort) -> Counterexample | None:
        for model in self._proposals(goal, effort):
            structure, actual = split(model, self._background)
            asked = queries_of(goal.low, *goal.high)
            found = Counterexample(
                structure,
                actual,
                split(model, self._background, world=1)[1] if goal.outsider is None else actual,
                {symbol: value_in(model.values, symbol) for symbol in asked},
                goal.low,
                goal.outsider and value_in(model.values, goal.outsider),
            )
            if accepted(self._validity, effort.aside(), partial(goal.replay, found)):
                return found
        return None

    def minimised(self, found: Counterexample, high: tuple[Member, ...]) -> Counterexample:
        """Once for each counterexample: it is remembered in its small form."""
        if id(found) not in self._small:
            found = self._minimised(found, high)
            self._found[found.member].insert(0, found)
            self._small[id(found)] = found
        return found

    def _minimised(self, found: Counterexample, high: tuple[Member, ...]) -> Counterexample:
        """Among many assumptions, attempts meet the related ones alone, and the result all."""
        terms, assumptions = terms_of(found.member, *high), self._spec.assumptions
        near = set(connected([assumption.formula for assumption in assumptions], terms))
        if len(assumptions) - len(near) > _MOST_UNRELATED:
            kept = tuple(assumption for assumption in assumptions if assumption.formula in near)
            related = set(symbols_of((*terms, *near)))
            worlds = found.actual, found.other
            actual, other = ({s: v for s, v in w.items() if s in related} for w in worlds)
            rest = {s: v for s, v in found.actual.items() if s not in related}
            small = minimised(
                replace(found, actual=actual, other=other),
                partial(replay, replace(self._spec, assumptions=kept), found.member, Ordered(high)),
            )
            small = replace(small, actual={**rest, **small.actual}, other={**rest, **small.other})
            if accepted(self._validity, Effort(), partial(self._replay, small, high)):
                return small
        return minimised(found, lambda proposal: self._replay(proposal, high))

    def doubts(self, formula: Term) -> bool:
        """Whether a formula that may be hard for the solver seems false in some world."""
        if suits_solver([formula]):
            return False
        from . import numerical

        return numerical.doubts(formula, self._assumptions)

    def _proposals(self, goal: Goal, effort: Effort) -> Iterator[Model]:
        """z3 finds the plainest worlds, ties among them, so it goes first where it is quick."""
        formulas = [*goal.high.values(), goal.differs]
        easy, sketched = suits_solver(formulas), for_sketch([goal.low, *goal.high])
        if effort.level is Level.QUICK and (easy or goal.low not in sketched):
            # Low may differ with every vector constant, which is the easiest problem for z3.
            still = Pins() if easy and goal.low in sketched else _constant_vectors(formulas)
            yield from self.models(formulas, still, LADDER[:1], effort)
        if not easy or any(item_of(term.sort) == REAL for term in subterms(*formulas)):
            yield from self._numerical(goal, sketched, effort)
        if effort.level > Level.QUICK:
            ladder = LADDER[:_SMALL] if effort.level is Level.STEADY else LADDER
            for pins in templates(connected(self._assumptions, formulas)):
                yield from self.models(formulas, pins, ladder, effort)

    def _numerical(self, goal: Goal, sketched: set[Member], effort: Effort) -> Iterator[Model]:
        """The members with numbers are settled in floating point, and z3 fills in the rest."""
        agrees = [formula for member, formula in goal.high.items() if member in sketched]
        differs = goal.differs if goal.low in sketched else None
        if not (agrees or differs) or goal.outsider:
            return
        from . import numerical

        others = [member for member in goal.high if member not in sketched]
        rest = [*(goal.high[member] for member in others), *([] if differs else [goal.differs])]
        held = [member.term for member in others if isinstance(member, Element)]
        for pins in numerical.proposals(
            conjoin(agrees), differs, held, self._assumptions, self._background, effort.level
        ):
            yield from self.models(rest, pins, LADDER[:1], effort.aside())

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
            found = False
            for model in models(
                self._validity.solver,
                effort,
                [*formulas, *assumptions],
                pins,
                ladder,
                self._queries,
            ):
                found = True
                yield model
            if not found:
                return


def _constant_vectors(formulas: Sequence[Term]) -> Pins:
    vectors = (t for t in subterms(*formulas) if t.secret and isinstance(t.sort, Vector))
    leaves = [term for term in vectors if item_of(term.sort) == REAL]
    symbols = (t.ref for t in leaves if t.op is Op.SYMBOL and t.ref.role is not Role.DECOYS)
    tables = {leaf.ref: Table() for leaf in leaves if leaf.op is Op.APPLY}
    return Pins(tables=tables, values={symbol: default(symbol.sort) for symbol in symbols})


def _mention(function: Function) -> Term:
    return apply(function, *map(var, parameters_of(function)))
