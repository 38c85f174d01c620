"""Discharging obligations, and noting what each proof rested on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..core.spec import Assumption, Spec
from ..core.terms import Op, Term, subterms
from ..logic.encode import connected, encodings, evident
from ..logic.knowledge import assumed
from ..logic.obligations import Obligation
from .solver import Outcome, Solver

_MOST_TRIED_ALONE = 6
_ALL = 99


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


@dataclass(frozen=True)
class _Proof:
    sized: bool
    tries: int  # how many encodings went to the solver


class Validity:
    def __init__(self, spec: Spec, solver: Solver) -> None:
        self.spec = spec
        self.solver = solver
        self._origins = {f: a for a in spec.assumptions for f in assumed([a], worlds=2)}
        self._proofs: dict[Obligation, _Proof | None] = {}
        self._outcomes: dict[str, Outcome] = {}

    def holds(self, obligations: Iterable[Obligation], share: float = 1) -> bool:
        """Whether all were shown, each in a `share` of the time; with 0, no solver is asked."""
        return all(self._proof(obligation, share) for obligation in obligations)

    def holds_plainly(self, obligation: Obligation, share: float) -> bool:
        """Whether it was shown without putting a quantifier to the solver."""
        return self._proof(obligation, share, quantified=False) is not None

    def holds_as_easily(
        self, obligations: Iterable[Obligation], shown: Iterable[Obligation]
    ) -> bool:
        """Whether all were shown by encodings no more precise than those that `shown` needed."""
        tries = max((proof.tries for o in shown if (proof := self._proofs.get(o))), default=1)
        return all(self._proof(obligation, 0.1, tries) for obligation in obligations)

    def formula(self, goal: Term) -> bool:
        return self.holds([Obligation("a formula", assumed(self.spec.assumptions), goal)])

    def support(self, obligations: Iterable[Obligation]) -> Support:
        """Of obligations that hold, with as few assumptions as a quick look can find."""
        total = Support()
        for obligation in obligations:
            obligation, proof = self._without_spare_assumptions(obligation)
            used = frozenset(self._origins[p] for p in obligation.premises if p in self._origins)
            terms = subterms(obligation.goal, *obligation.premises)
            softmax = any(term.op in (Op.SOFTMAX, Op.LOG, Op.EXP) for term in terms)
            total |= Support(used, proof.sized, softmax)
        return total

    def _without_spare_assumptions(self, obligation: Obligation) -> tuple[Obligation, _Proof]:
        proof = self._proof(obligation, 1) or _Proof(sized=True, tries=_ALL)
        near = connected(obligation.premises, [obligation.goal])
        related = list(dict.fromkeys(self._origins[p] for p in near if p in self._origins))
        singles = [[assumption] for assumption in related[:_MOST_TRIED_ALONE]]
        for assumptions in ([], *singles, related):
            kept = {None, *assumptions}
            premises = tuple(p for p in obligation.premises if self._origins.get(p) in kept)
            lighter = replace(obligation, premises=premises)
            if found := self._proof(lighter, 0.2, proof.tries):
                return lighter, found
        return obligation, proof

    def _proof(
        self,
        obligation: Obligation,
        share: float,
        most_tries: int = _ALL,
        *,
        quantified: bool = True,
    ) -> _Proof | None:
        if obligation in self._proofs:
            return self._proofs[obligation]
        if not share or not most_tries:
            if (encoding := evident(obligation)) is None:
                return None
            return self._proofs.setdefault(obligation, _Proof(encoding.sized, 0))
        settled = True
        for tries, encoding in enumerate(encodings(obligation), 1):
            if encoding.quantified and not quantified:
                return None
            outcome = Outcome.UNSAT
            if not encoding.is_absurd:
                outcome = self._outcome(
                    encoding.script, min(share, 0.3) if encoding.rough else share
                )
            if outcome is Outcome.UNSAT:
                proof = _Proof(encoding.sized, 0 if encoding.is_absurd else tries)
                return self._proofs.setdefault(obligation, proof)
            settled &= outcome is not Outcome.TIMEOUT
            if tries == most_tries:
                return None
        if settled:
            self._proofs[obligation] = None
        return None

    def _outcome(self, script: str, share: float) -> Outcome:
        if self._outcomes.get(script, Outcome.TIMEOUT) is Outcome.TIMEOUT:
            self._outcomes[script] = self.solver.check(script, share=share)[0]
        return self._outcomes[script]
