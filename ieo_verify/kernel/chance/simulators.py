"""Checks that strategies serve all calls to Low, within High's budgets and the error allowed."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from ...core.evidence import Witness
from ...core.evidence.chance import Matrix, Simulation
from ...core.shapes import Erring, Shape
from ...core.terms import Term
from ..errors import require
from .couplings import check_order, coupled
from .laws import Chance
from .matrices import check_matrix, retries
from .sources import Source, source_at, sources


class Pending(NamedTuple):
    """What is left to show: that the assumptions imply formulas, and that witnesses are right."""

    formulas: list[tuple[str, Term]]
    witnesses: list[tuple[Shape, Shape, Witness]]


def allowed_error(low: Shape) -> Fraction:
    return low.tolerance.error if isinstance(low, Erring) else Fraction(0)


def check_simulator(low: Shape, high: Shape, simulator: Simulation) -> Pending:
    """Raises Rejected."""
    lows, highs, left = sources(low), sources(high), Pending([], [])
    error: Chance = 0
    for strategy in simulator.strategies:
        require(strategy.runs is None or strategy.runs > 0, "a strategy answers no call")
        if isinstance(strategy, Matrix):
            performance, covered = check_matrix(lows, highs, strategy)
            check_independence(lows, highs, strategy)
            require(strategy.runs or not performance.error, "the errors add up without end")
            error += performance.error * (strategy.runs or 0)
            left.formulas.append(("the situations are all that can arise", covered))
        else:
            pair = coupled(source_at(lows, strategy.source), highs, strategy.asks, strategy.matches)
            check_order(pair, strategy.witness)
            left.formulas.append(("matched draws have one law", pair.same_laws))
            left.witnesses.append((pair.low, pair.high, strategy.witness))
    require(error <= allowed_error(low), "the simulator errs too often")
    for position, source in enumerate(lows):
        _check_served(source, position, simulator)
    asks = [ask for strategy in simulator.strategies for ask in strategy.asks]
    for position, source in enumerate(highs):
        calls = calls_to(simulator, position)
        fits = source.budget is None or (calls is not None and calls <= source.budget)
        require(fits, "the calls do not fit High's budget")
        once = sum(ask.times for ask in asks if ask.source == position) <= 1
        require(source.is_fresh or once, "a fixed draw is used twice")
    return left


def calls_to(simulator: Simulation, source: int) -> int | None:
    """In all; None if there is no bound."""
    total = 0
    for strategy in simulator.strategies:
        if each := sum(ask.times for ask in strategy.asks if ask.source == source):
            if strategy.runs is None or (isinstance(strategy, Matrix) and retries(strategy)):
                return None
            total += each * strategy.runs
    return total


def _check_served(source: Source, position: int, simulator: Simulation) -> None:
    shares = [
        strategy.runs and strategy.runs * batch.times
        for strategy in simulator.strategies
        for batch in strategy.serves
        if batch.source == position
    ]
    enough = source.demand is not None and sum(s or 0 for s in shares) >= source.demand
    require(None in shares or enough, "some of Low's calls get no answer")
    require(source.is_fresh or len(shares) == 1, "two strategies share a fixed draw")


def check_independence(lows: tuple[Source, ...], highs: tuple[Source, ...], matrix: Matrix) -> None:
    """A matrix takes calls to be independent, and knows only the query in hand."""
    served = [lows[batch.source] for batch in matrix.serves]
    require(served, "a strategy answers no call")
    if sum(batch.times for batch in matrix.serves) > 1:
        require(not any(each.queries for each in served), "Low's later queries are not known yet")
    for batch, source in zip(matrix.serves, served, strict=True):
        single = batch.times == 1 and (source.is_keyed or source.demand == 1)
        require(source.is_fresh or single, "Low's calls share a draw")
    for source in (highs[ask.source] for ask in matrix.asks):
        mirrored = source.is_keyed and all(
            each.is_keyed and set(each.queries) <= set(source.queries) for each in served
        )
        new = not retries(matrix) and (matrix.runs == 1 or mirrored)
        require(source.is_fresh or new, "High's calls share a draw")
