"""What one row of a user's CSV file, or one saved game, says."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import PurePath

from ..core.errors import InputError
from ..core.spec import Spec
from ..game.results.saved import SavedGame
from . import cells
from .knowledge import in_order, read_knowledge
from .records import Category, Grant
from .sheet import ACCURACIES, Cell, SheetRow

_KNOWLEDGE_COLUMNS = (*(category.value for category in Category), "threat_model")


@dataclass(frozen=True)
class Measurement:
    """`defended` is None if it is not stated. `score` is the user's own figure, to be checked.

    `from_accuracy` names the rates that were given as accuracies.
    """

    dataset: str
    target: str
    defended: bool | None
    esr: Fraction
    benign_esr: Fraction | None
    benign_source: str
    eps: Fraction | None
    score: str | None = None
    from_accuracy: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """`goal` and `metric` are empty if they are not stated.

    `grants` is None if knowledge is not stated, and empty if its cells are there but blank.
    """

    name: Cell
    source: str
    grants: tuple[Grant, ...] | None
    goal: str
    metric: str
    measurement: Measurement | None


def from_row(spec: Spec, row: SheetRow) -> Entry:
    name, variant = row["attack"], cells.text(row["variant"])
    if not name.text:
        raise name.error("the attack has no name", "repeat the name on each of its rows")
    if sum(bool(cell.text) for cell in row.cells.values()) == 1:
        hint = "for no knowledge write ∅; to leave a note, start it with #"
        raise name.error(f"the row has nothing but {name.text!r}", hint)
    measurement = _measurement(row)
    columns = [column for column in _KNOWLEDGE_COLUMNS if column in row.cells]
    grants = [grant for column in columns for grant in _grants(spec, row[column], column)]
    return Entry(
        name=Cell(f"{name.text} ({variant})" if variant else name.text, name.place),
        source=PurePath(row.file).name,
        grants=in_order(grants) if columns else None,
        goal=cells.goal(row["goal"]),
        metric=cells.metric(row["metric"]),
        measurement=measurement,
    )


def from_game(spec: Spec, file: str, game: SavedGame, games: Sequence[SavedGame]) -> Entry:
    """The name has the threat model, and the rules too if they differ among the `games`."""
    alike = [g for g in games if (g.attack, g.threat_model) == (game.attack, game.threat_model)]
    variant = [game.threat_model]
    if len({each.norm for each in alike}) > 1:
        variant.append(game.norm or "no norm")
    if len({each.eps for each in alike}) > 1 and game.eps is not None:
        variant.append(f"eps {game.eps:g}")
    if len({each.targeted for each in alike}) > 1 and game.targeted:
        variant.append("targeted")
    if len({each.bits for each in alike}) > 1 and game.bits:
        variant.append(f"{game.bits} bits")
    if len({each.seed for each in alike}) > 1:
        variant.append(f"seed {game.seed}")
    threat_model = Cell(game.threat_model, f"{file}: threat_model")
    return Entry(
        name=Cell(f"{game.attack} ({', '.join(variant)})", file),
        source=PurePath(file).name,
        grants=in_order(_grants(spec, threat_model, "threat_model")),
        goal="targeted" if game.targeted else "untargeted",
        metric=cells.metric(Cell(game.norm or "", file)),
        measurement=Measurement(
            dataset=game.dataset,
            target=game.target,
            defended=game.defended,
            esr=100 * Fraction(str(game.esr)),
            benign_esr=100 * Fraction(str(game.benign_esr)),
            benign_source="measured",
            eps=None if game.eps is None else Fraction(str(game.eps)),
        ),
    )


def _grants(spec: Spec, cell: Cell, column: str) -> tuple[Grant, ...]:
    if cells.is_blank(cell):
        return ()
    category = None if column == "threat_model" else Category(column)
    try:
        return read_knowledge(spec, cell.text, category)
    except InputError as error:
        raise cell.error(error.diagnostics[0].message, error.diagnostics[0].hint) from error


def _rate(row: SheetRow, column: str) -> Fraction | None:
    accuracy = cells.rate(row[ACCURACIES[column]])
    return cells.rate(row[column]) if accuracy is None else 100 - accuracy


def _measurement(row: SheetRow) -> Measurement | None:
    esr, benign = _rate(row, "esr"), _rate(row, "benign_esr")
    score = cells.score(row["score"])
    if esr is None:
        unrated = row.cells.keys().isdisjoint(("esr", ACCURACIES["esr"]))
        if score is not None or ("benign_esr" in row.cells and benign is not None and unrated):
            message = "a result needs its `esr` or `robust_accuracy`"
            raise row["esr"].error(message, "scores are computed from the rates")
        return None
    for column, what in (("dataset", "data set"), ("target", "attacked model")):
        if cells.is_blank(row[column]):
            hint = f"name the {what} on each row, under the heading `{column}`"
            raise row[column].error(f"a result needs its {column}", hint)
    return Measurement(
        dataset=row["dataset"].text,
        target=row["target"].text,
        defended=None if cells.is_blank(row["defended"]) else cells.flag(row["defended"]),
        esr=esr,
        benign_esr=benign,
        benign_source=cells.text(row["benign_source"]),
        eps=cells.eps(row["eps"]),
        score=score,
        from_accuracy=tuple(rate for rate, column in ACCURACIES.items() if column in row.cells),
    )
