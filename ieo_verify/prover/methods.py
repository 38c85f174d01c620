"""The methods of search, in the order in which they are tried at each level of effort."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ..core.draws import has_cells, is_plain
from ..core.evidence import Evidence, Proved, Refuted
from ..core.shapes import Shape
from ..smt.effort import Effort
from .bounds import adversary, counting, dimension, exhaustion
from .counterexamples import families, two_worlds
from .loops import search as loops
from .problem import Problem
from .reductions import budgets, by_solving, by_terms, estimates, synthesis


class Method(NamedTuple):
    """`search` proposes evidence for the gate, until that makes a verdict of the kind `seeks`."""

    seeks: type[Proved | Refuted]
    search: Callable[[Problem, Effort], Iterator[Evidence]]


METHODS = (
    Method(Proved, by_terms.search),
    Method(Proved, estimates.search),
    Method(Proved, synthesis.search),
    Method(Proved, by_solving.search),
    Method(Refuted, two_worlds.search),
    Method(Proved, loops.search),
    Method(Refuted, counting.search),
    Method(Refuted, dimension.search),
    Method(Refuted, adversary.search),
    Method(Refuted, families.search),
    Method(Proved, budgets.search),
    Method(Refuted, exhaustion.search),
)


def _by_all(problem: Problem, effort: Effort, seeks: type[Proved | Refuted]) -> Iterator[Evidence]:
    for method in methods_for(problem.low, problem.high):
        if method.seeks is seeks:
            yield from method.search(problem, effort)


def _through_low(problem: Problem, effort: Effort) -> Iterator[Evidence]:
    from .history import bridges

    return bridges.search(problem, effort, partial(_by_all, seeks=Proved), lower=True)


def _through_high(problem: Problem, effort: Effort) -> Iterator[Evidence]:
    from .history import bridges

    return bridges.search(problem, effort, partial(_by_all, seeks=Refuted), lower=False)


def methods_for(low: Shape, high: Shape) -> tuple[Method, ...]:
    """Those whose evidence can speak of this pair."""
    if has_cells(low, high):
        from .history import automata, simulators, strategies

        return (
            Method(Proved, simulators.search),
            Method(Refuted, strategies.two_worlds),
            Method(Refuted, strategies.games),
            Method(Proved, _through_low),
            Method(Refuted, _through_high),
            Method(Proved, automata.search),
        )
    if is_plain(low, high):
        return METHODS
    from .chance import divergences, simulations, wagers

    return (
        Method(Proved, simulations.search),
        Method(Refuted, divergences.search),
        Method(Refuted, wagers.search),
    )
