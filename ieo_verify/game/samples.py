"""O_X: the samples that a game is played on."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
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


def clean(arena: Arena, rules: Rules, draws: Sequence[Draw]) -> Tensor:
    """A fresh copy of the samples' inputs."""
    return rounded(arena, rules, arena.target.x[[draw.index for draw in draws]])


def rounded(arena: Arena, rules: Rules, x: Tensor) -> Tensor:
    """On the nearest of the levels that `bits` allows. What is out of bounds stays out."""
    if rules.bits is None:
        return x
    low, high = (torch.as_tensor(end, dtype=torch.float64, device="cpu") for end in arena.bounds)
    exact, top = x.cpu().double(), 2**rules.bits - 1
    level = ((exact - low) / (high - low) * top).round()
    return torch.where(high > low, torch.lerp(low, high, level / top), exact).to(x)
