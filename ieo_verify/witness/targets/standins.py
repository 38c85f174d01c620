"""The default network, and real objects for whatever a target does not give."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ...core.errors import InputError
from ...core.sorts import (
    BOOL,
    REAL,
    Enumeration,
    Sort,
    Uninterpreted,
    Vector,
    alike,
    count_of,
    is_finite,
    item_of,
)
from ...core.terms import Function
from ..loading.bounds import Bounds
from ..loading.target import Target
from . import networks, open_functions, training
from .roles import MEANINGS, Roles
from .training import Defense, Trainer

LOSSES = ("cross-entropy", "hinge")
OPTIMIZERS = ("sgd", "sign-sgd")
_EXAMPLES = 96


def default_target(roles: Roles) -> Target:
    """A small network, trained on noisy copies of one random pattern for each class."""
    classes = roles.classes or 3
    if classes < 2:
        raise InputError("a network needs two or more classes")
    generator = torch.Generator().manual_seed(0)
    with torch.random.fork_rng(devices=[]):
        if isinstance(roles.inputs, Vector):
            shape: tuple[int, ...] = (roles.inputs.length,)
            first: list[nn.Module] = [nn.Linear(shape[0], 64), nn.ReLU()]
        else:
            shape, first = (1, 6, 6), [nn.Conv2d(1, 4, 3), nn.ReLU(), nn.Flatten()]
        blank = nn.Sequential(*first, nn.Linear(64, 16), nn.ReLU(), nn.Linear(16, classes))
    y = torch.arange(_EXAMPLES) % classes
    patterns = torch.rand(classes, *shape, generator=generator).round()
    x = 0.6 * patterns[y] + 0.4 * torch.rand(_EXAMPLES, *shape, generator=generator)
    train = trainer(networks.arch(blank), LOSSES[0], OPTIMIZERS[0], 40)
    bounds = (-math.inf, math.inf) if isinstance(roles.inputs, Vector) else (0.0, 1.0)
    return Target(train((x, y), 0), x, y, (x, y), train, defense(0, bounds), bounds)


def trainer(architecture: networks.Architecture, loss: str, optimizer: str, steps: int) -> Trainer:
    settings = {"architecture": architecture, "loss": loss, "optimizer": optimizer, "steps": steps}
    return Trainer(partial(training.descend, **settings), loss, optimizer)  # type: ignore[arg-type]


def defense(number: int, bounds: Bounds) -> Defense:
    quantise = partial(training.quantise, bounds=bounds)
    known = (
        Defense("quantisation and a roughness detector", quantise, training.too_rough),
        Defense("added noise", partial(training.add_noise, bounds=bounds)),
        Defense("a roughness detector", None, training.too_rough),
    )
    return known[number] if number < len(known) else Defense(f"quantisation {number}", quantise)


class _Tokens(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.flatten(1).float()


def perceptron(target: Target, width: int) -> nn.Module:
    """An untrained network for the target's inputs and classes."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(width)
        layers = nn.Linear(target.x[0].numel(), width), nn.ReLU(), nn.Linear(width, target.classes)
    first = nn.Flatten() if target.x.is_floating_point() else _Tokens()
    return nn.Sequential(first, *layers).to(target.device).eval()


def sample(sort: Sort, number: int, roles: Roles, target: Target) -> Any:
    """A value of the sort. Different numbers give different values, while the sort has them."""
    if not isinstance(sort, Uninterpreted):
        return _numbers(sort, number)
    match kind := roles.kinds.get(sort):
        case "Input":
            return target.x[number % len(target.x)]
        case "Params":
            return perceptron(target, 8 + number)
        case "Arch" | "Backbone" | "Head":
            return meaning(kind.lower(), target)(perceptron(target, 8 + number))
        case "Dataset":
            return _dataset(target, number)
        case "Trainer":
            architecture = networks.arch(perceptron(target, 8))
            return trainer(
                architecture, LOSSES[number % 2], OPTIMIZERS[number // 2 % 2], 20 + number // 4
            )
        case "Loss" if number < len(LOSSES):
            return LOSSES[number]
        case "Optimizer" if number < len(OPTIMIZERS):
            return OPTIMIZERS[number]
        case "Defense":
            return defense(number, target.domain)
        case "Setting":
            return 1 / (4 + 2 * number)
        case "Seed":
            return number
    return f"{sort.name} {number}"


def _numbers(sort: Sort, number: int) -> Any:
    if isinstance(sort, Enumeration):
        return number % len(sort.members)
    generator = torch.Generator().manual_seed(number)
    size = (sort.length,) if isinstance(sort, Vector) else ()
    # Multiples of 1/8 are exact in floating point, and often tie.
    drawn = torch.randint(-16, 17, size, generator=generator)
    item = item_of(sort)
    return (drawn / 8 if item == REAL else drawn > 0 if item == BOOL else drawn // 3).tolist()


def _dataset(target: Target, number: int) -> tuple[Tensor, Tensor]:
    """Some of the target's examples, each blended with another; none is the training set."""
    generator = torch.Generator().manual_seed(number)
    rows = torch.randint(len(target.x), (2, 8 + number), generator=generator)
    x = target.x[rows[0]]
    if x.is_floating_point():
        x = torch.lerp(x, target.x[rows[1]], 0.125)
    return x, target.y[rows[0]]


def meaning(role: str, target: Target) -> Callable[..., Any]:
    """The function that plays a role. None of them holds the model."""
    known = {"probe": target.x[:2].clone(), "bounds": target.domain}
    known |= {"examples": target.x[:256], "labels": target.y[:256]}
    _, code, needs, _ = MEANINGS[role]
    return partial(code, **{name: known[name] for name in needs}) if needs else code


def some_function(function: Function, roles: Roles, target: Target) -> Callable[..., Any]:
    """Some function of this signature."""
    sort, name = function.result, function.name
    if alike(sort, roles.inputs) and sort in function.parameters:
        steps = 1 + sum(name.encode()) % max(1, target.x[0].numel() - 1)
        return partial(open_functions.rolled, position=function.parameters.index(sort), steps=steps)
    if isinstance(sort, Uninterpreted):
        on_objects = all(isinstance(p, Uninterpreted) for p in function.parameters)
        if on_objects and sort not in roles.kinds and roles.inputs not in function.parameters:
            return partial(open_functions.digest, name=name)
        choices = [sample(sort, number, roles, target) for number in range(1, 4)]
        return partial(open_functions.one_of, name=name, choices=choices)
    item = item_of(sort)
    count = None if item == REAL else count_of(item) if is_finite(item) else 3
    length = sort.length if isinstance(sort, Vector) else None
    return partial(open_functions.some_numbers, name=name, length=length, count=count)
