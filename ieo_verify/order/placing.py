"""Where proposed oracles stand among all the oracles of their spec."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..core.bitsets import bitset, ones, union
from ..core.demands import Decision
from ..core.errors import Diagnostic, InputError
from ..core.evidence import Reason
from ..core.spec import Side, Spec
from ..draw.formats import preview
from ..draw.picture import Picture
from .cautions import Caution, cautions
from .discovery import Discovery, Progress
from .hasse import Order, order_of

if TYPE_CHECKING:
    from ..prover import Prover


@dataclass(frozen=True)
class Placement:
    """One oracle among the others, which are named in the order of the spec.

    `just_below` are those that it covers, and `just_above` those that cover it. `unknown` has
    each pair (low, high) with this oracle in it for which low ⊑ high is undecided, and
    `reasons` says why, for each of them.
    """

    name: str
    equivalent: tuple[str, ...]
    just_below: tuple[str, ...]
    just_above: tuple[str, ...]
    incomparable: tuple[str, ...]
    unknown: tuple[tuple[str, str], ...]
    warnings: tuple[Caution, ...]
    reasons: tuple[Reason, ...] = ()

    @property
    def undecided(self) -> tuple[str, ...]:
        """The other oracles of the pairs in `unknown`."""
        found = (high if low == self.name else low for low, high in self.unknown)
        return tuple(dict.fromkeys(found))


@dataclass(frozen=True)
class Placing:
    """The result of `place`. In a notebook it draws the placed oracles among their neighbours."""

    placements: tuple[Placement, ...]
    _prover: Prover = field(repr=False)
    _sides: Sequence[Side] = field(repr=False)
    _order: Order = field(repr=False)  # settled only around the placed oracles

    def evidence(self, low: str, high: str) -> tuple[Decision, ...]:
        """As `Order.evidence`."""
        return self._order.evidence(low, high)

    def picture(self) -> Picture:
        return self._neighbourhood().picture([each.name for each in self.placements])

    def draw(self, path: str | os.PathLike[str]) -> None:
        """As `Order.draw`."""
        self._neighbourhood().draw(path, [each.name for each in self.placements])

    def _repr_svg_(self) -> str | None:
        return preview(self.picture())

    def _neighbourhood(self) -> Order:
        near = {
            name
            for each in self.placements
            for names in (each.equivalent, each.just_below, each.just_above, each.undecided)
            for name in (each.name, *names)
        }
        return order_of(self._prover, (side for side in self._sides if side.text in near))


def place(
    prover: Prover, sides: Iterable[Side] | None = None, progress: Progress | None = None
) -> Placing:
    """Place these oracles, or else those that the spec's own file defines."""
    spec = prover.spec
    placed = {side.text: side for side in (_own(spec) if sides is None else sides)}
    named = {name: Side(name, oracle.shape) for name, oracle in spec.oracles.items()}
    every = tuple((named | placed).values())
    positions = [i for i, side in enumerate(every) if side.text in placed]

    discovery = Discovery(prover, [side.shape for side in every], progress)
    settle_around(discovery, bitset(positions), (1 << len(every)) - 1)
    order = Order(every, discovery)

    placements = []
    for side in placed.values():
        placements.append(_placement(discovery, side, every, order))
        if progress:
            progress(len(placements), len(placed))
    return Placing(tuple(placements), prover, every, order)


def settle_around(discovery: Discovery, new: int, everyone: int) -> None:
    """Decide the pairs that place the `new` oracles: theirs, and those under or over them."""
    discovery.settle(new, everyone)
    discovery.settle(everyone, new)
    proved, _ = discovery.rows()
    under = bitset(i for i, row in enumerate(proved) if row & new)
    over = union(proved[position] for position in ones(new))
    discovery.settle(under, under)
    discovery.settle(over, over)


def _own(spec: Spec) -> list[Side]:
    found = [Side(o.name, o.shape) for o in spec.oracles.values() if o.span.file == spec.file]
    if not found:
        hint = "define one, as in `oracle Mine = [max(forward(theta, x)), x]`, or name one to place"
        raise InputError(Diagnostic(f"{spec.file}: defines no oracle", hint=hint))
    return found


def _placement(discovery: Discovery, side: Side, every: Sequence[Side], order: Order) -> Placement:
    prover, name = discovery.prover, side.text
    others = [other for other in order.names if other != name]
    first = order.equivalent(name)[0]
    under = {low for low, high in order.edges if high == first}
    over = {high for low, high in order.edges if low == first}
    positions = {each: position for position, each in enumerate(order.names)}
    pairs = {other: ((other, name), (name, other)) for other in others}
    unknown = [pair for other in others for pair in pairs[other] if order.below(*pair) is None]
    return Placement(
        name,
        equivalent=tuple(other for other in order.equivalent(name) if other != name),
        just_below=tuple(other for other in others if order.equivalent(other)[0] in under),
        just_above=tuple(other for other in others if order.equivalent(other)[0] in over),
        incomparable=tuple(
            other for other in others if all(order.below(*pair) is False for pair in pairs[other])
        ),
        unknown=tuple(unknown),
        warnings=cautions(prover, side, every, order),
        reasons=tuple(discovery.reason(positions[low], positions[high]) for low, high in unknown),
    )
