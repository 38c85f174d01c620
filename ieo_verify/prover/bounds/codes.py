"""Numbering the answers that a part of High can give to one query, with few numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...core.evidence.bounds import Code
from ...core.formulas import conjoin, equal, negate
from ...core.sorts import INT, Vector, count_of, is_finite, item_of
from ...core.terms import Op, Term, build, literal, subterms
from ...core.traversal import is_ground
from .boxes import largest
from .concrete import as_number

_LONGEST_LISTED = 64
_WIDEST = 2**20
_MOST_CHECKED = 32


class _Digit(NamedTuple):
    term: Term
    least: int
    base: int


def code_of(
    terms: Sequence[Term], moves: Callable[[Term], bool], always: Callable[[Term], bool]
) -> Code | None:
    """A code that fixes the terms' values at a query; None if they may have too many.

    `always` says whether a formula holds at every query in every world that counts.
    """
    found: dict[Term, set[_Digit] | None] = {}
    for term in subterms(*terms, enter=lambda each: moves(each) and not _is_digit(each)):
        if not moves(term):
            found[term] = set()
            continue
        inside = _joined(found.get(arg) for arg in term.args) if term.args else None
        options = [each for each in (_digits(term, always), inside) if each is not None]
        found[term] = min(options, key=_count, default=None)
    digits = _joined(found[term] for term in terms)
    if digits is None:
        return None
    code, count = literal(0), 1
    for term, least, base in sorted(digits, key=lambda digit: repr(digit.term)):
        digit = build(Op.SUB, term, literal(least)) if least else term
        code = build(Op.ADD, code, build(Op.MUL, literal(count), digit)) if count > 1 else digit
        count *= base
    return (
        _without_gaps(Code(code, count), always)
        if 2 < count <= _MOST_CHECKED
        else Code(code, count)
    )


def _is_digit(term: Term) -> bool:
    return is_ground(term) and is_finite(term.sort) and not isinstance(term.sort, Vector)


def _joined(each: Iterable[set[_Digit] | None]) -> set[_Digit] | None:
    listed = list(each)
    return None if None in listed else set().union(*filter(None, listed))


def _count(digits: set[_Digit]) -> int:
    return math.prod(digit.base for digit in digits)


def _digits(term: Term, always: Callable[[Term], bool]) -> set[_Digit] | None:
    """The term itself, or its entries, as digits."""
    item = item_of(term.sort)
    if not is_ground(term) or not (is_finite(item) or item == INT):
        return None
    if isinstance(term.sort, Vector):
        if term.sort.length > _LONGEST_LISTED:
            return None
        entries = (build(Op.INDEX, term, literal(i)) for i in range(term.sort.length))
        return _joined(_digits(entry, always) for entry in entries)
    if is_finite(item):
        return {_Digit(as_number(term), 0, count_of(item))}
    if term.op is Op.RANK and isinstance(ranked := term.args[0].sort, Vector):
        return {_Digit(term, 0, ranked.length)}

    def between(least: int, most: int) -> bool:
        return always(
            conjoin([build(Op.LE, literal(least), term), build(Op.LE, term, literal(most))])
        )

    if not between(-_WIDEST, _WIDEST):
        return None
    reach = 1 + largest(lambda n: not between(-n, n), _WIDEST)
    least = largest(lambda n: between(n, reach), reach, -reach)
    most = -largest(lambda n: between(least, -n), -least, -reach)
    return {_Digit(term, least, most - least + 1)}


def _without_gaps(code: Code, always: Callable[[Term], bool]) -> Code:
    """Digits may be tied, as `a < b` and `a > b` are."""
    tests = [equal(code.term, literal(number)) for number in range(code.answers)]
    taken = [test for test in tests if not always(negate(test))]
    if len(taken) == code.answers:
        return code
    term = literal(0)
    for number, test in enumerate(taken[1:], 1):
        term = build(Op.IF, test, literal(number), term)
    return Code(term, max(1, len(taken)))
