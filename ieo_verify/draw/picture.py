"""A Hasse diagram as something to draw."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Node:
    """A box. Its lines are plain text, in every format."""

    lines: tuple[str, ...]
    highlighted: bool = False


@dataclass(frozen=True)
class Picture:
    """Edges and undecided pairs are positions in `nodes`, the lower one first."""

    nodes: tuple[Node, ...]
    edges: tuple[tuple[int, int], ...]
    undecided: tuple[tuple[int, int], ...] = ()

    @property
    def doubts(self) -> tuple[tuple[int, int, bool], ...]:
        """Each undecided pair once, and whether it is undecided in the other direction too."""
        pairs = set(self.undecided)
        return tuple(
            (low, high, both)
            for low, high in self.undecided
            for both in [low != high and (high, low) in pairs]
            if not both or low < high
        )

    @property
    def legend(self) -> str:
        return "dashed arrow from P to Q: undecided whether P is below Q" if self.undecided else ""
