"""The options that commands share, and the reading of their values."""

from __future__ import annotations

import glob
import itertools
import math
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Annotated

import typer

from ..core.errors import Diagnostic, InputError
from ..core.spec import Reading
from ..deadline import deadline_in
from ..report.numbers import exact_number

TIMEOUT = 10.0
MAX_SWEEP = 1000

Overrides = Mapping[str, int | Fraction]


def seconds(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value <= 1e6:
        raise typer.BadParameter(f"`{text}` is not a number of seconds above 0 and up to 1000000")
    return value


def _set_deadline(context: typer.Context, limit: float | None) -> float | None:
    """For as long as the command runs. `context.obj` is the time at which `ieo` started."""
    if limit is not None:
        context.with_resource(deadline_in(context.obj + limit - time.monotonic()))
    return limit


Json = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of text.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Override a `const`. May be repeated."),
]
Sweep = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Override a `const`; classes=2..6 or eps=0.1,0.2 tries each value. May be repeated.",
    ),
]
Timeout = Annotated[
    float,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        parser=seconds,
        help="Work for one solver call, in usual seconds.",
    ),
]
Deadline = Annotated[
    float | None,
    typer.Option(
        "--deadline",
        metavar="SECONDS",
        parser=seconds,
        callback=_set_deadline,
        help="Limit on the whole run. What is not decided by then is unknown.",
    ),
]
SpecFile = Annotated[
    str | None,
    typer.Option("--spec", metavar="FILE", help="A .ieo file.  [default: the bundled libraries]"),
]


def _not_a_spec(file: str | None) -> str | None:
    if file is not None and file.endswith(".ieo"):
        hint = "name the certificate first: --write-certificate claims.json claims.ieo"
        raise InputError(Diagnostic(f"{file} is the name of a spec", hint=hint))
    return file


Certificate = Annotated[
    str | None,
    typer.Option(
        "--write-certificate",
        metavar="FILE",
        callback=_not_a_spec,
        help="Save it for `ieo recheck`.",
    ),
]
Error = Annotated[
    str | None,
    typer.Option("--error", metavar="CHANCE", help="Let the answers be wrong with this chance."),
]
Within = Annotated[
    str | None,
    typer.Option("--within", metavar="ERROR", help="Let each real entry be off by this much."),
]
ReadingOption = Annotated[
    Reading,
    typer.Option("--reading", help="`literal` is the paper's Definition 8, rule by rule."),
]

_RANGE = re.compile(r"([-+]?\d{1,18})\s*\.\.\s*([-+]?\d{1,18})")


def expanded(files: Sequence[str]) -> list[str]:
    """With `*` and `?` matched, which Windows' shells leave to the program."""
    found = []
    for file in files:
        pattern = file.replace("[", "[[]")
        found += [file] if os.path.lexists(file) else sorted(glob.glob(pattern)) or [file]
    return found


def refuse_files(oracles: Iterable[str], usage: str) -> None:
    """`check` and `place` take their spec as an argument, so users try that elsewhere too."""
    for text in oracles:
        if text.lower().endswith(".ieo"):
            hint = f"give it with --spec, as in `ieo {usage} --spec {text}`"
            raise InputError(Diagnostic(f"{text} is a file, not an oracle", hint=hint))


def overrides(settings: Sequence[str] | None) -> Overrides:
    """The values of `--set`, for a command that does not sweep."""
    first, *others = sweep(settings)
    if others:
        hint = "check, compare, queries, hasse and place take a range"
        raise InputError(Diagnostic("--set: this command takes one value for a name", hint=hint))
    return first


def sweep(settings: Sequence[str] | None) -> list[Overrides]:
    """Every combination of the values of `--set`: at least one, the last name varying fastest."""
    choices: dict[str, Sequence[int | Fraction]] = {}
    for setting in settings or ():
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not name or not equals:
            raise _refusal(setting, "expected NAME=VALUE")
        if name in choices:
            raise _refusal(setting, f"`{name}` is set twice")
        found = (value for item in text.split(",") for value in _values(setting, item.strip()))
        choices[name] = list(dict.fromkeys(found))
        if math.prod(map(len, choices.values())) > MAX_SWEEP:
            raise _refusal(setting, f"a sweep has at most {MAX_SWEEP} combinations")
    combinations = itertools.product(*choices.values())
    return [dict(zip(choices, values, strict=True)) for values in combinations]


def _values(setting: str, text: str) -> Sequence[int | Fraction]:
    if match := _RANGE.fullmatch(text):
        values = range(int(match[1]), int(match[2]) + 1)
        if not values:
            raise _refusal(setting, "the range is empty: the lower end comes first")
        return values[: MAX_SWEEP + 1]
    if (value := exact_number(text)) is not None:
        return [value]
    raise _refusal(setting, f"`{text}` is neither a number nor a range of integers")


def _refusal(setting: str, cause: str) -> InputError:
    hint = "write, for example, --set classes=10, --set eps=0.25 or --set classes=2..6"
    return InputError(Diagnostic(f"--set {setting}: {cause}", hint=hint))
