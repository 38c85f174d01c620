"""The method that solves for the members of Low which are no term of High's answers."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.evidence import Witness
from ...smt.effort import Effort
from ..problem import Problem
from .assembly import member_by_member


def search(problem: Problem, effort: Effort) -> Iterator[Witness]:
    return member_by_member(problem.low, problem.high, problem.steps.find, effort)
