"""O_X: the samples that a game is played on."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from .arena import Arena
from .rules import Rules

SAMPLES = 100


@dataclass(frozen=True)
class Draw:
    """One answer of O_X."""

    index: int
    label: int
    goal: int | None


def draw_samples(arena: Arena, rules: Rules) -> list[Draw]:
    """(x, y, y_t) for each sample, drawn once, by a generator that no attack can reseed."""
    chance, labels = random.Random(rules.seed), arena.target.y.tolist()
    classes = arena.target.classes
    chosen = chance.sample(range(len(labels)), min(rules.samples or SAMPLES, len(labels)))
    return [
        Draw(i, labels[i], (labels[i] + step) % classes if rules.targeted else None)
        for i in sorted(chosen)
        for step in [chance.randrange(1, classes)]
    ]


def clean(arena: Arena, draws: Sequence[Draw]) -> Tensor:
    """A fresh copy of the samples' inputs."""
    return arena.target.x[[draw.index for draw in draws]]
