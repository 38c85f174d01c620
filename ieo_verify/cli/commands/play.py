"""`ieo play`: the adversarial example game."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...core.errors import Diagnostic, InputError
from ...core.files import write_whole
from ...deadline import is_late
from .. import games
from ..options import TIMEOUT, Deadline, Json, Settings, SpecFile, Timeout, overrides
from ..output import Exit, emit, say

if TYPE_CHECKING:
    from ...game.results.result import Result

_CHEAP = 0.02  # seconds: a save that is quicker is made after every batch


def command(
    threat_model: Annotated[
        str | None,
        typer.Option(
            "--threat-model", metavar="EXPR", help='What the attacker has: "S limit 1000 & A".'
        ),
    ] = None,
    attack: games.AttackOption = None,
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
    output: Annotated[
        str | None,
        typer.Option(
            "--model-output",
            metavar="FORM",
            help="What knowledge.model gives: gradients, logits, probabilities, "
            "log-probabilities or labels.  [default: the best that is granted]",
        ),
    ] = None,
    seed: games.Seed = 0,
    batch_size: games.BatchSize = None,
    device: games.Device = None,
    pgd_table: Annotated[
        bool,
        typer.Option(
            "--pgd-table", help="Play the paper's five PGD adversaries on both built-in targets."
        ),
    ] = False,
    save: Annotated[
        str | None,
        typer.Option("--save", metavar="FILE.json", help="Keep the result, as the game goes."),
    ] = None,
    plot: Annotated[
        str | None,
        typer.Option("--plot", metavar="FILE", help="Draw the score (.svg, .png or .pdf)."),
    ] = None,
    spec: SpecFile = None,
    settings: Settings = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Referee an attack under a threat model.

    The attack gets what the threat model grants, and whatever the prover derives from it.
    Exits 1 if it reaches for more, goes past a budget, or crashes part of the way.
    """
    games.need_torch()
    from ...game.access.grants import side_of
    from ...game.arena import set_up
    from ...game.attacks.adversaries import play_table
    from ...game.digits import TARGETS
    from ...game.referee import referee
    from ...report import game as report

    _check_outputs(save, plot)
    chosen = {"--threat-model": threat_model, "--attack": attack, "--target": target}
    given = [name for name, value in (chosen | {"--model-output": output}).items() if value]
    if pgd_table and given:
        raise InputError(f"--pgd-table has its own adversaries and targets: leave out {given[0]}")
    if plot and not (pgd_table or given or save):
        _draw(plot, [])
        emit({"plot": plot}) if as_json else say(f"wrote {plot}")
        return Exit.HOLDS
    if threat_model is None and not pgd_table:
        hint = "try: ieo play --threat-model M --attack pgd"
        raise InputError(Diagnostic("--threat-model is missing", hint=hint))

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
        if threat_model is None:
            arenas = [set_up(name, spec, overrides(settings), device, timeout) for name in TARGETS]
            results = list(play_table(arenas, rules, show))
            data, text = report.table_json(results), report.table_text(results)
        else:
            function, name = games.load_attack(attack)
            arena = set_up(target or "digits", spec, overrides(settings), device, timeout)
            side, progress = side_of(arena.prover, threat_model), _saving(save, show)
            result = referee(
                arena, function, side, rules, output=output, name=name, progress=progress
            )
            if result.error and not result.outcomes:
                raise InputError(f"{name}: {result.error}")
            results, data, text = [result], report.result_json(result), report.result_text(result)
    if not as_json:
        say(text)
    games.warn(data["warnings"])
    if save:
        _save(save, data)
    if plot and any(result.figures for result in results):
        _draw(plot, results)
    if as_json:
        emit(data)
    last = results[-1]
    if last.interrupted:
        return Exit.UNKNOWN if is_late() else Exit.INTERRUPTED
    return Exit.HOLDS if last.complete else Exit.FAILS


def _check_outputs(save: str | None, plot: str | None) -> None:
    """Fail before a long game, not after it."""
    for path in filter(None, (save, plot)):
        if os.path.isdir(path):
            raise InputError(f"{path}: cannot write: it is a folder")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise InputError(f"{path}: cannot write: there is no such folder")
    if plot:
        try:
            from ...game.results.figure import picture_format
        except ImportError as error:
            hint = "install the torch extra: pip install 'ieo_verify[torch]'"
            raise InputError(Diagnostic("--plot needs matplotlib", hint=hint)) from error
        picture_format(plot)


def _draw(path: str, results: Sequence[Result]) -> None:
    from ...game.results.figure import plot_scores

    plot_scores(path, [(f"{r.attack}, {r.target}", r.figures) for r in results if r.figures])


def _save(path: str, data: Mapping[str, Any]) -> None:
    write_whole(path, json.dumps(data, indent=2, allow_nan=False) + "\n")


def _saving(path: str | None, show: Callable[[Result], None]) -> Callable[[Result], None]:
    """Progress that also saves, so that even the death of the process keeps what is finished."""
    from ...report.game import result_json

    due = 0.0

    def progress(result: Result) -> None:
        nonlocal due
        show(result)
        start = time.monotonic()
        if path and result.outcomes and start >= due:
            _save(path, result_json(result))
            took = time.monotonic() - start
            due = start + (10 * took if took > _CHEAP else 0)

    return progress
