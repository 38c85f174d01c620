"""Calls to z3, each under a time limit that holds whatever z3 does."""

from __future__ import annotations

import atexit
import enum
import importlib.util
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from ..core.errors import Diagnostic, InputError
from ..logic.lemmas import PLAIN

_LONGEST_TIMEOUT = 1e6  # z3 counts milliseconds in 32 bits

# Workers keep no state between calls and take a tenth of a second to start, so they are reused.
_IDLE: dict[int, list[subprocess.Popen[str]]] = {}


class Outcome(enum.StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"
    TIMEOUT = "timeout"


class Solver:
    """Once calls have run out of one whole timeout, it gives up on more at once, until `renew`."""

    def __init__(self, timeout: float) -> None:
        self.timeout = min(timeout, _LONGEST_TIMEOUT)
        self.calls = 0
        self.timeouts = 0
        self._wasted = 0.0
        self._outcomes: dict[str, Outcome] = {PLAIN: Outcome.UNSAT}  # of scripts with no questions

    def renew(self) -> None:
        self._wasted = 0.0

    def is_unsat(self, script: str) -> bool:
        """For the gate, whose calls always get their time."""
        self.renew()
        return self.check(script)[0] is Outcome.UNSAT

    def check(self, script: str, questions: str = "", share: float = 1) -> tuple[Outcome, str]:
        """The outcome and, if it is SAT, the reply to the questions.

        A call with a `share` of the time below 1 is a long shot, and running out is no timeout.
        """
        if script in self._outcomes and not questions:
            return self._outcomes[script], ""
        outcome, reply = Outcome.TIMEOUT, ""
        if self._wasted < 1:
            self.calls += 1
            outcome, reply = _ask(script, questions, self.timeout * share)
        if outcome is Outcome.TIMEOUT:
            self._wasted += share
            self.timeouts += share == 1
        elif not questions:
            self._outcomes[script] = outcome
        return outcome, reply


def warm_up() -> None:
    """Start a worker without waiting for it."""
    idle = _IDLE.setdefault(os.getpid(), [])
    if not idle:
        idle.append(_start())


def _start() -> subprocess.Popen[str]:
    if importlib.util.find_spec("z3") is None:
        raise InputError(Diagnostic("z3 is not installed", hint="pip install z3-solver"))
    return subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # Ctrl-C is for this process: z3 would turn it into `unknown`
    )


def _ask(script: str, questions: str, seconds: float) -> tuple[Outcome, str]:
    idle = _IDLE.setdefault(os.getpid(), [])
    try:
        worker = idle.pop()
    except IndexError:
        worker = _start()
    assert worker.stdin and worker.stdout
    line, started = "", time.monotonic()
    try:
        with suppress(OSError):  # a worker that has died gives no reply
            worker.stdin.write(json.dumps([script, questions, seconds]) + "\n")
            worker.stdin.flush()
            line = worker.stdout.readline()
    finally:
        if not line.endswith("\n"):
            _stop(worker)
    if not line.endswith("\n"):
        return Outcome.TIMEOUT if time.monotonic() - started > seconds else Outcome.UNKNOWN, ""
    idle.append(worker)
    status, reply = json.loads(line)
    if status not in list(Outcome):
        if "canceled" in reply or "timeout" in reply:
            return Outcome.TIMEOUT, ""
        raise RuntimeError(f"z3 did not accept a script: {status} {reply}")
    return Outcome(status), reply


def _stop(worker: subprocess.Popen[str]) -> None:
    worker.kill()
    with suppress(OSError), worker:
        pass  # leaving the block closes the pipes and reaps the process


@atexit.register
def _stop_all() -> None:
    for worker in _IDLE.pop(os.getpid(), []):
        _stop(worker)
