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


def intersection(sets: Iterable[int], everything: int) -> int:
    return reduce(operator.and_, sets, everything)


def by_count(positions: int, sets: Iterable[int]) -> list[int]:
    """The positions, split by how many of the sets have them: those in the most come first."""
    groups = {0: positions}
    for each in sets:
        regrouped: dict[int, int] = {}
        for count, group in groups.items():
            for new, found in ((count, group & ~each), (count + 1, group & each)):
                if found:
                    regrouped[new] = regrouped.get(new, 0) | found
        groups = regrouped
    return [groups[count] for count in sorted(groups, reverse=True)]
