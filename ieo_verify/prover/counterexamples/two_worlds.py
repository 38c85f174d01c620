"""The method that looks for two worlds which one member of Low tells apart, and High does not."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.evidence import Counterexample
from ...core.shapes import available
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
        # Nothing refutes what is entailed. Where numbers alone decide, drawing them is quicker.
        drawn = member in for_sketch([member, *highs]) and not has_choices(highs)
        first = Level.FULL if drawn else Level.STEADY
        if effort.level >= first and is_entailed(problem, member, highs, effort.level):
            continue
        if found := problem.refuter.refute(member, highs, effort):
            yield found
