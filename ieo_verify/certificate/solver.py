"""Discharging obligations with cvc5."""

from __future__ import annotations

import contextlib
import importlib
import json
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from ..logic.encode import encodings
from ..logic.obligations import Obligation

_FIRST_TRY = 0.5  # seconds; most scripts that cvc5 settles at all, it settles at once
_GRACE = 3.0  # seconds past its own limit, for starting up, before cvc5 is killed
_STRATEGIES: tuple[Mapping[str, str], ...] = (
    {},
    {"full-saturate-quant": "true"},
    {"mbqi": "true"},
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

    def shows(self, obligation: Obligation) -> bool | None:
        """True if any one encoding is unsat, False if even the strongest is sat, else None."""
        waiting: list[str] = []
        complete = False
        for encoding in encodings(obligation):
            script, complete = encoding.script, not encoding.rough
            answer = self._ask(script, _STRATEGIES[0], min(_FIRST_TRY, self._timeout))
            if answer == "unsat":
                return True
            if answer != "sat":
                waiting.append(script)
        for limit in sorted({min(_FIRST_TRY, self._timeout), self._timeout}):
            for options in _STRATEGIES:
                for script in [s for s in waiting if not options or "(forall " in s]:
                    answer = self._ask(script, options, limit)
                    if answer == "unsat":
                        return True
                    if answer == "sat":
                        waiting.remove(script)
        return False if complete and not waiting else None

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
