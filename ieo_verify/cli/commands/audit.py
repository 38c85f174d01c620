"""`ieo audit`: what an attack really needs."""

from __future__ import annotations

from typing import Annotated

import typer

from .. import games
from ..options import TIMEOUT, Deadline, Json, Settings, SpecFile, Timeout, overrides
from ..output import Exit, emit, say


def command(
    attack: games.AttackOption = None,
    claims: Annotated[
        str | None,
        typer.Option("--claims", metavar="EXPR", help="The threat model that the attack claims."),
    ] = None,
    target: games.TargetOption = None,
    eps: games.Eps = None,
    norm: games.Norm = "linf",
    bits: games.Bits = None,
    samples: games.Samples = None,
    targeted: games.Targeted = False,
    ungrounded: games.Ungrounded = False,
    detector: games.Detector = None,
    known_eps: games.KnownEps = None,
    known_detector: games.KnownDetector = None,
    attempts: games.Attempts = 1,
    seed: games.Seed = 0,
    batch_size: games.BatchSize = None,
    device: games.Device = None,
    spec: SpecFile = None,
    settings: Settings = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Find the least knowledge that an attack needs.

    Plays the attack under ever weaker threat models, and reports the least under which it does as
    well as under the strongest. Exits 1 if it needs more than --claims, and 3 if the samples are
    too few to tell.
    """
    games.need_torch()
    from ...game.access.grants import side_of
    from ...game.arena import set_up
    from ...game.auditing import descend
    from ...report.audit import audit_json, audit_text
    from ...survey.knowledge import knowledge_row

    with games.running() as show:
        rules = games.rules_of(
            *(eps, norm, detector, known_eps, known_detector),
            targeted=targeted,
            grounded=not ungrounded,
            samples=samples,
            attempts=attempts,
            seed=seed,
            batch_size=batch_size,
            bits=bits,
        )
        function, name = games.load_attack(attack)
        arena = set_up(target or "digits", spec, overrides(settings), device, timeout)
        claimed = None if claims is None else side_of(arena.prover, claims)
        audit = descend(arena, function, rules, claims=claimed, name=name, progress=show)
    row = knowledge_row(arena.prover.spec, audit.needs[0])
    data = audit_json(audit, row)
    emit(data) if as_json else say(audit_text(audit, row))
    games.warn(data["warnings"])
    return Exit[audit.status.name]
