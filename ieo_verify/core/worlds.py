"""Structures and worlds: the concrete things that a refutation is made of.

All of them are total. What they leave out has its default: a sort has one element, and a symbol
or function has the value `default(sort)`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .runs import repeated
from .sorts import BOOL, Sort, Vector
from .terms import Function, Role, Symbol, Term, var

Value: TypeAlias = Any
"""A value, read by its sort.

A Bool is a bool. An Int is an int. A Real is an int, a Fraction or, if it is irrational, a
`kernel.reals.Irrational`; `float()` takes all three. An element of an enumeration or of an
uninterpreted sort is its number, from 0. A vector is a tuple or, if long, `Runs`. `decoys` have a
tuple of values.
"""

World: TypeAlias = Mapping[Symbol, Value]


def default(sort: Sort) -> Value:
    if isinstance(sort, Vector):
        return repeated(default(sort.item), sort.length)
    return False if sort == BOOL else 0


def arbitrary(sort: Sort) -> Term:
    """A value that a reduction picks by itself, where any one will do."""
    return var(Symbol(f"any({sort.name})", sort, Role.ARBITRARY))


def value_in(world: World, symbol: Symbol) -> Value:
    if symbol in world:
        return world[symbol]
    return () if symbol.role is Role.DECOYS else default(symbol.sort)


def parameters_of(function: Function) -> tuple[Symbol, ...]:
    """The symbols by which `Table.otherwise` refers to the function's arguments."""
    sorts = function.parameters
    return tuple(Symbol(f"argument {i + 1}", sort, Role.BOUND) for i, sort in enumerate(sorts))


@dataclass(frozen=True)
class Table:
    """A function: its rows, and for all other arguments a term over `parameters_of` it.

    That term applies no uninterpreted function. Without one, the value is the default.
    """

    rows: Mapping[tuple[Value, ...], Value] = field(default_factory=dict)
    otherwise: Term | None = None


@dataclass(frozen=True)
class Structure:
    """What both worlds share. A size of None gives the sort an element for every integer."""

    sizes: Mapping[str, int | None] = field(default_factory=dict)
    tables: Mapping[Function, Table] = field(default_factory=dict)
    publics: Mapping[Symbol, Value] = field(default_factory=dict)
