"""Finding what lies just above or just below an oracle, with few questions about the others."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.bitsets import by_count, ones
from ..core.shapes import terms_of
from ..core.terms import subterms
from ..prover import Level
from .discovery import Discovery

_LEVELS = (Level.QUICK, Level.STEADY, Level.FULL)


class Outlook:
    """From the oracle at `position` to those `among`, upwards or downwards.

    One oracle is *beyond* another if it is above it when looking up, or below it when looking down.
    """

    def __init__(self, discovery: Discovery, position: int, among: int, *, upwards: bool) -> None:
        self._discovery, self._closure = discovery, discovery.closure
        self._position, self._others, self._upwards = position, among & ~(1 << position), upwards

    def bridge(self, most_steps: int | None = None) -> None:
        """Try the open pairs by way of the nearest oracles that are known to lie beyond.

        Those pairs are often the simpler ones, and `narrow` would need many of them anyway.
        """
        for other in self._nearest_first(filter(self._is_open, ones(self._others))):
            for step in self._nearest_first(self._beyond())[:most_steps]:
                if self._is_open(other) and not self._is_beyond_reach(other):
                    self._ask(step, other, Level.STEADY)

    def narrow(self) -> None:
        """Order those that lie beyond, as far as it takes to know the nearest and their equals."""
        nearest: list[int] = []
        for other in self._nearest_first(self._beyond()):
            if self._known(other, self._position):
                continue
            tried = sorted(nearest, key=lambda near: not self._known(near, other))
            before = (near for most in _LEVELS for near in tried if self._ask(near, other, most))
            if (near := next(before, None)) is not None:
                self._ask(other, near)
            else:
                nearest = [*(near for near in nearest if not self._ask(other, near)), other]

    def _beyond(self) -> list[int]:
        return [other for other in ones(self._others) if self._known(self._position, other)]

    def _nearest_first(self, others: Iterable[int]) -> list[int]:
        """A guess: the more members an oracle is known to lack, the lower it is."""
        lacking = by_count(self._others, self._closure.lacks.values())
        ranks = {other: rank for rank, group in enumerate(lacking) for other in ones(group)}
        sign = 1 if self._upwards else -1
        return sorted(others, key=lambda other: (sign * ranks[other], self._length(other)))

    def _length(self, position: int) -> int:
        return sum(1 for _ in subterms(*terms_of(*self._closure.members[position])))

    def _is_open(self, other: int) -> bool:
        return self._known(self._position, other) is None

    def _is_beyond_reach(self, other: int) -> bool:
        """Whether the pair is known to lack only an efficient witness, as each step then would."""
        return self._discovery.lacks_only_a_witness(*self._pair(self._position, other))

    def _known(self, near: int, far: int) -> bool | None:
        """Whether `far` is beyond `near`."""
        return self._discovery.below(*self._pair(near, far))

    def _ask(self, near: int, far: int, most: Level = Level.FULL) -> bool | None:
        low, high = self._pair(near, far)
        if self._known(near, far) is None:
            self._discovery.settle(1 << low, 1 << high, most)
        return self._known(near, far)

    def _pair(self, near: int, far: int) -> tuple[int, int]:
        return (near, far) if self._upwards else (far, near)
