"""Sets of positions, held as integers: one operation handles thousands of oracles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator


def bitset(positions: Iterable[int]) -> int:
    found = 0
    for position in positions:
        found |= 1 << position
    return found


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
