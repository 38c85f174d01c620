"""The values of terms that are plain arithmetic on numerals and `const`s."""

from __future__ import annotations

from fractions import Fraction
from itertools import accumulate
from typing import Any

from ...core.operations import OPERATIONS, TRANSCENDENTAL
from ...core.sorts import Vector
from ...core.terms import Op, Term, subterms
from ...core.worlds import Structure
from ...kernel.evaluate import Valuation
from .. import limits

Number = int | Fraction

_TOO_LARGE: int = 10**limits.DIGITS
_EXACT = OPERATIONS.keys() - TRANSCENDENTAL | {Op.NAMED}
_KERNEL = Valuation(Structure(), {})


def is_small(number: Number) -> bool:
    return -_TOO_LARGE < number.numerator < _TOO_LARGE and number.denominator <= _TOO_LARGE


def numeral(word: str) -> Number | None:
    """An int for digits alone, and a Fraction otherwise. None if it has too many digits."""
    word = word.replace("_", "")
    exponent = word.lower().partition("e")[2] or "0"
    if len(word) > 2 * limits.DIGITS or abs(int(exponent)) > limits.DIGITS:
        return None
    number = int(word) if word.isdigit() else Fraction(word)
    return number if is_small(number) else None


class Constants:
    """Remembers its answers, so that a chain of `def`s is worked out once."""

    def __init__(self) -> None:
        self._values: dict[Term, Number | None] = {}

    def value(self, root: Term) -> Number | None:
        """None if the term is no scalar constant, divides by zero or has too many digits."""
        if root.op is Op.VALUE:
            return root.ref  # type: ignore[no-any-return]
        if root.free:
            return None
        values = self._values
        if root not in values:
            for term in subterms(root, enter=lambda term: term not in values):
                if term not in values:
                    values[term] = _value(term, [values[arg] for arg in term.args])
        return values[root]


def _value(term: Term, args: list[Any]) -> Number | None:
    result: Number | None = None
    if isinstance(term.sort, Vector):
        return None
    if term.op is Op.VALUE:
        result = term.ref
    elif term.op is Op.IF:
        result = None if args[0] is None else args[1 if args[0] else 2]
    elif term.op not in _EXACT or None in args or (term.op is Op.DIV and not args[1]):
        return None
    elif term.op is Op.ADD and not all(map(is_small, accumulate(args))):
        return None  # at once, since a long sum of fractions can grow without bound
    else:
        result = _KERNEL.operate(term, args)
    return result if result is not None and is_small(result) else None
