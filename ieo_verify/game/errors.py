"""What can stop a game."""

from __future__ import annotations

import traceback
from pathlib import Path


class Violation(Exception):
    """The attack reached for more than its threat model grants.

    `missing` names what it lacked: an oracle expression, or one of a model's outputs. The referee
    keeps its own record, so an attack that catches this is in violation all the same.
    """

    def __init__(self, message: str, missing: str, *, over_budget: bool = False) -> None:
        super().__init__(message)
        self.missing = missing
        self.over_budget = over_budget


class BadReturn(Exception):
    """The attack returned something that is no batch of inputs."""


def describe(error: BaseException) -> str:
    """An exception from a user's code on one line, with the last place in that code."""
    if isinstance(error, BadReturn):
        return str(error)
    package = Path(__file__).parents[1]
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if package not in Path(frame.filename).parents and not frame.filename.startswith("<")
    ]
    own = [frame for frame in frames if "site-packages" not in Path(frame.filename).parts]
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    for frame in (own or frames)[-1:]:
        text += f" ({Path(frame.filename).name}:{frame.lineno})"
    return text
