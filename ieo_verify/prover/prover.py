"""Deciding dominations and claims for one spec."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ..core.demands import Check, Comparison, Decision, demands, reachable
from ..core.errors import Diagnostic, InputError
from ..core.evidence import (
    Counterexample,
    Evidence,
    Family,
    Proofs,
    Proved,
    Reason,
    Refuted,
    Unknown,
    Verdict,
    Witness,
)
from ..core.formulas import negate
from ..core.shapes import Member, Shape, available, has_candidates, members, parts
from ..core.spec import Claim, Condition, Diagram, Reading, Side, Spec
from ..core.terms import Term
from ..kernel.errors import Rejected, Undecided
from ..logic.certify import Gate, Unshown
from ..logic.knowledge import assumed, compatible, indistinguishable
from ..logic.obligations import Obligation, of_condition
from ..smt.models import LADDER, Pins
from ..smt.solver import Solver, warm_up
from ..smt.validity import Validity
from .counterexamples.base_world import find_background
from .counterexamples.families import find_family
from .counterexamples.search import Effort, Refuter
from .entailment import entailment
from .literal import RuleSearch
from .reductions.budgets import plan_of, within_budgets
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
            self._solver.renew()
            timeouts = self._solver.timeouts
            try:
                self.groundwork[condition] = self.gate.discharge(
                    [of_condition(self.spec, condition)]
                )
            except Unshown:
                slow = self._solver.timeouts > timeouts
                hint = "the solver ran out of time here: raise --timeout" if slow else None
                failed.append(replace(condition.diagnostic, hint=hint or condition.diagnostic.hint))
        if failed:
            raise InputError(*dict.fromkeys(failed))

    def valid(self, formula: Term) -> bool | None:
        """True if the assumptions were shown to imply the formula, and None if not."""
        self._solver.renew()
        with suppress(Unshown):
            self.gate.discharge([Obligation("a formula", assumed(self.spec.assumptions), formula)])
            return True
        return None

    def certify(
        self, low: Shape, high: Shape, evidence: Evidence, reading: Reading = Reading.KNOWLEDGE
    ) -> Proved | Refuted | None:
        """What the gate makes of the evidence. If it makes nothing of it, the search goes on."""
        try:
            return self.gate.certify(low, high, evidence, reading)
        except (Rejected, Undecided, Unshown):
            return None

    def compare(self, low: Side, high: Side, reading: Reading = Reading.KNOWLEDGE) -> Comparison:
        forward = self.decide(low.shape, high.shape, reading)
        return Comparison(low, high, forward, self.decide(high.shape, low.shape, reading))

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

    def prove(self, low: Shape, high: Shape, quick: bool = False) -> Proved | None:
        """Under the knowledge reading. `quick` leaves solve steps out."""
        self._solver.renew()
        found: dict[Member, Reduction] = {}
        highs = available(high)
        for member in available(low):
            reduction = self._steps.find(member, highs, Asking.ANYWHERE, quick=quick)
            if reduction is None:
                return None
            found[member] = reduction
        if proved := self._assembled(low, high, found):
            return proved
        shared = within_budgets(parts(low), parts(high), self._steps, self._solver, quick=quick)
        return self._proved(low, high, shared) if shared else None

    def refute(self, low: Shape, high: Shape, quick: bool = False) -> Refuted | None:
        """Under the knowledge reading. Unlike `decide`, it does not minimise.

        `quick` tries only the smallest worlds, and no family.
        """
        found = self._evidence_against(low, high, quick)
        return self._refuted(low, high, found) if found else None

    def _evidence_against(
        self, low: Shape, high: Shape, quick: bool
    ) -> Counterexample | Family | None:
        if quick:
            return self._by_worlds(low, high, Effort.QUICK)
        found = (self._by_worlds(low, high, effort) for effort in Effort)
        return next(filter(None, found), None) or self._by_budget(low, high)

    def _by_worlds(self, low: Shape, high: Shape, effort: Effort) -> Counterexample | None:
        highs = available(high)
        for member in available(low):
            self._solver.renew()
            if self._steps.find(member, highs, Asking.ANYWHERE, quick=True):
                continue
            # Nothing refutes what is entailed. Showing that can take long, so it comes in steps.
            if effort is Effort.SOLVE:
                if self._validity.holds_plainly(entailment(self.spec, member, highs), share=0.3):
                    continue
            elif effort is Effort.PERSIST and self._entails(member, highs, share=0.3):
                continue
            self._solver.renew()
            if found := self._refuter.refute(member, highs, effort):
                return found
        return None

    def _by_knowledge(self, low: Shape, high: Shape) -> Verdict:
        verdict: Verdict | None = self.prove(low, high, quick=True)
        at_first = self._solver.timeouts
        if verdict is None and (found := self._evidence_against(low, high, quick=False)):
            if isinstance(found, Counterexample):
                found = self._refuter.minimised(found, available(high))
            verdict = self._refuted(low, high, found)
        after_refuting = self._solver.timeouts
        verdict = verdict or self.prove(low, high)
        if verdict is not None:
            return verdict
        reason = Reason.TIMEOUT
        if self._solver.timeouts == after_refuting:
            reason = self._obstacle(low, high)
        # What is entailed has no counterexample, however long the search for one.
        if after_refuting > at_first and reason is not Reason.NO_EFFICIENT_WITNESS:
            reason = Reason.TIMEOUT
        return Unknown(reason, _HINTS[reason], self.gate.scope(low, high, Reading.KNOWLEDGE))

    def _obstacle(self, low: Shape, high: Shape) -> Reason:
        highs = available(high)
        missing = [
            m
            for m in available(low)
            if not self._steps.find(m, highs, Asking.ANYWHERE, quick=False)
        ]
        doubtful = [member for member in missing if not self._entails(member, highs)]
        if missing and not doubtful:
            return Reason.NO_EFFICIENT_WITNESS
        if not missing and len(parts(high)) > 1:
            return Reason.BUDGET
        if any(map(has_candidates, highs)):
            for member in doubtful:
                formulas = [negate(compatible(member)), *map(indistinguishable, highs)]
                if any(self._refuter.models(formulas, Pins(), LADDER)):
                    return Reason.SET_LEAKS
        return Reason.INCOMPLETE

    def _entails(self, low: Member, high: tuple[Member, ...], share: float = 1) -> bool:
        claim = entailment(self.spec, low, high)
        return self._validity.holds([claim], share)

    def _by_budget(self, low: Shape, high: Shape) -> Family | None:
        self._solver.renew()
        return find_family(self._validity, self.world, low, high)

    def _assembled(
        self, low: Shape, high: Shape, found: Mapping[Member, Reduction]
    ) -> Proved | None:
        """The witness with one plan for each part of Low, if that fits the budgets."""
        highs = parts(high)
        plans = (
            replace(plan_of(index, [found[m] for m in part.members], highs), share=part.budget)
            for index, part in enumerate(parts(low))
            if part.members
        )
        return self._proved(low, high, Witness(tuple(plans)))

    def _proved(self, low: Shape, high: Shape, witness: Witness) -> Proved | None:
        verdict = self.certify(low, high, witness)
        return verdict if isinstance(verdict, Proved) else None

    def _refuted(self, low: Shape, high: Shape, found: Counterexample | Family) -> Refuted | None:
        verdict = self.certify(low, high, found)
        return verdict if isinstance(verdict, Refuted) else None

    def _following(self, claim: Claim) -> Verdict | None:
        low, high = claim.left.shape, claim.right.shape
        secret = [member for member in members(low) if any(term.secret for term in member.terms)]
        hints = dict(zip(secret, (members(shape) for shape in claim.by or ()), strict=False))
        found: dict[Member, Reduction] = {}
        self._solver.renew()
        timeouts = self._solver.timeouts
        for member in available(low):
            hint = next(iter(hints.get(member, ())), member)
            reduction = self._steps.following(member, hint, available(high))
            if isinstance(reduction, str):
                verdict = self.decide(low, high)
                if isinstance(verdict, Refuted) or self._solver.timeouts > timeouts:
                    return verdict
                advice = (
                    "restate each secret member through the higher side's outputs, or drop `by`"
                )
                raise InputError(
                    Diagnostic(f"this `by` is no witness: {reduction}", claim.span, advice)
                )
            found[member] = reduction
        return self._assembled(low, high, found)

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
