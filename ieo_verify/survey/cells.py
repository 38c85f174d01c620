"""The values in a sheet's cells. Each reader raises InputError with the cell's row and column."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from .records import model_key
from .sheet import Cell

_BLANK = {"", "∅", "ø", "⌀", "{}", "[]", "—", "−", "n/a", "n.a.", "na", "#n/a", "nan", "null"}
_BLANK |= {"none", "nothing", "$\\emptyset$", "\\emptyset"}
_NUMBER = re.compile(r"[+-]?(?:\d{1,20}\.?\d{0,30}|\.\d{1,30})(?:e[+-]?\d{1,2})?", re.ASCII)
_YES = {"true", "yes", "y", "t", "1", "1.0", "x", "✓", "defended", "wahr", "ja", "vrai", "oui"}
_NO = {"false", "no", "n", "f", "0", "0.0", "undefended", "falsch", "nein", "faux", "non"}
_GOALS = {"untargeted": "untargeted", "nontargeted": "untargeted", "both": "both"}
_GOALS |= {"targeted": "targeted", "t": "targeted"}


def is_blank(cell: Cell) -> bool:
    return model_key(cell.text) in _BLANK


def text(cell: Cell) -> str:
    return "" if is_blank(cell) else cell.text


def decimal(cell: Cell) -> str | None:
    """The number with a decimal point and as many digits as were written, without any `%`."""
    if is_blank(cell):
        return None
    written = unicodedata.normalize("NFKC", cell.text).casefold().strip("% ")
    written = written.replace("−", "-").replace(",", ".")
    if not _NUMBER.fullmatch(written):
        raise cell.error(f"{cell.text!r} is not a number", "write one number, or N/A")
    return written


def rate(cell: Cell) -> Fraction | None:
    """In per cent. With no unit in the cell or its heading, a number up to 1 could be either."""
    written = decimal(cell)
    if written is None:
        return None
    value = Fraction(written)
    unit = "%" if "%" in unicodedata.normalize("NFKC", cell.text) else cell.unit
    if not unit and 0 < value <= 1:
        either = f"{float(value * 100):g}% or {float(value):g}%"
        hint = f"write {either}, or end the heading with (%) or (fraction)"
        raise cell.error(f"{cell.text} is ambiguous: it could mean {either}", hint)
    value *= 100 if unit == "fraction" else 1
    if not 0 <= value <= 100:
        limits = "0 and 1" if unit == "fraction" else "0% and 100%"
        raise cell.error(f"{cell.text} is no rate: it is not between {limits}")
    return value


def score(cell: Cell) -> str | None:
    """As printed, so that its last digit is known."""
    written = decimal(cell)
    if written and ("%" in cell.text or abs(Fraction(written)) > 1):
        hint = "a score is ESR² − benign ESR², with both as fractions"
        raise cell.error(f"{cell.text} is no score: write a number between -1 and 1", hint)
    if written and "e" in written:
        return f"{Decimal(written):f}"
    return written


def eps(cell: Cell) -> Fraction | None:
    """A number, or a quotient such as 8/255."""
    if is_blank(cell):
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell.text):
        either = f"{cell.text.replace(',', '')} or {cell.text.replace(',', '.')}"
        raise cell.error(f"{cell.text} is ambiguous", f"write {either}")
    top, slash, bottom = cell.text.partition("/")
    numbers = [decimal(Cell(part, cell.place)) for part in (top, bottom if slash else "1")]
    above, below = (Fraction(number or -1) for number in numbers)
    if above < 0 or below <= 0 or "%" in cell.text:
        raise cell.error(f"{cell.text!r} is no bound on a change", "write, say, 0.03 or 8/255")
    return above / below


def flag(cell: Cell) -> bool:
    if cell.text.casefold() in _YES:
        return True
    if cell.text.casefold() in _NO:
        return False
    raise cell.error(f"{cell.text!r} is neither yes nor no")


def goal(cell: Cell) -> str:
    """Empty for a blank cell."""
    if is_blank(cell):
        return ""
    if model_key(cell.text) not in _GOALS:
        raise cell.error(f"{cell.text!r} is no goal", "write untargeted, targeted or both")
    return _GOALS[model_key(cell.text)]


def metric(cell: Cell) -> str:
    """`l∞`, `l2` and so on for any spelling of a norm; other metrics, such as FID, in capitals."""
    if is_blank(cell):
        return ""
    key = re.sub(r"[\\${}]|norm", "", model_key(cell.text))
    norm = re.fullmatch(r"(?:l|ell)?(\d+|∞|inf|infty|infinity)", key)
    if norm:
        return "l" + (norm[1] if norm[1].isdigit() else "∞")
    if "?" in cell.text:
        hint = "write linf, or save the file as CSV UTF-8"
        raise cell.error(f"{cell.text!r} has lost a character in saving", hint)
    return cell.text.upper()
