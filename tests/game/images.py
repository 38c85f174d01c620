"""One small image classifier, in the many forms in which people bring it."""

import functools
import warnings

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

MEAN, STD = torch.tensor([[0.5, 0.4, 0.3], [0.25, 0.25, 0.25]])[:, :, None, None]


def plain(classes=10, count=30):
    """Random images of 8 bits, each labelled as the network classifies it."""
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(1)
        layers = nn.Conv2d(3, 5, 3), nn.BatchNorm2d(5), nn.Tanh(), nn.Flatten()
        net = nn.Sequential(*layers, nn.Linear(180, classes)).eval()
        x = torch.randint(256, (count, 3, 8, 8)) / 255
        net[-1].weight *= 20
        net[-1].bias -= net(x).mean(0)
        return net, x, net(x).argmax(1)


class Around(nn.Module):
    def __init__(self, net, before=lambda x: x, after=lambda z: z):
        super().__init__()
        self.net, self.before, self.after = net, before, after
        self.eval()

    def forward(self, x):
        return self.after(self.net(self.before(x)))


def quietly(function, *arguments):
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated
        return function(*arguments)


def scripted(net):
    return quietly(torch.jit.script, net)


def exported(net, x, dynamic=False):
    shapes = ({0: torch.export.Dim("rows")},) if dynamic else None
    return torch.export.export(net, (x[:4],), dynamic_shapes=shapes)


def as_bytes(x):
    return (255 * x).round().byte()


def last(x):
    return x.movedim(1, -1).contiguous()


def first(x):
    return x.movedim(-1, 1)


# Each gives a target that is the plain one in another form. Some have inputs on a wider scale.
FORMS = {
    "scripted": lambda n, x, y: (scripted(n), x, y),
    "traced": lambda n, x, y: (quietly(torch.jit.trace, n, x), x, y),
    "frozen": lambda n, x, y: (quietly(torch.jit.freeze, scripted(n)), x.double(), y),
    "holding a script": lambda n, x, y: (Around(scripted(n)), x, y),
    "exported": lambda n, x, y: (exported(n, x, dynamic=True).module(), x, y),
    "exported for one size": lambda n, x, y: (exported(n, x), x, y),
    "tuple": lambda n, x, y: (Around(n, after=lambda z: (z.sum(), z, z[:, :3])), x, y),
    "dict": lambda n, x, y: (Around(n, after=lambda z: {"loss": z.sum(), "logits": z}), x, y),
    "one-hot": lambda n, x, y: (n, x.numpy(), nn.functional.one_hot(y, 10).float().numpy()),
    "column": lambda n, x, y: (n, x, y[:, None]),
    "bytes": lambda n, x, y: (n, as_bytes(x), y),
    "bytes, channels last": lambda n, x, y: (n, last(as_bytes(x)).numpy(), y.tolist()),
    "bytes for the model": lambda n, x, y: (Around(n, lambda v: v / 255), as_bytes(x), y),
    "data set": lambda n, x, y: (n, TensorDataset(x, y)),
    "loader": lambda n, x, y: (
        n,
        DataLoader([{"label": b, "image": a} for a, b in zip(x, y, strict=True)], 7),
        {"name": "mine"},
    ),
    "float64": lambda n, x, y: (n.double(), x, y),
    "centred": lambda n, x, y: (
        Around(n, lambda v: v / 2 + 0.5),
        2 * x - 1,
        y,
        {"bounds": (-1, 1)},
    ),
    "normalised": lambda n, x, y: (
        Around(n, lambda v: v * STD + MEAN),
        (x - MEAN) / STD,
        y,
        {"bounds": ([-2, -1.6, -1.2], [2, 2.4, 2.8])},
    ),
    "channels last": lambda n, x, y: (Around(n, first), last(x), y),
}
SCALES = {"bytes for the model": 255, "centred": 2, "normalised": 4}


@functools.cache
def form(name):
    return FORMS[name](*plain())
