"""The method that looks for two worlds which Low puts further apart than High can."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from random import Random

from ...core.draws import draws_in
from ...core.evidence.chance import Divergence, Event, Measure, Probe
from ...core.formulas import equal
from ...core.runs import from_entries
from ...core.shapes import Element
from ...core.sorts import INT, REAL, Vector
from ...core.terms import Op, Role, Symbol, Term, build, is_vector, literal, var
from ...core.worlds import Structure, Value, World, value_in
from ...kernel.chance.additive import additive, is_continuous
from ...kernel.chance.divergences import Distance, Query, Worlds, total
from ...kernel.chance.probes import MOST_QUERIES, blind, every_query
from ...kernel.chance.simulators import allowed_error
from ...kernel.chance.sources import Source, sources
from ...kernel.errors import Rejected, Undecided
from ...kernel.evaluate import constant, evaluate
from ...smt.effort import Effort, Level
from ..counterexamples.base_world import accepted
from ..problem import Problem
from .worlds import Pool, contrasted, sampled, situated

_TRIALS = {Level.QUICK: 4, Level.STEADY: 24, Level.FULL: 96}
_MOST_PAIRED = 6
_SAMPLES = 60
_MOST_SAMPLED = 32  # entries of a draw
_RADIUS = Fraction(1, 1000)


def search(problem: Problem, effort: Effort) -> Iterator[Divergence]:
    """Worlds that High cannot tell apart at all say the most, so they come first."""
    if allowed_error(problem.low):
        return
    with suppress(Undecided):
        later: list[_Trial] = []
        for pool in _pools(problem, effort):
            for actual, other in itertools.combinations(pool.worlds[:_MOST_PAIRED], 2):
                later.append(_Trial(problem, effort, Worlds(pool.structure, actual, other), pool))
                yield from later[-1].by(Measure.LAW)
                later.append(_Trial(problem, effort, Worlds(pool.structure, other, actual), pool))
        for measure, trial in itertools.product(list(Measure)[1:], later):
            yield from trial.by(measure)


def _pools(problem: Problem, effort: Effort) -> Iterator[Pool]:
    yield from contrasted(problem, effort)
    if effort.level > Level.QUICK:
        yield from situated(problem, effort)
    yield from sampled(problem, [(0,), (1,)], _TRIALS[effort.level])
    for budget in {source.budget or 2 for source in sources(problem.low) if not source.is_fresh}:
        inputs = min(budget, MOST_QUERIES)
        yield from sampled(problem, [(0,) * inputs, (1,) * inputs], _TRIALS[Level.QUICK])


def queries_for(source: Source, pool: Pool) -> list[dict[Symbol, Value]]:
    with suppress(Undecided):
        return every_query(source, pool.structure)
    return [{symbol: value_in(pool.query, symbol) for symbol in source.queries}]


def is_blind(problem: Problem, source: Source, structure: Structure, *worlds: World) -> bool:
    with suppress(Undecided):
        check = partial(blind, source, structure, worlds)
        return accepted(problem.validity, Effort(Level.QUICK), check)
    return False


class _Trial:
    def __init__(self, problem: Problem, effort: Effort, worlds: Worlds, pool: Pool) -> None:
        self._problem, self._effort, self._worlds, self._pool = problem, effort, worlds, pool
        self._is_blind = cache(lambda source: is_blind(problem, source, *worlds))
        self._event = cache(self._find_event)

    def by(self, measure: Measure) -> Iterator[Divergence]:
        with suppress(Undecided):
            near, unseeing = self._high(measure)
            if near is None:
                return
            found = Divergence(*self._worlds, measure, (), unseeing)
            lows, probes, far = sources(self._problem.low), list[Probe](), list[Distance]()
            for position, source in enumerate(lows):
                for probe, distance in self._probes(measure, position, source):
                    if distance is None:
                        probes, far = [], []
                    probes.append(probe)
                    far.append(distance)
                    if (reached := total(far)) is None or near < reached:
                        yield replace(found, probes=tuple(probes))
                        return
            for position, source in enumerate(lows):
                endless = (
                    source.budget is None and source.is_fresh and measure is not Measure.SUPPORT
                )
                if (endless or measure is Measure.LAW) and (shown := self._event(source)):
                    probe = Probe(position, shown[0], 1 if measure is Measure.LAW else None)
                    yield replace(found, probes=(probe,), event=shown[1])

    def _high(self, measure: Measure) -> tuple[Distance, tuple[int, ...]]:
        near, unseeing = [], []
        for position, source in enumerate(sources(self._problem.high)):
            distance = None
            with suppress(Rejected, Undecided):
                distance, _ = self._worlds.at_most(measure, source)
            if distance is None and source.draws and self._is_blind(source):
                unseeing.append(position)
            elif distance is None:
                return None, ()
            else:
                near.append(distance)
        return total(near), tuple(unseeing)

    def _probes(
        self, measure: Measure, position: int, source: Source
    ) -> list[tuple[Probe, Distance]]:
        """All the budget at the best query; or, where draws are fixed, one call at each."""
        adds_up = measure not in (Measure.LAW, Measure.SUPPORT)
        times = source.budget if adds_up and source.is_fresh else 1
        found = []
        for query in queries_for(source, self._pool):
            with suppress(Undecided):
                probe = Probe(position, query, times)
                if (distance := self._worlds.probed(measure, source, probe)) is None:
                    return [(probe, None)]
                found += [(probe, distance)] * (distance > 0)
        found.sort(key=lambda each: -float(each[1]))
        return found[: source.budget if source.is_keyed else 1]

    def _find_event(self, source: Source) -> tuple[Query, Event] | None:
        for position, member in enumerate(source.members):
            draws = draws_in(member.terms)
            smooth = draws and all(map(is_continuous, draws)) and not additive(member.terms[0])
            short = all(d.sort.length <= _MOST_SAMPLED for d in draws if isinstance(d.sort, Vector))
            for query in queries_for(source, self._pool) if smooth and short else ():
                if type(member) is Element and (found := self._growing(member.term, query)):
                    return query, Event(position, *found, _RADIUS)
        return None

    def _growing(self, term: Term, query: Query) -> tuple[Symbol, Term, tuple[Value, ...]] | None:
        """A test that no sampled draws pass in the other world alone, and some in the actual."""
        structure, *worlds = self._worlds
        draws, random = draws_in([term]), Random(0)
        differing = []
        for trial in range(_SAMPLES):
            centre = tuple(_noise(draw, random, 2 ** (trial % 5)) for draw in draws)
            given = {**query, **dict(zip(draws, centre, strict=True))}
            one, two = (evaluate(term, structure, {**world, **given}) for world in worlds)
            differing += [(centre, one, two)] * (one != two)
        answer = Symbol("answer", term.sort, Role.ANSWER)
        for centre, one, two in differing[:_MOST_PAIRED]:
            for test in _tests(var(answer), one, two):
                passes = [
                    [evaluate(test, structure, {answer: v}) for v in each[1:]] for each in differing
                ]
                if [False, True] not in passes:
                    return answer, test, centre
        return None


def _noise(draw: Symbol, random: Random, reach: int) -> Value:
    def entry() -> Fraction:
        return Fraction(2 * random.randrange(-50, 50) * reach + 1, 97)

    if isinstance(draw.sort, Vector):
        return from_entries(entry() for _ in range(draw.sort.length))
    return entry()


def _tests(answer: Term, one: Value, two: Value) -> Iterator[Term]:
    """Each is passed by the first value, and not by the second."""
    if is_vector(answer):
        for place, pair in enumerate(itertools.islice(zip(one, two, strict=True), _MOST_SAMPLED)):
            yield from _tests(build(Op.INDEX, answer, literal(place)), *pair)
    elif one != two:
        if answer.sort != REAL:
            yield equal(answer, constant(one, answer.sort))
        if answer.sort in (INT, REAL):
            middle = literal(Fraction(float(one + two) / 2).limit_denominator(1000))
            yield build(Op.GT if one > two else Op.LT, answer, middle)
