"""What `ieo play` and `ieo audit` share: their options, and the running of a user's code."""

from __future__ import annotations

import contextlib
import importlib
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..core.errors import Diagnostic, InputError
from ..deadline import stoppable, tick
from .output import complain
from .progress import progress_bar

if TYPE_CHECKING:
    from ..game.access.knowledge import Attack
    from ..game.results.result import Result
    from ..game.rules import Rules

EPS = 0.1
_QUIET = 5.0  # seconds between lines of progress, where there is no terminal
_NORMS = {"0": "l0", "0-pixels": "l0-pixels", "1": "l1", "2": "l2", "inf": "linf", "∞": "linf"}


def _text(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


AttackOption = Annotated[
    str | None,
    _text("--attack", "FILE.py:function", "attack(knowledge, x, y) -> x_adv, or `pgd`."),
]
TargetOption = Annotated[
    str | None,
    _text(
        "--target",
        "FILE.py:function",
        "target() -> (model, x, y), or `digits` (the default) or `digits-robust`.",
    ),
]
Eps = Annotated[
    str | None,
    _text("--eps", "RADIUS", "Such as 0.03 or 8/255; `none` for no ball.  [default: 0.1 in linf]"),
]
Norm = Annotated[
    str, typer.Option("--norm", metavar="l0|l0-pixels|l1|l2|linf", help="The ball's norm.")
]
Bits = Annotated[
    int | None, _text("--bits", "N", "Judge after rounding to N bits: 8 for an image file.")
]
Detector = Annotated[
    str | None,
    _text("--detector", "FILE.py:function", "detector(x) -> true for each input that it rejects."),
]
KnownEps = Annotated[
    str | None, _text("--known-eps", "RADIUS", "The radius that the attacker is told, or `none`.")
]
KnownDetector = Annotated[
    str | None,
    _text("--known-detector", "FILE.py:function", "The detector that the attacker has, or `none`."),
]
Targeted = Annotated[
    bool, typer.Option("--targeted", help="Win only by reaching the class knowledge.y_target.")
]
Ungrounded = Annotated[
    bool,
    typer.Option("--ungrounded", help="Start from no sample; needs the target's ground_truth."),
]
Samples = Annotated[int | None, _text("--samples", "N", "How many to play.  [default: 100]")]
Attempts = Annotated[
    int, typer.Option("--attempts", metavar="N", help="Tries at an example that is not rejected.")
]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="For the samples and the attack.")]
BatchSize = Annotated[
    int | None, _text("--batch-size", "N", "Samples for each call of the attack.")
]
Device = Annotated[
    str | None, _text("--device", "DEVICE", "Such as cpu or cuda:0.  [default: the model's]")
]


def need_torch() -> None:
    """Raises an InputError that says how to install it."""
    importlib.import_module("..witness", __package__)


def load_attack(reference: str | None) -> tuple[Attack, str]:
    """The attack, and its name."""
    from ..game.attacks.gradient_descent import pgd
    from ..witness.loading.user_code import load_function

    if reference is None:
        raise InputError(Diagnostic("--attack is missing", hint="give FILE.py:function, or pgd"))
    return (pgd, "pgd") if reference == "pgd" else (load_function(reference), Path(reference).name)


def rules_of(
    eps: str | None,
    norm: str,
    detector: str | None,
    known_eps: str | None,
    known_detector: str | None,
    **others: Any,
) -> Rules:
    from ..game.distinguisher import Distinguisher
    from ..game.rules import Rules
    from ..witness.loading.user_code import load_function

    def function(reference: str | None) -> Callable[..., Any] | None:
        return None if reference is None or reference == "none" else load_function(reference)

    norm = _NORMS.get(norm.lower().removeprefix("l").removeprefix("_"), norm)
    default = EPS if others["grounded"] else None
    if eps is None and default and norm != "linf" and norm in _NORMS.values():
        raise InputError(f"--norm {norm} needs --eps")
    real = Distinguisher(
        default if eps is None else _radius("--eps", eps), norm, function(detector)
    )
    known = Distinguisher(
        real.eps if known_eps is None else _radius("--known-eps", known_eps),
        norm,
        real.detector if known_detector is None else function(known_detector),
    )
    return Rules(real, known, **others)


def _radius(option: str, text: str) -> float | None:
    if text.lower() == "none":
        return None
    try:
        radius = float(Fraction(text) if "/" in text else text)
    except (ValueError, ArithmeticError):
        radius = math.nan
    if not 0 <= radius < math.inf:
        hint = "write, for example, 0.03 or 8/255"
        raise InputError(Diagnostic(f"{option} {text}: expected a radius of 0 or more", hint=hint))
    return radius


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        complain(f"warning: {warning}")


@contextlib.contextmanager
def running() -> Iterator[Callable[[Result], None]]:
    """Keep what users' code prints off stdout, and give a function that shows progress."""
    shown = time.monotonic()
    with contextlib.redirect_stdout(sys.stderr), progress_bar("samples") as bar, stoppable():

        def show(result: Result) -> None:
            nonlocal shown
            tick()
            done = len(result.outcomes)
            if bar:
                bar(done, result.planned)
            elif done and time.monotonic() - shown > _QUIET:
                shown = time.monotonic()
                game = f"{result.attack} under {result.threat_model}"
                complain(f"{game}: {done}/{result.planned} samples")

        yield show
