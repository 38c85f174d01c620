"""The search for a refutation by budget: more variants of a world than High has queries.

A few variants are found one by one. For many, sorts are enlarged to an element for each variant,
and a function may see only which of its arguments belong to the same variant. Functions like that,
found for two or three variants, usually serve for any number; the kernel checks.
"""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.evidence import VARIANT, Family
from ...core.formulas import conjoin, connected, disjoin, equal, negate
from ...core.runs import from_runs
from ...core.shapes import Part, parts, queries_of, terms_of
from ...core.sorts import BOOL, INT, REAL, Sort, Uninterpreted, Vector, is_numeric
from ...core.terms import Function, Op, Role, Symbol, Term, apply, build, literal, make, var
from ...core.traversal import functions_of, substitute, symbols_of, transform
from ...core.worlds import Table, parameters_of, value_in
from ...kernel.evaluate import constant
from ...lemmas.attempts import about_all_of
from ...lemmas.normal import Normaliser
from ...logic.knowledge import assumed, compatible, for_every_query, identical, in_world, twin
from ...smt.effort import Effort, Level
from ...smt.models import LADDER, Pins, models, table_term
from ...smt.read_model import Model
from ..problem import Problem
from ..reductions.algebra.rewriting import any_value
from .base_world import split

_MOST_LISTED = 12
_MOST_CHOICES = 8


@dataclass(frozen=True)
class _Design:
    """A family in which solver unknowns stand for the details, to be found on `sample` variants."""

    variant: Mapping[Symbol, Term]
    query: Mapping[Symbol, Term]
    key: tuple[Symbol, ...]
    sample: int
    enlarged: frozenset[Sort] = frozenset()
    functions: Mapping[Function, Term] | None = None  # over `parameters_of` each


def search(problem: Problem, effort: Effort) -> Iterator[Family]:
    if effort.level is Level.QUICK:
        return
    low, high, background = problem.low, problem.high, problem.world
    spec, lows, highs = problem.spec, parts(low), parts(high)
    everything, terms = assumed(spec.assumptions), terms_of(low, high)
    # A sort that the variants enlarge brings in whatever is assumed of all its elements.
    sorts = {symbol.sort for symbol in symbols_of(terms) if isinstance(symbol.sort, Uninterpreted)}
    seeds = (*terms, *about_all_of(sorts, everything))
    assumptions = connected(everything, seeds) if background else everything
    roots = (*terms, *assumptions)
    for touched, asking, count in itertools.islice(_choices(lows, highs), _MOST_CHOICES):
        own = terms_of(*(member for i in asking for member in lows[i].members))
        for design in _designs(count, own, roots, queries_of(low, high)):
            formulas = _formulas(design, [lows[i] for i in asking], highs, touched, assumptions)
            pins = Pins({sort.name: design.sample + 1 for sort in design.enlarged})
            ladder = LADDER[1:2] if design.enlarged else LADDER[2:]
            found = models(problem.validity.solver, effort, formulas, pins, ladder)
            for model in itertools.islice(found, 3):
                structure, base = split(_at_full_size(model, design, count), background)
                variant = {s: _filled(term, model) for s, term in design.variant.items()}
                variant = {s: t for s, t in variant.items() if t is not _filled(var(s), model)}
                query = {s: _filled(term, model) for s, term in design.query.items()}
                yield Family(structure, base, count, variant, query, design.key, touched, asking)


def _choices(
    lows: Sequence[Part], highs: Sequence[Part]
) -> Iterator[tuple[tuple[int, ...], tuple[int, ...], int]]:
    """Parts of High that the variants change, parts of Low that can afford to ask, and how many."""
    # The more parts a variant may change, the easier it is to find.
    for size in reversed(range(1, min(len(highs), _MOST_CHOICES))):
        for touched in itertools.combinations(range(1, len(highs)), size):
            count = 1 + sum(highs[i].budget or 0 for i in touched)
            able = [i for i, part in enumerate(lows) if part.members]
            for asking in dict.fromkeys([*((i,) for i in able), tuple(i for i in able if i)]):
                if sum(lows[i].budget or count for i in asking) >= count:
                    yield touched, asking, count


def _designs(
    count: int, own: Sequence[Term], roots: Sequence[Term], asked: Sequence[Symbol]
) -> Iterator[_Design]:
    hidden = symbols_of(roots, Role.SECRET, Role.DECOY)
    keys = symbols_of(own, Role.QUERY) or tuple(asked)
    for key in (s for s in keys if isinstance(s.sort, Uninterpreted) or s.sort in (INT, REAL)):
        near = {key.sort, *(symbol.sort for symbol in symbols_of(own, Role.SECRET))}
        far = near | {s.sort for s in hidden} | {f.result for f in functions_of(roots)}
        for plain, sorts in itertools.product(
            (True, False), dict.fromkeys(map(frozenset, (near, far)))
        ):
            enlarged = frozenset(sort for sort in sorts if isinstance(sort, Uninterpreted))
            variant = {s: _patterned(s, enlarged) for s in hidden}
            query = {s: _numbered(s.sort) if s == key else _unknown(s, 0) for s in asked}
            functions = {
                f: _by_equalities(f, enlarged, key.sort, plain) for f in functions_of(roots)
            }
            sample = min(count, 3 if len(enlarged) < 4 else 2)
            yield _Design(variant, query, (key,), sample, enlarged, functions)
    if count <= _MOST_LISTED:
        for chosen in dict.fromkeys([tuple(asked), keys, *((s,) for s in keys)]):
            variant = {s: _listed(s, count) for s in hidden}
            yield _Design(variant, {s: _listed(s, count) for s in asked}, chosen, count)


def _unknown(symbol: Symbol, number: int, sort: Sort | None = None) -> Term:
    return var(Symbol(f"{symbol.name} {number}", sort or symbol.sort, Role.ARBITRARY))


def _listed(symbol: Symbol, count: int) -> Term:
    term = _unknown(symbol, count - 1)
    for i in reversed(range(count - 1)):
        term = build(Op.IF, equal(var(VARIANT), literal(i)), _unknown(symbol, i), term)
    return term


def _numbered(sort: Sort) -> Term:
    """The variant's own element of the sort. Element 0 belongs to no variant."""
    number = build(Op.ADD, var(VARIANT), literal(1))
    return make(Op.CAST, (number,), sort) if isinstance(sort, Uninterpreted) else number


def _patterned(symbol: Symbol, enlarged: frozenset[Sort]) -> Term:
    if symbol.sort in enlarged or symbol.sort in (INT, REAL):
        shared = literal(0, symbol.sort) if symbol.sort in enlarged else _unknown(symbol, 0)
        return build(Op.IF, _unknown(symbol, 1, BOOL), _numbered(symbol.sort), shared)
    return _unknown(symbol, 0)


def _by_equalities(function: Function, enlarged: frozenset[Sort], key: Sort, plain: bool) -> Term:
    """The function through a new one, which sees only which of the variants' elements are equal.

    A `plain` one is the easiest to read: a vector is zero, but for a 1 at a variant's own query.
    """
    args = [var(symbol) for symbol in parameters_of(function)]
    numbers = [
        make(Op.CAST, (a,), INT) if a.sort in enlarged else a
        for a in args
        if a.sort in (*enlarged, key)
    ]
    seen = [arg for arg in args if arg.sort not in (*enlarged, key)]
    seen += (equal(a, b) for a, b in itertools.combinations([literal(0), *numbers], 2))
    if (
        plain
        and len(numbers) > 1
        and isinstance(function.result, Vector)
        and is_numeric(function.result)
    ):
        own = conjoin(
            [
                negate(equal(numbers[0], literal(0))),
                *(equal(numbers[0], other) for other in numbers[1:]),
            ]
        )
        spike = from_runs([(0, function.result.length - 1), (1, 1)])
        return build(Op.IF, own, constant(spike, function.result), any_value(function.result))
    result = INT if function.result in enlarged else function.result
    value = apply(
        Function(f"{function.name} by equalities", tuple(a.sort for a in seen), result), *seen
    )
    if function.result not in enlarged:
        return value
    number = literal(0)
    for position, arg in enumerate(numbers):
        number = build(Op.IF, equal(value, literal(position)), build(Op.FLOOR, arg), number)
    return make(Op.CAST, (number,), function.result)


def _formulas(
    design: _Design,
    asking: Sequence[Part],
    highs: Sequence[Part],
    touched: Sequence[int],
    assumptions: Sequence[Term],
) -> list[Term]:
    def at(terms: Mapping[Symbol, Term], i: int) -> dict[Symbol, Term]:
        return {s: substitute(term, {VARIANT: literal(i)}) for s, term in terms.items()}

    formulas = list(assumptions)
    formulas += (
        equal(var(s), literal(0, s.sort)) for s in design.variant if s.sort in design.enlarged
    )
    for i in range(design.sample):
        query = at(design.query, i)
        probes = conjoin(equal(var(s), query[s]) for s in design.key)
        needs = [in_world(formula, 1) for formula in assumptions]
        for index, part in enumerate(highs):
            same = conjoin(map(identical, part.members))
            needs.append(for_every_query(disjoin([probes, same]) if index in touched else same))
        needs += (substitute(negate(conjoin(map(compatible, p.members))), query) for p in asking)
        for earlier in (at(design.query, j) for j in range(i)):
            needs.append(negate(conjoin(equal(query[s], earlier[s]) for s in design.key)))
        world = {twin(s): var(twin(s, 0)) for s in symbols_of(needs, Role.DECOYS)}
        world |= {twin(s): term for s, term in at(design.variant, i).items()}
        formulas += (substitute(need, world) for need in needs)

    def unfold(term: Term) -> Term:
        if term.op is not Op.APPLY or not design.functions:
            return term
        given = dict(zip(parameters_of(term.ref), term.args, strict=True))
        return substitute(design.functions[term.ref], given)

    return [transform(formula, unfold) for formula in formulas]


def _at_full_size(model: Model, design: _Design, count: int) -> Model:
    if not design.functions:
        return replace(model, sizes={**model.sizes, **{s.name: count + 1 for s in design.enlarged}})
    model = replace(model, tables={f: _by_exceptions(f, t) for f, t in model.tables.items()})
    tables = {f: Table({}, _filled(term, model)) for f, term in design.functions.items()}
    return Model(
        {**model.sizes, **{sort.name: count + 1 for sort in design.enlarged}}, tables, model.values
    )


def _by_exceptions(function: Function, table: Table) -> Table:
    """The table as its commonest value and the rows that differ."""
    if table.otherwise is not None or not table.rows:
        return table
    usual = statistics.mode(table.rows.values())
    rows = {row: value for row, value in table.rows.items() if value != usual}
    return Table(rows, constant(usual, function.result))


def _filled(term: Term, model: Model) -> Term:
    """The term with the model's values and tables written in."""

    def fill_in(node: Term) -> Term:
        if node.op is Op.SYMBOL and node.ref.role is not Role.BOUND:
            return constant(value_in(model.values, node.ref), node.sort)
        if node.op is Op.APPLY:
            return table_term(model.tables.get(node.ref, Table()), node.ref, node.args, constant)
        return node

    return Normaliser()(transform(term, fill_in))
