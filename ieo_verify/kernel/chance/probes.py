"""What both kinds of refutation share: the calls to Low, and the sources of High that are blind."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence

from ...core.draws import behind, draws_in
from ...core.evidence.chance import Probe
from ...core.formulas import conjoin, forall
from ...core.shapes import Element, Member
from ...core.spec import Spec
from ...core.terms import HIDDEN, Role, Symbol, Term, var
from ...core.traversal import substitute, symbols_of
from ...core.worlds import Structure, Value, World, value_in
from ..answers import Setting, identical
from ..errors import Undecided, require
from ..evaluate import domain, inhabits
from ..replay import admits
from ..residual import settle
from .additive import is_continuous
from .sources import Source, source_at

MOST_QUERIES = 256


def every_query(source: Source, structure: Structure) -> list[dict[Symbol, Value]]:
    domains = [domain(symbol.sort, structure) or () for symbol in source.queries]
    if not 0 < math.prod(map(len, domains)) <= MOST_QUERIES:
        raise Undecided("the queries are too many to list")
    return [dict(zip(source.queries, row, strict=True)) for row in itertools.product(*domains)]


def check_worlds(spec: Spec, structure: Structure, worlds: Sequence[World]) -> tuple[Term, ...]:
    require(all(s.role in HIDDEN for world in worlds for s in world), "a world sets a query")
    return admits(spec, structure, *worlds)


def check_probes(lows: tuple[Source, ...], probes: Sequence[Probe], structure: Structure) -> None:
    """They fit Low's budgets, and their answers are independent."""
    for probe in probes:
        source_at(lows, probe.source)
        require(probe.times is None or probe.times > 0, "no calls")
        for symbol, value in probe.query.items():
            fits = symbol.role is Role.QUERY and inhabits(value, symbol.sort, structure)
            require(fits, f"the value of {symbol.name} is no query")
    for position, source in enumerate(lows):
        own = [probe for probe in probes if probe.source == position]
        calls = sum(probe.times or math.inf for probe in own)
        require(source.budget is None or calls <= source.budget, "Low has too few calls")
        if not source.is_fresh and calls > 1:
            asked = [[value_in(probe.query, s) for s in source.queries] for probe in own]
            distinct = calls == len(own) and all(asked.count(each) == 1 for each in asked)
            require(source.is_keyed and distinct, "Low's calls share a draw")


def listed_terms(source: Source) -> list[Term]:
    """Of the members that must be answered exactly, those with finitely many outcomes."""
    exact = (member.term for member in source.members if type(member) is Element)
    return [term for term in exact if not any(map(is_continuous, draws_in([term])))]


def as_variables(terms: Iterable[Term]) -> dict[Symbol, Term]:
    return {d: var(Symbol(f"draw {d.name}", d.sort, Role.BOUND)) for d in draws_in(terms)}


def blind(source: Source, structure: Structure, worlds: Sequence[World]) -> tuple[Term, ...]:
    """Its answers and its laws are the same in all the worlds, whatever is asked and drawn."""
    laws = map(Element, behind(source.terms)[len(source.terms) :])
    return same_in([*source.members, *laws], structure, worlds)


def same_in(
    members: Iterable[Member], structure: Structure, worlds: Sequence[World]
) -> tuple[Term, ...]:
    """Raises Rejected, or returns what the kernel could not enumerate."""
    first, *others = map(Setting, worlds)
    same = conjoin(identical(member, first, other) for member in members for other in others)
    same = substitute(same, as_variables([same]))
    closed = forall(symbols_of([same], Role.QUERY, Role.BOUND), same)
    return settle(closed, structure, "High tells the worlds apart")
