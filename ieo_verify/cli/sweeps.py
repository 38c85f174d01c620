"""Running a command at each value of `--set classes=2..6`, and showing where its answer changes."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.demands import Status, overall
from ..core.errors import InputError
from ..report.numbers import number_json, number_text
from .holdback import Holdback
from .options import Overrides, sweep
from .output import Exit, emit, say


@dataclass(frozen=True)
class SweepPoint:
    """A command's result at one setting. Those with equal `summary` count as unchanged."""

    text: str
    data: Mapping[str, Any]
    status: Status
    summary: str


def run(
    settings: Sequence[str] | None,
    decide: Callable[[Overrides], SweepPoint],
    as_json: bool,
    merge: Callable[[Sequence[SweepPoint]], Mapping[str, Any]] = lambda outcomes: outcomes[0].data,
    finish: Callable[[], str] = str,
) -> int:
    """Decide at each setting, print the result and return the exit code.

    The JSON of a sweep is `merge` of the outcomes, with each of them under `sweep`. `finish` runs
    before anything is printed, and may give a last line of text.
    """
    points = sweep(settings)
    outcomes = []
    with Holdback() as held:
        for point in points:
            with naming(point, points):
                outcomes.append(decide(point))
            if len(points) > 1 and not as_json:
                held.add(changes_text([(label_of([point], points), outcomes[-1].summary)]))
    last = finish()
    if held.shown:
        say("\nIn all:")
    if len(points) == 1:
        emit(outcomes[0].data) if as_json else say(outcomes[0].text)
    elif as_json:
        each = [{"set": set_json(p), **o.data} for p, o in zip(points, outcomes, strict=True)]
        emit({**merge(outcomes), "sweep": each})
    else:
        spans = stretches(points, [outcome.summary for outcome in outcomes])
        say(changes_text([(label, outcomes[first].summary) for label, first in spans]))
        for _, first in spans:
            say(f"\n---- at {label_of([points[first]], points)} ----\n{outcomes[first].text}")
    if last and not as_json:
        say(f"\n{last}")
    return Exit[overall(outcome.status for outcome in outcomes).name]


@contextlib.contextmanager
def naming(point: Overrides, points: Sequence[Overrides]) -> Iterator[None]:
    """Make bad input say at which setting of a sweep it arose."""
    try:
        yield
    except InputError as error:
        if len(points) == 1:
            raise
        where = f" (at {label_of([point], points)})"
        raise InputError(
            *(replace(each, message=each.message + where) for each in error.diagnostics)
        ) from error


def restricted(points: Sequence[Overrides], names: Container[str]) -> list[Overrides]:
    """The distinct settings that are left when only these names count."""
    kept = (tuple(entry for entry in point.items() if entry[0] in names) for point in points)
    return [dict(entries) for entries in dict.fromkeys(kept)]


def stretches(points: Sequence[Overrides], answers: Sequence[object]) -> list[tuple[str, int]]:
    """Each run of settings with one answer: its label, and the position of its first setting."""
    *outer, _ = _varying(points) or [""]
    runs = itertools.groupby(
        range(len(points)), lambda i: (answers[i], [points[i][name] for name in outer])
    )
    found = [list(positions) for _, positions in runs]
    return [(label_of([points[i] for i in run], points), run[0]) for run in found]


def label_of(run: Sequence[Overrides], points: Sequence[Overrides]) -> str:
    """`classes = 3..6`: the values that `run` gives to the names which vary among `points`."""
    labels = []
    for name in _varying(points):
        values = list(dict.fromkeys(point[name] for point in run))
        steps = {after - before for before, after in itertools.pairwise(values)}
        if steps == {1} and isinstance(values[0], int):
            labels.append(f"{name} = {values[0]}..{values[-1]}")
        else:
            labels.append(f"{name} = {', '.join(map(number_text, values))}")
    return ", ".join(labels)


def changes_text(rows: Sequence[tuple[str, str]]) -> str:
    """Labels of stretches, each beside its answer."""
    width = max(len(label) for label, _ in rows) + 2
    return "\n".join(
        f"{label + ':':<{width}}" + answer.replace("\n", "\n" + " " * width)
        for label, answer in rows
    )


def set_json(point: Overrides) -> dict[str, int | str]:
    return {name: number_json(value) for name, value in point.items()}


def _varying(points: Sequence[Overrides]) -> list[str]:
    return [name for name, first in points[0].items() if any(p[name] != first for p in points)]
