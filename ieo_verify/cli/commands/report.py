"""`ieo report`."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from ...core.errors import Diagnostic, InputError
from ...core.files import write_whole
from ...core.spec import Spec
from ...language import load
from ..options import TIMEOUT, Deadline, Json, Overrides, Settings, Timeout, expanded, overrides
from ..output import Exit, emit, say
from ..progress import progress_bar
from .survey import load_survey, refuse_to_overwrite

_ATTACK_FILES = (".csv", ".tsv", ".json")


def command(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Your .ieo files, and your attacks as for `ieo survey` (.csv, .tsv, .json).",
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = "report.html",
    spec: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The .ieo file that has your attacks' own oracles."),
    ] = None,
    settings: Settings = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Write one page on which to explore it all, offline.

    It has your oracles and claims, the paper's four figures, the catalog, the surveyed attacks and
    the findings on Definition 8. Click any two oracles for the verdict and its evidence. The exit
    status is that of the claims on the page.
    """
    from ...page.document import page
    from ...prover import Prover

    given = list(dict.fromkeys(expanded(files or ())))
    attack_files = [file for file in given if file.lower().endswith(_ATTACK_FILES)]
    paths = list(dict.fromkeys(f for f in [*given, spec] if f and f not in attack_files))
    specs, bundled_values = _load(paths, overrides(settings))
    survey = load_survey(specs[spec or None], attack_files)
    _check_output(output, [*paths, *attack_files])
    provers = {path: Prover(loaded, timeout=timeout) for path, loaded in specs.items()}
    surveyor = provers[spec or None]
    surveyor.require(survey.conditions)
    own = [provers[path] for path in paths]
    with progress_bar("Deciding") as progress:
        written = page(provers[None], own, survey, surveyor, bundled_values, timeout, progress)
    write_whole(output, written.html.encode(errors="replace"))
    if as_json:
        emit({"file": output, "status": str(written.status)})
    else:
        remarks = {"fails": ": a claim on it fails", "unknown": ": a claim on it is unknown"}
        say(f"wrote {output}{remarks.get(written.status, '')}")
    return Exit[written.status.name]


def _load(paths: list[str], values: Overrides) -> tuple[dict[str | None, Spec], Overrides]:
    """Each spec, with those of the values that it has a `const` for, and the bundled one's."""
    specs = {path: load(path) for path in [None, *paths]}
    for name in values:
        if not any(name in spec.constants for spec in specs.values()):
            raise InputError(f"--set {name}: no file has a `const` of this name")
    used = {p: {n: v for n, v in values.items() if n in s.constants} for p, s in specs.items()}
    specs |= {path: load(path, own) for path, own in used.items() if own}
    return specs, used[None]


def _check_output(output: str, inputs: list[str]) -> None:
    """Before the long part of the work."""
    refuse_to_overwrite(output, inputs)
    if output.lower().endswith((".ieo", *_ATTACK_FILES)):
        raise InputError(Diagnostic(f"{output}: the page is HTML", hint="end the name in .html"))
    if os.path.isdir(output):
        raise InputError(f"{output}: cannot write: it is a folder")
    if not os.path.isdir(folder := os.path.dirname(output) or "."):
        raise InputError(f"{output}: cannot write: there is no folder {folder}")
