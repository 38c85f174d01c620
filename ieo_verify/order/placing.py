"""Where proposed oracles stand among all the oracles of their spec."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..closure.pairs import Closure
from ..core.bitsets import bitset, ones
from ..core.demands import Decision
from ..core.errors import Diagnostic, InputError
from ..core.evidence import Reason
from ..core.spec import Reading, Side, Spec
from ..deadline import is_late, until_deadline
from ..draw.formats import preview
from ..draw.picture import Picture
from ..prover import Level, Prover
from ..prover.resizing import MOST_SIZES
from .cautions import Caution, cautions
from .discovery import Discovery, Progress
from .hasse import Order, order_of
from .larger import Larger, at_larger_sizes
from .neighbours import Outlook


@dataclass(frozen=True)
class Placement:
    """One oracle among the others, which are named in the order of the spec.

    `just_below` are those that it covers, and `just_above` those that cover it. `unknown` has
    each pair (low, high) with this oracle in it for which low ⊑ high is undecided, and
    `reasons` says why, for each of them. It is not `complete` if a deadline passed first: then the
    neighbours may include oracles that lie further away, and warnings may be missing. It rests on
    the `sizes`, which nobody set, and `larger` says what changes with them.
    """

    name: str
    equivalent: tuple[str, ...]
    just_below: tuple[str, ...]
    just_above: tuple[str, ...]
    incomparable: tuple[str, ...]
    unknown: tuple[tuple[str, str], ...]
    warnings: tuple[Caution, ...]
    reasons: tuple[Reason, ...] = ()
    complete: bool = True
    sizes: Mapping[str, int] = field(default_factory=dict, hash=False)
    larger: tuple[Larger, ...] = ()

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
    numbers = {side.text: position for position, side in enumerate(every)}
    positions = [numbers[text] for text in placed]
    new, everyone = bitset(positions), (1 << len(every)) - 1

    def report(*_: int) -> None:
        if progress:
            done, total = _decided(discovery.closure, new)
            progress(done, 2 * total)  # neighbours, warnings and larger sizes take as long again

    discovery = Discovery(prover, [side.shape for side in every])
    discovery.progress = progress and report
    settle_around(discovery, new, everyone)
    order = Order(every, discovery)
    placements = {i: _placement(discovery, i, every, order) for i in positions}

    sizes = _sizes(discovery, placed.values())
    looks: list[dict[int, Larger]] = []
    with until_deadline():
        for name in list(sizes)[:MOST_SIZES]:
            for look in at_larger_sizes(discovery, every, positions, name):
                looks.append(look)
                if progress:  # how many there will be is not known
                    progress(len(looks) + 2, len(looks) + 3)

    def whole(position: int) -> Placement:
        larger = sorted((look[position] for look in looks), key=lambda at: (at.name, at.size))
        return replace(placements[position], sizes=sizes, larger=tuple(larger))

    return Placing(tuple(map(whole, positions)), prover, every, order)


def settle_around(discovery: Discovery, new: int, everyone: int) -> None:
    """Decide the pairs of the `new` oracles, and enough others to know their neighbours."""
    outlooks = [
        Outlook(discovery, position, everyone, upwards=upwards)
        for position in ones(new)
        for upwards in (True, False)
    ]

    def ask(most: Level) -> None:
        discovery.settle(new, everyone, most)
        discovery.settle(everyone, new, most)

    with until_deadline():
        ask(Level.QUICK)
        for outlook in outlooks:
            outlook.bridge(most_steps=1)
        ask(Level.STEADY)
        for outlook in outlooks:
            outlook.bridge()
        ask(Level.FULL)
        for outlook in outlooks:
            outlook.bridge()
            outlook.narrow()


def _decided(closure: Closure, new: int) -> tuple[int, int]:
    """How many pairs with one of the `new` oracles are decided, and how many there are."""
    wanted = [closure.everyone if new >> low & 1 else new for low in ones(closure.everyone)]
    known = (row & (closure.proved(low) | closure.refuted(low)) for low, row in enumerate(wanted))
    return sum(map(int.bit_count, known)), sum(map(int.bit_count, wanted))


def _sizes(discovery: Discovery, placed: Iterable[Side]) -> dict[str, int]:
    """Those that the placed oracles have, or that some evidence rests on."""
    closure, gate = discovery.closure, discovery.prover.gate
    scopes = [gate.scope(side.shape, side.shape, Reading.KNOWLEDGE) for side in placed]
    scopes += (rule.verdict.scope for rule in closure.rules)
    scopes += (worlds.verdict.scope for worlds in closure.separations)
    scopes += (verdict.scope for verdict in discovery.pairwise.verdicts.values())
    return gate.spec.unset_sizes(name for scope in scopes for name, _ in scope.constants)


def _own(spec: Spec) -> list[Side]:
    found = [Side(o.name, o.shape) for o in spec.oracles.values() if o.span.file == spec.file]
    if not found:
        hint = "define one, as in `oracle Mine = [max(forward(theta, x)), x]`, or name one to place"
        raise InputError(Diagnostic(f"{spec.file}: defines no oracle", hint=hint))
    return found


def _placement(
    discovery: Discovery, position: int, every: Sequence[Side], order: Order
) -> Placement:
    name = every[position].text
    others = [other for other in order.names if other != name]
    first = order.equivalent(name)[0]
    under = {low for low, high in order.edges if high == first}
    over = {high for low, high in order.edges if low == first}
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
        warnings=cautions(discovery, position, every, order),
        reasons=tuple(order.reason(*pair) for pair in unknown),
        complete=not is_late(),
    )
