"""One call of a coupling, as a pair of oracles without draws, for an ordinary witness.

Low's query, and the draws that the simulator makes, are values that it is told. High's draws are
secrets, and a matched draw of Low is the same secret.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...core.draws import law_of
from ...core.evidence import Witness
from ...core.evidence.chance import Ask, Match
from ...core.formulas import conjoin, equal
from ...core.shapes import Both, Element, Like, Limit, Listed, Member, Ordered, Shape
from ...core.sorts import alike, join
from ...core.terms import Op, Role, Symbol, Term, build, var
from ...core.traversal import substitute
from ..errors import require
from ..vocabulary import Place, check_term
from .additive import scaled, unshared
from .sources import Source, source_at, with_term


class Coupled(NamedTuple):
    low: Shape
    high: Shape
    same_laws: Term  # must follow from the assumptions
    late: frozenset[Symbol]  # the simulator's draws whose laws it first has to find out


def told(symbol: Symbol) -> Term:
    return var(Symbol(symbol.name, symbol.sort, Role.ARBITRARY))


def coupled(
    low: Source, highs: tuple[Source, ...], asks: Sequence[Ask], matches: Sequence[Match]
) -> Coupled:
    """Raises Rejected."""
    heard: list[Member] = [m for s in highs if s.budget is None and not s.draws for m in s.members]
    limited: list[Shape] = []
    calls: list[dict[Symbol, Term]] = []
    for position, ask in enumerate(asks):
        source = source_at(highs, ask.source)
        require(ask.times > 0, "no calls")
        calls.append(_call(source, ask, f"@{position + 1}" * bool(position)))
        if source.draws:
            heard += (_at(member, calls[-1]) for member in _rescaled(source, ask))
        else:
            limited.append(Limit(Ordered(source.members), ask.times, ()))
    values = {symbol: told(symbol) for symbol in (*low.queries, *low.draws)}
    pairs = [_pair(low, highs, asks, match) for match in matches]
    for (mine, theirs), match in zip(pairs, matches, strict=True):
        values[mine] = calls[match.ask][theirs]
    distinct = {mine for mine, _ in pairs}, {values[mine] for mine, _ in pairs}
    require(all(len(each) == len(matches) for each in distinct), "a draw is matched twice")
    same = [
        _same_law(low, mine, values, theirs, calls[match.ask])
        for (mine, theirs), match in zip(pairs, matches, strict=True)
    ]
    wanted, late = [_at(member, values) for member in low.members], set[Symbol]()
    for draw in (draw for draw in low.draws if not values[draw].secret):
        parameters = [substitute(term, values) for term in law_of(draw).parameters]
        wanted += map(Element, parameters)
        if any(term.secret or term.hard or term.free & late for term in parameters):
            late.add(values[draw].ref)
    asked = (term for ask in asks for _, term in ask.query)
    require(all(late.isdisjoint(term.free) for term in asked), "a query needs a later draw")
    high: Shape = Ordered(tuple(heard))
    for each in limited:
        high = Both(high, each)
    return Coupled(Ordered(tuple(wanted)), high, conjoin(same), frozenset(late))


def check_order(pair: Coupled, witness: Witness) -> None:
    """The steps cost no calls, so they can be run for the laws, and again once all is drawn."""
    for plan in witness.plans:
        asked = (term for answer in plan.answers for _, term in answer.query)
        for term in (*asked, *(term for loop in plan.loops for term in loop.terms)):
            require(pair.late.isdisjoint(term.free), "a query needs a later draw")


def _call(source: Source, ask: Ask, suffix: str) -> dict[Symbol, Term]:
    values = {symbol: told(symbol) for symbol in source.queries}
    for symbol, term in ask.query:
        require(symbol in source.queries, "the source has no such query")
        check_term(term, Place.REDUCTION, symbol.sort)
        known = all(s.role in (Role.PUBLIC, Role.ARBITRARY) for s in term.free)
        require(known and not term.hard, "the simulator cannot work a query out")
        values[symbol] = term
    return values | {d: var(Symbol(d.name + suffix, d.sort, Role.SECRET)) for d in source.draws}


def _rescaled(source: Source, ask: Ask) -> list[Member]:
    """The mean of n answers has 1/n of a normal's variance, and more noise can be added to that.

    Laplace noise of scale b has scale B once noise of scale B is added, with chance 1 - b²/B².
    """
    found = list(source.members)
    forms = dict(zip(source.terms, unshared(source.terms), strict=True))
    for position, scale in ask.scales:
        member = source.members[position] if 0 <= position < len(found) else None
        form = forms[member.term] if isinstance(member, Element) else None
        require(form and form.law != "gumbel", "the member is no signal with added noise")
        assert form is not None
        require(all(law_of(draw).keys is None for draw in form.noise), "the noise is not fresh")
        averaged = ask.times if form.law == "normal" else 1
        require(scale**2 * averaged >= form.spread, "the calls leave more noise than that")
        noise = scaled(scale, var(next(iter(form.noise))))
        found[position] = Element(build(Op.ADD, form.signal, noise))
    return found


def _pair(
    low: Source, highs: tuple[Source, ...], asks: Sequence[Ask], match: Match
) -> tuple[Symbol, Symbol]:
    require(0 <= match.ask < len(asks) and 0 <= match.low < len(low.draws), "no such draw")
    theirs = highs[asks[match.ask].source].draws
    require(0 <= match.high < len(theirs), "no such draw")
    return low.draws[match.low], theirs[match.high]


def _same_law(
    low: Source,
    mine: Symbol,
    values: Mapping[Symbol, Term],
    theirs: Symbol,
    call: Mapping[Symbol, Term],
) -> Term:
    one, two = law_of(mine), law_of(theirs)
    require(one.name == two.name and alike(mine.sort, theirs.sort), "two draws differ in law")
    if two.keys is None:
        together = one.keys is None or low.is_keyed
    else:
        keys = {substitute(key, call) for key in two.keys}
        together = one.keys is not None and {substitute(key, values) for key in one.keys} == keys
    require(together or low.demand == 1, "two draws are not made again on the same calls")
    pairs = list(zip(one.parameters, two.parameters, strict=True))
    require(all(join(a.sort, b.sort) for a, b in pairs), "two draws differ in law")
    return conjoin(equal(substitute(a, values), substitute(b, call)) for a, b in pairs)


def _at(member: Member, values: Mapping[Symbol, Term]) -> Member:
    match member:
        case Element(term):
            return with_term(member, substitute(term, values))
        case Listed(truths, decoys):
            return Listed(tuple(substitute(term, values) for term in truths), decoys)
        case Like(variable, subject, condition):
            return Like(variable, substitute(subject, values), substitute(condition, values))
