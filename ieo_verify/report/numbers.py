"""Exact numbers, read and written as a user writes them."""

from __future__ import annotations

import re
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

_PLACES = 12
_NUMBER = re.compile(r"[-+]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})([eE][-+]?\d{1,2}|/\d{1,100})?")


def exact_number(text: str) -> int | Fraction | None:
    """What `10`, `0.25`, `1e-3` or `1/3` stands for; None if the text is no such number."""
    with suppress(ValueError, ZeroDivisionError):
        if _NUMBER.fullmatch(text):
            value = Fraction(text)
            return int(value) if value.denominator == 1 else value
    return None


def number_text(number: object) -> str:
    """`3`, `0.25` or `1/3`, and an irrational number as its formula. Nothing is rounded."""
    if isinstance(number, Fraction) and number.denominator > 1:
        scaled = number * 10**_PLACES
        if scaled.denominator == 1:
            return format(Decimal(f"{scaled}e-{_PLACES}"), "f").rstrip("0")
    return str(number)


def number_json(number: object) -> int | str:
    """An integer as itself, and any other number as its text, since a float would round it."""
    if isinstance(number, int | Fraction) and number.denominator == 1:
        return int(number)
    return number_text(number)
