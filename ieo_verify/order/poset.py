"""From a relation to its Hasse diagram: classes, covering edges and levels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.bitsets import bitset, lowest, ones


@dataclass(frozen=True)
class Poset:
    """Classes of positions, ordered by their first. `edges` and `levels` number the classes."""

    classes: tuple[tuple[int, ...], ...]
    edges: tuple[tuple[int, int], ...]
    levels: tuple[int, ...]  # for each class, the length of the longest chain under it


def poset_of(above: Sequence[int]) -> Poset:
    """The order that a relation generates. Bit j of `above[i]` says that i is below j."""
    rows = [row | 1 << i for i, row in enumerate(above)]
    while True:
        # In a preorder, two positions are equivalent exactly when the same ones lie above them.
        grouped: dict[int, list[int]] = {}
        for position, row in enumerate(rows):
            grouped.setdefault(row, []).append(position)
        groups = [grouped[row] for row in rows]
        found = {row: _covers(group, rows, groups) for row, group in grouped.items()}
        if all(reach == row for row, (_, reach) in found.items()):
            break
        rows = [found[row][1] for row in rows]

    number = {group[0]: n for n, group in enumerate(grouped.values())}
    covers = [[number[j] for j in ones(each)] for each, _ in found.values()]
    sizes = [row.bit_count() for row in grouped]
    levels = [0] * len(covers)
    for low in sorted(range(len(covers)), key=lambda n: -sizes[n]):
        for high in covers[low]:
            levels[high] = max(levels[high], levels[low] + 1)
    edges = tuple((low, high) for low, highs in enumerate(covers) for high in highs)
    return Poset(tuple(map(tuple, grouped.values())), edges, tuple(levels))


def _covers(low: list[int], rows: list[int], groups: list[list[int]]) -> tuple[int, int]:
    """The first position of each class just above `low`, and its row with what that leads to.

    Whatever lies above a visited position is neither a cover nor worth a visit, so the cost is
    near the number of edges. If no row grows, then the relation was transitive.
    """
    reach = rows[low[0]]
    waiting = reach & ~bitset(low)
    covers = 0
    while waiting:
        high = groups[lowest(waiting)][0]
        beside = ~rows[high]
        reach |= rows[high]
        covers = covers & beside | 1 << high
        waiting &= beside
    return covers, reach
