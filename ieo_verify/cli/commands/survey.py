"""`ieo survey`."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import Diagnostic, InputError
from ...core.evidence import Proved, Unknown
from ...core.files import write_whole
from ...core.spec import Side, Spec
from ...language import load
from ...report.survey.data import fairness_json, standing_json, survey_json
from ...report.survey.export import SUFFIXES, Format, exported
from ...report.survey.tables import Table, knowledge_table, results_table
from ...report.survey.text import fairness_text, standings_text, survey_text
from ...survey.additions import extended
from ...survey.fairness import fairness
from ...survey.paper import paper_survey
from ...survey.records import Attack, Survey
from ...survey.standings import standings
from ..options import TIMEOUT, Deadline, Json, Settings, SpecFile, Timeout, expanded, overrides
from ..output import Exit, complain, emit, export, say

if TYPE_CHECKING:
    from ...prover import Prover


def command(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Your own attacks and results: CSV files, or games saved by `ieo play --save`.",
            show_default=False,
        ),
    ] = None,
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="ATTACK ATTACK", help="Is one a fair baseline for the other?"),
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Set results against knowledge on this data set."),
    ] = None,
    attack: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Show or export only this attack. May be repeated."),
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option(
            "--export",
            case_sensitive=False,
            help="Print the knowledge table; with --dataset, with results.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Export to a .tex, .md or .csv file."),
    ] = None,
    spec: SpecFile = None,
    settings: Settings = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Query and extend the paper's survey of attacks.

    With no options: what each attack knows, Tables 4 and 10 recomputed, and the printed figures
    that differ. A CSV file has the columns attack, model, data, train, defense and metric (or
    attack and threat_model), and for results dataset, target, defended, benign_esr and esr.
    """
    if compare and attack:
        raise InputError("--compare names its own attacks: leave --attack out")
    if form and as_json and not output:
        raise InputError("--export and --json both print: give -o FILE for the export")
    loaded = load(spec, overrides(settings))
    files = expanded(files or ())
    survey = load_survey(loaded, files)
    chosen = tuple(dict.fromkeys(map(survey.attack, compare or attack or ()))) or survey.attacks
    if dataset is not None:
        dataset = survey.dataset(dataset)
        results = tuple(result for result in survey.results if result.setting.dataset == dataset)
        survey = replace(survey, results=results)
    if survey.conditions:
        _prover(loaded, survey, timeout)
    if form or output is not None:
        table = results_table(survey, dataset, chosen) if dataset else knowledge_table(chosen)
        _export(table, form, output, [*files, *filter(None, [spec])])
        if not as_json:
            return Exit.HOLDS
    if compare:
        return _compare(_prover(loaded, survey, timeout), survey, chosen[0], chosen[-1], as_json)
    if dataset:
        return _standings(_prover(loaded, survey, timeout), survey, dataset, chosen, as_json)
    emit(survey_json(survey, chosen)) if as_json else say(survey_text(survey, chosen, _width()))
    return Exit.HOLDS


def load_survey(spec: Spec, files: Sequence[str]) -> Survey:
    """The paper's survey and what the files add. Notes on the files go to stderr."""
    survey, notes = extended(paper_survey(spec), spec, files)
    for note in notes:
        complain(f"note: {note}")
    return survey


def _width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def _prover(spec: Spec, survey: Survey, timeout: float) -> Prover:
    from ...prover import Prover

    prover = Prover(spec, timeout=timeout)
    prover.require(survey.conditions)
    return prover


def _compare(prover: Prover, survey: Survey, first: Attack, second: Attack, as_json: bool) -> int:
    def below(low: Side, high: Side) -> bool | None:
        verdict = prover.decide(low.shape, high.shape)
        return None if isinstance(verdict, Unknown) else isinstance(verdict, Proved)

    comparison = prover.compare(first.threat_model, second.threat_model)
    found = fairness(survey, first, second, below)
    if as_json:
        emit(fairness_json(prover.spec, found, comparison))
    else:
        say(fairness_text(found, comparison))
    return Exit.UNKNOWN if comparison.relation == "unknown" else Exit.HOLDS


def _standings(
    prover: Prover, survey: Survey, dataset: str, chosen: Sequence[Attack], as_json: bool
) -> int:
    from ...order import order_of

    names = {attack.name for attack in chosen}
    survey = replace(survey, results=tuple(r for r in survey.results if r.attack in names))
    if not survey.results:
        raise InputError(f"none of these attacks has a result on {dataset}")
    measured = {result.attack for result in survey.results}
    order = order_of(prover, [each.threat_model for each in chosen if each.name in measured])
    found = standings(survey, dataset, order.below)
    if as_json:
        emit({**survey_json(survey, chosen), "standings": [*map(standing_json, found)]})
    else:
        say(standings_text(survey, found, _width()))
    return Exit.UNKNOWN if any(standing.undecided for standing in found) else Exit.HOLDS


def _export(table: Table, form: Format | None, output: str | None, inputs: Sequence[str]) -> None:
    form = form or SUFFIXES.get(PurePath(output or "").suffix.lower())
    if form is None:
        hint = "end the name in .tex, .md or .csv, or give --export"
        raise InputError(Diagnostic(f"{output}: unknown format", hint=hint))
    text = exported(table, form)
    if output is None:
        export(text.removesuffix("\n"))
        return
    refuse_to_overwrite(output, inputs)
    # Without a byte-order mark, Excel garbles ∅ and ∞.
    write_whole(output, text.encode("utf-8-sig" if form is Format.CSV else "utf-8"))
    complain(f"wrote {output}")


def refuse_to_overwrite(output: str, inputs: Sequence[str]) -> None:
    if os.path.exists(output) and any(os.path.samefile(output, file) for file in inputs):
        raise InputError(Diagnostic(f"{output} is also an input", hint="give -o another name"))
