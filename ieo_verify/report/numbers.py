"""Exact numbers, written as a user would write them."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

_PLACES = 12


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
