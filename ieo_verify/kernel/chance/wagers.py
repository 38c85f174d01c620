"""Checks a wager: Low's true transcript earns more than the best adaptive use of High."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.evidence.chance import Probe, Wager
from ...core.shapes import Element, Shape
from ...core.spec import Spec
from ...core.terms import Term
from ...core.worlds import Structure, World
from ...deadline import tick
from ..errors import Undecided, require
from .channels import Channel, Column, channel, products, repeated, together
from .laws import Chance, Setup
from .probes import blind, check_probes, check_worlds, every_query, listed_terms
from .simulators import allowed_error
from .sources import Source, source_at, sources

Columns = tuple[Column, ...]

_MOST_POSITIONS = 20_000
_MOST_ADAPTIVE = 64


class Game(NamedTuple):
    """What a user of High learns at the start; and then, for each source, its choice of calls."""

    opening: Columns
    choices: tuple[tuple[Columns, ...], ...]
    budgets: tuple[int, ...]

    def moves(self, budgets: tuple[int, ...]) -> Iterator[tuple[Columns, tuple[int, ...]]]:
        """Each call that is still allowed, with the budgets after it."""
        for position, (calls, budget) in enumerate(zip(self.choices, budgets, strict=True)):
            after = (*budgets[:position], budget - 1, *budgets[position + 1 :])
            yield from ((call, after) for call in calls if budget)


def _call(terms: Sequence[Term], structure: Structure, worlds: Sequence[World]) -> Channel:
    return channel([Setup(structure, world).cases(terms) for world in worlds])


def transcripts(
    lows: tuple[Source, ...], probes: Sequence[Probe], structure: Structure, worlds: Sequence[World]
) -> Channel:
    check_probes(lows, probes, structure)
    batches = []
    for probe in probes:
        require(probe.times, "a wager needs a number of calls")
        asked = [{**world, **probe.query} for world in worlds]
        call = _call(listed_terms(lows[probe.source]), structure, asked)
        batches.append(repeated(call, probe.times or 1))
    return together(batches, len(worlds))


def game(highs: Sequence[Source], structure: Structure, worlds: Sequence[World]) -> Game:
    """Where there is no choice to make, or budget for every choice, High is asked at the start."""
    opening: list[Channel] = []
    choices, budgets = [], []
    for source in highs:
        whole = all(isinstance(member, Element) for member in source.members)
        if not (whole and (source.is_fresh or source.is_keyed or source.budget == 1)):
            raise Undecided("High's answers cannot be listed")
        asked = ([{**w, **q} for w in worlds] for q in every_query(source, structure))
        calls = [_call(source.terms, structure, each) for each in asked]
        calls = [call for call in calls if any(p != c[0] for c in call.columns for p in c)]
        distinct = list({call.columns: call for call in calls}.values())
        if source.is_keyed and (source.budget is None or source.budget >= len(calls)):
            opening += calls
        elif source.budget is None:
            opening += map(_revealed, distinct)
        elif len(distinct) == 1:
            opening.append(repeated(distinct[0], source.budget))
        elif distinct:
            choices.append(tuple(call.columns for call in distinct))
            budgets.append(source.budget)
    if sum(budgets) > _MOST_ADAPTIVE:
        raise Undecided("High has too many strategies")
    return Game(together(opening, len(worlds)).columns, tuple(choices), tuple(budgets))


def _revealed(call: Channel) -> Channel:
    """No number of calls tells more than their law does."""
    return channel([[(law, 1)] for law in zip(*call.columns, strict=True)])


def _best(played: Game, payoffs: Columns) -> Chance:
    """By backward induction. A position has each world's chance of having led there."""
    known: dict[tuple[Column, tuple[int, ...]], Chance] = {}

    def value(positions: Sequence[Column], budgets: tuple[int, ...]) -> Chance:
        if not any(budgets):
            return sum(map(max, products(positions, payoffs)))
        for position in positions:
            tick()
            if len(known) > _MOST_POSITIONS:
                raise Undecided("High has too many strategies")
            if (position, budgets) not in known:
                moves = played.moves(budgets)
                known[position, budgets] = max(value(after(position, c), b) for c, b in moves)
        return sum(known[position, budgets] for position in positions)

    return value(played.opening, played.budgets)


def after(position: Column, call: Columns) -> list[Column]:
    reached = (tuple(map(operator.mul, position, column)) for column in call)
    return list(filter(any, reached))


def scores(low: Shape, high: Shape, wager: Wager) -> tuple[Chance, Chance]:
    """What Low earns, and the most that High can. A transcript that is not listed earns nothing."""
    structure, worlds, weights = wager.structure, wager.worlds, wager.weights
    require(len(weights) == len(worlds) and sum(weights) == 1 and min(weights) >= 0, "no weights")
    said = transcripts(sources(low), wager.probes, structure, worlds).columns
    require(len(wager.gains) == len(said), "the gains are not for Low's transcripts")
    for gains in wager.gains:
        require(
            len(gains) == len(worlds) and all(0 <= g <= 1 for g in gains), "a gain is not in [0, 1]"
        )
    payoffs = tuple(tuple(map(operator.mul, weights, gains)) for gains in wager.gains)
    earned = sum(products([p], [q])[0][0] for p, q in zip(said, payoffs, strict=True))
    seeing = [source for i, source in enumerate(sources(high)) if i not in wager.blind]
    return earned, _best(game(seeing, structure, worlds), payoffs)


def check_wager(spec: Spec, low: Shape, high: Shape, wager: Wager) -> tuple[Term, ...]:
    """Raises Rejected, or returns closed formulas: the evidence stands if they are valid."""
    left = check_worlds(spec, wager.structure, wager.worlds)
    earned, best = scores(low, high, wager)
    require(earned - best > allowed_error(low), "a user of High earns as much")
    for position in wager.blind:
        left += blind(source_at(sources(high), position), wager.structure, wager.worlds)
    return left
