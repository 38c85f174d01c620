"""Reductions in two stages: first a secret that High is made from, and then Low from that.

The first stage is found and proved once for all the Lows that can use it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...core.evidence import Answer, Step
from ...core.shapes import Element, Member, queries_of, terms_of
from ...core.sorts import is_numeric
from ...core.terms import Op, Role, Symbol, Term, build, is_vector, subterms, var
from ...core.traversal import is_ground, substitute, symbols_of
from ...logic.obligations import Truth
from .reduction import Reduction

_MOST_MIDDLES = 8

Find = Callable[[Member, tuple[Member, ...]], Reduction | None]


def has_choices(high: Sequence[Member]) -> bool:
    """Whether High takes numbers, so that how it is asked decides what it tells."""
    return any(is_numeric(symbol.sort) for symbol in queries_of(*high))


def middles(high: Sequence[Member]) -> list[Term]:
    """Secret numbers that High may give, the most telling first.

    They are its own subterms, and the softmax and the ranking of each vector that it starts from.
    """
    found: list[Term] = []
    asked: set[Symbol] = set()
    for term in subterms(*terms_of(*high)):
        if term.secret and is_numeric(term.sort) and is_ground(term):
            if term.op in (Op.SYMBOL, Op.APPLY):
                asked |= term.free
                readings = (Op.SOFTMAX, Op.ARGSORT) if is_vector(term) else ()
                found += (term, *(build(op, term) for op in readings))
            elif asked.issuperset(symbols_of([term], Role.QUERY)):
                found.append(term)
    new = (term for term in dict.fromkeys(found) if Element(term) not in high)
    return [term for term in new if not symbols_of([term], Role.DECOY, Role.DECOYS)][:_MOST_MIDDLES]


def in_two_stages(
    low: Member, high: tuple[Member, ...], first: Find, second: Find
) -> Iterator[tuple[tuple[Answer, ...], Step]]:
    """`first` finds a middle term from High, and `second` finds Low once that is known."""
    plain = tuple(member for member in high if not has_choices([member]))
    for middle in (each for each in map(Element, middles(high)) if each != low):
        if last := second(low, (middle, *plain)):
            truth = Truth(last.answers)
            wanted = [answer.symbol for answer in last.answers if answer.member == middle]
            found = {symbol: first(Element(truth.of(var(symbol))), high) for symbol in wanted}
            stages = {symbol: stage for symbol, stage in found.items() if stage}
            if wanted and len(stages) == len(wanted):
                yield from _composed(stages, last)


def _composed(
    stages: Mapping[Symbol, Reduction], last: Reduction
) -> Iterator[tuple[tuple[Answer, ...], Step]]:
    """Nothing, if more than one step has unknowns: their names would clash."""
    values = {symbol: stage.step.values[0] for symbol, stage in stages.items()}
    answers = {a.symbol: a for stage in stages.values() for a in stage.answers}
    for answer in (each for each in last.answers if each.symbol not in stages):
        query = tuple((symbol, substitute(term, values)) for symbol, term in answer.query)
        answers.setdefault(answer.symbol, replace(answer, query=query))
    step = last.step.with_terms(lambda term: substitute(term, values))
    solving, *more = [s for s in (*(r.step for r in stages.values()), step) if s.unknowns] or [step]
    if not more:
        yield tuple(answers.values()), replace(step, unknowns=solving.unknowns, fits=solving.fits)
