"""What can stop a game."""

from __future__ import annotations


class Violation(Exception):
    """The attack reached for more than its threat model grants.

    `missing` names what it lacked: an oracle expression, or one of a model's outputs. The referee
    keeps its own record, so an attack that catches this is in violation all the same.
    """

    def __init__(self, message: str, missing: str, *, over_budget: bool = False) -> None:
        super().__init__(message)
        self.missing = missing
        self.over_budget = over_budget
