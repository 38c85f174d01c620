"""The order of a set of oracles, by their names."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.bitsets import bitset, ones
from ..core.demands import Decision, Demand
from ..core.errors import InputError
from ..core.evidence import Proved, Reason, Refuted, Unknown
from ..core.spec import Reading, Side
from ..draw.formats import is_table, preview, save
from ..draw.picture import Node, Picture
from ..language import show_shape
from ..prover import hints
from .discovery import Discovery, Progress
from .listing import listing
from .poset import poset_of

if TYPE_CHECKING:
    import networkx

    from ..prover import Prover

_LABEL_WIDTH = 48


def order_of(prover: Prover, sides: Iterable[Side], progress: Progress | None = None) -> Order:
    """Decide every pair under the knowledge reading. A side that is given twice counts once."""
    distinct = tuple({side.text: side for side in sides}.values())
    discovery = Discovery(prover, [side.shape for side in distinct], progress)
    everyone = (1 << len(distinct)) - 1
    discovery.settle(everyone, everyone)
    return Order(distinct, discovery)


class Order:
    """Oracles ordered by domination. In a notebook it draws itself.

    `classes` holds the names of equivalent oracles, in the order in which they were given. The
    first name of a class stands for it in `edges`, the covering pairs (low, high), and in
    `levels`, which start from the bottom. All three rest on proofs alone: a missing path means
    "not below" unless the pair is in `unknown`.
    """

    def __init__(self, sides: Sequence[Side], discovery: Discovery) -> None:
        self._sides = sides
        self._discovery = discovery
        self._positions = {side.text: position for position, side in enumerate(sides)}
        self._proved, self._refuted = discovery.rows()
        self._poset = poset = poset_of(self._proved)
        self._class_at = {i: n for n, positions in enumerate(poset.classes) for i in positions}
        self.names = tuple(self._positions)
        self.classes = tuple(tuple(self.names[i] for i in each) for each in poset.classes)
        self.edges = tuple((self.classes[i][0], self.classes[j][0]) for i, j in poset.edges)
        self.solver_calls: int = discovery.prover.solver_calls

    @cached_property
    def levels(self) -> tuple[tuple[str, ...], ...]:
        found: dict[int, list[str]] = {}
        for names, level in zip(self.classes, self._poset.levels, strict=True):
            found.setdefault(level, []).append(names[0])
        return tuple(tuple(found[level]) for level in sorted(found))

    @cached_property
    def unknown(self) -> tuple[tuple[str, str], ...]:
        """Each pair of names (low, high) for which low ⊑ high is neither proved nor refuted."""
        return tuple(self.undecided())

    def undecided(self) -> Iterator[tuple[str, str]]:
        """`unknown`, one pair at a time."""
        for low, name in enumerate(self.names):
            yield from ((name, self.names[high]) for high in ones(self._undecided(low)))

    @cached_property
    def open_pairs(self) -> int:
        """How many pairs `unknown` has."""
        return sum(self._undecided(low).bit_count() for low in range(len(self.names)))

    def reason(self, low: str, high: str) -> Reason:
        """Why a pair in `unknown` is there."""
        return self._discovery.reason(self._position(low), self._position(high))

    @property
    def dominations(self) -> int:
        """How many ordered pairs of two different names are proved."""
        return sum(row.bit_count() - 1 for row in self._proved)

    def below(self, low: str, high: str) -> bool | None:
        """Whether low ⊑ high; None if that is undecided."""
        i, j = self._position(low), self._position(high)
        if self._proved[i] >> j & 1:
            return True
        return False if self._refuted[i] >> j & 1 else None

    def equivalent(self, name: str) -> tuple[str, ...]:
        """The oracle's class, which has the oracle itself."""
        return self.classes[self._class_at[self._position(name)]]

    def evidence(self, low: str, high: str) -> tuple[Decision, ...]:
        """The verdict on low ⊑ high, with its witness, counterexample or reason.

        Where the prover cannot settle the pair directly, these are the verdicts on other pairs
        that do: a chain of reductions, or a counterexample that separates this pair too.
        """
        i, j = self._position(low), self._position(high)
        known = self.below(low, high)
        verdict = self._discovery.prover.decide(self._sides[i].shape, self._sides[j].shape)
        if (
            isinstance(verdict, Unknown)
            and known is not None
            and (chain := self.sources(low, high))
        ):
            return chain
        return (Decision(Demand(self._sides[i], self._sides[j], known is not False), verdict),)

    def sources(self, low: str, high: str) -> tuple[Decision, ...]:
        """The verdicts, perhaps on other pairs, from which the order drew this pair's."""
        i, j = self._position(low), self._position(high)
        asked = self._sides[i], self._sides[j]
        return tuple(self._decision(each, asked) for each in self._discovery.sources(i, j))

    def teach(self, other: Discovery) -> None:
        """Hand on the verdicts behind this order, if the other search has the same prover."""
        if other.prover is self._discovery.prover:
            closure = self._discovery.closure
            verdicts = [each.verdict for each in closure.rules]
            found: list[Proved | Refuted] = [*verdicts, *(s.verdict for s in closure.separations)]
            for verdict in {id(verdict): verdict for verdict in found}.values():
                other.learn(verdict)

    def doubt(self, low: str, high: str) -> Unknown:
        """Why an undecided pair is so, as far as was seen when it was asked about. No search."""
        i, j = self._position(low), self._position(high)
        shapes = self._sides[i].shape, self._sides[j].shape
        scope = self._discovery.prover.gate.scope(*shapes, Reading.KNOWLEDGE)
        reason = self._discovery.reason(i, j)
        if self._discovery.pairwise.has(i, j):
            return hints.unsimulated(reason is Reason.TIMEOUT, scope)
        return hints.unknown(reason, scope)

    def graph(self) -> networkx.DiGraph:
        """The Hasse diagram, with edges from low to high and a node for each class.

        A node has the attributes `names` and `level`, and the graph has `unknown`.
        """
        import networkx

        graph = networkx.DiGraph(unknown=list(self.unknown))
        for names, level in zip(self.classes, self._poset.levels, strict=True):
            graph.add_node(names[0], names=list(names), level=level)
        graph.add_edges_from(self.edges)
        return graph

    def picture(self, highlight: Collection[str] = ()) -> Picture:
        marked = {self._class_at[self._position(name)] for name in highlight}
        nodes = tuple(Node(_label(names), n in marked) for n, names in enumerate(self.classes))
        undecided = (
            (self._class_at[low], high)
            for low in range(len(self.names))
            for high in ones(bitset(self._class_at[j] for j in ones(self._undecided(low))))
        )
        return Picture(nodes, self._poset.edges, tuple(dict.fromkeys(undecided)))

    def draw(self, path: str | os.PathLike[str], highlight: Collection[str] = ()) -> None:
        """Write the diagram as .svg, .png, .pdf, .dot, .mmd (Mermaid) or .tex (TikZ).

        As .md or .csv it is a table, which has the highlighted oracles first.
        """
        if is_table(path):
            sides = sorted(self._sides, key=lambda side: side.text not in highlight)
            save(
                listing(self._discovery.prover, sides, self.classes, self.edges, self.unknown), path
            )
        else:
            save(self.picture(highlight), path)

    def _repr_svg_(self) -> str | None:
        return preview(self.picture())

    def __repr__(self) -> str:
        return (
            f"<Order: {len(self.names)} oracles, {len(self.classes)} classes, "
            f"{len(self.edges)} edges, {self.open_pairs} unknown>"
        )

    def _decision(self, verdict: Proved | Refuted, asked: tuple[Side, Side]) -> Decision:
        spec, own = self._discovery.prover.spec, {side.shape: side for side in asked}
        low, high = (own.get(s) or Side(show_shape(s, spec), s) for s in verdict.sides or ())
        return Decision(Demand(low, high, isinstance(verdict, Proved)), verdict)

    def _undecided(self, low: int) -> int:
        return ((1 << len(self.names)) - 1) & ~(self._proved[low] | self._refuted[low])

    def _position(self, name: str) -> int:
        if name not in self._positions:
            raise InputError(f"`{name}` is not one of the oracles that were ordered")
        return self._positions[name]


def _label(names: Sequence[str]) -> tuple[str, ...]:
    if len(joined := " = ".join(names)) <= _LABEL_WIDTH // 2:
        return (joined,)
    lines = (names[0], *(f"= {name}" for name in names[1:]))
    return tuple(
        piece
        for line in lines
        for piece in textwrap.wrap(line, _LABEL_WIDTH, break_long_words=False)
    )
