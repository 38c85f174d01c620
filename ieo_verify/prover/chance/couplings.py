"""The search for a coupling: which calls to make, and which of Low's draws High's can stand for."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ...core.draws import behind, law_of
from ...core.evidence import Query, Witness
from ...core.evidence.chance import Ask, Coupling, Match
from ...core.formulas import equal
from ...core.matching import match
from ...core.sorts import alike, join
from ...core.terms import Op, Symbol, subterms
from ...core.traversal import functions_of, substitute
from ...core.worlds import Structure
from ...kernel.chance.additive import Additive, blurs, linear, unshared
from ...kernel.chance.couplings import Coupled, check_order, coupled, told
from ...kernel.chance.sources import Source, sources
from ...kernel.errors import Rejected
from ...kernel.evaluate import evaluate
from ...kernel.form import check_witness, cost
from ...logic.knowledge import assumed
from ...logic.obligations import Obligation
from ...smt.effort import Effort, Level
from ..loops import search as loops
from ..problem import Problem
from ..reductions import budgets, by_solving, by_terms, estimates
from .matrices import Room

_MOST_TRIED = {Level.QUICK: 8, Level.STEADY: 24, Level.FULL: 64}
_MOST_ASKS = 3
_PLAIN = (by_terms.search, estimates.search, by_solving.search, loops.search, budgets.search)


def couplings(
    problem: Problem, effort: Effort, position: int, runs: int | None, room: Room
) -> Iterator[Coupling]:
    low, highs = sources(problem.low)[position], sources(problem.high)
    plain = [Ask(i, calls) for i, calls in room.items() if calls and not highs[i].draws]
    tried = (
        (asks, matches)
        for asks in _asks(low, highs, room)
        for matches in _matchings(low, highs, asks)
    )
    for asks, matches in itertools.islice(tried, _MOST_TRIED[effort.level]):
        with suppress(Rejected):
            pair = coupled(low, highs, (*asks, *plain), matches)
            same = Obligation("one law", assumed(problem.spec.assumptions), pair.same_laws)
            if not problem.validity.holds([same], effort.aside(Level.STEADY)):
                continue
            # The dearer searches are for the likeliest pairs: those with the fewest calls.
            depth = effort if len(asks) <= 1 else effort.aside(Level.QUICK)
            if witness := _witness(problem, depth, pair):
                spent = (cost(witness.plans, i) for i in itertools.count(1))
                used = [ask._replace(times=n) for ask, n in zip(plain, spent, strict=False) if n]
                if len(used) < len(plain):
                    witness = _witness(problem, depth, coupled(low, highs, (*asks, *used), matches))
                if witness:
                    yield Coupling(position, runs, (*asks, *used), matches, witness)


def _witness(problem: Problem, effort: Effort, pair: Coupled) -> Witness | None:
    plain = replace(problem, low=pair.low, high=pair.high)
    for search in _PLAIN:
        for witness in search(plain, effort):
            with suppress(Rejected):
                check_witness(pair.low, pair.high, witness)
                check_order(pair, witness)
                return witness
    return None


def _asks(low: Source, highs: Sequence[Source], room: Room) -> Iterator[tuple[Ask, ...]]:
    """Calls to the sources with draws, the fewest first."""
    each = [
        ask
        for position, source in enumerate(highs)
        if source.draws and room[position] != 0
        for query in _queries(low, source)
        for ask in _scalings(low, source, Ask(position, query=query))
    ]
    for count in range(min(_MOST_ASKS, max(len(low.members), len(low.draws))) + 1):
        for asks in itertools.combinations_with_replacement(each, count):
            calls = {a.source: sum(b.times for b in asks if b.source == a.source) for a in asks}
            most = {i: room[i] or math.inf if highs[i].is_fresh else 1 for i in calls}
            if all(calls[i] <= most[i] for i in calls):
                yield asks


def _queries(low: Source, high: Source) -> list[Query]:
    """Those at which High applies a function as Low does; failing that, Low's own."""
    frozen = {symbol: told(symbol) for symbol in (*low.queries, *low.draws)}
    mine, theirs = (
        [term for term in subterms(*behind(source.terms)) if term.op is Op.APPLY and term.secret]
        for source in (low, high)
    )
    found: dict[Query, None] = {}
    for pattern, term in itertools.product(theirs, mine):
        values = match(pattern, substitute(term, frozen), high.queries)
        if values is not None and not any(each.secret for each in values.values()):
            moved = (s for s in high.queries if values.get(s, told(s)) is not told(s))
            found[tuple((symbol, values[symbol]) for symbol in moved)] = None
    return list(found) or [()]


def _scalings(low: Source, high: Source, ask: Ask) -> Iterator[Ask]:
    """With each noisy member brought to the scale of some noise in Low; then as it is."""
    wanted, _ = blurs(low.terms)
    options = []
    for position, member in enumerate(high.members):
        form = dict(zip(high.terms, unshared(high.terms), strict=True))[member.terms[0]]
        if form and form.law != "gumbel":
            scales = dict.fromkeys(_scale(form, blur) for blur in wanted if blur.law == form.law)
            options += [[(position, s, math.ceil(form.spread / s**2)) for s in scales]] * bool(
                scales
            )
    for chosen in itertools.product(*options) if options else ():
        scales_chosen = tuple((position, scale) for position, scale, _ in chosen)
        yield ask._replace(times=max(times for *_, times in chosen), scales=scales_chosen)
    yield ask


def _scale(have: Additive, want: Additive) -> Fraction:
    """Of the noise that makes the one a multiple of the other."""
    mine, theirs = linear(want.signal), linear(have.signal)
    shared = (theirs[term] / mine[term] for term in mine if term in theirs and term.secret)
    return next(iter(want.noise.values())) * next(shared, 1)


def _matchings(
    low: Source, highs: Sequence[Source], asks: Sequence[Ask]
) -> Iterator[tuple[Match, ...]]:
    """Each draw is matched if it can be, and with a draw of its own name if there is one."""
    theirs = [
        (a, h, d) for a, ask in enumerate(asks) for h, d in enumerate(highs[ask.source].draws)
    ]
    options: list[list[Match]] = []
    for position, draw in enumerate(low.draws):
        ranked = sorted(theirs, key=lambda each: each[2].name != draw.name.partition("#")[0])
        options.append([Match(position, a, h) for a, h, other in ranked if _may_match(draw, other)])

    def extended(chosen: tuple[Match, ...], position: int) -> Iterator[tuple[Match, ...]]:
        if position == len(options):
            yield chosen
            return
        for each in options[position]:
            if all(each[1:] != earlier[1:] for earlier in chosen):
                yield from extended((*chosen, each), position + 1)
        yield from extended(chosen, position + 1)

    return itertools.islice(extended((), 0), len(low.draws) + 2)


def _may_match(one: Symbol, two: Symbol) -> bool:
    mine, theirs = law_of(one), law_of(two)
    if mine.name != theirs.name or not alike(one.sort, two.sort):
        return False
    pairs = zip(mine.parameters, theirs.parameters, strict=True)
    known = [(a, b) for a, b in pairs if not (a.free or b.free or functions_of([a, b]))]
    return all(evaluate(equal(a, b), Structure(), {}) for a, b in known if join(a.sort, b.sort))
