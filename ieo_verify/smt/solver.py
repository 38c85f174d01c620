"""Calls to z3, each with a bound on its work."""

from __future__ import annotations

import enum
import importlib.util
import math
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import Diagnostic, InputError
from ..logic.lemmas import PLAIN
from . import child
from .effort import Effort, Level

# Work is z3's own count of steps, its `rlimit`. This much takes it about a second.
_WORK_IN_A_SECOND = 3_000_000
_MOST_WORK = 2**32 - 1
_SECONDS = {Level.PLAIN: 0.0, Level.QUICK: 0.05, Level.STEADY: 0.4}
# Some of z3's steps take far longer than others, so processor time is bounded too, but loosely.
_SLOWEST = 6
_GRACE = 0.2
# Writing a question takes longer than z3 takes over it, so the characters are counted too.
_RATION = 200_000


class _PastRation(BaseException):
    pass


class Outcome(enum.StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"
    TIMEOUT = "timeout"


class Solver:
    """A call at full effort gets the work that z3 does in about `timeout` seconds."""

    def __init__(self, timeout: float) -> None:
        self.timeout = min(timeout, _MOST_WORK / _WORK_IN_A_SECOND)
        self.calls = 0
        self._answers: dict[tuple[str, str], tuple[Outcome, str]] = {
            (PLAIN, ""): (Outcome.UNSAT, "")
        }
        self._too_hard: dict[str, Level] = {}
        self._ration = math.inf

    @contextmanager
    def rationed(self, effort: Effort) -> Iterator[None]:
        """Leave this block once its scripts add up to a ration, unless the effort is full.

        A block inside it has a ration of its own.
        """
        outer, self._ration = self._ration, _RATION if effort.level < Level.FULL else math.inf
        try:
            yield
        except _PastRation:
            effort.exhausted += 1
        finally:
            self._ration = outer

    def is_unsat(self, script: str) -> bool:
        """For the gate, whose calls always get full effort."""
        return self.check(script, Effort())[0] is Outcome.UNSAT

    def check(self, script: str, effort: Effort, questions: str = "") -> tuple[Outcome, str]:
        """The outcome and, if it is SAT, the reply to the questions."""
        if (script, questions) in self._answers:
            return self._answers[script, questions]
        if effort.level > self._too_hard.get(script, Level.PLAIN) and not effort.is_spent:
            answer = self._ask(script, questions, effort.level)
            if answer[0] is not Outcome.TIMEOUT:
                return self._answers.setdefault((script, questions), answer)
            self._too_hard[script] = effort.level
        effort.exhausted += 1
        return Outcome.TIMEOUT, ""

    def _ask(self, script: str, questions: str, level: Level) -> tuple[Outcome, str]:
        if self._ration < 0:
            raise _PastRation
        self._ration -= len(script)
        self.calls += 1
        seconds = min(self.timeout, _SECONDS.get(level, self.timeout))
        options = {"rlimit": str(max(1, int(seconds * _WORK_IN_A_SECOND)))}
        longest = min(self.timeout, seconds * _SLOWEST) + _GRACE
        status, reply = child.ask("z3", script, options, longest, questions)
        if status not in list(Outcome):
            raise RuntimeError(f"z3 did not accept a script: {status} {reply}")
        return Outcome(status), reply


def warm_up() -> None:
    """Start z3 without waiting for it."""
    if importlib.util.find_spec("z3") is None:
        raise InputError(Diagnostic("z3 is not installed", hint="pip install z3-solver"))
    child.warm_up("z3")
