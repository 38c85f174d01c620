"""The pairs in which an oracle has draws or cells. The closure's rules do not hold of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..core.bitsets import bitset, ones
from ..core.draws import is_plain
from ..core.evidence import Proved, Refuted
from ..core.shapes import Shape
from ..prover import Level

if TYPE_CHECKING:
    from ..prover import Prover

Pair = tuple[int, int]


class Pairwise:
    """Each such pair gets a verdict of its own. `apart` has the positions of those oracles."""

    def __init__(self, prover: Prover, shapes: Sequence[Shape]) -> None:
        self._prover, self._shapes = prover, shapes
        self.apart = bitset(i for i, shape in enumerate(shapes) if not is_plain(shape))
        self.verdicts: dict[Pair, Proved | Refuted] = {}

    def has(self, low: int, high: int) -> bool:
        return bool((self.apart >> low | self.apart >> high) & 1)

    def settle(self, lows: int, highs: int, most: Level) -> Iterator[tuple[int, int]]:
        """The easy pairs first. Yields how much of the work is done, and how much there is."""
        pairs = [
            (low, high)
            for low in (ones(lows) if self.apart else ())
            for high in ones(highs if self.apart >> low & 1 else highs & self.apart)
        ]
        for level in map(Level, range(Level.QUICK, most + 1)):
            waiting = [pair for pair in pairs if self.below(*pair) is None]
            for done, (low, high) in enumerate(waiting, len(pairs) - len(waiting)):
                if verdict := self._prover.attempt(self._shapes[low], self._shapes[high], level):
                    self.verdicts[low, high] = verdict
                yield done, len(pairs)

    def below(self, low: int, high: int) -> bool | None:
        verdict = self.verdicts.get((low, high))
        return low == high or (None if verdict is None else isinstance(verdict, Proved))

    def amended(self, rows: Sequence[int], holds: bool) -> list[int]:
        """Rows of the pairs that are proved, or of those refuted, with these pairs put right."""
        found = [
            holds << low if self.apart >> low & 1 else row & ~self.apart
            for low, row in enumerate(rows)
        ]
        for low, high in self.verdicts:
            found[low] |= (self.below(low, high) is holds) << high
        return found
