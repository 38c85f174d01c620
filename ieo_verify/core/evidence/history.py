"""Evidence on oracles with a history. Machines go by their positions in `machines(side)`."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import NamedTuple

from ..shapes import Member
from ..terms import Role, Symbol, Term
from ..worlds import Structure, Value, World

Values = Mapping[Symbol, Value]


class Memory(NamedTuple):
    """A cell of a simulator, or one for each value of the keys."""

    symbol: Symbol
    keys: tuple[Term, ...]
    initial: Term


class Request(NamedTuple):
    """A call to a machine of High, which is made only if `guard` is true.

    `coupled` gives, for fresh draws of Low, the draw of this call that stands for each. Of the
    requests that have any, at most one is made.
    """

    machine: int
    guard: Term
    query: Mapping[Symbol, Term]
    coupled: Mapping[Symbol, Symbol]


class Routine(NamedTuple):
    """Serves one call to a machine of Low.

    It makes the `draws` of Low itself, with these parameters, and then the `requests`. It gives
    `values`, one for each member that is left to it, and writes `updates`, one for each memory.
    Its terms read its memory at Low's query, and what High answered as `reply`.
    """

    machine: int
    draws: Mapping[Symbol, tuple[Term, ...]]
    requests: tuple[Request, ...]
    values: tuple[Term, ...]
    updates: tuple[Term, ...]

    @property
    def terms(self) -> tuple[Term, ...]:
        drawn = (term for parameters in self.draws.values() for term in parameters)
        asked = (term for each in self.requests for term in (each.guard, *each.query.values()))
        return (*drawn, *asked, *self.values, *self.updates)


def reply(request: int, position: int, member: Member) -> Symbol:
    """What a request got for the member at this position. If it was not made, any value."""
    return Symbol(f"answer{request + 1}", member.sort, Role.ANSWER, position)


class StandIn(enum.StrEnum):
    """How an oracle without cells is made from a machine."""

    PHASES = "phases"  # its cells only count calls: an operand for each run of calls that are alike
    FIXED = "fixed"  # as at its first call, with each draw made once for each query
    FRESH = "fresh"  # as at its first call


class Move(NamedTuple):
    """Low's user asks this query `times` times, and may go on with any move of `then`."""

    machine: int
    query: Values
    times: int
    then: tuple[Move, ...]


class UserStrategy(NamedTuple):
    """Whatever a simulator asks of High, some of these moves get a wrong answer in some world.

    High's `silent` machines keep the same cells in all the worlds, and answer alike. For the
    others the game is made finite: any query acts like one of those `listed`, where a machine has
    too many to enumerate, and a cell acts like its term in `caps`, such as `min(used, 2)`.
    """

    structure: Structure
    worlds: tuple[World, ...]
    moves: tuple[Move, ...]
    silent: tuple[int, ...]
    listed: Mapping[int, tuple[Values, ...]]
    caps: Mapping[Symbol, Term]
