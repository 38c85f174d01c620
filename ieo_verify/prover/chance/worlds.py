"""Worlds to try a refutation on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from random import Random
from typing import NamedTuple

from ...core.draws import behind, draws_in, has_draws
from ...core.formulas import connected, equal
from ...core.runs import from_runs
from ...core.shapes import Element, Member
from ...core.sorts import BOOL, INT, Enumeration, Sort, Uninterpreted, Vector
from ...core.spec import Assumption
from ...core.terms import Function, Op, Role, Symbol, Term, literal, make, subterms, var
from ...core.traversal import substitute, symbols_of
from ...core.worlds import Structure, Table, Value, World, default, parameters_of
from ...kernel.chance.sources import Source, sources
from ...kernel.errors import Undecided
from ...kernel.evaluate import constant
from ...kernel.reals import log
from ...kernel.replay import admits
from ...logic.knowledge import assumed, in_world, twin
from ...smt.effort import Effort
from ...smt.models import Pins, models
from ...smt.read_model import Model
from ..counterexamples.base_world import accepted, split
from ..problem import Problem
from .signals import holding, largest_certain, situations

_MOST_SOLVED = 12  # worlds that z3 is asked for at once
_FREE_ENTRIES = 4  # of a sampled vector; the rest are equal
_ODDS = (1, 1, 2, 3, 10, 100, 1000)
_SHARES = (0, Fraction(1, 10), Fraction(1, 3), Fraction(1, 2), Fraction(2, 3), Fraction(9, 10), 1)
_NUMBERS = (0, 0, 1, 1, 2, 3, -1)


class Pool(NamedTuple):
    structure: Structure
    worlds: tuple[World, ...]
    query: dict[Symbol, Value]  # one worth asking, where they cannot all be listed


def _terms(among: Sequence[Source]) -> tuple[Term, ...]:
    return tuple(term for source in among for term in source.terms)


def _certain(among: Sequence[Source]) -> tuple[Member, ...]:
    """Members without draws, such that worlds which agree on them give the sources one law."""
    plain = [m for source in among for m in source.members if not has_draws(m)]
    drawn = [t for source in among for m in source.members if has_draws(m) for t in m.terms]
    return tuple(dict.fromkeys([*plain, *(Element(t) for t in largest_certain(drawn) if t.secret)]))


def contrasted(problem: Problem, effort: Effort) -> Iterator[Pool]:
    """Two worlds that differ behind Low; and agree behind as much of High as they can."""
    lows, highs = sources(problem.low), sources(problem.high)
    noiseless = [
        Element(substitute(term, {d: constant(default(d.sort), d.sort) for d in draws}))
        for term in _terms(lows)
        if (draws := draws_in([term]))
    ]
    differing = dict.fromkeys(m for m in (*_certain(lows), *noiseless) if m.terms[0].secret)
    endless = [source for source in highs if source.budget is None]
    plain = tuple(m for source in highs for m in source.members if not has_draws(m))
    for held in dict.fromkeys([_certain(highs), (*plain, *_certain(endless)), plain]):
        for member in (member for member in differing if member not in held):
            if found := problem.refuter.refute(member, tuple(dict.fromkeys(held)), effort.aside()):
                yield Pool(found.structure, (found.actual, found.other), dict(found.query))


def situated(problem: Problem, effort: Effort) -> Iterator[Pool]:
    """A world for each situation, where the secrets matter through a few values."""
    with suppress(Undecided):
        terms = _terms((*sources(problem.low), *sources(problem.high)))
        signals, table = situations(problem.validity, terms)
        hidden = [signal for signal in signals if signal.secret]
        values = list(
            dict.fromkeys(
                tuple(v for s, v in zip(signals, row, strict=True) if s.secret) for row in table
            )
        )
        structure, base = problem.world or (Structure(), {})
        if len(values) > 1 and all(signal.op is Op.SYMBOL for signal in hidden):
            named = (dict(zip((s.ref for s in hidden), row, strict=True)) for row in values)
            worlds = ({**base, **each} for each in named)
            yield Pool(structure, tuple(w for w in worlds if _admitted(problem, structure, w)), {})
        elif len(values) > 1:
            values = values[:_MOST_SOLVED]
            wanted = [in_world(holding(hidden, row), w) for w, row in enumerate(values)]
            wanted += assumed(_related(problem, hidden), len(values))
            asked = {symbol.name for symbol in symbols_of(signals, Role.QUERY)}
            solver, ladder = problem.validity.solver, [(1, len(values))]
            for model in models(solver, effort.aside(), wanted, Pins(), ladder, asked):
                yield _pool(problem, model, len(values))
                break


def _related(problem: Problem, terms: Sequence[Term]) -> list[Assumption]:
    near = set(connected([each.formula for each in problem.spec.assumptions], terms))
    return [each for each in problem.spec.assumptions if each.formula in near]


def _pool(problem: Problem, model: Model, count: int) -> Pool:
    parts = [split(model, problem.world, world) for world in range(count)]
    query = {s: value for s, value in model.values.items() if s.role is Role.QUERY}
    return Pool(parts[0][0], tuple(world for _, world in parts), query)


def _admitted(problem: Problem, structure: Structure, *worlds: World) -> bool:
    return accepted(problem.validity, Effort(), lambda: admits(problem.spec, structure, *worlds))


def sampled(problem: Problem, patterns: Sequence[tuple[int, ...]], trials: int) -> Iterator[Pool]:
    """Seeded worlds. Each has a pattern: which of a few random models it follows at each input."""
    terms = behind(_terms((*sources(problem.low), *sources(problem.high))))
    for seed in range(trials):
        pool = _pool(problem, _Sample(terms, patterns, seed).model(), len(patterns))
        with suppress(Undecided):
            if _admitted(problem, pool.structure, *pool.worlds):
                yield pool


class _Sample:
    """World w has element w for each secret of a declared sort, and functions look that up."""

    def __init__(
        self, terms: Sequence[Term], patterns: Sequence[tuple[int, ...]], seed: int
    ) -> None:
        self._terms, self._patterns, self._random = terms, patterns, Random(seed)
        self._asked = {symbol.sort for symbol in symbols_of(terms, Role.QUERY)}
        scored = any(term.op is Op.SOFTMAX for term in subterms(*terms))
        # The logs of whole numbers have rational shares.
        styles: list[Sequence[Value]] = [_NUMBERS, _SHARES, *[list(map(log, _ODDS))] * (4 * scored)]
        self._reals = styles[-1 - seed % len(styles)]

    def model(self) -> Model:
        count, inputs = len(self._patterns), len(self._patterns[0])
        applied = [t for t in subterms(*self._terms) if t.op is Op.APPLY and t.secret]
        sorts = {t.sort for t in subterms(*self._terms) if isinstance(t.sort, Uninterpreted)}
        sizes = {sort.name: inputs if sort in self._asked else count for sort in sorts}
        values: dict[Symbol, Value] = {}
        for symbol in symbols_of(self._terms, Role.SECRET):
            own = symbol.sort in sorts - self._asked
            variants = self._variants(symbol.sort, sizes)
            for world, pattern in enumerate(self._patterns):
                values[twin(symbol, world)] = world if own else variants[pattern[0]]
        functions = dict.fromkeys(term.ref for term in applied)
        tables = {f: table for f in functions if (table := self._table(f, sizes))}
        return Model(sizes, tables, values)

    def _table(self, function: Function, sizes: dict[str, int]) -> Table | None:
        declared = [p for p in parameters_of(function) if isinstance(p.sort, Uninterpreted)]
        model = next((p for p in declared if p.sort not in self._asked), None)
        place = next((p for p in declared if p.sort in self._asked), None)
        if model is None:
            return None
        variants = [constant(v, function.result) for v in self._variants(function.result, sizes)]
        each = [_cases(place, [variants[v] for v in pattern]) for pattern in self._patterns]
        return Table({}, _cases(model, each))

    def _variants(self, sort: Sort, sizes: dict[str, int]) -> list[Value]:
        """Those of a vector often differ from the first in one entry only."""
        count = max(map(max, self._patterns)) + 1
        if not isinstance(sort, Vector):
            return [self._scalar(sort, sizes) for _ in range(count)]
        free = min(sort.length, _FREE_ENTRIES)
        rows = [[self._scalar(sort.item, sizes) for _ in range(free)] for _ in range(count)]
        for row in rows[1:] if self._random.randrange(2) else ():
            kept = self._random.randrange(free)
            row[:] = [*rows[0][:kept], row[kept], *rows[0][kept + 1 :]]
        lengths = [1] * (free - 1) + [sort.length - free + 1]
        return [from_runs(zip(row, lengths, strict=True)) for row in rows]

    def _scalar(self, sort: Sort, sizes: dict[str, int]) -> Value:
        if isinstance(sort, Enumeration | Uninterpreted):
            count = len(sort.members) if isinstance(sort, Enumeration) else sizes.get(sort.name, 1)
            return self._random.randrange(count)
        palette = (False, True) if sort == BOOL else _NUMBERS if sort == INT else self._reals
        return self._random.choice(palette)


def _cases(element: Symbol | None, values: Sequence[Term]) -> Term:
    """The value whose position is the element's number."""
    result = values[0]
    for number, value in enumerate(values) if element else ():
        if element and value is not values[0]:
            test = equal(var(element), literal(number, element.sort))
            result = make(Op.IF, (test, value, result), value.sort)
    return result
