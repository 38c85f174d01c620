"""The method that looks for two worlds which one member of Low tells apart, and High does not."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.evidence import Counterexample
from ...core.shapes import available
from ...smt.effort import Effort, Level
from ..entailment import entailment
from ..problem import Problem
from ..reductions.queries import Asking


def search(problem: Problem, effort: Effort) -> Iterator[Counterexample]:
    highs, validity = available(problem.high), problem.validity
    for member in available(problem.low):
        if problem.steps.plain(member, highs, Asking.ANYWHERE, effort.aside()):
            continue
        # Nothing refutes what is entailed.
        if effort.level > Level.QUICK:
            entailed = entailment(problem.spec, member, highs)
            quantified = effort.level is Level.FULL
            if validity.holds([entailed], effort.aside(Level.STEADY), quantified=quantified):
                continue
        if found := problem.refuter.refute(member, highs, effort):
            yield found
