"""The method that looks for two worlds which one member of Low tells apart, and High does not."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.evidence import Counterexample
from ...core.shapes import Member, available
from ...smt.effort import Effort, Level
from ..entailment import is_entailed
from ..problem import Problem
from ..reductions.queries import Asking
from ..reductions.stages import has_choices
from .difficulty import for_sketch


def search(problem: Problem, effort: Effort) -> Iterator[Counterexample]:
    highs = available(problem.high)
    for member in available(problem.low):
        if problem.steps.find(member, highs, Asking.ANYWHERE, effort.aside(Level.QUICK)):
            continue
        level = effort.level
        if _worth_asking(member, highs, level) and is_entailed(problem, member, highs, level):
            continue
        if found := problem.refuter.refute(member, highs, effort):
            yield found


def _worth_asking(low: Member, high: tuple[Member, ...], level: Level) -> bool:
    """Nothing refutes what is entailed. But where numbers alone decide, drawing is quicker."""
    if level is Level.STEADY:
        return has_choices(high) or low not in for_sketch([low, *high])
    return level is Level.FULL
