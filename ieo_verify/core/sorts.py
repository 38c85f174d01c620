"""The sorts of terms. Equal sorts are one object, since they are compared all the time."""

from __future__ import annotations

from dataclasses import dataclass

from .sharing import Shared


class _Sort(metaclass=Shared):
    def __reduce__(self) -> tuple[object, ...]:
        """A copy is the same object."""
        return type(self), tuple(vars(self).values())


@dataclass(frozen=True, eq=False)
class Basic(_Sort):
    """Bool, Int or Real."""

    name: str


@dataclass(frozen=True, eq=False)
class Uninterpreted(_Sort):
    """A sort with equality and nothing else. A structure says how many elements it has."""

    name: str


@dataclass(frozen=True, eq=False)
class Enumeration(_Sort):
    name: str
    members: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Vector(_Sort):
    item: Basic
    length: int

    @property
    def name(self) -> str:
        return f"{self.item.name}[{self.length}]"


Sort = Basic | Uninterpreted | Enumeration | Vector

BOOL = Basic("Bool")
INT = Basic("Int")
REAL = Basic("Real")


def item_of(sort: Sort) -> Sort:
    """The sort of a vector's entries; any other sort is its own."""
    return sort.item if isinstance(sort, Vector) else sort


def is_numeric(sort: Sort) -> bool:
    """Whether this is Int, Real or a vector of either."""
    return item_of(sort) in (INT, REAL)


def is_finite(sort: Sort) -> bool:
    """Whether the sort is finite in every structure."""
    return item_of(sort) == BOOL or isinstance(sort, Enumeration)


def join(left: Sort, right: Sort) -> Sort | None:
    """The sort that both widen to (Int widens to Real), without broadcasting."""
    if left == right:
        return left
    if isinstance(left, Vector) and isinstance(right, Vector):
        fits = left.length == right.length and is_numeric(left) and is_numeric(right)
        return Vector(REAL, left.length) if fits else None
    return REAL if {left, right} == {INT, REAL} else None
