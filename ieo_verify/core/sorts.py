"""The sorts of terms. Equal sorts are one object, since they are compared all the time."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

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


class Size(NamedTuple):
    """A vector's length as it was written, such as `classes`, with each `const` in it."""

    text: str
    constants: tuple[str, ...]
    axes: tuple[Vector, Vector] | None = None  # of a matrix: like a column, and like a row


class _WithSize(Shared):
    def __call__(cls, item: Basic, length: int, size: Size | None = None) -> object:
        return super().__call__(item, length, size)


@dataclass(frozen=True, eq=False)
class Vector(_Sort, metaclass=_WithSize):
    """`length` is the present value of `size`; a length that is a numeral has no size.

    Vectors of one length go together whatever their sizes, but only at that length. A matrix is
    the vector of its entries, row after row, and only its size tells that it is one.
    """

    item: Basic
    length: int
    size: Size | None = None

    @property
    def name(self) -> str:
        return f"{self.item.name}[{', '.join(map(str, self.lengths))}]"

    @property
    def axes(self) -> tuple[Vector, Vector] | None:
        return self.size.axes if self.size else None

    @property
    def lengths(self) -> tuple[int, ...]:
        """Along each axis."""
        return tuple(axis.length for axis in self.axes or [self])

    @property
    def extent(self) -> str:
        """What stands in the brackets, as it was written."""
        return self.size.text if self.size else str(self.length)

    def of(self, item: Sort) -> Vector:
        """The vector of the same size with other entries."""
        assert isinstance(item, Basic)
        return Vector(item, self.length, self.size)


Sort = Basic | Uninterpreted | Enumeration | Vector

BOOL = Basic("Bool")
INT = Basic("Int")
REAL = Basic("Real")


def matrix(item: Basic, rows: Vector, columns: Vector) -> Vector:
    """The sort with a row for each entry of one vector, and a column for each of another."""
    constants = {name for axis in (rows, columns) if axis.size for name in axis.size.constants}
    axes = rows.of(INT), columns.of(INT)
    size = Size(f"{rows.extent}, {columns.extent}", tuple(sorted(constants)), axes)
    return Vector(item, rows.length * columns.length, size)


def axes_of(sort: Sort) -> tuple[Vector, Vector] | None:
    return sort.axes if isinstance(sort, Vector) else None


def as_written(sort: Sort) -> str:
    """`Real[classes]`, where the name is `Real[3]`."""
    return f"{sort.item.name}[{sort.extent}]" if isinstance(sort, Vector) else sort.name


def item_of(sort: Sort) -> Sort:
    """The sort of a vector's entries; any other sort is its own."""
    return sort.item if isinstance(sort, Vector) else sort


def is_numeric(sort: Sort) -> bool:
    """Whether this is Int, Real or a vector of either."""
    return item_of(sort) in (INT, REAL)


def is_finite(sort: Sort) -> bool:
    """Whether the sort is finite in every structure."""
    return item_of(sort) == BOOL or isinstance(sort, Enumeration)


def count_of(sort: Sort) -> int:
    """How many values a finite sort has."""
    if isinstance(sort, Enumeration):
        return len(sort.members)
    return 1 << sort.length if isinstance(sort, Vector) else 2


def join(left: Sort, right: Sort) -> Sort | None:
    """The sort that both widen to (Int widens to Real), without broadcasting.

    Of two vectors it has the size of the second.
    """
    if left == right:
        return left
    if isinstance(left, Vector) and isinstance(right, Vector):
        item = join(left.item, right.item) if left.length == right.length else None
        return item and right.of(item)
    return REAL if {left, right} == {INT, REAL} else None


def widens(narrow: Sort, wide: Sort) -> bool:
    """Whether a term of the first sort may stand where the second is asked for."""
    return join(narrow, wide) == wide


def alike(one: Sort | None, two: Sort | None) -> bool:
    """Whether the sorts have the same values at the present sizes."""
    return one is not None and two is not None and widens(one, two) and widens(two, one)
