"""Distinguishers (Definition 4): what the defender, or the attacker, takes for adversarial."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..core.errors import InputError
from ..witness.loading.user_code import one_line

ORDERS = {"l0": 0.0, "l0-pixels": 0.0, "l1": 1.0, "l2": 2.0, "linf": math.inf}

# A norm that was computed in float32 is off by a few units in the last place.
_SUMMING_SLACK = 1e-6


@dataclass(frozen=True)
class Distinguisher:
    """Rejects an input that lies over `eps` from its original, or that `detector` flags.

    With `eps` None there is no ball. A detector maps a batch to one truth value for each input,
    true for adversarial, and never sees the original. `l0-pixels` counts a pixel once, however many
    of its channels change; the referee sets `channels_last` from the target.
    """

    eps: float | None = None
    norm: str = "linf"
    detector: Callable[[Tensor], Any] | None = None
    channels_last: bool = False

    def __post_init__(self) -> None:
        if self.norm not in ORDERS:
            raise InputError(f"there is no norm `{self.norm}`: the norms are {', '.join(ORDERS)}")
        if self.eps is not None and not 0 <= self.eps < math.inf:
            raise InputError(f"eps must be a finite number that is not negative, not {self.eps}")
        if self.counts and self.eps is not None and self.eps % 1:
            things = "entries" if self.norm == "l0" else "pixels"
            raise InputError(f"under {self.norm}, eps counts changed {things}, not {self.eps}")

    @property
    def counts(self) -> bool:
        """Whether eps is a number of changes, and not their size."""
        return not ORDERS[self.norm]

    def __call__(self, x_adv: Tensor, x: Tensor) -> Tensor:
        """For each input, whether it is rejected."""
        return self.too_far(x_adv, x) | self.detects(x_adv)

    def too_far(self, x_adv: Tensor, x: Tensor) -> Tensor:
        if self.eps is None:
            return torch.zeros(len(x), dtype=torch.bool, device=x_adv.device)
        a, b = _exact(x_adv), _exact(x)
        change = (a - b).abs()
        if not self.counts:
            # x + eps is rounded to x's type: allow each entry that rounding, and no more.
            rounding = torch.finfo(torch.promote_types(x.dtype, torch.float32)).eps
            change = (change - rounding * torch.maximum(a.abs(), b.abs())).relu()
        limit = self.eps if self.counts else self.eps * (1 + _SUMMING_SLACK)
        inside: Tensor = (self._size(change) <= limit) & _rows(a).isfinite().all(1)
        return ~inside.to(x_adv.device)

    def detects(self, x_adv: Tensor) -> Tensor:
        if self.detector is None or not len(x_adv):
            return torch.zeros(len(x_adv), dtype=torch.bool, device=x_adv.device)
        try:
            answer = self.detector(x_adv.detach().clone())
            flags = torch.as_tensor(answer, device=x_adv.device).flatten()
        except (Exception, SystemExit) as error:
            raise InputError(f"the detector failed: {one_line(error)}") from error
        if len(flags) != len(x_adv):
            raise InputError(f"the detector gave {len(flags)} answers for {len(x_adv)} inputs")
        if not ((flags == 0) | (flags == 1)).all():
            raise InputError("the detector must answer true or false: compare its score to a limit")
        return flags.bool()

    def distance(self, x_adv: Tensor, x: Tensor) -> Tensor:
        """How far each input lies from its original, in this norm."""
        return self._size((_exact(x_adv) - _exact(x)).abs())

    def _size(self, change: Tensor) -> Tensor:
        if self.norm == "l0-pixels" and change.dim() >= 4:
            change = change.amax(-1 if self.channels_last else 1)
        size: Tensor = torch.linalg.vector_norm(_rows(change), ORDERS[self.norm], dim=1)
        return size


def _exact(batch: Tensor) -> Tensor:
    # On the CPU, since not every accelerator has float64.
    return batch.detach().cpu().double()


def _rows(batch: Tensor) -> Tensor:
    return batch.reshape(len(batch), math.prod(batch.shape[1:]))
