"""The least number of calls to High for one answer of Low, between a refutation and a proof."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..core.demands import Decision, Demand
from ..core.draws import has_draws
from ..core.errors import Diagnostic, InputError
from ..core.evidence import ChanceProof, Proved, Refuted, Verdict, Witness
from ..core.shapes import Both, Limit, Shape, queries_of, subshapes
from ..core.spec import Side
from ..core.tolerance import Tolerance
from ..deadline import is_late
from ..kernel.form import cost
from ..smt.effort import Level
from .bounds.boxes import largest
from .prover import Prover

MOST_TRIED = 1000
"""Where no reduction is known, no larger budget is tried."""


@dataclass(frozen=True)
class QueryCount:
    """`lower` refutes `at_least - 1` calls, and `upper` proves `at_most`.

    If no number suffices, both numbers are None and `lower` refutes High with no limit.
    """

    low: Side
    high: Side
    within: Tolerance | None = None
    at_least: int | None = 0
    at_most: int | None = None
    lower: Decision | None = None
    upper: Decision | None = None
    late: bool = False  # whether a deadline ended the search

    @property
    def is_settled(self) -> bool:
        return self.at_least == self.at_most


def count_queries(prover: Prover, low: Side, high: Side, within: Tolerance | None) -> QueryCount:
    """A Low with a `limit` of its own is taken as it stands. Raises InputError if High has one."""
    if _has_limit(high.shape):
        hint = "leave it out, or ask `ieo compare` whether that budget suffices"
        raise InputError(
            Diagnostic(f"`{high.text}` has a `limit`, which is what is sought", hint=hint)
        )
    search = _Search(prover, QueryCount(low, high, within))
    for level in (Level.QUICK, Level.STEADY, Level.FULL):
        for step in (search.start, search.descend, search.climb, search.meet):
            # The last level may take minutes, which is worth it only for a first reduction.
            if not search.found.is_settled and (level < Level.FULL or not search.found.upper):
                step(level)
    return replace(search.found, late=is_late())


class _Search:
    def __init__(self, prover: Prover, found: QueryCount) -> None:
        self._prover, self.found = prover, found
        low = found.low
        if (queries_of(low.shape) or has_draws(low.shape)) and not _has_limit(low.shape):
            low = _limited(low, 1)
        self._low = low.within(found.within)

    def start(self, level: Level) -> None:
        """With no limit, a refutation ends the search, and a proof says how many calls it makes."""
        low, high = self._low, self.found.high
        if self.found.at_most is not None:
            return
        verdict = self._prover.attempt(low.shape, high.shape, level)
        if isinstance(verdict, Refuted):
            lower = Decision(Demand(low, high, False), self._prover.decide(low.shape, high.shape))
            self.found = replace(self.found, at_least=None, lower=lower)
        elif verdict and (calls := _calls(verdict, 0)) is not None:
            self._proves(calls, level)

    def descend(self, level: Level) -> None:
        """Most often the best reduction that is known makes as few calls as any."""
        while (most := self.found.at_most) and not self.found.is_settled:
            if not (self._refutes(most - 1, level) or self._proves(most - 1, level)):
                return

    def climb(self, level: Level) -> None:
        least, most = self.found.at_least or 0, self.found.at_most
        last = MOST_TRIED if most is None else most - 1
        if least <= last and self._refutes(least, level):
            largest(lambda calls: self._refutes(calls, level), last, least)

    def meet(self, level: Level) -> None:
        """Some reductions are found only where a budget asks for them."""
        least, most = self.found.at_least or 0, self.found.at_most
        if least <= MOST_TRIED and not self._proves(least, level) and most is None:
            self._proves(MOST_TRIED, level)
            self.descend(level)

    def _high(self, calls: int) -> Side:
        return _limited(self.found.high, calls)

    def _refutes(self, calls: int, level: Level) -> bool:
        high = self._high(calls)
        verdict = self._prover.refute(self._low.shape, high.shape, level)
        if verdict and calls >= (self.found.at_least or 0):
            lower = Decision(Demand(self._low, high, False), verdict)
            self.found = replace(self.found, at_least=calls + 1, lower=lower)
        return verdict is not None

    def _proves(self, calls: int, level: Level) -> bool:
        high, known = self._high(calls), self.found.upper
        if known and _has_loop(known.verdict):  # a solver would be long in doing no better
            level = Level.QUICK
        verdict = self._prover.prove(self._low.shape, high.shape, level)
        if verdict is None:
            return False
        upper = Decision(Demand(self._low, high, True), verdict)
        self.found = replace(self.found, at_most=calls, upper=upper)
        if (made := _calls(verdict, 1)) is not None and made < calls:
            self._proves(made, level)
        return True


def _calls(proof: Proved, part: int) -> int | None:
    """To this part of High, in all; None if there is no bound."""
    if isinstance(proof.witness, ChanceProof):
        from .chance.simulations import calls_made

        return calls_made(proof.witness)
    return cost(proof.witness.plans, part) if isinstance(proof.witness, Witness) else None


def _has_loop(proof: Verdict) -> bool:
    assert isinstance(proof, Proved)
    return isinstance(proof.witness, Witness) and any(plan.loops for plan in proof.witness.plans)


def _limited(side: Side, calls: int) -> Side:
    text = f"({side.text})" if isinstance(side.shape, Both) else side.text
    return Side(f"{text} limit {calls}", Limit(side.shape, calls, ()))


def _has_limit(shape: Shape) -> bool:
    return any(isinstance(each, Limit) for each in subshapes(shape))
