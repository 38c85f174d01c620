"""The child processes in which z3 and cvc5 run, so that a limit holds whatever a solver does."""

from __future__ import annotations

import atexit
import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ..deadline import seconds_left, tick

Engine = Literal["z3", "cvc5"]

_MARGIN = 0.02  # seconds: even on a coarse clock, the deadline has passed when a child is killed

# Children keep no state between calls and take a tenth of a second to start, so they are reused.
_IDLE: dict[tuple[int, Engine], list[subprocess.Popen[str]]] = {}


def warm_up(engine: Engine) -> None:
    """Start a child without waiting for it."""
    if not (idle := _IDLE.setdefault((os.getpid(), engine), [])):
        idle.append(_start(engine))


def ask(
    engine: Engine, script: str, options: Mapping[str, str], seconds: float, questions: str = ""
) -> tuple[str, str]:
    """`sat` with the reply to the questions, `unsat`, `unknown`, `timeout`, or `error` and why.

    The child is ended once the call has had `seconds` of processor time, or at the deadline.
    """
    tick()
    idle = _IDLE.setdefault((os.getpid(), engine), [])
    try:
        child = idle.pop()
    except IndexError:
        child = _start(engine)
    line = ""
    try:
        line = _exchange(child, json.dumps([script, options, questions, seconds]))
    finally:
        if not line.endswith("\n"):
            _stop(child)
    if not line.endswith("\n"):
        return "timeout", ""
    idle.append(child)
    status, reply = json.loads(line)
    return status, reply


def _exchange(child: subprocess.Popen[str], request: str) -> str:
    """The reply, which is no whole line if the child has died. Raises OutOfTime."""
    assert child.stdin and child.stdout
    line, alarm = "", None
    if (left := seconds_left()) is not None:
        alarm = threading.Timer(left + _MARGIN, child.kill)
        alarm.start()
    try:
        with suppress(OSError):
            print(request, file=child.stdin, flush=True)
            line = child.stdout.readline()
    finally:
        if alarm:
            alarm.cancel()
    tick()
    return line


def _start(engine: Engine) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), engine],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # Ctrl-C is for this process: z3 would turn it into `unknown`
    )


def _stop(child: subprocess.Popen[str]) -> None:
    child.kill()
    with suppress(OSError), child:
        pass  # leaving the block closes the pipes and reaps the process


@atexit.register
def _stop_all() -> None:
    for key in [key for key in _IDLE if key[0] == os.getpid()]:
        for child in _IDLE.pop(key):
            _stop(child)
