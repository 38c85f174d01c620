"""Making a counterexample small, one simplification at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ...core.evidence import Counterexample
from ...core.runs import extremes, from_runs, has_entries, runs_of
from ...core.sorts import REAL, Sort, Uninterpreted, Vector, item_of
from ...core.terms import Function, Role, Symbol, Term
from ...core.worlds import Structure, Table, Value, World, default, value_in
from ...kernel.errors import Rejected
from ...kernel.evaluate import domain
from ...kernel.reals import bounded

_MOST_ATTEMPTS = 80
_PLAIN_DENOMINATORS = (1, 2, 4, 5, 8, 10)


def minimised(
    found: Counterexample, replay: Callable[[Counterexample], Iterable[Term]]
) -> Counterexample:
    """A simplification is kept if the kernel accepts it and leaves nothing new for a solver."""
    shown = set(replay(found))

    def stands(proposal: Counterexample) -> bool:
        try:
            return shown.issuperset(replay(proposal))
        except Rejected:
            return False

    attempts = 0
    for simplify in (
        _fewer_differences,
        _fewer_decoys,
        _plainer_values,
        _fewer_elements,
        _rounder,
        _clear_winners,
    ):
        failed = 0
        while attempts < _MOST_ATTEMPTS:
            # After a success the earlier proposals would come again, and mostly fail again.
            proposal = next((p for i, p in enumerate(simplify(found)) if i == failed), None)
            if proposal is None:
                break
            attempts += 1
            if stands(proposal):
                found = proposal
            else:
                failed += 1
    return replace(found, actual=_sparse(found.actual), other=_sparse(found.other))


def _sparse(world: World) -> World:
    return {symbol: value for symbol, value in world.items() if value != value_in({}, symbol)}


def _symbols(found: Counterexample) -> list[Symbol]:
    return list({**found.actual, **found.other})


def _fewer_differences(found: Counterexample) -> Iterator[Counterexample]:
    for symbol in _symbols(found):
        if value_in(found.actual, symbol) != value_in(found.other, symbol):
            yield replace(found, other={**found.other, symbol: value_in(found.actual, symbol)})


def _fewer_decoys(found: Counterexample) -> Iterator[Counterexample]:
    for symbol in (s for s in _symbols(found) if s.role is Role.DECOYS):
        first, second = value_in(found.actual, symbol), value_in(found.other, symbol)
        for value in dict.fromkeys(first + second):
            actual = {**found.actual, symbol: tuple(v for v in first if v != value)}
            other = {**found.other, symbol: tuple(v for v in second if v != value)}
            yield replace(found, actual=actual, other=other)


def _plainer_values(found: Counterexample) -> Iterator[Counterexample]:
    """The default in the actual world; for elements, by swapping two of them everywhere."""
    for symbol in (s for s in _symbols(found) if s.role is not Role.DECOYS):
        value, plain = value_in(found.actual, symbol), default(symbol.sort)
        if value != plain and value == value_in(found.other, symbol):
            yield replace(
                found, actual={**found.actual, symbol: plain}, other={**found.other, symbol: plain}
            )
        elif value != plain and isinstance(symbol.sort, Uninterpreted):
            first = next(
                s for s in _symbols(found) if s.sort == symbol.sort and s.role is not Role.DECOYS
            )
            if symbol == first:
                yield from _renumbered(found, symbol.sort.name, {0: value, value: 0}, None)


def _fewer_elements(found: Counterexample) -> Iterator[Counterexample]:
    for name, size in found.structure.sizes.items():
        for gone in reversed(range(size) if size and size > 1 else ()):
            assert size is not None
            moved = {e: max(0, e - 1) for e in range(gone, size)}
            yield from _renumbered(found, name, moved, gone)


def _renumbered(
    found: Counterexample, name: str, moved: Mapping[int, int], gone: int | None
) -> Iterator[Counterexample]:
    """With the elements of one sort renamed, and the rows for the one that is `gone` dropped."""
    sort, structure = Uninterpreted(name), found.structure
    sizes = dict(structure.sizes)
    size = sizes.get(name, 1) or 1
    tables = {f: _spelled_out(f, table, structure) for f, table in structure.tables.items()}
    for function, table in tables.items():
        kept = {
            row: value
            for row, value in table.rows.items()
            if (sort, gone) not in zip(function.parameters, row, strict=True)
        }
        tables[function] = Table(kept, table.otherwise)
    if gone is not None:
        sizes[name] = size - 1
    narrowed = replace(found, structure=Structure(sizes, tables, structure.publics))
    yield _mapped(narrowed, lambda value, s: moved.get(value, value) if s == sort else value)


def _spelled_out(function: Function, table: Table, structure: Structure) -> Table:
    """The table with a row for every argument, if they are few and it relies on the default."""
    domains = [domain(sort, structure) for sort in function.parameters]
    if table.otherwise is not None or None in domains:
        return table
    rows = list(itertools.islice(itertools.product(*(d or () for d in domains)), 65))
    return (
        Table(dict.fromkeys(rows, default(function.result)) | dict(table.rows))
        if len(rows) < 65
        else table
    )


def _clear_winners(found: Counterexample) -> Iterator[Counterexample]:
    """A tie for the first place makes a reader think that the argument needs one."""
    tied: dict[Value, None] = {}

    def note(value: Value, sort: Sort) -> Value:
        rational = isinstance(value, tuple) and all(isinstance(e, int | Fraction) for e in value)
        if rational and item_of(sort) == REAL and value.count(max(value)) > 1:
            tied[value] = None
        return value

    def raised(value: Value, sort: Sort, vector: Value, lead: Fraction) -> Value:
        if item_of(sort) != REAL or value != vector:
            return value
        first = vector.index(max(vector))
        return (*vector[:first], bounded(vector[first] + lead), *vector[first + 1 :])

    _mapped(found, note)
    for vector, lead in itertools.product(tied, (Fraction(1), Fraction(1, 1000))):
        yield _mapped(found, partial(raised, vector=vector, lead=lead))


def _rounder(found: Counterexample) -> Iterator[Counterexample]:
    numbers: list[Value] = []

    def note(value: Value, sort: Sort) -> Value:
        numbers.extend(extremes(value) if has_entries(value) else [value])
        return value

    _mapped(found, note)
    fractions = [number for number in numbers if isinstance(number, Fraction)]
    awkward = [number for number in fractions if number.denominator not in _PLAIN_DENOMINATORS]
    for scale in (1, 10, 100, 1000):
        if any(_rounded(number, REAL, scale) != number for number in awkward):
            yield _mapped(found, partial(_rounded, scale=scale))


def _rounded(value: Value, sort: Sort, scale: int) -> Value:
    if isinstance(sort, Vector):
        return from_runs((_rounded(v, sort.item, scale), n, step) for v, n, step in runs_of(value))
    if not isinstance(value, Fraction):
        return value
    return bounded(Fraction(math.floor(value * scale + Fraction(1, 2)), scale))


def _mapped(found: Counterexample, change: Callable[[Value, Sort], Value]) -> Counterexample:
    def values(world: World) -> World:
        return {
            s: tuple(dict.fromkeys(change(v, s.sort) for v in value))
            if s.role is Role.DECOYS
            else change(value, s.sort)
            for s, value in world.items()
        }

    def table(function: Function, old: Table) -> Table:
        rows = old.rows.items()
        new = {
            tuple(map(change, r, function.parameters)): change(v, function.result) for r, v in rows
        }
        return Table(dict(sorted(new.items(), key=lambda row: repr(row[0]))), old.otherwise)

    old = found.structure
    structure = Structure(
        old.sizes, {f: table(f, t) for f, t in old.tables.items()}, values(old.publics)
    )
    outsider = found.outsider
    if outsider is not None:
        outsider = change(outsider, found.member.sort)
    worlds = values(found.actual), values(found.other)
    return Counterexample(structure, *worlds, values(found.query), found.member, outsider)
