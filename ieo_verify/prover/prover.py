"""Deciding dominations and claims for one spec."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..core.demands import Check, Comparison, Decision, Demand, demands, reachable
from ..core.draws import is_plain
from ..core.errors import Diagnostic, InputError
from ..core.evidence import (
    Counterexample,
    Evidence,
    Proofs,
    Proved,
    Reason,
    Refuted,
    Unknown,
    Verdict,
)
from ..core.formulas import negate
from ..core.shapes import Member, Shape, available, has_candidates, members, parts
from ..core.spec import Claim, Condition, Diagram, Reading, Side, Spec
from ..core.terms import Term
from ..core.tolerance import Tolerance
from ..deadline import tick, until_deadline
from ..kernel.errors import Rejected, Undecided
from ..logic.certify import Gate, Unshown
from ..logic.knowledge import assumed, compatible, indistinguishable
from ..logic.obligations import Obligation, of_condition
from ..smt.effort import Effort, Level
from ..smt.models import LADDER, Pins
from ..smt.solver import Solver, warm_up
from ..smt.validity import Validity
from .counterexamples.base_world import Background, find_background
from .counterexamples.search import Refuter
from .entailment import is_entailed
from .hints import LATE, unknown, unsimulated
from .literal import RuleSearch
from .methods import Method, methods_for
from .problem import Problem
from .reductions.assembly import assembled
from .reductions.queries import Asking
from .reductions.reduction import Reduction
from .reductions.search import StepSearch

Pair = tuple[Shape, Shape]


class Prover:
    """Raises InputError if the assumptions admit no world or the spec is not well formed.

    `timeout` is in seconds, for one call to the solver. `world` meets the assumptions; it is None
    if none was found. A prover remembers what it has found, so keep one for a spec.

    Past a deadline it finds nothing more, and what it has not decided is unknown.
    """

    def __init__(self, spec: Spec, timeout: float = 10.0) -> None:
        warm_up()
        self.spec = spec
        self.timeout = timeout
        self._solver = Solver(timeout)
        self._validity = Validity(spec, self._solver)
        self.gate = Gate(spec, self._validity.proofs, self._solver.is_unsat)
        self.groundwork: dict[Condition | None, Proofs] = {}  # None: that `world` is one
        self.world: Background | None = None
        self._unchecked = list(spec.conditions)  # a deadline may have left some
        self._grounded = False  # whether the search for `world` has ended
        self.require(())
        self._refuter = Refuter(self._validity, self.world)
        self._steps = StepSearch(self._validity, self._refuter)
        self._rules = RuleSearch(self._validity, self._steps, self._refuter)
        self._verdicts: dict[tuple[Shape, Shape, Reading], Verdict] = {}
        self._found: dict[Pair, Proved | Refuted] = {}  # as found, before any shrinking
        self._failed: dict[tuple[Pair, Method, Level], bool] = {}  # whether it ran out of work
        self._entailed: dict[tuple[Member, tuple[Member, ...]], dict[Level, bool]] = {}

    @property
    def solver_calls(self) -> int:
        return self._solver.calls

    def require(self, conditions: Iterable[Condition]) -> None:
        """Raises InputError for the conditions that may be false."""
        self._unchecked += conditions
        with until_deadline():
            self._lay_groundwork()

    def _lay_groundwork(self) -> None:
        """No verdict is given before this has run to its end."""
        tick()
        if not self._grounded:
            world = find_background(self._validity)
            with suppress(Rejected, Unshown):
                self.groundwork[None] = self.gate.admit(*world) if world else ()
                self.world = world
            self._grounded = True
        failed: list[Diagnostic] = []
        for condition in self._unchecked:
            effort = Effort()
            try:
                self.groundwork[condition] = self.gate.discharge(
                    [of_condition(self.spec, condition)],
                    partial(self._validity.proofs, effort=effort),
                )
            except Unshown:
                slow = effort.exhausted
                hint = "the solver ran out of time here: raise --timeout" if slow else None
                failed.append(replace(condition.diagnostic, hint=hint or condition.diagnostic.hint))
        self._unchecked = []
        if failed:
            raise InputError(*dict.fromkeys(failed))

    def valid(self, formula: Term) -> bool | None:
        """True if the assumptions were shown to imply the formula, and None if not."""
        with until_deadline(), suppress(Unshown):
            self.gate.discharge([Obligation("a formula", assumed(self.spec.assumptions), formula)])
            return True
        return None

    def certify(
        self,
        low: Shape,
        high: Shape,
        evidence: Evidence,
        reading: Reading = Reading.KNOWLEDGE,
        effort: Effort | None = None,
    ) -> Proved | Refuted | None:
        """What the gate makes of the evidence. If it makes nothing of it, the search goes on."""
        propose = partial(self._validity.proofs, effort=effort)
        with until_deadline(), suppress(Rejected, Undecided, Unshown):
            self._lay_groundwork()
            return self.gate.certify(low, high, evidence, reading, propose=propose)
        return None

    def compare(
        self,
        low: Side,
        high: Side,
        reading: Reading = Reading.KNOWLEDGE,
        within: Tolerance | None = None,
        reached: Callable[[Side, Side, Verdict], None] | None = None,
    ) -> Comparison:
        """`reached` gets each verdict as soon as there is one, after its lower and higher side."""
        sides = [(low.within(within), high), (high.within(within), low)]
        verdicts = {}
        for position in self._easiest_first([(a.shape, b.shape) for a, b in sides], reading):
            lower, higher = sides[position]
            verdicts[position] = self.decide(lower.shape, higher.shape, reading)
            if reached:
                reached(lower, higher, verdicts[position])
        return Comparison(low, high, verdicts[0], verdicts[1], within)

    def check(self, claim: Claim | Diagram, reading: Reading = Reading.KNOWLEDGE) -> Check:
        """Raises InputError for a `by` that is no witness, unless the domination is refuted."""
        reading, wanted = claim.reading or reading, demands(claim)
        decisions: dict[int, Decision] = {}
        if isinstance(claim, Claim) and claim.by is not None and reading is Reading.KNOWLEDGE:
            with until_deadline():
                if verdict := self._following(claim):
                    decisions[0] = Decision(wanted[0], verdict)
        first = len(decisions)
        pairs = [(demand.low.shape, demand.high.shape) for demand in wanted[first:]]
        for position in self._easiest_first(pairs, reading):
            decisions[first + position] = self._decision(wanted[first + position], reading)
        notes = _shortcuts(claim) if isinstance(claim, Diagram) else ()
        return Check(claim, reading, tuple(decisions[i] for i in range(len(wanted))), notes)

    def _decision(self, demand: Demand, reading: Reading) -> Decision:
        verdict = self.decide(demand.low.shape, demand.high.shape, reading)
        plain = is_plain(demand.low.shape, demand.high.shape)
        if isinstance(verdict, Unknown) and verdict.hint != LATE and plain:
            verdict = unknown(verdict.reason, verdict.scope, demand.dominated)
        return Decision(demand, verdict)

    def _easiest_first(self, pairs: Sequence[Pair], reading: Reading) -> Iterator[int]:
        """Their positions, so that a hard pair keeps no easy one waiting."""
        waiting = dict(enumerate(pairs))
        for level in (Level.QUICK, Level.STEADY) if reading is Reading.KNOWLEDGE else ():
            for position, pair in list(waiting.items()):
                if self.attempt(*pair, level):
                    del waiting[position]
                    yield position
        yield from waiting

    def decide(self, low: Shape, high: Shape, reading: Reading = Reading.KNOWLEDGE) -> Verdict:
        key, literal = (low, high, reading), reading == Reading.LITERAL
        if key not in self._verdicts:
            with until_deadline():
                self._lay_groundwork()
                self._verdicts[key] = (self._by_rules if literal else self._by_knowledge)(low, high)
        if verdict := self._verdicts.get(key) or (not literal and self._found.get((low, high))):
            return verdict
        return Unknown(Reason.TIMEOUT, LATE, self.gate.scope(low, high, reading))

    def attempt(
        self, low: Shape, high: Shape, most: Level = Level.FULL, *, thrifty: bool = True
    ) -> Proved | Refuted | None:
        """Under the knowledge reading, with no more effort than `most`.

        Unlike `decide`, it leaves a counterexample as large as it was found, and gives no reason.
        Unless it is `thrifty`, a witness may make needless calls, and serve only at these sizes.
        """
        return self._search(low, high, methods_for(low, high), most, thrifty)

    def attempt_literal(self, low: Shape, high: Shape, most: Level) -> Proved | Refuted | None:
        """`attempt`, under the literal reading."""
        with until_deadline():
            self._lay_groundwork()
            if not is_plain(low, high):
                return None
            if (tree := self._rules.decide(low, high, most)).holds is not None:
                return self.certify(low, high, tree, Reading.LITERAL, Effort(most))
        return None

    def prove(
        self, low: Shape, high: Shape, most: Level = Level.FULL, *, thrifty: bool = True
    ) -> Proved | None:
        """Half of `attempt`."""
        methods = [m for m in methods_for(low, high) if m.seeks is Proved]
        verdict = self._search(low, high, methods, most, thrifty)
        return verdict if isinstance(verdict, Proved) else None

    def refute(
        self, low: Shape, high: Shape, most: Level = Level.FULL, *, thrifty: bool = True
    ) -> Refuted | None:
        """The other half."""
        methods = [m for m in methods_for(low, high) if m.seeks is Refuted]
        verdict = self._search(low, high, methods, most, thrifty)
        return verdict if isinstance(verdict, Refuted) else None

    def refute_together(self, lows: Sequence[Member], high: Shape) -> Refuted | None:
        """A refutation for one of the members, by worlds that many others tell apart too."""
        self._lay_groundwork()
        found = self._refuter.together(lows, available(high))
        verdict = found and self.certify(found.member, high, found, effort=Effort(Level.QUICK))
        return verdict if isinstance(verdict, Refuted) else None

    def seems_entailed(self, low: Member, high: Shape, most: Level) -> bool:
        """Whether the solver finds that High determines the member. This is no verdict."""
        return is_entailed(self._problem(low, high), low, available(high), most)

    def _search(
        self, low: Shape, high: Shape, methods: Sequence[Method], most: Level, thrifty: bool = True
    ) -> Proved | Refuted | None:
        """No method runs twice on one pair at one level."""
        pair, problem = (low, high), self._problem(low, high)
        with until_deadline():
            for level, method in itertools.product(
                map(Level, range(Level.QUICK, most + 1)), methods
            ):
                if pair not in self._found and (pair, method, level) not in self._failed:
                    self._lay_groundwork()
                    effort = Effort(level, thrifty=thrifty)
                    proposed = method.search(problem, effort)
                    verdicts = (self.certify(low, high, each, effort=effort) for each in proposed)
                    if verdict := next(filter(None, verdicts), None):
                        self._found[pair] = verdict
                    else:
                        self._failed[pair, method, level] = bool(effort.exhausted)
        return self._found.get(pair)

    def _problem(self, low: Shape, high: Shape) -> Problem:
        shared = self._validity, self._steps, self._refuter, self._entailed
        return Problem(low, high, self.spec, self.world, *shared)

    def _by_knowledge(self, low: Shape, high: Shape) -> Verdict:
        found = self.attempt(low, high)
        if isinstance(found, Refuted) and isinstance(found.counterexample, Counterexample):
            small = self._refuter.minimised(found.counterexample, available(high))
            return self.certify(low, high, small) or found
        if found:
            return found
        tried = methods_for(low, high)
        cut_short = {m.seeks for m in tried if self._failed[(low, high), m, Level.FULL]}
        if not is_plain(low, high):
            return unsimulated(bool(cut_short), self.gate.scope(low, high, Reading.KNOWLEDGE))
        reason = Reason.TIMEOUT if Proved in cut_short else self._obstacle(low, high)
        # What is entailed has no counterexample, however long the search for one.
        if Refuted in cut_short and reason is not Reason.NO_EFFICIENT_WITNESS:
            reason = Reason.TIMEOUT
        return unknown(reason, self.gate.scope(low, high, Reading.KNOWLEDGE))

    def _obstacle(self, low: Shape, high: Shape) -> Reason:
        highs, find = available(high), self._steps.find
        missing = [m for m in available(low) if not find(m, highs, Asking.ANYWHERE, Effort())]
        problem = self._problem(low, high)
        doubtful = [m for m in missing if not is_entailed(problem, m, highs, Level.FULL)]
        if missing and not doubtful:
            return Reason.NO_EFFICIENT_WITNESS
        if not missing and len(parts(high)) > 1:
            return Reason.BUDGET
        if any(map(has_candidates, highs)):
            for member in doubtful:
                formulas = [negate(compatible(member)), *map(indistinguishable, highs)]
                if any(self._refuter.models(formulas, Pins(), LADDER, Effort())):
                    return Reason.SET_LEAKS
        return Reason.INCOMPLETE

    def _following(self, claim: Claim) -> Verdict | None:
        low, high = claim.left.within(claim.within).shape, claim.right.shape
        secret = [member for member in members(low) if any(term.secret for term in member.terms)]
        hints = dict(zip(secret, (members(shape) for shape in claim.by or ()), strict=False))
        found: dict[Member, Reduction] = {}
        effort = Effort()
        for member in available(low):
            hint = next(iter(hints.get(member, ())), member)
            reduction = self._steps.following(member, hint, available(high), effort)
            if isinstance(reduction, str):
                verdict = self.decide(low, high)
                if isinstance(verdict, Refuted) or effort.exhausted:
                    return verdict
                advice = (
                    "restate each secret member through the higher side's outputs, or drop `by`"
                )
                raise InputError(
                    Diagnostic(f"this `by` is no witness: {reduction}", claim.span, advice)
                )
            found[member] = reduction
        return self.certify(low, high, assembled(low, high, found))

    def _by_rules(self, low: Shape, high: Shape) -> Verdict:
        if not is_plain(low, high):
            message = "the literal reading has no rules for draws, cells or `with error`"
            raise InputError(Diagnostic(message, hint="use the knowledge reading"))
        tree = self._rules.decide(low, high)
        if tree.holds is not None and (verdict := self.certify(low, high, tree, Reading.LITERAL)):
            return verdict
        reason = tree.reason or Reason.INCOMPLETE
        return unknown(reason, self.gate.scope(low, high, Reading.LITERAL))


def _shortcuts(diagram: Diagram) -> tuple[str, ...]:
    """A note on each edge that is not a covering edge."""
    notes = []
    for low, high in diagram.edges:
        others = [edge for edge in diagram.edges if edge != (low, high)]
        if high in reachable(others, low) and low not in reachable(others, high):
            edge = f"{diagram.nodes[low].text} < {diagram.nodes[high].text}"
            notes.append(f"{edge} is not a covering edge: other edges imply it")
    return tuple(dict.fromkeys(notes))
