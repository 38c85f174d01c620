"""Running a machine in a concrete world. This is what `state` and `next` mean."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from ...core.evidence.history import Memory, Values
from ...core.spec import Cell
from ...core.terms import Symbol, Term
from ...core.worlds import Structure, Value
from ..evaluate import Valuation, evaluate
from .machines import Machine

Contents = frozenset[tuple[Symbol, tuple[Value, ...], Value]]
"""Each cell that has been written, with its key and its value."""

FRESH: Contents = frozenset()
_UNCAPPED: Mapping[Symbol, Term] = MappingProxyType({})


def read(cell: Cell | Memory, contents: Contents, given: Valuation) -> Value:
    """Its value at the query that is given."""
    key = tuple(map(given.of, cell.keys))
    for symbol, place, value in contents:  # by ==, which is exact, as hashing need not be
        if symbol == cell.symbol and place == key:
            return value
    return given.of(cell.initial)


def written(
    contents: Contents, values: Iterable[tuple[Cell | Memory, Value]], given: Valuation
) -> Contents:
    new = [(cell.symbol, tuple(map(given.of, cell.keys)), value) for cell, value in values]
    kept = (old for old in contents if not any(old[:2] == entry[:2] for entry in new))
    return frozenset((*kept, *new))


def call(
    machine: Machine,
    contents: Contents,
    structure: Structure,
    values: Values,
    caps: Mapping[Symbol, Term] = _UNCAPPED,
) -> tuple[Valuation, Contents]:
    """What the call's terms are evaluated under, and the cells after it.

    `values` has the world, the query and any draws. A cell with a cap holds its capped value.
    """

    def capped(cell: Cell, value: Value) -> Value:
        cap = caps.get(cell.symbol)
        return value if cap is None else evaluate(cap, structure, {cell.symbol: value})

    given = Valuation(structure, values)
    old = {cell.symbol: capped(cell, read(cell, contents, given)) for cell in machine.cells}
    during = Valuation(structure, {**values, **old})
    new = ((cell, capped(cell, during.of(cell.next))) for cell in machine.cells)
    return during, written(contents, new, given)
