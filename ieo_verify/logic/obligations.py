"""What evidence must satisfy beyond the kernel's checks, as formulas for a solver."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..core.draws import is_plain
from ..core.evidence import (
    Answer,
    Bridge,
    ChanceProof,
    ChanceRefutation,
    Evidence,
    ForEach,
    Halving,
    Loop,
    RuleTree,
    StatefulSimulator,
    Step,
    Witness,
)
from ..core.evidence.bounds import LowerBound
from ..core.evidence.history import UserStrategy
from ..core.formulas import conjoin, equal, implies
from ..core.shapes import (
    Element,
    Like,
    Listed,
    Member,
    Ordered,
    Shape,
    available,
    has_candidates,
    truths_of,
)
from ..core.sorts import INT, Vector, axes_of, item_of
from ..core.spec import Condition, Spec
from ..core.terms import TRUE, Op, Symbol, Term, build, fill, literal, onehot, var
from ..core.tolerance import close, error_of, tolerance_of
from ..core.traversal import substitute, transform
from ..kernel.bounds.check import check_bound
from ..kernel.errors import require
from ..kernel.form import check_witness
from ..kernel.replay import replay
from ..kernel.rules import bare, check_tree, nodes
from .axioms import at
from .flatten import ZERO, at_most, length, less
from .knowledge import among, asked_at, assumed, compatible, contains, inclusion, indistinguishable


@dataclass(frozen=True)
class Obligation:
    """The premises imply the goal, whatever the free symbols and the functions are."""

    label: str
    premises: tuple[Term, ...]
    goal: Term


def obligations(spec: Spec, low: Shape, high: Shape, evidence: Evidence) -> tuple[Obligation, ...]:
    """Run the kernel's checks, which may raise Rejected, and return all that is left to show."""
    require(tolerance_of(high) is None, "only the lower side may be approximate")
    assert not isinstance(evidence, Bridge), "the gate takes a bridge apart"
    if isinstance(evidence, StatefulSimulator):
        return tuple(dict.fromkeys(of_simulator(spec, low, high, evidence)))
    if isinstance(evidence, UserStrategy):
        from ..kernel.history.strategies import check_strategy

        return tuple(dict.fromkeys(map(of_residual, check_strategy(spec, low, high, evidence))))
    if isinstance(evidence, ChanceProof | ChanceRefutation):
        return tuple(dict.fromkeys(of_chance(spec, low, high, evidence)))
    require(is_plain(low, high), "this evidence knows nothing of draws, cells and errors")
    found: list[Obligation] = []
    if isinstance(evidence, RuleTree):
        found += map(of_residual, check_tree(spec, low, high, evidence))
        for node, _ in nodes(evidence):
            found += of_leaf(spec, node)
    elif isinstance(evidence, Witness):
        check_witness(low, high, evidence)
        for plan in evidence.plans:
            truth = Truth(plan.answers)
            for loop in plan.loops:
                found += of_loop(loop, truth, assumed(spec.assumptions))
                truth.after(loop)
            for step in plan.steps:
                found += of_step(spec, plan.answers, step, plan.loops)
                found += of_entailment(spec, plan.answers, step, available(high))
    elif isinstance(evidence, LowerBound):
        found += map(of_residual, check_bound(spec, low, high, evidence))
    else:
        found += map(of_residual, replay(spec, low, high, evidence))
    return tuple(dict.fromkeys(found))


def of_simulator(
    spec: Spec, low: Shape, high: Shape, simulator: StatefulSimulator
) -> Iterator[Obligation]:
    """One step of induction, so that no bound on a counter is ever unrolled."""
    from ..kernel.history.form import check_simulator
    from ..kernel.history.machines import machines
    from .induction import at_the_start, induction

    lows, highs = machines(spec.cells, low, low=True), machines(spec.cells, high, low=False)
    check_simulator(lows, highs, simulator)
    direct, free = Ordered(simulator.direct), Ordered(highs[0].members)
    yield from obligations(spec, direct, free, simulator.witness)
    start = conjoin(at_the_start((*lows, *highs), simulator))
    goals = [("the invariant holds at the start", tuple[Term, ...](), start)]
    for routine in simulator.routines:
        premises, affordable, right, kept = induction(lows, highs, simulator, routine)
        goals.append(("the calls fit High's budget", premises, affordable))
        goals.append(("the simulator gives Low's answer", premises, right))
        goals.append(("a call keeps the invariant", premises, conjoin(kept)))
    for label, premises, goal in goals:
        if goal is not TRUE:
            yield Obligation(label, (*assumed(spec.assumptions), *premises), goal)


def of_chance(
    spec: Spec, low: Shape, high: Shape, evidence: ChanceProof | ChanceRefutation
) -> Iterator[Obligation]:
    from ..kernel.chance.check import pending, residue

    if isinstance(evidence, ChanceRefutation):
        yield from map(of_residual, residue(spec, low, high, evidence))
        return
    formulas, witnesses = pending(low, high, evidence)
    given = assumed(spec.assumptions)
    yield from (Obligation(label, given, goal) for label, goal in formulas if goal is not TRUE)
    for plain in witnesses:
        yield from obligations(spec, *plain)


def of_condition(spec: Spec, condition: Condition) -> Obligation:
    return Obligation("the spec is well formed", assumed(spec.assumptions), condition.formula)


def of_residual(formula: Term, label: str = "what the kernel could not enumerate") -> Obligation:
    return Obligation(label, (), formula)


def of_leaf(spec: Spec, node: RuleTree) -> Iterator[Obligation]:
    """For a base rule that is said to hold."""
    if node.holds and node.rule == "1c":
        assert node.witness is not None
        for plan in node.witness.plans:
            for step in plan.steps:
                yield from of_step(spec, plan.answers, step)
    elif node.holds and node.rule in ("1a", "1b"):
        low, high = bare(node.low), bare(node.high)
        assert isinstance(low, Member) and isinstance(high, Member)
        yield Obligation(f"rule {node.rule}", assumed(spec.assumptions), inclusion(low, high))


class Truth:
    """What the answers of a witness really are, as terms of the spec.

    An approximate result stays a symbol, of which `bounds` says how close it is.
    """

    def __init__(self, answers: Iterable[Answer] = ()) -> None:
        self._values: dict[Symbol, Term] = {}
        self._sets: dict[Symbol, Member] = {}
        self.queries: dict[Symbol, dict[Symbol, Term]] = {}
        self.bounds: tuple[Term, ...] = ()
        for answer in answers:
            self.add(answer)

    def inside(self, loop: Loop) -> Truth:
        """In one round of the loop."""
        inner = Truth()
        inner._values, inner._sets, inner.bounds = dict(self._values), self._sets, self.bounds
        for answer in loop.answers:
            inner.add(answer)
        return inner

    def after(self, loop: Loop) -> None:
        for result in loop.results:
            if result.error:
                self.bounds += (close(var(result.symbol), result.meaning, result.error),)
            else:
                self._values[result.symbol] = result.meaning

    def add(self, answer: Answer) -> None:
        member = answer.member
        query = self.queries[answer.symbol] = {s: self.of(term) for s, term in answer.query}
        if isinstance(member, Element):
            self._values[answer.symbol] = substitute(member.term, query)
        elif isinstance(member, Like) and answer.exposed is not None:
            self._values[answer.symbol] = substitute(member.exposed[answer.exposed], query)
        else:
            self._sets[answer.symbol] = asked_at(member, query)

    def of(self, term: Term) -> Term:
        def ask_set(node: Term) -> Term:
            if node.op not in (Op.HAS, Op.COVERS) or node.args[0].ref not in self._sets:
                return node
            member, values = self._sets[node.args[0].ref], node.args[1:]
            if node.op is Op.HAS:
                return contains(member, values[0])
            assert isinstance(member, Listed)
            require(not member.is_open, "the members of a set with `decoys` cannot be counted")
            return conjoin(among(each, values) for each in member.terms)

        term = substitute(term, self._values)
        return term if self._sets.keys().isdisjoint(term.free) else transform(term, ask_set)

    def holds(self, answer: Symbol, value: Term) -> Term:
        return contains(self._sets[answer], value)


def of_loop(loop: Loop, before: Truth, given: tuple[Term, ...]) -> Iterator[Obligation]:
    """Any one round does its part, and so the results are as close to their meanings as is said."""
    truth = before.inside(loop)
    if isinstance(loop, Halving):
        meaning, pivot, below = loop.meaning, var(loop.pivot), truth.of(loop.below)
        yield Obligation("the first interval holds the value", given, _between(loop, meaning))
        above = less(pivot, meaning) if pivot.sort == INT else at_most(pivot, meaning)
        kept = build(Op.IF, below, at_most(meaning, pivot), above)
        premises = (*given, *truth.bounds, _between(loop, pivot))
        yield Obligation("the half that is kept holds the value", premises, kept)
        return
    # With one entry there may be no round, so nothing about the index counts for the first entry.
    index, outside, given = var(loop.index), given, (*given, *in_range(loop))
    for fact in loop.facts:
        yield Obligation("a fact holds at each index", given, fact)
        given = (*given, fact)
    for halving in loop.halvings:
        yield from of_loop(halving, truth, given)
        truth.after(halving)
    for result in loop.results:
        right = close(
            truth.of(result.value), entry_of(result.meaning, loop.over, index), result.error
        )
        yield Obligation("each round gives its entry", (*given, *truth.bounds), right)
        if loop.skips_first:
            blank = literal(0, item_of(result.symbol.sort))
            right = close(blank, at(result.meaning, ZERO), result.error)
            yield Obligation("the entry that is skipped is 0", outside, right)


def entry_of(whole: Term, over: Vector, index: Term) -> Term:
    """What one round finds: an entry of a vector, or a column of a matrix."""
    if axes := axes_of(whole.sort):
        return build(Op.MATVEC, whole, onehot(index, over), like=axes[0])
    return at(whole, index)


def in_range(loop: ForEach) -> tuple[Term, Term]:
    index = var(loop.index)
    return at_most(literal(loop.indices.start), index), less(index, length(fill(ZERO, loop.over)))


def _between(halving: Halving, number: Term) -> Term:
    least, most = literal(halving.least), literal(halving.most)
    return conjoin([at_most(least, number), at_most(number, most)])


def of_step(
    spec: Spec, answers: Iterable[Answer], step: Step, loops: Iterable[Loop] = ()
) -> Iterator[Obligation]:
    """The step has a solution, and every solution gives a right answer."""
    truth, member = Truth(answers), step.member
    for loop in loops:
        truth.after(loop)
    given = (*assumed(spec.assumptions), *truth.bounds)
    listed = (truth.holds(u.among, var(u.symbol)) for u in step.unknowns if u.among is not None)
    fits = conjoin([*listed, truth.of(step.fits)])
    meanings = {unknown.symbol: unknown.meaning for unknown in step.unknowns}
    values = [truth.of(term) for term in step.values]
    exists = [substitute(fits, meanings)]
    right: list[Term] = []
    if step.test is not None:
        variable, test = step.test[0], truth.of(step.test[1])
        right += (substitute(test, {variable: term}) for term in truths_of(member))
        right.append(implies(test, contains(member, var(variable))))
    elif step.middle:  # of a range that holds the truth, and reaches at most 2e to either side
        [value], [term] = values, member.terms
        exists.append(equal(substitute(value, meanings), term))
        right.append(close(value, term, 2 * error_of(member)))
    else:
        right += (contains(member, value) for value in values)
        if has_candidates(member):  # collected over all solutions, so the true one must show up
            true_values = [substitute(value, meanings) for value in values]
            exists += (among(term, true_values) for term in truths_of(member))
        elif isinstance(member, Listed):
            right += (among(term, values) for term in member.truths)
    if isinstance(member, Like):
        handed_over = zip(step.exposed, member.exposed, strict=False)
        right += (equal(truth.of(mine), real) for mine, real in handed_over if mine is not None)
    if conjoin(exists) is not TRUE:
        yield Obligation("the true values fit High's answers", given, conjoin(exists))
    yield Obligation("the reduction gives Low's answer", (*given, fits), conjoin(right))


def of_entailment(
    spec: Spec, answers: Iterable[Answer], step: Step, high: Iterable[Member] = ()
) -> Iterator[Obligation]:
    """High entails the member.

    This mostly follows from `of_step`: a world that High does not rule out gives the reduction
    the same answers, and so the same result. It does not if the reduction reads a set of
    candidates, which may differ in that world, or if Low's set tells how many members are true.
    """
    answers, member = tuple(answers), step.member
    counts = isinstance(member, Listed) and len(member.truths) > 1 and not member.is_open
    if (counts and has_candidates(member)) or any(has_candidates(a.member) for a in answers):
        truth = Truth(answers)
        heard = (substitute(compatible(a.member), truth.queries[a.symbol]) for a in answers)
        anywhere = map(indistinguishable, (*(answer.member for answer in answers), *high))
        premises = dict.fromkeys((*assumed(spec.assumptions, 2), *heard, *anywhere))
        yield Obligation("High entails Low", tuple(premises), compatible(member))
