"""Sets of positions, held as integers: one operation handles thousands of oracles."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from functools import reduce


def bitset(positions: Iterable[int]) -> int:
    return union(1 << position for position in positions)


def ones(bits: int) -> Iterator[int]:
    """The positions in the set, rising."""
    # Clearing one bit at a time would copy the whole integer for each position.
    digits = bin(bits)[:1:-1]
    position = digits.find("1")
    while position >= 0:
        yield position
        position = digits.find("1", position + 1)


def lowest(bits: int) -> int:
    """The first position of a set that is not empty."""
    return (bits & -bits).bit_length() - 1


def union(sets: Iterable[int]) -> int:
    return reduce(operator.or_, sets, 0)
