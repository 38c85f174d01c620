"""Discharging obligations with cvc5."""

from __future__ import annotations

import contextlib
import importlib
import json
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..core.evidence import Lemma
from ..lemmas.attempts import Attempt, attempts
from ..logic.obligations import Obligation

_FIRST_TRY = 0.5  # seconds; most scripts that cvc5 settles at all, it settles at once
_GRACE = 3.0  # seconds past its own limit, for starting up, before cvc5 is killed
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
    """A child process, started when it is first needed. Close it after use."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._child: subprocess.Popen[str] | None = None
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

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.kill()
            with contextlib.suppress(OSError):
                child.communicate()

    def _ask(self, script: str, options: Mapping[str, str], limit: float) -> str:
        if self._child is None:
            worker = str(Path(__file__).with_name("cvc5_worker.py"))
            pipe, silent = subprocess.PIPE, subprocess.DEVNULL
            self._child = subprocess.Popen(
                [sys.executable, "-P", worker], stdin=pipe, stdout=pipe, stderr=silent, text=True
            )
        child = self._child
        assert child.stdin and child.stdout
        request = [script, {**options, "tlimit-per": str(max(1, int(limit * 1000)))}]
        watchdog = threading.Timer(limit + _GRACE, child.kill)
        watchdog.start()
        try:
            print(json.dumps(request), file=child.stdin, flush=True)
            answer: str = child.stdout.readline().strip()
        except OSError:
            answer = ""
        finally:
            watchdog.cancel()
        if answer not in ("sat", "unsat", "unknown", "error"):
            self.close()
        return answer
