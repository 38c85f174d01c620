"""The search for a matrix: which sources to ask, and how often."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction

from ...core.evidence.chance import Batch, Matrix
from ...kernel.chance.channels import count_tallies
from ...kernel.chance.matrices import situations_of
from ...kernel.chance.ratios import Ratio
from ...kernel.chance.simulators import check_independence
from ...kernel.chance.sources import sources
from ...kernel.chance.wagers import Columns, Game
from ...kernel.errors import Rejected, Undecided
from ...kernel.reals import Irrational
from ...smt.effort import Effort, Level
from ..problem import Problem
from .garbling import Bet, Rows, deficiency, has, identity, inverted, rounded
from .signals import situations

Room = Mapping[int, int | None]
"""The calls that one run may make to each source of High. None: any number."""

MOST_CELLS = {Level.QUICK: 200, Level.STEADY: 3_000, Level.FULL: 20_000}
"""Of a matrix that takes a linear program."""

_MOST_CALLS = 512
_MOST_RETRIED = 8
_IDENTITY_SHARE = 10  # its program is far denser


def matrices(
    problem: Problem,
    effort: Effort,
    serves: tuple[Batch, ...],
    runs: int | None,
    room: Room,
    error: Fraction,
) -> Iterator[Matrix]:
    """Each is off by no more than `error` on one run."""
    lows, highs = sources(problem.low), sources(problem.high)
    wanted = tuple(term for batch in serves for term in lows[batch.source].terms)
    told = {symbol for batch in serves for symbol in lows[batch.source].secrets}
    tied = bool(problem.spec.assumptions)
    usable = [i for i in room if room[i] != 0 and (told & highs[i].secrets or tied)]
    related = [i for i in usable if told & highs[i].secrets]
    for chosen in dict.fromkeys([(), *((i,) for i in usable), tuple(related), tuple(usable)]):
        with suppress(Rejected, Undecided):
            terms = (*wanted, *(term for i in chosen for term in highs[i].terms))
            signals, values = situations(problem.validity, terms)
            known = situations_of(signals, values)
            said = known.said(lows, serves).columns
            cells = MOST_CELLS[effort.level]
            single = [i for i in chosen if highs[i].is_keyed or not highs[i].is_fresh]
            most = {i: 1 if i in single else room[i] or _MOST_CALLS for i in chosen}
            answers = {i: len(known.heard(highs, [Batch(i, 1)]).columns) for i in chosen}
            if 1 in answers.values():
                continue
            for asks in _batches(most, answers, cells // len(said)):
                matrix = Matrix(serves, runs, asks, signals, values, ())
                check_independence(lows, highs, matrix)
                endless = all(room[i] is None and highs[i].is_fresh for i in chosen)
                retrying = endless and 0 < sum(ask.times for ask in asks) <= _MOST_RETRIED
                heard = known.heard(highs, asks).columns
                if rows := _rows(heard, said, error, retrying, cells):
                    yield matrix._replace(rows=rows)
                    break


def _batches(
    most: Mapping[int, int], answers: Mapping[int, int], columns: int
) -> Iterator[tuple[Batch, ...]]:
    """Ever more calls to each source, up to the most that give so many transcripts."""

    def batches(times: int) -> tuple[Batch, ...]:
        return tuple(Batch(source, min(times, limit)) for source, limit in most.items())

    def is_too_many(times: int) -> bool:
        return math.prod(count_tallies(answers[s], n) for s, n in batches(times)) > columns

    counts = range(1, min(max(most.values(), default=1), _MOST_CALLS) + 1)
    last, times = max(1, bisect_left(counts, True, key=is_too_many)), 1
    while times < last:
        yield batches(times)
        times += 1 if times < 4 else times // 2
    yield batches(last)


def _rows(
    heard: Columns, said: Columns, error: Fraction, retrying: bool, cells: int
) -> Rows | None:
    size = len(heard) * len(said)
    small = size * _IDENTITY_SHARE <= max(cells, MOST_CELLS[Level.STEADY])
    if has(Ratio, heard, said):
        found = identity(heard, said, retrying=False) if small else None
    else:
        only = inverted(heard, said)
        found = None if isinstance(only, Bet) else only
        if not found and (error or not (only or has(Irrational, heard, said))):
            least = deficiency(Game(rounded(heard), (), ()), rounded(said), cells)
            found = least.rows if least and least.error <= error else None
    if not found and retrying and small and not has(Irrational, heard, said):
        return identity(heard, said, retrying=True)
    return found
