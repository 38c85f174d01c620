"""The methods of search, in the order in which they are tried at each level of effort."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import NamedTuple

from ..core.draws import has_cells, is_plain
from ..core.evidence import Evidence, Proved, Refuted
from ..core.shapes import Shape
from ..smt.effort import Effort
from .counterexamples import two_worlds
from .problem import Problem
from .reductions import by_solving, by_terms, estimates, synthesis


class Method(NamedTuple):
    """`search` proposes evidence for the gate, until that makes a verdict of the kind `seeks`."""

    seeks: type[Proved | Refuted]
    search: Callable[[Problem, Effort], Iterator[Evidence]]


def _search_in(module: str) -> Callable[[Problem, Effort], Iterator[Evidence]]:
    """Most pairs are decided before this method's turn, so it is imported only then."""
    return lambda problem, effort: import_module(f".{module}", __package__).search(problem, effort)


METHODS = (
    Method(Proved, by_terms.search),
    Method(Proved, estimates.search),
    Method(Proved, synthesis.search),
    Method(Proved, by_solving.search),
    Method(Refuted, two_worlds.search),
    Method(Proved, _search_in("loops.search")),
    Method(Refuted, _search_in("bounds.counting")),
    Method(Refuted, _search_in("bounds.dimension")),
    Method(Refuted, _search_in("bounds.adversary")),
    Method(Refuted, _search_in("counterexamples.families")),
    Method(Proved, _search_in("reductions.budgets")),
    Method(Refuted, _search_in("bounds.exhaustion")),
)


def _by_all(problem: Problem, effort: Effort, seeks: type[Proved | Refuted]) -> Iterator[Evidence]:
    for method in methods_for(problem.low, problem.high):
        if method.seeks is seeks:
            yield from method.search(problem, effort)


def _bridged_proofs(problem: Problem, effort: Effort) -> Iterator[Evidence]:
    from .history import bridges

    return bridges.search(problem, effort, partial(_by_all, seeks=Proved), proves=True)


def _bridged_refutations(problem: Problem, effort: Effort) -> Iterator[Evidence]:
    from .history import bridges

    return bridges.search(problem, effort, partial(_by_all, seeks=Refuted), proves=False)


def methods_for(low: Shape, high: Shape) -> tuple[Method, ...]:
    """Those whose evidence can speak of this pair."""
    if has_cells(low, high):
        from .history import automata, simulators, strategies

        return (
            Method(Proved, simulators.search),
            Method(Refuted, strategies.two_worlds),
            Method(Refuted, strategies.games),
            Method(Proved, _bridged_proofs),
            Method(Refuted, _bridged_refutations),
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
