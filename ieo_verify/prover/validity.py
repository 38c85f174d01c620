"""Discharging obligations, and noting what each proof rested on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..core.spec import Assumption, Spec
from ..core.terms import Op, Term, subterms
from ..logic.encode import connected, encodings
from ..logic.knowledge import assumed
from ..logic.obligations import Obligation
from .solver import Outcome, Solver

_MOST_TRIED_WITHOUT = 6


@dataclass(frozen=True)
class Support:
    """What some proofs rest on. `sized`: a vector length or a `const`."""

    assumptions: frozenset[Assumption] = frozenset()
    sized: bool = False
    softmax: bool = False

    def __or__(self, other: Support) -> Support:
        return Support(
            self.assumptions | other.assumptions,
            self.sized or other.sized,
            self.softmax or other.softmax,
        )


class Validity:
    def __init__(self, spec: Spec, solver: Solver) -> None:
        self.spec = spec
        self.solver = solver
        self._origins = {f: a for a in spec.assumptions for f in assumed([a], worlds=2)}
        self._sized: dict[Obligation, bool | None] = {}

    def holds(self, obligations: Iterable[Obligation], share: float = 1) -> bool:
        """Whether all were shown. A `share` of 0 leaves the solver out."""
        return all(self._shown(obligation, share) is not None for obligation in obligations)

    def support(self, obligations: Iterable[Obligation]) -> Support:
        """Of obligations that hold, with as few assumptions as a quick look can find."""
        total = Support()
        for obligation in obligations:
            obligation = self._without_spare_assumptions(obligation)
            used = frozenset(self._origins[p] for p in obligation.premises if p in self._origins)
            terms = subterms(obligation.goal, *obligation.premises)
            softmax = any(term.op in (Op.SOFTMAX, Op.LOG, Op.EXP) for term in terms)
            total |= Support(used, self._shown(obligation, 1) is not False, softmax)
        return total

    def _without_spare_assumptions(self, obligation: Obligation) -> Obligation:
        def keeping(assumptions: Iterable[Assumption]) -> Obligation:
            kept = {None, *assumptions}
            premises = tuple(p for p in obligation.premises if self._origins.get(p) in kept)
            return replace(obligation, premises=premises)

        if self.holds([keeping([])], 0.2):
            return keeping([])
        near = connected(obligation.premises, [obligation.goal])
        used = list(dict.fromkeys(self._origins[p] for p in near if p in self._origins))
        if not self.holds([keeping(used)], 0.2):
            return obligation
        for assumption in used[:] if 1 < len(used) <= _MOST_TRIED_WITHOUT else ():
            if self.holds([keeping(set(used) - {assumption})], 0.05):
                used.remove(assumption)
        return keeping(used)

    def _shown(self, obligation: Obligation, share: float) -> bool | None:
        """Whether its proof is sized, or None if there is none."""
        if obligation in self._sized:
            return self._sized[obligation]
        settled = share > 0
        for encoding in encodings(obligation):
            outcome = Outcome.UNSAT
            if not encoding.is_absurd:
                if not share:
                    break
                # The encoding for every length is quick or no use; an exact one follows it.
                part = share if encoding.last or encoding.exact else min(share, 0.2)
                outcome, _ = self.solver.check(encoding.script, share=part)
            if outcome is Outcome.UNSAT:
                self._sized[obligation] = encoding.sized
                return encoding.sized
            settled &= outcome is not Outcome.TIMEOUT
        if settled:
            self._sized[obligation] = None
        return None

    def formula(self, goal: Term, share: float = 1) -> bool:
        return self.holds([Obligation("a formula", assumed(self.spec.assumptions), goal)], share)
