"""The values of terms that are plain arithmetic on numerals and `const`s."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from ...core.sorts import Vector
from ...core.terms import Op, Term, subterms
from .. import limits

Number = int | Fraction

_TOO_LARGE: int = 10**limits.DIGITS
_MEANINGS: dict[Op, Callable[..., Any]] = {
    Op.NAMED: lambda value: value,
    Op.EQ: operator.eq,
    Op.NE: operator.ne,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.NOT: operator.not_,
    Op.AND: lambda *values: all(values),
    Op.OR: lambda *values: any(values),
    Op.IMPLIES: lambda premise, conclusion: conclusion or not premise,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: lambda a, b: Fraction(a) / b if b else None,
    Op.NEG: operator.neg,
    Op.ABS: abs,
    Op.FLOOR: math.floor,
}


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
    elif any(arg is None for arg in args):
        return None
    elif term.op is Op.ADD:
        result = 0
        for arg in args:
            result += arg
            if not is_small(result):
                return None
    elif term.op in _MEANINGS:
        result = _MEANINGS[term.op](*args)
    return result if result is not None and is_small(result) else None
