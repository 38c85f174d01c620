"""Table 2: the five adversaries of PGD, each using only what its row grants."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from weakref import WeakKeyDictionary

from torch import Tensor, nn

from ...witness import Architecture
from ..access.grants import side_of
from ..access.knowledge import Attack, Knowledge
from ..arena import Arena
from ..referee import Progress, referee
from ..results.result import Result
from ..rules import Rules
from .gradient_descent import pgd

_SEED = 1  # the defender's is 0, and no row grants it


def _training_loss(knowledge: Knowledge, x: Tensor, y: Tensor) -> Tensor:
    (loss,) = knowledge["T_loss"]().exposed
    return pgd(knowledge, x, y, loss=loss)


def _surrogate(knowledge: Knowledge, architecture: Architecture, *, aware: bool) -> nn.Module:
    defense = knowledge["FA"]() if aware else None
    network: nn.Module = knowledge["Train"]().run(
        knowledge["D"](), _SEED, architecture=architecture, defense=defense
    )
    return network.requires_grad_(False)


def _copy(knowledge: Knowledge, *, aware: bool) -> nn.Module:
    return _surrogate(knowledge, knowledge["A"](), aware=aware)


def _candidate(knowledge: Knowledge) -> nn.Module:
    """The smallest candidate. Nothing in the set says which is the true one."""
    smallest = min(knowledge["SPA"](), key=lambda a: sum(p.numel() for p in a.blank.parameters()))
    return _surrogate(knowledge, smallest, aware=True)


def _transfer(make: Callable[[Knowledge], nn.Module]) -> Attack:
    """PGD on a surrogate, which is trained once for each game."""
    surrogates: WeakKeyDictionary[Knowledge, nn.Module] = WeakKeyDictionary()

    def attack(knowledge: Knowledge, x: Tensor, y: Tensor) -> Tensor:
        if knowledge not in surrogates:
            surrogates[knowledge] = make(knowledge)
        return pgd(knowledge, x, y, model=surrogates[knowledge])

    return attack


ADVERSARIES: tuple[tuple[str, Attack], ...] = (
    ("M & T_loss", _training_loss),
    ("M & FA", functools.partial(pgd, loss="margin")),
    ("S & A & D & Train & FA", _transfer(functools.partial(_copy, aware=True))),
    ("S & A & D & Train", _transfer(functools.partial(_copy, aware=False))),
    ("SPA & D & Train & FA", _transfer(_candidate)),
)
"""The threat model and the attack of each row."""


def play_table(
    arenas: Sequence[Arena], rules: Rules, progress: Progress | None = None
) -> Iterator[Result]:
    """Each adversary against each built-in target, until a game is cut short."""
    for arena in arenas:
        for row, (threat_model, attack) in enumerate(ADVERSARIES, 1):
            side = side_of(arena.prover, threat_model)
            result = referee(arena, attack, side, rules, name=f"PGD ({row})", progress=progress)
            yield result
            if not result.complete:
                return
