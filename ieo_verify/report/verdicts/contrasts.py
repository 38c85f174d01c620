"""What a refutation shows: two worlds, and what each oracle answers in them.

Every answer here is computed by the kernel from the worlds; none is taken on trust.
"""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...core.evidence import VARIANT, Counterexample, Family
from ...core.shapes import Element, Like, Member, Shape, available, parts, queries_of, terms_of
from ...core.sorts import Sort
from ...core.spec import Spec
from ...core.terms import HIDDEN, Function, Op, Role, Symbol, subterms
from ...core.traversal import functions_of, substitute, symbols_of
from ...core.worlds import Structure, Value, World, value_in
from ...kernel.answers import Setting, answer
from ...kernel.errors import Undecided
from ...kernel.evaluate import constant, domain, evaluate
from ...language import show, show_shape

_QUERIES = 4  # with more, one query is shown as an example


@dataclass(frozen=True)
class Row:
    """Something named, with its value in each world.

    A set that cannot be listed is its description, and what the kernel cannot compute is None.
    """

    name: str
    sort: Sort
    values: tuple[Value | None, ...]
    query: Mapping[Symbol, Value]


@dataclass(frozen=True)
class Contrast:
    structure: Structure
    query: Mapping[Symbol, Value]
    secrets: tuple[Row, ...]
    incidental: tuple[Row, ...]  # secrets that differ only for the worlds to meet the assumptions
    applications: tuple[Row, ...]  # what the secrets make of the spec's functions, at `query`
    high: tuple[Row, ...]
    low: tuple[Row, ...]
    every_query: bool  # whether `high` lists all the queries that there are
    publics: tuple[Symbol, ...]
    functions: tuple[Function, ...]  # those whose tables tell more than the rows do


def contrast(
    spec: Spec,
    low: Shape,
    high: Sequence[Member],
    evidence: Counterexample,
    *,
    one_query: bool = False,
) -> Contrast:
    """The rows for a counterexample, against these members of High."""
    structure, worlds = evidence.structure, (evidence.actual, evidence.other)
    terms = terms_of(evidence.member, *high)
    query = {s: value_in(evidence.query, s) for s in queries_of(evidence.member, *high)}

    def row(member: Member, at: Mapping[Symbol, Value]) -> Row:
        values = tuple(_answer(member, structure, world, at) for world in worlds)
        asked = {symbol: at[symbol] for symbol in queries_of(member)}
        return Row(show_shape(member, spec), member.sort, values, asked)

    queries = {member: None if one_query else _every_query(member, structure) for member in high}
    mentioned = set(symbols_of(terms_of(low, *high), *HIDDEN))
    secrets = {
        s: Row(s.name, s.sort, values, {})
        for s in spec.symbols.values()
        if s.role in HIDDEN
        for values in [tuple(_secret(world, s) for world in worlds)]
        if s in mentioned or len(set(values)) > 1
    }
    bearing = [s for s in secrets if s in mentioned or len(_tied(spec, s, mentioned)) > 1]
    applied = [term for term in subterms(*terms) if term.op is Op.APPLY]
    closed = [term for term in applied if not symbols_of([term], Role.BOUND)]
    shown = {member.term for member in (evidence.member, *high) if isinstance(member, Element)}
    varies = [
        t for t in closed if not one_query and len(_every_query(Element(t), structure) or ()) != 1
    ]
    tabled = {term.ref for term in applied if term in varies or term not in closed}
    return Contrast(
        structure,
        query,
        tuple(secrets[s] for s in bearing),
        tuple(row for s, row in secrets.items() if s not in bearing),
        tuple(row(Element(term), query) for term in closed if term not in shown),
        tuple(row(member, at) for member in high for at in queries[member] or [query]),
        (row(evidence.member, query),),
        all(found is not None for found in queries.values()),
        symbols_of(terms, Role.PUBLIC),
        tuple(function for function in functions_of(terms) if function in tabled),
    )


def first_variant(low: Shape, family: Family) -> Counterexample:
    """The base world against variant 0, at that variant's query."""
    given = {**family.base, VARIANT: 0}
    query = {s: evaluate(term, family.structure, given) for s, term in family.query.items()}
    changed = {s: evaluate(term, family.structure, given) for s, term in family.variant.items()}
    worlds = (family.base, {**family.base, **changed})
    asking = [member for part in family.asking for member in parts(low)[part].members]
    asking = asking or list(available(low))
    at = {symbol: value_in(query, symbol) for symbol in queries_of(low)}
    differing = (
        m for m in asking if len({_answer(m, family.structure, w, at) for w in worlds}) > 1
    )
    return Counterexample(family.structure, *worlds, query, next(differing, asking[0]))


def _tied(spec: Spec, secret: Symbol, mentioned: set[Symbol]) -> set[Symbol]:
    """The mentioned secrets to which assumptions lead from this one, by way of no other of them.

    With two or more, the secret explains how those can come apart.
    """
    groups = [set(symbols_of([each.formula], *HIDDEN)) for each in spec.assumptions]
    reached = {secret}
    while new := set().union(*(g for g in groups if g & reached - mentioned)) - reached:
        reached |= new
    return reached & mentioned


def _answer(
    member: Member, structure: Structure, world: World, query: Mapping[Symbol, Value]
) -> Value | None:
    value = None
    with contextlib.suppress(Undecided):
        value = answer(member, structure, world, query)
    if value is None and isinstance(member, Like):
        asked = {symbol: constant(given, symbol.sort) for symbol, given in query.items()}
        condition = substitute(Setting(world).put(member.condition), asked)
        return f"{{{member.variable.name} | {show(condition)}}}"
    return value


def _secret(world: World, symbol: Symbol) -> Value:
    value = value_in(world, symbol)
    return frozenset(value) if symbol.role is Role.DECOYS else value


def _every_query(member: Member, structure: Structure) -> list[dict[Symbol, Value]] | None:
    symbols = queries_of(member)
    domains = [found for s in symbols if (found := domain(s.sort, structure)) is not None]
    if len(domains) < len(symbols) or math.prod(map(len, domains)) > _QUERIES:
        return None
    return [dict(zip(symbols, values, strict=True)) for values in itertools.product(*domains)]
