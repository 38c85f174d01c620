"""Moves for Low's user: many to try, and the fewest of them that still win."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ...core.evidence.history import Move
from ...kernel.history.game import MOST_CALLS
from .sides import Sides

Moves = tuple[Move, ...]

_DEEPEST = 5


def promising(sides: Sides, options: Sequence[Move], most: int) -> Moves:
    """Each option in turn, the first one again and again, and all short sequences of them.

    The last have at most about `most` moves together.
    """
    doubled = [option for option in options for _ in range(2)]
    found = [*chain(sides, [*options, *options]), *chain(sides, doubled)]
    for times in (each for each in sides.thresholds if 1 < each < MOST_CALLS):
        for option in options[:2]:
            found += chain(sides, [option._replace(times=times), *options, option])
    depth = max(d for d in range(1, _DEEPEST + 1) if d == 1 or len(options) ** d <= most)
    return (*found, *_tree(sides, options, depth, Counter()))


def chain(sides: Sides, moves: Sequence[Move]) -> Moves:
    """One after another, as far as Low's budgets allow."""
    spent, kept = Counter[int](), []
    for move in moves:
        if _affords(sides, spent, move):
            spent[move.machine] += move.times
            kept.append(move)
    then: Moves = ()
    for move in reversed(kept):
        then = (move._replace(then=then),)
    return then


def _affords(sides: Sides, spent: Counter[int], move: Move) -> bool:
    budget = sides.lows[move.machine].budget
    return budget is None or spent[move.machine] + move.times <= budget


def _tree(sides: Sides, options: Sequence[Move], depth: int, spent: Counter[int]) -> Moves:
    return tuple(
        move._replace(then=_tree(sides, options, depth - 1, spent + Counter([move.machine])))
        for move in (options if depth else ())
        if _affords(sides, spent, move)
    )


def fewest(moves: Moves, wins: Callable[[Moves], bool]) -> Moves:
    while smaller := next(filter(wins, _smaller(moves)), None):
        moves = smaller
    return moves


def _smaller(moves: Moves) -> Iterator[Moves]:
    """With one move taken out or shortened, the largest cuts first."""
    if len(moves) > 1:
        yield from ((move,) for move in moves)
        yield from ((*moves[:i], *moves[i + 1 :]) for i in range(len(moves)))
    for i, move in enumerate(moves):
        inner = ((), *_smaller(move.then)) if move.then else ()
        shorter = [move._replace(times=1)] * (move.times > 1)
        for each in (*(move._replace(then=then) for then in inner), *shorter):
            yield (*moves[:i], each, *moves[i + 1 :])
        if move.then:
            yield (*moves[:i], *move.then, *moves[i + 1 :])
