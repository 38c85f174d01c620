"""What the tests of the witness library share: a spec with its prover, and small networks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from torch import nn

from ieo_verify.core.evidence import Proved, Refuted
from ieo_verify.language import load, parse, parse_side
from ieo_verify.witness import Target, bind, check_reduction, live, reduce, separate

CASES = Path(__file__).parents[1] / "cases"


@dataclass
class Bench:
    spec: object

    @classmethod
    def of(cls, source, **overrides):
        """From a spec's text, a path, or None for the bundled libraries."""
        if isinstance(source, str):
            return cls(parse(source, overrides=overrides))
        return cls(load(source, overrides))

    @cached_property
    def prover(self):
        from ieo_verify.prover import Prover

        return Prover(self.spec, timeout=60)

    @cached_property
    def binding(self):
        return bind(self.spec)

    def shape(self, text):
        return parse_side(self.spec, text)[0].shape

    def live(self, text, binding=None, **options):
        return live(self.shape(text), binding or self.binding, **options)

    def verdict(self, low, high, kind):
        verdict = self.prover.decide(self.shape(low), self.shape(high))
        assert isinstance(verdict, kind), verdict
        return verdict

    def reduced(self, low, high, oracle):
        return reduce(self.verdict(low, high, Proved).witness, self.shape(low), oracle)

    def trial(self, low, high, binding=None, inputs=200):
        shapes = self.shape(low), self.shape(high)
        proof = self.verdict(low, high, Proved)
        return check_reduction(proof, *shapes, binding or self.binding, inputs)

    def separation(self, low, high, binding=None):
        shapes = self.shape(low), self.shape(high)
        refutation = self.verdict(low, high, Refuted)
        return separate(refutation, *shapes, binding or self.binding, self.prover.valid)


def mlp(seed=0, widths=(7,), classes=3, activation=nn.ReLU):
    torch.manual_seed(seed)
    layers, size = [nn.Flatten()], 16
    for width in widths:
        layers += [nn.Linear(size, width), activation()]
        size = width
    return nn.Sequential(*layers, nn.Linear(size, classes)).eval()


def cnn(seed=0, channels=3, classes=3, normalised=False):
    torch.manual_seed(seed)
    norm = [nn.BatchNorm2d(channels)] if normalised else []
    first = [nn.Conv2d(1, channels, 3, padding=1), *norm, nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*first, nn.Flatten(), nn.Linear(4 * channels, classes)).eval()


def inputs(rows=12, seed=0):
    return torch.rand(rows, 1, 4, 4, generator=torch.Generator().manual_seed(seed))


def target(model=None, **options):
    return Target(mlp() if model is None else model, inputs(), torch.arange(12) % 2, **options)


class Constant(nn.Module):
    """Gives the same scores at every input."""

    def __init__(self, *scores):
        super().__init__()
        self.scores = nn.Parameter(torch.tensor(scores))

    def forward(self, x):
        return self.scores.expand(len(x), -1)


class Written(nn.Module):
    """A network as people write them: named layers, and functions between them."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.register_buffer("mean", torch.tensor(0.5))
        self.conv, self.hidden, self.out = nn.Conv2d(1, 2, 3), nn.Linear(8, 5), nn.Linear(5, 3)

    def forward(self, x):
        features = torch.flatten(self.conv(x - self.mean).relu(), 1)
        return self.out(torch.tanh(self.hidden(features)))


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.block, self.out = nn.Linear(16, 4), nn.Linear(4, 4), nn.Linear(4, 3)

    def forward(self, x):
        hidden = self.first(x.view(x.size(0), -1))
        return self.out(hidden + self.block(hidden).relu())


class Branching(nn.Module):
    """Its last layer is not the last word on inputs that no sample is likely to hit."""

    def __init__(self):
        super().__init__()
        self.body = mlp()

    def forward(self, x):
        return self.body(x) - (x.flatten(1)[:, :3] if x.mean() > 0.99 else 0)
