"""Lower bounds by exhaustion: where worlds and queries are few, the whole game is played out."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ...core.evidence.bounds import Exhaustion, LowerBound, Question, Split
from ...core.shapes import Like, Part, has_candidates, queries_of, terms_of, truths_of
from ...core.sorts import REAL, Sort, Uninterpreted, Vector, is_numeric, item_of
from ...core.terms import Role, Symbol, subterms
from ...core.traversal import functions_of, symbols_of
from ...core.worlds import Table, Value, World
from ...kernel.answers import answer
from ...kernel.bounds.exhaustion import Game
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation, domain
from ...smt.effort import Effort, Level
from ..counterexamples.base_world import Background
from ..problem import Problem
from .boxes import boxes
from .concrete import Concrete, concrete, constants

_MOST_WORLDS = 1024
_MOST_QUERIES = 256
_MOST_PLAYED = 128
_MOST_STRUCTURES = 64
_MOST_NUMBERS = 32
_EVALUATIONS = {Level.QUICK: 500, Level.STEADY: 5_000, Level.FULL: 50_000}
"""Of a member at a query in a world. A game gets as many moves."""

Heard = tuple[tuple[Hashable, ...], ...]
"""For each part of an oracle, its answer to each query."""


def search(problem: Problem, effort: Effort) -> Iterator[LowerBound]:
    if (first := concrete(problem)) is None or problem.world is None:
        return
    left = _EVALUATIONS.get(effort.level, 0)
    for background in _backgrounds(first, problem.world):
        claim = Concrete(problem, *background)
        worlds, queries = _listed(claim)
        both = zip(queries, (*claim.low, *claim.high), strict=True)
        left -= len(worlds) * sum(len(each) * len(part.members) for each, part in both)
        if left < 0 or not all(queries):
            return
        try:
            yield from _Table(claim, queries, _EVALUATIONS[effort.level]).bounds(
                filter(claim.admits, worlds)
            )
        except Undecided:
            return


def _backgrounds(claim: Concrete, first: Background) -> Iterator[Background]:
    """After the known one, others for the finite functions, public values and sets of decoys."""
    yield first
    structure, base = first
    members = (member for part in (*claim.low, *claim.high) for member in part.members)
    terms, draw = (*terms_of(*members), *claim.conditions), random.Random(0)
    seen = [first]
    for _ in range(_MOST_STRUCTURES):
        publics, tables, world = dict(structure.publics), dict(structure.tables), dict(base)
        for symbol in symbols_of(terms, Role.PUBLIC, Role.DECOYS):
            if (values := domain(symbol.sort, structure)) and symbol.role is Role.PUBLIC:
                publics[symbol] = draw.choice(values)
            elif values:
                world[symbol] = draw.choice([(), tuple(values)])
        for function in functions_of(terms):
            *inputs, values = (
                domain(s, structure) or () for s in (*function.parameters, function.result)
            )
            if values and 0 < math.prod(map(len, inputs)) <= _MOST_QUERIES:
                rows = itertools.product(*inputs)
                tables[function] = Table({row: draw.choice(values) for row in rows})
        if (drawn := (replace(structure, publics=publics, tables=tables), world)) not in seen:
            seen.append(drawn)
            yield drawn


def _listed(claim: Concrete) -> tuple[list[World], list[list[World]]]:
    """Worlds, and the queries to each part of Low and High: none if there are too many."""
    secrets = [s for s in claim.secrets if not isinstance(s.sort, Uninterpreted)]
    numeric = [secret for secret in secrets if is_numeric(secret.sort)]
    numbers: dict[Symbol, Sequence[Value]] = {}
    for secret in numeric:  # one by one, since each world is tested anyway
        if box := boxes(claim, [secret], claim.conditions, _MOST_NUMBERS).get(secret):
            bounded = box.high - box.low <= _MOST_NUMBERS
            least = math.ceil(box.low if bounded else max(box.low, min(box.start, box.high - 2)))
            length = secret.sort.length if isinstance(secret.sort, Vector) else 3
            numbers[secret] = range(least, math.floor(box.high) + 1)[: None if bounded else length]
    worlds = _assignments(claim, secrets, numbers, _MOST_WORLDS)
    # Queries range a little past the secrets' values and the vectors' indices.
    terms = terms_of(*(member for part in claim.high for member in part.members))
    marks = [0, *(number for values in numbers.values() for number in values)]
    marks += (t.sort.length - 1 for t in subterms(*terms) if isinstance(t.sort, Vector))
    whole = range(min(marks) - 1, max(marks) + 2)[:_MOST_QUERIES]
    halves = sorted([*whole, *(number + Fraction(1, 2) for number in whole)])
    queries = []
    for part in (*claim.low, *claim.high):
        asked = queries_of(*part.members)
        ranges = {
            s: halves if s.sort == REAL else whole for s in asked if item_of(s.sort) == s.sort
        }
        queries.append(_assignments(claim, asked, ranges, _MOST_QUERIES))
    return worlds, queries


def _assignments(
    claim: Concrete, symbols: Sequence[Symbol], numbers: Mapping[Symbol, Sequence[Value]], most: int
) -> list[World]:
    def values(symbol: Symbol, sort: Sort) -> Sequence[Value]:
        if not isinstance(sort, Vector):
            return domain(sort, claim.structure) or numbers.get(symbol, ())
        entries = values(symbol, sort.item)
        few = sort.length < most.bit_length() and len(entries) ** sort.length <= most
        return list(itertools.product(entries, repeat=sort.length)) if few else ()

    each = [values(symbol, symbol.sort) for symbol in symbols]
    if math.prod(map(len, each)) > most:
        return []
    return [dict(zip(symbols, chosen, strict=True)) for chosen in itertools.product(*each)]


class _Table:
    """What both oracles answer at the listed queries."""

    def __init__(self, claim: Concrete, queries: Sequence[Sequence[World]], moves: int) -> None:
        self._claim, self._moves = claim, moves
        self._low, self._high = queries[: len(claim.low)], queries[len(claim.low) :]
        self._questions = [
            Question(part, constants(query))
            for part, each in enumerate(self._low)
            for query in each
        ]

    def bounds(self, worlds: Iterable[World]) -> Iterator[LowerBound]:
        """One for each set of worlds that High's free members agree on, if the adversary wins."""
        claim = self._claim
        cells: dict[Hashable, dict[tuple[Heard, tuple[Hashable, ...]], World]] = {}
        for world in worlds:
            free, *high = self._heard(claim.high, self._high, world, truths=False)
            low = itertools.chain(*self._heard(claim.low, self._low, world, truths=True))
            cells.setdefault(free, {}).setdefault((tuple(high), tuple(low)), world)
        for cell in cells.values():
            rows = list(cell)
            if len(rows) > _MOST_PLAYED:  # keep one for each of Low's behaviours
                rows = list({low: (high, low) for high, low in rows}.values())
            if len(rows) <= _MOST_PLAYED:
                yield from self._played([cell[row] for row in rows], *zip(*rows, strict=True))

    def _heard(
        self, parts: Sequence[Part], queries: Sequence[Sequence[World]], world: World, truths: bool
    ) -> Heard:
        """With `truths`, also what a set of candidates is about."""
        structure, whole = self._claim.structure, {**self._claim.base, **world}

        def told(part: Part, query: World) -> Iterator[Hashable]:
            valuation = Valuation(structure, {**whole, **query})
            for member in part.members:
                if (value := answer(member, structure, whole, query)) is None:
                    raise Undecided("a set cannot be listed")
                yield value
                yield from map(valuation.of, member.exposed if isinstance(member, Like) else ())
                if truths and has_candidates(member):
                    yield from map(valuation.of, truths_of(member))

        pairs = zip(parts, queries, strict=True)
        return tuple(tuple(tuple(told(part, query)) for query in each) for part, each in pairs)

    def _played(
        self, worlds: Sequence[World], high: Sequence[Heard], low: Sequence[Sequence[Hashable]]
    ) -> Iterator[LowerBound]:
        claim, patterns = self._claim, list(map(constants, worlds))
        known: dict[Hashable, bool] = {}

        def apart(question: int, i: int, j: int) -> bool:
            key = question, low[i][question], low[j][question]
            if key not in known:
                asked = [self._questions[question]]
                known[key] = key[1] != key[2] and claim.tells_apart(patterns[i], patterns[j], asked)
            return known[key]

        def game(questions: Sequence[int]) -> Game:
            parts = [self._questions[question].part for question in questions]
            return Game(parts, splits, lambda n, i, j: apart(questions[n], i, j), self._moves)

        def lost(played: Game, among: Iterable[int]) -> bool:
            return played.lost(frozenset(among), [part.budget for part in claim.low], claim.budgets)

        splits, kept = _splits(high), list(range(len(worlds)))
        asked = list(range(len(self._questions)))
        if not lost(whole := game(asked), kept):
            return
        with suppress(Undecided):  # then it stays as large as it is
            for spare in reversed(kept):
                kept = fewer if lost(whole, fewer := [i for i in kept if i != spare]) else kept
            for spare in reversed(asked):
                asked = (
                    fewer if lost(game(fewer := [i for i in asked if i != spare]), kept) else asked
                )
        argument = Exhaustion(
            tuple(claim.pattern(patterns[i]) for i in kept), _splits([high[i] for i in kept])
        )
        yield claim.bound(argument, [self._questions[i] for i in asked])


def _splits(heard: Sequence[Heard]) -> tuple[tuple[Split, ...], ...]:
    """From each world's answers: for each part, the ways in which a query divides the worlds."""

    def split(answers: Sequence[Hashable]) -> Split:
        first: dict[Hashable, int] = {}
        return tuple(first.setdefault(each, i) for i, each in enumerate(answers))

    by_part = zip(*heard, strict=True)
    return tuple(tuple(dict.fromkeys(map(split, zip(*part, strict=True)))) for part in by_part)
