"""Hasse diagrams as geometry, for the page to draw with a button for each oracle.

Text is set in a fixed-width font, so sizes do not depend on the fonts of the machine.
"""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import networkx
import pygraphviz

from ..core.bitsets import bitset
from ..order import Order
from ..order.poset import poset_of
from ..report.layout import shorten

_POINTS = 72  # in an inch, Graphviz's unit for sizes
_LETTER, _SMALL_LETTER = 7.85, 7.25  # at the two font sizes of page.css
_NAME_HEIGHT, _NOTE_HEIGHT, _PADDING, _MARGIN = 30, 24, 11, 6
_LONGEST = 44  # letters in a line
_FAN = 5  # lines from the lowest box, past which it is drawn apart
_CROWDED = 400  # edges; from here on the layout gives up polish for speed


@dataclass(frozen=True)
class Button:
    """An oracle. Each note, under its name, is an attack that has it, with its score if any."""

    name: str
    notes: tuple[tuple[str, str], ...] = ()
    own: bool = False

    @property
    def label(self) -> str:
        return shorten(self.name, _LONGEST)

    @property
    def lines(self) -> list[tuple[str, str, str, int]]:
        """Each attack with its label, its score and its distance from the top."""
        tops = itertools.count(_NAME_HEIGHT - 2, _NOTE_HEIGHT)
        return [(name, shorten(name, _LONGEST), score, next(tops)) for name, score in self.notes]

    @property
    def width(self) -> float:
        notes = (_letters(left + "  " * bool(right) + right) for _, left, right, _ in self.lines)
        text = max(_LETTER * _letters(self.label), _SMALL_LETTER * max(notes, default=0))
        return max(44, round(text) + 2 * _PADDING)

    @property
    def height(self) -> float:
        return _NAME_HEIGHT + _NOTE_HEIGHT * len(self.notes) + bool(self.notes)


@dataclass(frozen=True)
class Box:
    """Equivalent oracles, stacked from the top left corner."""

    x: float
    y: float
    width: float
    buttons: tuple[Button, ...]

    @property
    def stacked(self) -> list[tuple[float, Button]]:
        heights = [button.height for button in self.buttons]
        return [(self.y + sum(heights[:i]), button) for i, button in enumerate(self.buttons)]


@dataclass(frozen=True)
class Drawing:
    """One connected piece of a diagram. `edges` and `doubts` are SVG paths."""

    width: float
    height: float
    boxes: tuple[Box, ...]
    edges: tuple[str, ...]
    doubts: tuple[str, ...]
    is_bottom: bool = False  # it lies below all the other pieces, and those lines are left out


def hasse(order: Order, buttons: Mapping[str, Button]) -> list[Drawing]:
    """The order among these of its oracles, in connected pieces, the largest first."""
    names = list(buttons)
    poset = poset_of([bitset(j for j, b in enumerate(names) if order.below(a, b)) for a in names])
    firsts = [names[positions[0]] for positions in poset.classes]
    doubts = [
        (i, j)
        for i, a in enumerate(firsts)
        for j, b in enumerate(firsts[:i])
        if None in (order.below(a, b), order.below(b, a))
    ]
    stacks = [tuple(buttons[names[i]] for i in positions) for positions in poset.classes]
    graph = networkx.empty_graph(len(stacks))
    # A box under all others would tie unrelated pieces into one tangle.
    lowest = [i for i, level in enumerate(poset.levels) if level == 0]
    apart = len(lowest) == 1 and sum(low in lowest for low, _ in poset.edges) > _FAN
    bottom = lowest if apart and not any(lowest[0] in pair for pair in doubts) else []
    edges = [edge for edge in poset.edges if edge[0] not in bottom]
    graph.add_edges_from([*edges, *doubts])
    graph.remove_nodes_from(bottom)
    pieces = sorted(map(sorted, networkx.connected_components(graph)), key=lambda p: (-len(p), p))
    drawings = [drawing({i: stacks[i] for i in piece}, edges, doubts) for piece in pieces]
    return drawings + [replace(drawing({i: stacks[i]}, ()), is_bottom=True) for i in bottom]


def drawing(
    stacks: Mapping[int, tuple[Button, ...]],
    edges: Sequence[tuple[int, int]],
    doubts: Sequence[tuple[int, int]] = (),
) -> Drawing:
    """Edges go from a lower stack to a higher one. Those of other stacks are left out."""
    graph = pygraphviz.AGraph(directed=True, strict=False, rankdir="BT", nodesep=0.2, ranksep=0.55)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(dir="none")
    if len(edges) + len(doubts) > _CROWDED:
        graph.graph_attr.update(splines="line", nslimit=0.2, nslimit1=1, mclimit=0.1)
    sizes = {
        i: (max(button.width for button in stack), sum(button.height for button in stack))
        for i, stack in stacks.items()
    }
    for i, (width, height) in sizes.items():
        graph.add_node(i, width=width / _POINTS, height=height / _POINTS)
    for low, high in edges:
        if low in stacks:
            graph.add_edge(low, high, key="edge")
    for low, high in doubts:
        if low in stacks:
            graph.add_edge(low, high, key="doubt", constraint="false")
    graph.layout("dot")
    left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> tuple[float, float]:
        x, y = map(float, text.split(","))
        return round(x - left + _MARGIN, 1), round(top - y + _MARGIN, 1)

    def paths(key: str) -> tuple[str, ...]:
        found: list[Any] = [edge for edge in graph.edges() if edge.name == key]
        curves = ([point(each) for each in edge.attr["pos"].split()] for edge in found)
        return tuple(
            "M{},{}C".format(*start) + " ".join(f"{x},{y}" for x, y in rest)
            for start, *rest in curves
        )

    boxes = [
        Box(round(x - width / 2, 1), round(y - height / 2, 1), width, stacks[i])
        for i, (width, height) in sizes.items()
        for x, y in [point(graph.get_node(i).attr["pos"])]
    ]
    # Tab follows this order: row by row, from the top.
    boxes.sort(key=lambda box: (round(box.y + sum(b.height for b in box.buttons) / 2), box.x))
    size = (round(right - left + 2 * _MARGIN), round(top - bottom + 2 * _MARGIN))
    return Drawing(*size, tuple(boxes), paths("edge"), paths("doubt"))


def _letters(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)
