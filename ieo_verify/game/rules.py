"""The rules of one game."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..core.errors import InputError
from .distinguisher import Distinguisher


@dataclass(frozen=True)
class Rules:
    """Everything about a game but its target, its threat model and its attack.

    `distinguisher` is the defender's D. `known` is the D′ that O_Dist hands to the attacker, by
    default D itself. `samples` None plays 100, or all that the target has if that is fewer.
    `attempts` caps the retry loop. `batch_size` None leaves batching to the referee. With `bits`,
    the samples and the attack's examples are rounded to 2^bits levels before they are judged.
    """

    distinguisher: Distinguisher
    known: Distinguisher | None = None
    targeted: bool = False
    grounded: bool = True
    samples: int | None = None
    attempts: int = 1
    seed: int = 0
    batch_size: int | None = None
    bits: int | None = None

    def __post_init__(self) -> None:
        for name in ("samples", "attempts", "batch_size"):
            value = getattr(self, name)
            if value is not None and value < 1:
                raise InputError(f"{name.replace('_', ' ')} must be at least 1, not {value}")
        if self.bits is not None and not 1 <= self.bits <= 16:
            raise InputError(f"bits must be from 1 to 16, not {self.bits}")
        if not self.grounded and (self.distinguisher.eps, self.handed.eps) != (None, None):
            raise InputError("an ungrounded game has no original to measure eps from")

    def for_channels_last(self) -> Rules:
        both = (replace(each, channels_last=True) for each in (self.distinguisher, self.handed))
        return replace(self, distinguisher=next(both), known=next(both))

    @property
    def handed(self) -> Distinguisher:
        """D′."""
        return self.known or self.distinguisher
