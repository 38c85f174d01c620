"""Discharging obligations with cvc5."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Mapping

from ..core.evidence import Lemma
from ..lemmas.attempts import Attempt, attempts
from ..logic.obligations import Obligation
from ..smt import child

_FIRST_TRY = 0.5  # seconds; most scripts that cvc5 settles at all, it settles at once
_GRACE = 1.0  # seconds past its own limit, before cvc5 is killed
# Options, each with what a script must have for them to be of use.
_STRATEGIES: tuple[tuple[str, Mapping[str, str]], ...] = (
    ("", {}),
    ("(* ", {"nl-cov": "true", "nl-ext": "none"}),  # complete for polynomials over the reals
    ("(forall ", {"full-saturate-quant": "true"}),
    ("(forall ", {"mbqi": "true"}),
)


def cvc5_version() -> str | None:
    """None if cvc5 cannot be imported."""
    try:
        return str(importlib.import_module("cvc5").__version__)
    except ImportError:
        return None


class Cvc5:
    """Tries each script in a few ways, first briefly and then for `timeout` seconds."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._answers: dict[tuple[str, int, float], str] = {}
        self.denied: set[Obligation] = set()  # even the strongest attempt at these has a model
        self.doubts = 0  # how often a script was settled neither way

    def is_unsat(self, script: str) -> bool:
        answers = (self._answer(script, *way) for way in self._ways())
        answer = next((each for each in answers if each in ("sat", "unsat")), None)
        self.doubts += answer is None
        return answer == "unsat"

    def proofs(self, obligation: Obligation) -> Iterator[Lemma]:
        """Proofs to try where the certificate has none that serves."""
        for rewriting in (True, False):
            found = attempts(obligation, rewriting=rewriting)
            waiting: list[Attempt] = []
            complete = settled = True
            for turn, way in enumerate(self._ways()):
                left, waiting = waiting if turn else found, []
                for attempt in left:
                    complete = complete if turn else not attempt.rough
                    if (answer := self._answer(attempt.script, *way)) == "unsat":
                        settled = False
                        yield attempt.proof
                    elif answer != "sat":
                        waiting.append(attempt)
            if settled:  # the last steps fail, so it is not for want of a rewrite
                self.denied |= {obligation} if complete and not waiting and rewriting else set()
                return

    def _ways(self) -> Iterator[tuple[int, float]]:
        limits = sorted({min(_FIRST_TRY, self._timeout), self._timeout})
        return ((strategy, limit) for limit in limits for strategy in range(len(_STRATEGIES)))

    def _answer(self, script: str, strategy: int, limit: float) -> str:
        sign, options = _STRATEGIES[strategy]
        if sign in script and (script, strategy, limit) not in self._answers:
            self._answers[script, strategy, limit] = self._ask(script, options, limit)
        return self._answers.get((script, strategy, limit), "unknown")

    def _ask(self, script: str, options: Mapping[str, str], limit: float) -> str:
        timed = {**options, "tlimit-per": str(max(1, round(limit * 1000)))}
        return child.ask("cvc5", script, timed, limit + _GRACE)[0]
