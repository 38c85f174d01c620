"""Adding users' own attacks and results to a survey."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ..core.errors import Diagnostic, InputError
from ..core.files import read_data
from ..core.spec import Spec
from ..game.results.saved import SavedGame, read_saved
from .entries import Entry, Measurement, from_game, from_row
from .records import Attack, Figure, Result, Survey, Testbed, combined, model_key, name_key
from .sheet import SheetRow, decode, read_sheet

_T = TypeVar("_T")
_U = TypeVar("_U")
_MOST_ERRORS = 10


def extended(survey: Survey, spec: Spec, files: Sequence[str]) -> tuple[Survey, tuple[str, ...]]:
    """The survey with what these CSV files and saved games add, and notes on what was ignored.

    An attack may be described in one file and measured in another. Raises InputError.
    """
    rows: list[SheetRow] = []
    games: list[tuple[str, SavedGame]] = []
    notes: list[str] = []
    for file in files:
        text, doubts = decode(read_data(file), file)
        if file.lower().endswith(".json") or text.lstrip().startswith("{"):
            games += [(file, game) for game in read_saved(file)]
        else:
            sheet = read_sheet(text, file)
            rows += sheet.rows
            notes += [*doubts, *sheet.notes]
    played = [game for _, game in games]
    entries = _each(rows, lambda row: from_row(spec, row))
    entries += _each(games, lambda saved: from_game(spec, *saved, played))
    attacks = {name_key(attack.name): attack for attack in survey.attacks}
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(name_key(entry.name.text), []).append(entry)
    described = _each(groups, lambda key: _attack(groups[key], attacks.get(key)))
    attacks.update(zip(groups, described, strict=True))
    results, figures = _measured(survey, attacks, entries)
    return Survey(tuple(attacks.values()), results, figures, survey.conflicts), tuple(notes)


def _each(items: Iterable[_T], read: Callable[[_T], _U]) -> list[_U]:
    """Like `map`, but raising the first several faults at once, so that one edit mends them."""
    found: list[_U] = []
    faults: list[Diagnostic] = []
    for item in items:
        try:
            found.append(read(item))
        except InputError as error:
            faults += error.diagnostics
    if len(faults) > _MOST_ERRORS:
        faults[_MOST_ERRORS:] = [Diagnostic(f"and {len(faults) - _MOST_ERRORS} more")]
    if faults:
        raise InputError(*faults)
    return found


def _attack(entries: Sequence[Entry], known: Attack | None) -> Attack:
    """The attack that all these entries are about. Blank cells repeat what the others say."""
    first = entries[0]
    stating = [entry for entry in entries if entry.grants is not None]
    if not known and not stating:
        hint = "give its knowledge under model, data, train and defense, or under threat_model"
        raise first.name.error(f"{first.name.text!r} is not in the survey yet", hint)
    goals = {entry.goal for entry in entries if entry.goal}
    attack = known or Attack(
        name=(stating or entries)[0].name.text,
        grants=next((entry.grants for entry in entries if entry.grants), ()),
        goal="both" if len(goals) > 1 else min(goals, default="untargeted"),
        metric=next((entry.metric for entry in entries if entry.metric), ""),
        source=(stating or entries)[0].source,
    )
    hint = "give this variant a name of its own"
    shapes = {grant.side.shape for grant in attack.grants}
    for entry in entries:
        said = f"{attack.name} is in {attack.source} already, with"
        if entry.grants and {grant.side.shape for grant in entry.grants} != shapes:
            theirs, ours = attack.threat_model.text, combined(entry.grants).text
            raise entry.name.error(f"{said} the knowledge {theirs}, not {ours}", hint)
        if entry.metric not in ("", attack.metric):
            metrics = f"{attack.metric or 'none'}, not {entry.metric}"
            raise entry.name.error(f"{said} the metric {metrics}", hint)
    return attack


def _measured(
    survey: Survey, attacks: dict[str, Attack], entries: Sequence[Entry]
) -> tuple[tuple[Result, ...], tuple[Figure, ...]]:
    results = {(r.attack, r.setting, r.target): r for r in survey.results}
    figures = list(survey.figures)
    datasets = {model_key(dataset): dataset for dataset in survey.datasets}
    targets = {(r.setting.dataset, model_key(r.target)): r for r in survey.results}

    def add(entry: Entry) -> None:
        if (measured := entry.measurement) is None:
            return
        dataset = datasets.setdefault(model_key(measured.dataset), measured.dataset)
        target = (dataset, model_key(measured.target))
        attack = attacks[name_key(entry.name.text)]
        result = _result(entry, measured, attack, dataset, targets.get(target))
        targets.setdefault(target, result)
        kept = results.setdefault((result.attack, result.setting, result.target), result)
        subject = f"{result.attack} on {result.target}"
        if kept.esr != result.esr:
            rates = f"{float(kept.esr):g}% in {kept.sources[0]} already, not {float(result.esr):g}%"
            hint = "give each run or budget a `variant` of its own"
            raise entry.name.error(f"{subject} has an ESR of {rates}", hint)
        if measured.score is not None:
            figures.append(Figure(entry.source, subject, "score", measured.score, result.score))

    _each(entries, add)
    return tuple(results.values()), tuple(figures)


def _result(
    entry: Entry, measured: Measurement, attack: Attack, dataset: str, earlier: Result | None
) -> Result:
    """An `earlier` result on the target gives its spelling, and whether it is defended."""
    defended = measured.defended
    if defended is None:
        defended = earlier is not None and earlier.setting.defended
    targeted = (entry.goal or attack.goal) == "targeted"
    if targeted and "esr" in measured.from_accuracy:
        message = "an accuracy does not say how often a targeted attack reached its class"
        raise entry.name.error(message, "give its success rate, under `esr`")
    return Result(
        attack=attack.name,
        setting=Testbed(dataset, defended, targeted),
        target=earlier.target if earlier else measured.target,
        esr=measured.esr,
        benign_esr=None if targeted and measured.from_accuracy else measured.benign_esr,
        benign_source=measured.benign_source,
        eps=measured.eps,
        sources=(entry.source,),
    )
