"""Names for what loops bring into a plan: first apart from each other, and in the end plain."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...core.evidence import Answer, Halving, Loop, Plan
from ...core.terms import Symbol, Term, var
from ...core.traversal import substitute
from .rounds import Finding, named

Names = Mapping[Symbol, Symbol]


def apart(number: int, finding: Finding) -> Finding:
    """With names that no finding with another number has."""
    symbols = (each.symbol for each in (*finding.loop.results, *finding.answers))
    names = {symbol: replace(symbol, name=f"{symbol.name} {number}") for symbol in symbols}
    known = {term: _term(value, names) for term, value in finding.known.items()}
    return Finding(_loop(finding.loop, names), known, _answers(finding.answers, names))


def plainly(plan: Plan) -> Plan:
    results = [result.symbol for loop in plan.loops for result in loop.results]
    bases = [answer.symbol for answer in plan.answers if answer.symbol.name.startswith("base")]
    names = _numbered("found", results) | _numbered("base", bases)
    return replace(
        plan,
        answers=_answers(plan.answers, names),
        loops=tuple(_loop(loop, names) for loop in plan.loops),
        steps=tuple(step.with_terms(lambda term: _term(term, names)) for step in plan.steps),
    )


def _numbered(stem: str, symbols: Sequence[Symbol]) -> dict[Symbol, Symbol]:
    numbered = enumerate(symbols, 1)
    return {old: named(f"{stem}{n}" if symbols[1:] else stem, old.sort) for n, old in numbered}


def _loop(loop: Loop, outer: Names) -> Loop:
    """Its own answers are numbered afresh."""
    names = {**outer, **_numbered("reply", [answer.symbol for answer in loop.answers])}
    answers = _answers(loop.answers, names)
    if isinstance(loop, Halving):
        symbol, below = names.get(loop.symbol, loop.symbol), _term(loop.below, names)
        return replace(loop, symbol=symbol, answers=answers, below=below)
    halvings = tuple(each for h in loop.halvings if isinstance(each := _loop(h, {}), Halving))
    results = (
        replace(result, symbol=names[result.symbol], value=_term(result.value, names))
        for result in loop.results
    )
    return replace(loop, answers=answers, halvings=halvings, results=tuple(results))


def _answers(answers: Sequence[Answer], names: Names) -> tuple[Answer, ...]:
    return tuple(replace(each, symbol=names.get(each.symbol, each.symbol)) for each in answers)


def _term(term: Term, names: Names) -> Term:
    return substitute(term, {old: var(new) for old, new in names.items()})
