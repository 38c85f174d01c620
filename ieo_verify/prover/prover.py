"""Deciding dominations and claims for one spec."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..core.demands import Check, Comparison, Decision, demands, reachable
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
from ..kernel.errors import Rejected, Undecided
from ..logic.certify import Gate, Unshown
from ..logic.knowledge import assumed, compatible, indistinguishable
from ..logic.obligations import Obligation, of_condition
from ..smt.effort import Effort, Level
from ..smt.models import LADDER, Pins
from ..smt.solver import Solver, warm_up
from ..smt.validity import Validity
from .counterexamples.base_world import find_background
from .counterexamples.search import Refuter
from .entailment import entailment
from .literal import RuleSearch
from .methods import METHODS
from .problem import Problem
from .reductions.assembly import assembled
from .reductions.queries import Asking
from .reductions.search import Reduction, StepSearch

_HINTS = {
    Reason.TIMEOUT: "raise --timeout, try a smaller size with --set, or give a witness with `by`",
    Reason.INCOMPLETE: "neither a proof nor a small counterexample was found: try a smaller size "
    "with --set, simpler assumptions, or a witness with `by`",
    Reason.NO_EFFICIENT_WITNESS: "the information is there, but no reduction with finitely many "
    "queries and no `hard` function was found: if you know one, give it with `by`",
    Reason.BUDGET: "a reduction exists without the limits, but none was found that fits them, and "
    "no family of worlds rules one out: raise the higher side's limit, or give a witness with `by`",
    Reason.SET_LEAKS: "the make-up of a set of candidates may tell more than that the truth is in "
    "it: if the adversary may rely on that, add what it tells as a member of its own",
}


class Prover:
    """Raises InputError if the assumptions admit no world or the spec is not well formed.

    `timeout` is in seconds, for one call to the solver. `world` meets the assumptions; it is None
    if none was found. A prover remembers what it has found, so keep one for a spec.
    """

    def __init__(self, spec: Spec, timeout: float = 10.0) -> None:
        warm_up()
        self.spec = spec
        self._solver = Solver(timeout)
        self._validity = Validity(spec, self._solver)
        self.gate = Gate(spec, self._validity.proofs, self._solver.is_unsat)
        self.groundwork: dict[Condition | None, Proofs] = {}  # None: that `world` is one
        self.world = find_background(self._validity)
        try:
            self.groundwork[None] = self.gate.admit(*self.world) if self.world else ()
        except (Rejected, Unshown):
            self.world = None
        self.require(spec.conditions)
        self._refuter = Refuter(self._validity, self.world)
        self._steps = StepSearch(self._validity, self._refuter)
        self._rules = RuleSearch(self._validity, self._steps, self._refuter)
        self._verdicts: dict[tuple[Shape, Shape, Reading], Verdict] = {}

    @property
    def solver_calls(self) -> int:
        return self._solver.calls

    def require(self, conditions: Iterable[Condition]) -> None:
        """Raises InputError for the conditions that may be false."""
        failed: list[Diagnostic] = []
        for condition in conditions:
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
        if failed:
            raise InputError(*dict.fromkeys(failed))

    def valid(self, formula: Term) -> bool | None:
        """True if the assumptions were shown to imply the formula, and None if not."""
        with suppress(Unshown):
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
        try:
            return self.gate.certify(low, high, evidence, reading, propose=propose)
        except (Rejected, Undecided, Unshown):
            return None

    def compare(
        self,
        low: Side,
        high: Side,
        reading: Reading = Reading.KNOWLEDGE,
        within: Tolerance | None = None,
    ) -> Comparison:
        forward = self.decide(low.within(within).shape, high.shape, reading)
        backward = self.decide(high.within(within).shape, low.shape, reading)
        return Comparison(low, high, forward, backward, within)

    def check(self, claim: Claim | Diagram, reading: Reading = Reading.KNOWLEDGE) -> Check:
        """Raises InputError for a `by` that is no witness, unless the domination is refuted."""
        reading = claim.reading or reading
        decisions: list[Decision] = []
        for demand in demands(claim):
            verdict: Verdict | None = None
            if isinstance(claim, Claim) and claim.by is not None and not decisions:
                verdict = self._following(claim) if reading is Reading.KNOWLEDGE else None
            verdict = verdict or self.decide(demand.low.shape, demand.high.shape, reading)
            decisions.append(Decision(demand, verdict))
        notes = _shortcuts(claim) if isinstance(claim, Diagram) else ()
        return Check(claim, reading, tuple(decisions), notes)

    def decide(self, low: Shape, high: Shape, reading: Reading = Reading.KNOWLEDGE) -> Verdict:
        key = low, high, reading
        if key not in self._verdicts:
            literal = reading == Reading.LITERAL
            self._verdicts[key] = (
                self._by_rules(low, high) if literal else self._by_knowledge(low, high)
            )
        return self._verdicts[key]

    def prove(self, low: Shape, high: Shape, most: Level = Level.FULL) -> Proved | None:
        """Under the knowledge reading, with no more effort than `most`."""
        verdict = self._search(low, high, Proved, most)
        return verdict if isinstance(verdict, Proved) else None

    def refute(self, low: Shape, high: Shape, most: Level = Level.FULL) -> Refuted | None:
        """Like `prove`. Unlike `decide`, it leaves a counterexample as large as it was found."""
        verdict = self._search(low, high, Refuted, most)
        return verdict if isinstance(verdict, Refuted) else None

    def _search(
        self, low: Shape, high: Shape, seeking: type | None, most: Level = Level.FULL
    ) -> Proved | Refuted | set[type]:
        """A verdict; or else the kinds of verdict for which the last level ran out of work."""
        tools = self._validity, self._steps, self._refuter
        problem = Problem(low, high, self.spec, self.world, *tools)
        for level in map(Level, range(Level.QUICK, most + 1)):
            cut_short: set[type] = set()
            for method in (each for each in METHODS if seeking in (None, each.seeks)):
                effort = Effort(level)
                for evidence in method.search(problem, effort):
                    if verdict := self.certify(low, high, evidence, effort=effort):
                        return verdict
                if effort.exhausted:
                    cut_short.add(method.seeks)
        return cut_short

    def _by_knowledge(self, low: Shape, high: Shape) -> Verdict:
        found = self._search(low, high, None)
        if isinstance(found, Refuted) and isinstance(found.counterexample, Counterexample):
            small = self._refuter.minimised(found.counterexample, available(high))
            return self.certify(low, high, small) or found
        if not isinstance(found, set):
            return found
        reason = Reason.TIMEOUT if Proved in found else self._obstacle(low, high)
        # What is entailed has no counterexample, however long the search for one.
        if Refuted in found and reason is not Reason.NO_EFFICIENT_WITNESS:
            reason = Reason.TIMEOUT
        return Unknown(reason, _HINTS[reason], self.gate.scope(low, high, Reading.KNOWLEDGE))

    def _obstacle(self, low: Shape, high: Shape) -> Reason:
        highs, find = available(high), self._steps.find
        missing = [m for m in available(low) if not find(m, highs, Asking.ANYWHERE, Effort())]
        doubtful = [
            member
            for member in missing
            if not self._validity.holds([entailment(self.spec, member, highs)], Effort())
        ]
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
        tree = self._rules.decide(low, high)
        if tree.holds is not None and (verdict := self.certify(low, high, tree, Reading.LITERAL)):
            return verdict
        reason = tree.reason or Reason.INCOMPLETE
        return Unknown(reason, _HINTS[reason], self.gate.scope(low, high, Reading.LITERAL))


def _shortcuts(diagram: Diagram) -> tuple[str, ...]:
    """A note on each edge that is not a covering edge."""
    notes = []
    for low, high in diagram.edges:
        others = [edge for edge in diagram.edges if edge != (low, high)]
        if high in reachable(others, low) and low not in reachable(others, high):
            edge = f"{diagram.nodes[low].text} < {diagram.nodes[high].text}"
            notes.append(f"{edge} is not a covering edge: other edges imply it")
    return tuple(dict.fromkeys(notes))
