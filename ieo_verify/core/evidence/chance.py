"""Evidence about oracles with random answers, and about claims `with error`.

It refers to the `sources` of a side, and to their members and draws, by position.
"""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ..terms import Symbol, Term
from ..worlds import Structure, Value, World
from . import ChanceProof, ChanceRefutation
from .reductions import Query, Witness


class Batch(NamedTuple):
    """Calls to one source, all at the query in hand."""

    source: int
    times: int


class Matrix(NamedTuple):
    """Makes the calls `asks`, and draws the answers `serves` by the row for what it heard.

    Where a row adds up to less than 1, it starts again with the chance that is left. In every
    world and at every query, the `signals` have the values of one of the `situations`.
    """

    serves: tuple[Batch, ...]
    runs: int | None  # how often it may be used; None: without end
    asks: tuple[Batch, ...]
    signals: tuple[Term, ...]
    situations: tuple[tuple[Value, ...], ...]
    rows: tuple[tuple[Value, ...], ...]


class Ask(NamedTuple):
    """Calls to one source of High. A variable that `query` leaves out is as Low was asked.

    Each of `scales` names a member with added noise, which is averaged over the calls and blurred
    until it has that scale. For a source without draws, `times` is what the witness may spend.
    """

    source: int
    times: int = 1
    query: Query = ()
    scales: tuple[tuple[int, Fraction], ...] = ()


class Match(NamedTuple):
    """Low's draw `low` is the draw `high` of the ask with this position."""

    low: int
    ask: int
    high: int


class Coupling(NamedTuple):
    """Makes those draws of Low that are not matched with High's. The witness does the rest."""

    source: int
    runs: int | None
    asks: tuple[Ask, ...]
    matches: tuple[Match, ...]
    witness: Witness

    @property
    def serves(self) -> tuple[Batch, ...]:
        return (Batch(self.source, 1),)


Strategy = Matrix | Coupling


@dataclass(frozen=True)
class Simulation(ChanceProof):
    """Answers each call to Low by a strategy. It repeats the answers that Low would repeat."""

    strategies: tuple[Strategy, ...]


class Probe(NamedTuple):
    """Calls to a source of Low at one query. None: as many as it takes."""

    source: int
    query: Mapping[Symbol, Value]
    times: int | None


class Measure(enum.StrEnum):
    """How far one law is from another. Each adds up over calls, and no simulator increases it."""

    LAW = "law"  # infinite if they differ at all
    SUPPORT = "support"  # infinite if something is possible only under the first
    RATIO = "ratio"  # the log of the largest p / q
    SQUARES = "squares"  # the log of the sum of p² / q
    ENTROPY = "entropy"  # Kullback-Leibler


class Event(NamedTuple):
    """A test on one member's answer, which any draws that pass it in `other` pass in `actual`.

    Draws within `radius` of `centre` pass it in `actual` alone.
    """

    member: int
    answer: Symbol
    test: Term
    centre: tuple[Value, ...]
    radius: Fraction


@dataclass(frozen=True)
class Divergence(ChanceRefutation):
    """By this measure, the probes put two worlds further apart than all calls to High can.

    The `blind` sources of High answer alike in both, whatever is drawn. An `event` shows that the
    law of the first probe differs.
    """

    structure: Structure
    actual: World
    other: World
    measure: Measure
    probes: tuple[Probe, ...]
    blind: tuple[int, ...] = ()
    event: Event | None = None

    @property
    def is_by_support(self) -> bool:
        return self.measure is Measure.SUPPORT


@dataclass(frozen=True)
class Wager(ChanceRefutation):
    """A world is drawn by `weights`, and `gains[t][w]` is paid for transcript t in world w.

    The probes' true transcript earns more than any that a user of High can make up.
    """

    structure: Structure
    worlds: tuple[World, ...]
    probes: tuple[Probe, ...]
    weights: tuple[Fraction, ...]
    gains: tuple[tuple[Fraction, ...], ...]
    blind: tuple[int, ...] = ()
