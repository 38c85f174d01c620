"""The method that looks for a wager, as the dual of the program for the best simulator."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...core.evidence.chance import Probe, Wager
from ...kernel.chance.simulators import allowed_error
from ...kernel.chance.sources import Source, sources
from ...kernel.chance.wagers import Columns, Game, game, transcripts
from ...kernel.errors import Rejected, Undecided
from ...smt.effort import Effort, Level
from ..problem import Problem
from .divergences import is_blind, queries_for
from .garbling import Bet, deficiency, inverted, rounded
from .matrices import MOST_CELLS
from .worlds import Pool, contrasted, sampled, situated

_TRIALS = {Level.STEADY: 4, Level.FULL: 12}
_MOST_INPUTS = {Level.STEADY: 2, Level.FULL: 4}
_SAMPLED_WORLDS = 6
_MOST_CALLS = 64  # to an unlimited Low
_SMALL = 100  # chances of Low; a program's bet reads better than an inverse's


def search(problem: Problem, effort: Effort) -> Iterator[Wager]:
    with suppress(Undecided):
        for pool in _pools(problem, effort):
            with suppress(Rejected, Undecided):
                yield from _wagers(problem, effort, pool) if pool.worlds[1:] else ()


def _pools(problem: Problem, effort: Effort) -> Iterator[Pool]:
    yield from situated(problem, effort)
    if effort.level is Level.QUICK:
        return
    yield from contrasted(problem, effort)
    trials = _TRIALS[effort.level]
    for inputs in range(2, _MOST_INPUTS[effort.level] + 1):
        if any(source.queries and source.budget != 1 for source in sources(problem.low)):
            yield from sampled(problem, list(itertools.product((0, 1), repeat=inputs)), trials)
    yield from sampled(problem, [(variant,) for variant in range(_SAMPLED_WORLDS)], trials)


def _wagers(problem: Problem, effort: Effort, pool: Pool) -> Iterator[Wager]:
    lows, highs = sources(problem.low), sources(problem.high)
    structure, worlds, _ = pool
    blind = [is_blind(problem, source, structure, *worlds) for source in highs]
    opening, choices, budgets = game(
        [source for source, unseeing in zip(highs, blind, strict=True) if not unseeing],
        structure,
        worlds,
    )
    played = Game(rounded(opening), tuple(tuple(map(rounded, calls)) for calls in choices), budgets)
    for probes in _probes(lows, pool):
        said = rounded(transcripts(lows, probes, structure, worlds).columns)
        if bet := _bet(problem, effort, played, said):
            unseeing = tuple(itertools.compress(range(len(highs)), blind))
            yield Wager(structure, worlds, probes, *bet, unseeing)


def _bet(problem: Problem, effort: Effort, played: Game, said: Columns) -> Bet | None:
    error = allowed_error(problem.low)
    if not (error or played.choices) and (only := inverted(played.opening, said)):
        if not isinstance(only, Bet):
            return None
        if len(said) * len(said[0]) > _SMALL:
            return only
    least = deficiency(played, said, MOST_CELLS[effort.level])
    return least.bet if least and least.error > error else None


def _probes(lows: Sequence[Source], pool: Pool) -> Iterator[tuple[Probe, ...]]:
    """Ever more calls to each source, dealt out over its queries in turn."""
    earlier, calls = None, 1
    while calls <= _MOST_CALLS:
        probes = tuple(
            probe
            for position, source in enumerate(lows)
            for probe in _dealt(position, source, pool, calls)
        )
        if probes == earlier:
            return
        yield probes
        earlier, calls = probes, 2 * calls


def _dealt(position: int, source: Source, pool: Pool, calls: int) -> Iterator[Probe]:
    queries = queries_for(source, pool)
    distinct = len(queries) if source.is_keyed else None if source.is_fresh else 1
    calls = min(filter(None, (calls, source.budget, distinct)))
    for turn, query in enumerate(queries[:calls]):
        yield Probe(position, query, len(range(turn, calls, len(queries))))
