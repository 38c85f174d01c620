"""`ieo play` and `ieo audit`, from Python."""

from __future__ import annotations

import os
from typing import Any

import torch

from ..witness import Target
from .access.grants import side_of
from .access.knowledge import Attack
from .arena import set_up
from .auditing import Audit, descend
from .referee import referee
from .results.result import Result
from .rules import Rules


def play(
    attack: Attack,
    threat_model: str,
    rules: Rules,
    target: Target | tuple[Any, ...] | str = "digits",
    *,
    output: str | None = None,
    spec: str | os.PathLike[str] | None = None,
    device: str | torch.device | None = None,
) -> Result:
    """Referee the attack under a threat model, which is an oracle expression.

    A violation, a crash of the attack and Ctrl-C are recorded in the result, beside the samples
    that were finished. A bad set-up raises InputError. `output` is what `knowledge.model` gives.
    """
    arena = set_up(target, spec, device=device)
    return referee(arena, attack, side_of(arena.prover, threat_model), rules, output=output)


def audit(
    attack: Attack,
    rules: Rules,
    target: Target | tuple[Any, ...] | str = "digits",
    *,
    claims: str | None = None,
    spec: str | os.PathLike[str] | None = None,
    device: str | torch.device | None = None,
) -> Audit:
    """Find the least threat models under which the attack does as well as under the strongest."""
    arena = set_up(target, spec, device=device)
    claimed = None if claims is None else side_of(arena.prover, claims)
    return descend(arena, attack, rules, claims=claimed)
