"""A bound on the time of a whole run. Each thread, and each asyncio task, has its own.

Work stops only in a block that allows it, and there at the next `tick`. So what was decided can
still be shown afterwards, and nothing is stopped halfway through changing what it remembers.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_END: ContextVar[float] = ContextVar("deadline", default=math.inf)
_STOPPABLE: ContextVar[bool] = ContextVar("stoppable", default=False)


class OutOfTime(BaseException):
    """Like KeyboardInterrupt, it must pass the `except Exception` around a user's code."""


@contextmanager
def deadline_in(seconds: float | None) -> Iterator[None]:
    """Set the deadline for this block, unless there is an earlier one. None sets none."""
    end = math.inf if seconds is None else time.monotonic() + seconds
    token = _END.set(min(end, _END.get()))
    try:
        yield
    finally:
        _END.reset(token)


@contextmanager
def stoppable() -> Iterator[None]:
    """In this block, `tick` raises OutOfTime once the deadline has passed."""
    token = _STOPPABLE.set(_END.get() < math.inf)
    try:
        yield
    finally:
        _STOPPABLE.reset(token)


@contextmanager
def until_deadline() -> Iterator[None]:
    """Leave this block early if the deadline passes. Of nested blocks, the outermost is left."""
    try:
        with stoppable():
            yield
    except OutOfTime:
        if _STOPPABLE.get():
            raise


def tick() -> None:
    """Every loop that can run for long passes through here."""
    if _STOPPABLE.get() and is_late():
        raise OutOfTime


def is_late() -> bool:
    return time.monotonic() >= _END.get()


def seconds_left() -> float | None:
    """How long a wait may last before work has to stop. None: for ever."""
    return max(0.0, _END.get() - time.monotonic()) if _STOPPABLE.get() else None
