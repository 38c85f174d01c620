"""Verdicts that are printed as they are reached, unless the whole answer follows at once."""

from __future__ import annotations

import threading
from contextlib import suppress

from ..core.errors import InputError
from .output import say

PATIENCE = 1.5  # seconds for which a verdict may wait


class Holdback:
    """A context manager. On leaving it, `shown` says whether what was added has been printed.

    `heading`, as it is by then, goes before the first of it.
    """

    def __init__(self) -> None:
        self.shown = False
        self.heading = self.shown_heading = ""
        self._waiting: list[str] = []
        self._lock = threading.Lock()
        self._timer = threading.Timer(PATIENCE, self._release)

    def __enter__(self) -> Holdback:
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()

    def add(self, text: str) -> None:
        with self._lock:
            if self.shown:
                return say(text)
            self._waiting.append(text)
        if self._timer.ident is None:
            self._timer.start()

    def _release(self) -> None:
        # If the output is closed, the next line that the main thread prints reports it.
        with self._lock, suppress(OSError, InputError):
            self.shown, self.shown_heading = True, self.heading
            say("\n".join(filter(None, [self.heading, *self._waiting])))
