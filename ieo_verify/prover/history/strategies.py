"""The methods that look for moves of Low's user which no simulator can follow."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from ...core.draws import is_plain
from ...core.evidence import Counterexample
from ...core.evidence.history import Move, UserStrategy
from ...core.shapes import Element, Erring, Member
from ...core.terms import HIDDEN, Role, Symbol, Term, var
from ...core.traversal import substitute, symbols_of
from ...core.worlds import value_in
from ...kernel.errors import Rejected, Undecided
from ...kernel.evaluate import domain
from ...kernel.history.game import Game
from ...kernel.history.machines import Machine
from ...logic.induction import Store, cells_of
from ...smt.effort import Effort, Level
from ..problem import Problem
from ..reductions.queries import Asking
from .finiteness import caps_for, listed_for
from .moves import Moves, chain, fewest, promising
from .samples import Sample, Sampler
from .sides import Sides, facts_in, mentions

_CHANGING = (Role.CELL, Role.DRAW)
_MOST_OPTIONS = 12
_UNROLLED = 3
# For each level: the sizes of the sorts, the samples of each size, and the positions of a game.
_SIZES = {Level.QUICK: range(1, 4), Level.STEADY: range(1, 7), Level.FULL: range(2, 12)}
_SAMPLES = {Level.QUICK: 4, Level.STEADY: 8, Level.FULL: 12}
_POINTS = {Level.QUICK: 8, Level.STEADY: 16, Level.FULL: 32}
_POSITIONS = {Level.QUICK: 3_000, Level.STEADY: 10_000, Level.FULL: 40_000}


def _playable(sides: Sides) -> dict[int, Machine]:
    """The machines of Low whose answers a world settles."""
    if isinstance(sides.problem.low, Erring) or not sides.highs:
        return {}
    return {i: each for i, each in enumerate(sides.lows) if each.members and not each.draws}


def _wins(sides: Sides, strategy: UserStrategy, most: int) -> bool:
    with suppress(Undecided, Rejected):
        return Game(sides.lows, sides.highs, strategy, most).is_won(strategy.moves)
    return False


def _shortened(sides: Sides, strategy: UserStrategy, most: int) -> UserStrategy:
    game = Game(sides.lows, sides.highs, strategy, most)

    def wins(moves: Moves) -> bool:
        game.visited = 0
        with suppress(Undecided):
            return game.is_won(moves)
        return False

    return strategy._replace(moves=fewest(strategy.moves, wins))


def two_worlds(problem: Problem, effort: Effort) -> Iterator[UserStrategy]:
    """Worlds in which High's cells and answers stay equal, from the search that has no memory."""
    sides, most = Sides(problem), _POSITIONS[effort.level]
    plain = [m for machine in sides.highs for m in machine.members if is_plain(m)]
    others = [term for machine in sides.highs for term in _moving(machine)]
    facts = tuple(dict.fromkeys((*plain, *map(Element, facts_in(others, _CHANGING)))))
    exactly = (*plain, *(Element(_as_queries(term)) for term in others if mentions(term, *HIDDEN)))
    for index, low in _playable(sides).items():
        told = (*filter(is_plain, low.members), *map(Element, facts_in(_moving(low))))
        missing = [
            m for m in told if not problem.steps.plain(m, facts, Asking.ANYWHERE, effort.aside())
        ]
        attempts = [(member, facts, [{s: s for s in low.queries}]) for member in missing]
        if effort.level > Level.QUICK and missing:
            attempts += ((member, exactly, calls) for member, calls in _unrolled(low))
        for member, highs, calls in attempts:
            if found := problem.refuter.refute(member, highs, effort):
                found = problem.refuter.minimised(found, highs)
                asked = [{s: value_in(found.query, name) for s, name in c.items()} for c in calls]
                strategy = _told_apart(sides, found, [Move(index, q, 1, ()) for q in asked])
                if _wins(sides, strategy, most):
                    yield _shortened(sides, strategy, most)


def _moving(machine: Machine) -> list[Term]:
    """Its terms, but for those of members that have neither a cell nor a draw."""
    plain = {term for member in machine.members if is_plain(member) for term in member.terms}
    kept = {term for cell in machine.cells for term in cell.terms}
    return [term for term in machine.terms if term in kept or term not in plain]


def _as_queries(term: Term) -> Term:
    """Two worlds must then agree on it whatever its cells and draws are."""
    changing = symbols_of([term], *_CHANGING)
    return substitute(term, {s: var(Symbol(s.name, s.sort, Role.QUERY)) for s in changing})


def _unrolled(low: Machine) -> Iterator[tuple[Member, list[dict[Symbol, Symbol]]]]:
    """Each member at each of the first few calls, with the names of the queries so far."""
    store, calls = Store(cells_of([low], []), fresh=True), []
    for number in range(min(_UNROLLED, low.budget or _UNROLLED)):
        calls.append({s: Symbol(f"{s.name} {number}", s.sort, s.role) for s in low.queries})
        during = store.call(low, {s: var(name) for s, name in calls[-1].items()}, {})
        for member in low.members:
            if not is_plain(member) and (term := substitute(member.terms[0], during)).secret:
                yield Element(term), list(calls)


def _told_apart(sides: Sides, found: Counterexample, asked: Sequence[Move]) -> UserStrategy:
    first, names = asked[-1], sides.lows[asked[-1].machine].queries
    choices = (domain(s.sort, found.structure) or [first.query[s]] for s in names)
    every = (dict(zip(names, each, strict=True)) for each in itertools.product(*choices))
    others = (first._replace(query=query) for query in every if query != first.query)
    options = [first, *itertools.islice(others, _MOST_OPTIONS)]
    moves = (*chain(sides, asked), *promising(sides, options, 64))
    silent = tuple(range(len(sides.highs)))
    return UserStrategy(found.structure, (found.actual, found.other), moves, silent, {}, {})


def games(problem: Problem, effort: Effort) -> Iterator[UserStrategy]:
    """Solves the game on small structures, the smallest first."""
    sides, level = Sides(problem), effort.level
    told = [any(t.hard or mentions(t, *HIDDEN) for t in each.terms) for each in sides.highs]
    silent = tuple(index for index, tells in enumerate(told) if not tells)
    playable = _playable(sides)
    if not playable or any(each.draws for each in itertools.compress(sides.highs, told)):
        return
    caps = caps_for(sides, sides.highs, effort)
    for sampler in map(partial(Sampler, sides), _SIZES[level]):
        options = [
            Move(index, query, 1, ())
            for index, machine in playable.items()
            for query in sampler.queries(machine)[:_MOST_OPTIONS]
        ]
        moves = promising(sides, options, 4 * _POINTS[level])
        samples = itertools.islice(sampler.neighbourhoods(_POINTS[level]), _SAMPLES[level])
        for sample in map(sampler.admitted, samples):
            structure, worlds = sampler.realised(sample)
            heard = ((i, each) for i, each in enumerate(sides.highs) if i not in silent)
            listed = {i: qs for i, m in heard if (qs := listed_for(sampler, m, structure, worlds))}
            strategy = UserStrategy(structure, worlds, moves, silent, listed, caps)
            if len(worlds) > 1 and _wins(sides, strategy, _POSITIONS[level]):
                small = _smallest(sides, sampler, sample, strategy, _POSITIONS[level])
                for whole, own in sampler.completions(small.structure, small.worlds, effort):
                    yield small._replace(structure=whole, worlds=own)


def _smallest(
    sides: Sides, sampler: Sampler, sample: Sample, strategy: UserStrategy, most: int
) -> UserStrategy:
    strategy = _shortened(sides, strategy, most)
    for point in reversed(sample.points):
        fewer = sample._replace(points=tuple(each for each in sample.points if each is not point))
        structure, worlds = sampler.realised(fewer)
        smaller = strategy._replace(structure=structure, worlds=worlds)
        if len(worlds) > 1 and _wins(sides, smaller, most):
            sample, strategy = fewer, smaller
    return strategy
