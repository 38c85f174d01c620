"""Finding out with z3 which obligations hold, and proposing their proofs to the gate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from ..core.evidence import Lemma
from ..core.formulas import connected, names_in
from ..core.sorts import widens
from ..core.spec import Spec
from ..core.terms import Op, Role, Term, subterms
from ..lemmas.attempts import Attempt, attempts, evident
from ..lemmas.facts import Fact, established
from ..logic.knowledge import assumed
from ..logic.obligations import Obligation
from .effort import Effort, Level
from .solver import Outcome, Solver

_MOST_TRIED_ALONE = 6
_CHEAPLY_WRITTEN = 64  # entries; longer vectors are spelt out only with full effort
_ALL = 99


@dataclass(frozen=True)
class _Proof:
    attempt: Attempt
    tries: int  # how many attempts went to the solver


class Validity:
    """What it says is a guide for the search. Only the gate's check makes it count."""

    def __init__(self, spec: Spec, solver: Solver) -> None:
        self.spec = spec
        self.solver = solver
        self._origins = {f: a for a in spec.assumptions for f in assumed([a], worlds=2)}
        self._proofs: dict[Obligation, _Proof] = {}
        self._failed: set[tuple[Obligation, int, bool, bool]] = set()  # with what was allowed
        self._equations: dict[Term, list[Obligation]] = {}  # that took a solver, by their left side
        self._doubted: set[Obligation] = set()  # by `holds_at_any_length`

    def holds(
        self,
        obligations: Iterable[Obligation],
        effort: Effort,
        *,
        quantified: bool = True,
        written: bool = True,
    ) -> bool:
        """Whether all were shown. The flags allow quantifiers, and vectors that are written out."""
        return all(
            self._proof(each, effort, quantified=quantified, written=written)
            for each in obligations
        )

    def holds_at_any_length(self, obligation: Obligation) -> bool:
        """Whether it was shown with no vector written out: for asking many small questions."""
        if obligation in self._doubted:
            return False
        if not self._proof(obligation, Effort(Level.STEADY), written=False):
            self._doubted.add(obligation)
        return obligation not in self._doubted

    def holds_as_easily(
        self, obligations: Iterable[Obligation], shown: Iterable[Obligation]
    ) -> bool:
        """Whether all were shown by attempts no more precise than those that `shown` needed."""
        tries = max((proof.tries for o in shown if (proof := self._proofs.get(o))), default=1)
        return all(
            self._proof(obligation, Effort(Level.QUICK), tries) for obligation in obligations
        )

    def proofs(self, obligation: Obligation, effort: Effort | None = None) -> Iterator[Lemma]:
        """The first has as few assumptions, and is for as many sizes, as a quick look can find."""
        if (proof := self._proof(obligation, effort or Effort())) is None:
            return
        lighter = self._proofs[self._without_spare_assumptions(obligation)]
        general = lighter.attempt.at_any_length()
        if general and self.solver.check(general.script, Effort(Level.STEADY))[0] is Outcome.UNSAT:
            yield general.proof
        yield lighter.attempt.proof
        yield proof.attempt.proof
        yield from (attempt.proof for attempt in attempts(obligation, rewriting=False))

    def _without_spare_assumptions(self, obligation: Obligation) -> Obligation:
        """Of one that was shown."""
        near = connected(obligation.premises, [obligation.goal])
        related = list(dict.fromkeys(self._origins[p] for p in near if p in self._origins))
        singles = [[assumption] for assumption in related[:_MOST_TRIED_ALONE]]
        for assumptions in ([], *singles, related):
            kept = {None, *assumptions}
            premises = tuple(p for p in obligation.premises if self._origins.get(p) in kept)
            lighter = replace(obligation, premises=premises)
            if self._proof(lighter, Effort(Level.STEADY), self._proofs[obligation].tries):
                return lighter
        return obligation

    def _with_direct_assumptions(self, obligation: Obligation) -> Obligation:
        """Without those that bring other symbols or functions in. They seldom help, and slow z3."""
        own = [obligation.goal, *(p for p in obligation.premises if p not in self._origins)]
        names = {name for formula in own for name in names_in(formula)}
        near = connected(obligation.premises, own)
        kept = tuple(premise for premise in near if names.issuperset(names_in(premise)))
        return obligation if len(kept) == len(near) else replace(obligation, premises=kept)

    def _proof(
        self,
        obligation: Obligation,
        effort: Effort,
        most_tries: int = _ALL,
        *,
        quantified: bool = True,
        written: bool = True,
    ) -> _Proof | None:
        if obligation in self._proofs:
            return self._proofs[obligation]
        equations = list(self._equations_for(obligation))
        if effort.level is Level.PLAIN or not most_tries:
            if (attempt := evident(obligation, equations)) is None:
                return None
            return self._proofs.setdefault(obligation, _Proof(attempt, 0))
        if (direct := self._with_direct_assumptions(obligation)) is not obligation:
            if proof := self._proof(
                direct, effort, most_tries, quantified=quantified, written=written
            ):
                return self._proofs.setdefault(obligation, proof)
            written &= effort.level is Level.FULL
        allowed = obligation, len(equations), quantified, written
        if allowed in self._failed:
            return None
        settled = True

        def promising(trial: Attempt, length: int) -> bool:
            nonlocal settled
            if trial.quantified and not quantified:
                outcome = Outcome.TIMEOUT
            else:
                outcome, _ = self.solver.check(trial.script, effort.aside(Level.STEADY))
            affordable = effort.level is Level.FULL or length <= _CHEAPLY_WRITTEN
            settled &= outcome is Outcome.SAT or (outcome is Outcome.UNSAT and affordable)
            return outcome is Outcome.UNSAT and affordable

        hasty = not effort.thrifty and any(s.role is Role.UNKNOWN for s in obligation.goal.free)
        found = attempts(obligation, equations, written=written, hasty=hasty, promising=promising)
        for tries, attempt in enumerate(found, 1):
            if attempt.quantified and not quantified:
                break
            if attempt.is_absurd:
                return self._proofs.setdefault(obligation, _Proof(attempt, 0))
            work = effort.aside(Level.STEADY) if attempt.rough else effort
            outcome, _ = self.solver.check(attempt.script, work)
            if outcome is Outcome.UNSAT:
                if obligation.goal.op is Op.EQ and obligation.goal.args[0].free:  # no numeral
                    self._equations.setdefault(obligation.goal.args[0], []).append(obligation)
                return self._proofs.setdefault(obligation, _Proof(attempt, tries))
            settled &= outcome is not Outcome.TIMEOUT
            if tries == most_tries or effort.is_spent:
                return None
        if settled:
            self._failed.add(allowed)
        return None

    def _equations_for(self, obligation: Obligation) -> Iterator[Fact]:
        """Goals that were shown from the same premises or fewer, for subterms of this one.

        They are less deep than this one, so that no two proofs wait for each other.
        """
        inside = subterms(obligation.goal, enter=lambda term: term not in self._equations)
        for term in reversed([term for term in inside if term in self._equations]):
            for shown in self._equations[term]:
                left, right = shown.goal.args
                if shown.goal.depth < obligation.goal.depth and widens(right.sort, left.sort):
                    lightest = self._without_spare_assumptions(shown)
                    if set(obligation.premises).issuperset(lightest.premises):
                        yield established(shown.goal, partial(next, self.proofs(lightest)))
                        break
