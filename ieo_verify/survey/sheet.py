"""A CSV file as spreadsheets save it, turned into rows of named cells that know their place."""

from __future__ import annotations

import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..core.errors import Diagnostic, InputError

# Each column, and the headings that it goes by.
COLUMNS = {
    "attack": ("attack", "attack name", "attack variant", "attack targeted", "name", "method"),
    "variant": ("variant",),
    "goal": ("goal",),
    "metric": ("metric", "norm"),
    "model": ("model", "model information", "model knowledge"),
    "data": ("data", "data information", "data knowledge"),
    "train": ("train", "training", "training information", "training knowledge"),
    "defense": ("defense", "defence", "defense information", "defense knowledge"),
    "other": ("other", "other knowledge"),
    "threat_model": ("threat model", "knowledge", "oracle", "oracles"),
    "dataset": ("dataset", "data set"),
    "target": ("target", "target model", "victim"),
    "defended": ("defended",),
    "eps": ("eps", "epsilon", "ε"),
    "esr": ("esr", "asr", "success rate", "attack success rate", "expected success rate"),
    "benign_esr": ("benign esr", "benign", "benign asr", "benign rate", "clean error"),
    "robust_accuracy": (
        *("robust accuracy", "robust acc", "adversarial accuracy", "adv accuracy", "adv acc"),
        *("accuracy under attack", "autoattack robust accuracy", "autoattack acc"),
    ),
    "clean_accuracy": (
        *("clean accuracy", "clean acc", "standard accuracy", "standard acc"),
        *("benign accuracy", "benign acc", "natural accuracy", "natural acc"),
    ),
    "benign_source": ("benign source",),
    "score": ("score", "printed score"),
}
ACCURACIES = {"esr": "robust_accuracy", "benign_esr": "clean_accuracy"}
"""The column that stands in for each rate, in a file that lacks the rate's own."""

_BY_HEADING = {text.replace(" ", ""): name for name, texts in COLUMNS.items() for text in texts}
_UNIT = re.compile(r"(?:\bin\s+)?(%|per ?cent(?:age)?|pct|fraction)")
_AGGREGATES = {"total", "sum", "average", "avg", "mean", "standarddeviation", "sd", "std"}
_DELIMITERS = ",;\t|"
# With a longer list, short files in Windows-1252 are taken for something else.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030")
_FIGURE = re.compile(r"(?:100|\d\d?|(?=[.,]))(?P<decimals>[.,]\d+)? ?(?P<unit>%)?(?: ?±.*)?")


@dataclass(frozen=True)
class Cell:
    """`unit` is `%` or `fraction` if the heading says so. `text` is empty for an absent column."""

    text: str
    place: str
    unit: str = ""

    def error(self, message: str, hint: str = "") -> InputError:
        return InputError(Diagnostic(f"{self.place}: {message}", hint=hint))


@dataclass(frozen=True)
class SheetRow:
    file: str
    number: int
    cells: Mapping[str, Cell]

    def __getitem__(self, column: str) -> Cell:
        return self.cells.get(column) or Cell("", f"{self.file}: row {self.number}")


@dataclass(frozen=True)
class Sheet:
    rows: tuple[SheetRow, ...]
    notes: tuple[str, ...]  # on the columns and rows that are left out


def decode(data: bytes, file: str) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if its encoding is a guess."""
    import chardet

    found = chardet.detect(
        data.rstrip(b"\x1a"), include_encodings=_ENCODINGS, max_bytes=len(data) + 1
    )
    encoding, hint = found["encoding"], "save it as CSV UTF-8"
    if encoding is None:
        raise InputError(Diagnostic(f"{file}: this is not a text file", hint=hint))
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(Diagnostic(f"{file}: unknown text encoding", hint=hint)) from error
    sure = text.isascii() or encoding.lower().startswith("utf")
    return text, () if sure else (f"{file} is read as {encoding}: if names look wrong, {hint}",)


def read_sheet(text: str, file: str) -> Sheet:
    """Rows are numbered as a spreadsheet numbers them. Raises InputError."""
    delimiter, start = _find_header(text, file)
    records = list(_records(text, delimiter, file))
    header = records[start]
    columns = [_column(heading) for heading in header]
    spare = [accuracy for rate, accuracy in ACCURACIES.items() if rate in columns]
    columns = [None if column in spare else column for column in columns]
    _check_header(file, start + 1, header, columns)
    ignored = (heading for heading, column in zip(header, columns, strict=True) if not column)
    notes = [f"{file}: the column {heading!r} is ignored" for heading in ignored if heading]
    rows, kept = [], []
    for number, record in enumerate(records[start + 1 :], start + 2):
        if record == header or _says_nothing(record):
            continue
        _check_width(file, number, record, header)
        record += [""] * (len(header) - len(record))
        cells = {
            column: Cell(value, _place(file, number, position, heading), _unit(heading))
            for position, (column, heading, value) in enumerate(
                zip(columns, header, record, strict=False), 1
            )
            if column
        }
        row = SheetRow(file, number, cells)
        if _sums_up(row):
            notes.append(f"{file}: row {number} is ignored, since it sums up the others")
        else:
            rows.append(row)
            kept.append(record)
    if not rows:
        raise InputError(f"{file}: there are no rows under the header")
    _check_figures(file, header, columns, kept)
    return Sheet(tuple(rows), tuple(notes))


def _place(file: str, row: int, column: int, heading: str = "") -> str:
    return f"{file}:{row}:{column}: row {row}, column {repr(heading) if heading else column}"


def _records(text: str, delimiter: str, file: str, *, strict: bool = True) -> Iterator[list[str]]:
    lines = io.StringIO(text.rstrip("\x1a"), newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number = 0
    try:
        for number, record in enumerate(reader, 1):
            # A quote that is never closed takes in the rows below it, silently.
            for position, value in enumerate(record, 1):
                if strict and value.count(delimiter) > 1 and "\n" in value and text.count('"') % 2:
                    raise InputError(f"{_place(file, number, position)}: a quote is never closed")
            yield [_tidy(value) for value in record]
    except csv.Error as error:
        if strict:
            raise InputError(f"{file}: row {number + 1}: {error}") from error


def _tidy(value: str) -> str:
    value = " ".join(unicodedata.normalize("NFC", value).split())
    value = "".join(c for c in value if c.isprintable()).strip()
    # The two ways in which spreadsheets are told that a cell is text: '=a and ="a".
    return re.sub(r"""^'(?=[=+\-@\d])|^="(.*)"$""", r"\1", value)


def _find_header(text: str, file: str) -> tuple[str, int]:
    """The delimiter and the row that give the most known headings, the earliest on a tie."""
    found = [
        (-len(columns), position, delimiter)
        for delimiter in _DELIMITERS
        for position, record in enumerate(_records(text, delimiter, file, strict=False))
        for columns in [set(map(_column, record)) - {None}]
        if "attack" in columns and len(columns) > 1
    ]
    if not found:
        hint = "start with a row such as: attack,model,data,train,dataset,target,benign_esr,esr"
        message = f"{file}: no header row has `attack` and another known column"
        raise InputError(Diagnostic(message, hint=hint))
    _, position, delimiter = min(found)
    return delimiter, position


def _heading_key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", _UNIT.sub("", heading.casefold()))


def _column(heading: str) -> str | None:
    return _BY_HEADING.get(_heading_key(heading))


def _unit(heading: str) -> str:
    unit = _UNIT.search(heading.casefold())
    return "" if not unit else "fraction" if unit[1] == "fraction" else "%"


def _says_nothing(record: list[str]) -> bool:
    """An empty row, one of dashes or units, or a comment."""
    if not any(map(str.isalnum, "".join(record))):
        return True
    return record[0].startswith("#") and not any(record[1:])


def _sums_up(row: SheetRow) -> bool:
    """Whether it has `Total` or `Average` for its target, or for an attack with only numbers."""
    words = [cell.text for cell in row.cells.values() if any(map(str.isalpha, cell.text))]
    label = words[0] if len(words) == 1 else row["target"].text
    return _heading_key(label) in _AGGREGATES


def _check_header(file: str, row: int, header: list[str], columns: list[str | None]) -> None:
    # Ignoring a misspelt heading would silently change a threat model or lose a rate.
    settled = {*columns, *(ACCURACIES.values() if "esr" in columns else ())}
    absent = [key for key, column in _BY_HEADING.items() if column not in settled]
    for position, (heading, column) in enumerate(zip(header, columns, strict=True), 1):
        cell = Cell(heading, _place(file, row, position, heading))
        if column and columns.index(column) + 1 != position:
            raise cell.error(f"there is a `{column}` column already", "remove or rename one")
        near = difflib.get_close_matches(_heading_key(heading), absent, n=1, cutoff=0.8)
        if not _column(heading) and near:
            hint = f"did you mean `{_BY_HEADING[near[0]]}`? If not, give it a different name"
            raise cell.error("this heading is not known", hint)


def _check_figures(
    file: str, header: list[str], columns: list[str | None], records: list[list[str]]
) -> None:
    """Refuse a file that has figures, and no result to show for them."""
    # In a table of knowledge alone, a small whole number is a reference or a count.
    on_targets = not {"dataset", "target"}.isdisjoint(columns)
    unread = []
    for heading, column, values in zip(header, columns, zip(*records, strict=False), strict=False):
        figures = [match for value in values if (match := _FIGURE.fullmatch(value))]
        if column in ("esr", ACCURACIES["esr"]) and re.search(r"\d", "".join(values)):
            return
        if column in (None, ACCURACIES["benign_esr"]) and any(
            on_targets or _unit(heading) or match["decimals"] or match["unit"] for match in figures
        ):
            unread.append(repr(heading))
    if unread:
        message = f"{file}: no result is read, so the figures under {', '.join(unread)} are lost"
        hint = "give the attack's results the heading `esr` or `robust_accuracy`"
        raise InputError(Diagnostic(message, hint=hint))


def _check_width(file: str, row: int, record: list[str], header: list[str]) -> None:
    named = max(position for position, heading in enumerate(header, 1) if heading)
    for position, value in enumerate(record[named:], named + 1):
        if value:
            hint = 'put quotes around a cell that holds the delimiter, as in "97,1"'
            raise Cell(value, _place(file, row, position)).error(f"{value!r} has no heading", hint)
