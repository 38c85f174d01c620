"""The default targets: a small CNN on scikit-learn's 8×8 digits, trained once and cached."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.errors import Diagnostic, InputError
from ..core.files import write_whole
from ..witness import Architecture, Defense, Target, Trainer
from ..witness.targets.networks import arch
from .attacks.ascent import ascend
from .seeding import seeded

TARGETS = {"digits": False, "digits-robust": True}
"""The built-in targets, and whether each is trained adversarially."""

ADVERSARIAL_TRAINING = Defense("adversarial training")
"""Its setting is the l∞ radius of the PGD that it trains against."""

_RADIUS = 0.1
_TEST, _SPARE = 500, 97  # of 1,797 images; the other 1,200 are the training set
_EPOCHS, _BATCH = 15, 60
_RECIPE = 1  # part of the cache's file names: raise it when the data or the training changes
_CPU = torch.device("cpu")


def _network(*widths: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in zip((1, *widths), widths, strict=False):
        layers += [nn.Conv2d(before, after, 3, padding=1, stride=min(before, 2)), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(widths[-1] * 4 ** (4 - len(widths)), 10))


def _architecture(*widths: int) -> Architecture:
    with seeded(_CPU):
        return arch(_network(*widths))


def train(
    data: tuple[Tensor, Tensor],
    seed: int,
    architecture: Architecture | None = None,
    defense: tuple[Defense, float | None] | None = None,
) -> nn.Module:
    """Train on the data's device. `defense` is a defense with its setting, as FA answers."""
    x, y = data
    network = (architecture or _architecture(16, 32)).build(seed).to(x.device).requires_grad_()
    radius = defense[1] if defense and defense[0] == ADVERSARIAL_TRAINING else None
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    order = torch.Generator().manual_seed(seed)

    def loss(inputs: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(network(inputs), labels)

    for _ in range(_EPOCHS):
        for rows in torch.split(torch.randperm(len(x), generator=order, device=_CPU), _BATCH):
            inputs, labels = x[rows], y[rows]
            if radius:
                inputs = ascend(functools.partial(loss, labels=labels), inputs, radius, steps=5)
            optimizer.zero_grad()
            with torch.enable_grad():
                torch.autograd.backward(loss(inputs, labels))
            optimizer.step()
    optimizer.zero_grad()
    return network.eval()


def digits(robust: bool = False) -> Target:
    """500 held-out digits, and the plain or the adversarially trained CNN."""
    images = _cached("digits", _images)
    x, y = images["x"], images["y"]
    spare, rest = slice(_TEST, _TEST + _SPARE), slice(_TEST + _SPARE, None)
    data = x[rest].clone(), y[rest].clone()
    run = functools.partial(train, defense=(ADVERSARIAL_TRAINING, _RADIUS) if robust else None)
    model = _architecture(16, 32).build().eval()
    name = "digits-robust" if robust else "digits"
    model.load_state_dict(_cached(f"{name}-weights", lambda: run(data, 0).state_dict()))
    return Target(
        model,
        x[:_TEST].clone(),
        y[:_TEST].clone(),
        data=data,
        train=Trainer(run, loss="cross-entropy", optimizer="adam"),
        defense=ADVERSARIAL_TRAINING if robust else None,
        name=name,
        dataset="digits",
        names={
            "setting": _RADIUS if robust else None,
            "training_seed": 0,
            "same_distribution": (x[spare].clone(), y[spare].clone()),
            "other_archs": [_architecture(12, 16, 24)],
        },
    )


def _images() -> dict[str, Tensor]:
    try:
        from sklearn.datasets import load_digits
    except ImportError as error:
        hint = "pip install 'ieo_verify[torch]', or give a --target of your own"
        raise InputError(Diagnostic("the default target needs scikit-learn", hint=hint)) from error
    loaded = load_digits()
    x = torch.tensor(loaded.images / 16, dtype=torch.float32, device=_CPU).unsqueeze(1)
    order = torch.randperm(len(x), generator=torch.Generator().manual_seed(0), device=_CPU)
    return {"x": x[order], "y": torch.tensor(loaded.target, device=_CPU).long()[order]}


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME", "")
    return Path(base if os.path.isabs(base) else os.path.expanduser("~/.cache")) / "ieo_verify"


def _cached(name: str, make: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """Tensors from the cache. A damaged file is made again, and a read-only cache is no error."""
    path = cache_folder() / f"{name}-{_RECIPE}.bin"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return dict(torch.load(io.BytesIO(stored[32:]), _CPU, weights_only=True))
    tensors, content = make(), io.BytesIO()
    torch.save(tensors, content)
    with contextlib.suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, hashlib.sha256(content.getvalue()).digest() + content.getvalue())
    return tensors
