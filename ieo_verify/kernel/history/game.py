"""The finite game between Low's user and a simulator.

A position has the worlds that High's answers still allow, each with High's cells in it. The
simulator may call High as often as it likes, and must then give an answer that is right in all
those worlds. It loses if it never answers, since one world stays through any endless play.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...core.evidence.history import Move, UserStrategy, Values
from ...core.shapes import Element, Like, Member
from ...core.terms import Role, Symbol
from ...core.tolerance import Approximate
from ...core.worlds import Value
from ...deadline import tick
from ..answers import Setting, answer, rules_out
from ..errors import Undecided, require
from ..evaluate import MOST_CASES, Valuation, constant, domain, evaluate
from .machines import Machine
from .running import FRESH, Contents, call

MOST_POSITIONS = 200_000
MOST_CALLS = 10_000  # that Low's user makes in one move

Position = tuple[tuple[int, tuple[Contents, ...]], ...]
Pairs = frozenset[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Played:
    """A move, with what Low's last answer to it is evaluated under in each world."""

    move: Move
    during: tuple[Valuation, ...]
    clashes: Pairs  # the worlds for which no one answer will do
    then: tuple[Played, ...]
    threats: Pairs  # those that clash here or later


class Game:
    """Raises Undecided past `most` positions, or where the kernel cannot evaluate an answer."""

    def __init__(
        self,
        lows: Sequence[Machine],
        highs: Sequence[Machine],
        strategy: UserStrategy,
        most: int = MOST_POSITIONS,
    ) -> None:
        self._lows, self._strategy, self._most = lows, strategy, most
        heard = [(i, each) for i, each in enumerate(highs) if i not in strategy.silent]
        self._highs = [machine for _, machine in heard]
        self._queries = [strategy.listed.get(i) or self._every_query(each) for i, each in heard]
        self.visited = 0
        self._ask_low = lru_cache(None)(self._ask_low_now)
        self._ask_high = lru_cache(None)(self._ask_high_now)
        self._clashes = lru_cache(None)(self._find_clashes)
        self._calls = lru_cache(None)(self._find_calls)
        self._survives = lru_cache(None)(self._finds_a_way)

    def _every_query(self, machine: Machine) -> Sequence[Values]:
        domains = [domain(each.sort, self._strategy.structure) for each in machine.queries]
        listed = itertools.product(*filter(None, domains))
        every = list(itertools.islice(listed, MOST_CASES + 1))
        if None in domains or len(every) > MOST_CASES:
            raise Undecided("High has too many queries to enumerate")
        return [dict(zip(machine.queries, each, strict=True)) for each in every]

    def is_won(self, moves: Iterable[Move]) -> bool:
        """Whether the user wins with these moves."""
        fresh = (FRESH,) * len(self._highs)
        start = tuple((world, fresh) for world in range(len(self._strategy.worlds)))
        return not all(self._survives(first, start) for first in self.played(moves))

    def played(
        self, moves: Iterable[Move], before: Mapping[int, tuple[Contents, ...]] | None = None
    ) -> tuple[Played, ...]:
        """`before` has the cells of Low's machines in each world."""
        before, found = before or {}, []
        for move in moves:
            require(0 <= move.machine < len(self._lows), "a move is to no machine of Low")
            require(0 < move.times <= MOST_CALLS, "a move is too long")
            cells = before.get(move.machine, (FRESH,) * len(self._strategy.worlds))
            for _ in range(move.times):
                during, cells = self._ask_low(move.machine, tuple(move.query.items()), cells)
            clashes = self._clashes(move.machine, during)
            then = self.played(move.then, {**before, move.machine: cells})
            threats = clashes.union(*(each.threats for each in then))
            found.append(Played(move, during, clashes, then, threats))
        return tuple(found)

    def _ask_low_now(
        self, index: int, query: tuple[tuple[Symbol, Value], ...], cells: tuple[Contents, ...]
    ) -> tuple[tuple[Valuation, ...], tuple[Contents, ...]]:
        machine, structure = self._lows[index], self._strategy.structure
        each = zip(self._strategy.worlds, cells, strict=True)
        calls = [call(machine, old, structure, {**world, **dict(query)}) for world, old in each]
        require(calls[0][0].of(machine.is_open), "the moves pass Low's budget")
        return tuple(during for during, _ in calls), tuple(new for _, new in calls)

    def _find_clashes(self, index: int, during: tuple[Valuation, ...]) -> Pairs:
        return frozenset(
            (i, j)
            for i, j in itertools.combinations(range(len(during)), 2)
            if any(_clash(member, during[i], during[j]) for member in self._lows[index].members)
        )

    def _finds_a_way(self, played: Played, start: Position) -> bool:
        """Whether the simulator can answer this move, and all that may follow it."""
        alive = {world for world, _ in start}
        if not any(map(alive.issuperset, played.threats)):
            return True
        can_answer = not any(map(alive.issuperset, played.clashes))
        seen, waiting = {start}, [start]
        for position in waiting:  # all that it can reach by calls which tell it nothing
            tick()
            self.visited += 1
            if self.visited > self._most:
                raise Undecided("the game has too many positions")
            if can_answer and all(self._survives(each, position) for each in played.then):
                return True
            for branches in self._calls(position):
                if len(branches) > 1:
                    if all(self._survives(played, branch) for branch in branches):
                        return True
                elif branches[0] not in seen:
                    seen.add(branches[0])
                    waiting.append(branches[0])
        return False

    def _find_calls(self, position: Position) -> list[tuple[Position, ...]]:
        """For each call that the simulator may make, the positions after each answer."""
        return list(dict.fromkeys(self._branchings(position)))

    def _branchings(self, position: Position) -> Iterator[tuple[Position, ...]]:
        for index, queries in enumerate(self._queries):
            for query in range(len(queries)):
                branches: dict[Hashable, Position] = {}
                for world, cells in position:
                    told, new = self._ask_high(index, query, world, cells[index])
                    after = world, (*cells[:index], new, *cells[index + 1 :])
                    branches[told] = (*branches.get(told, ()), after)
                if None not in branches:
                    yield tuple(branches.values())

    def _ask_high_now(
        self, index: int, query: int, world: int, old: Contents
    ) -> tuple[Hashable, Contents]:
        """The answer is None past the budget. Equal ones that hash apart only help a simulator."""
        machine, strategy = self._highs[index], self._strategy
        values = {**strategy.worlds[world], **self._queries[index][query]}
        during, new = call(machine, old, strategy.structure, values, strategy.caps)
        if not during.of(machine.is_open):
            return None, old
        return tuple(_told(member, during) for member in machine.members), new


def _told(member: Member, during: Valuation) -> Hashable:
    if isinstance(member, Element):
        return (during.of(member.term),)
    if (whole := answer(member, during.structure, during.values, {})) is None:
        raise Undecided("a set cannot be enumerated")
    return whole, *map(during.of, member.exposed if isinstance(member, Like) else ())


def _clash(member: Member, one: Valuation, two: Valuation) -> bool:
    if isinstance(member, Element) and not isinstance(member, Approximate):
        return bool(one.of(member.term) != two.of(member.term))
    free = {symbol for term in member.terms for symbol in term.free if symbol.role is Role.CELL}
    first, second = (
        Setting(each.values, tuple((s, constant(each.values[s], s.sort)) for s in free))
        for each in (one, two)
    )
    formulas = rules_out(member, first, second), rules_out(member, second, first)
    return any(evaluate(formula, one.structure, one.values) for formula in formulas)
