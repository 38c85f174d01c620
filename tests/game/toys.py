"""Targets and attacks whose right figures can be worked out on paper."""

import functools

import torch
from torch import nn

from ieo_verify.game import Distinguisher, Rules
from ieo_verify.game.access.grants import side_of
from ieo_verify.game.arena import set_up
from ieo_verify.game.auditing import descend
from ieo_verify.game.referee import referee
from ieo_verify.language import load
from ieo_verify.prover import Prover
from ieo_verify.witness import Target

CLASSES = 10


def brightest():
    """The class is the position of the largest of the ten entries."""
    model = nn.Linear(CLASSES, CLASSES, bias=False)
    model.weight.data = 10 * torch.eye(CLASSES)
    return model.eval()


def samples(count=20, wrong=0):
    """Inputs that lead by 0.15, so that eps = 0.1 flips each and 0.05 none. The last are wrong."""
    y = torch.arange(count) % CLASSES
    x = 0.4 + 0.15 * nn.functional.one_hot(y, CLASSES)
    y[count - wrong :] = (y[count - wrong :] + 5) % CLASSES
    return x, y


def toy(count=20, wrong=0, model=None, **extras):
    fields = {
        k: extras.pop(k) for k in ("data", "train", "defense", "bounds", "random") & extras.keys()
    }
    return Target(model or brightest(), *samples(count, wrong), names=extras, **fields)


@functools.cache
def prover():
    return Prover(load(None, {"classes": CLASSES}))


def arena(target=None, **options):
    return set_up(target or toy(), prover=prover(), **options)


def rules(eps=0.1, norm="linf", detector=None, **others):
    return Rules(Distinguisher(eps, norm, detector), **others)


def game(attack, threat_model, target=None, *, output=None, **options):
    side = side_of(prover(), threat_model)
    return referee(arena(target), attack, side, rules(**options), output=output)


def audited(attack, target=None, *, claims=None, **options):
    claimed = claims and side_of(prover(), claims)
    return descend(arena(target), attack, rules(**options), claims=claimed)


def identity(knowledge, x, y):
    return x


def flip(knowledge, x, y, size=0.1):
    """Wins on the toy with no knowledge: dims the true class and brightens the others."""
    return x + size * (1 - 2 * nn.functional.one_hot(y, CLASSES))


def asking(*sizes):
    """An attack that makes calls of these many rows for each sample."""

    def attack(knowledge, x, y):
        for size in sizes:
            knowledge.model(x.repeat_interleave(size, 0))
        return x

    return attack


def by_labels(knowledge, x, y):
    """Tries to promote each class in turn, and keeps what changes the label."""
    best = x.clone()
    for other in range(3):
        trial = x - 0.1
        trial[:, other] += 0.2
        fooled = knowledge.model(trial).argmax(1) != y
        best[fooled] = trial[fooled]
    return best


def by_scores(knowledge, x, y):
    """Takes each entry's direction from the true class's margin. On labels it moves nowhere."""

    def lead(inputs):
        scores = knowledge.model(inputs)
        return 2 * scores.gather(1, y[:, None])[:, 0] - scores.sum(1)

    steps = 0.01 * torch.eye(CLASSES)
    slopes = torch.stack([lead(x + step) - lead(x) for step in steps], 1)
    return x - 0.1 * slopes.sign()
