"""Channels: the chance of each transcript in each of a few worlds."""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from ...core.worlds import Value
from ...deadline import tick
from ..errors import Undecided
from .laws import Answer, Cases, Chance

Column: TypeAlias = tuple[Chance, ...]
"""A chance for each world."""

Tally: TypeAlias = tuple[tuple[Answer, int], ...]
"""How often each answer came in a batch of calls. Given that, every order is as likely."""

MOST_ENTRIES = 250_000


class Channel(NamedTuple):
    transcripts: tuple[tuple[Tally, ...], ...]
    columns: tuple[Column, ...]


def channel(laws: Sequence[Cases]) -> Channel:
    """One call, from its cases in each world. Answers come in the order in which they are met."""
    answers: list[Answer] = []
    columns: list[list[Chance]] = []
    hashed: dict[Answer, int] = {}  # equal numbers that are not rational may hash differently
    for world, cases in enumerate(laws):
        for answer, chance in cases:
            if _is_rational(answer) and len(hashed) == len(answers):
                position = hashed.setdefault(answer, len(answers))
            else:
                position = [*answers, answer].index(answer)
            if position == len(answers):
                answers.append(answer)
                columns.append([0] * len(laws))
            columns[position][world] += chance
    return Channel(tuple((((each, 1),),) for each in answers), tuple(map(tuple, columns)))


def _is_rational(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_rational, value))
    return isinstance(value, int | Fraction)


def count_tallies(answers: int, times: int) -> int:
    return math.comb(answers + times - 1, times)


def repeated(one: Channel, times: int) -> Channel:
    """Independent calls."""
    if times == 1:
        return one
    worlds = len(one.columns[0])
    _afford(max(count_tallies(len(one.columns), times), times**2 // 4) * worlds)
    powers = [
        [list(itertools.accumulate([chance] * times, operator.mul, initial=1)) for chance in column]
        for column in one.columns
    ]
    found = []
    for picks in itertools.combinations_with_replacement(range(len(one.columns)), times):
        tick()
        counts = Counter(picks).items()
        orders = math.factorial(times) // math.prod(math.factorial(n) for _, n in counts)
        column = (
            math.prod((powers[a][w][n] for a, n in counts), start=orders) for w in range(worlds)
        )
        tally = tuple((one.transcripts[a][0][0][0], n) for a, n in counts)
        found.append(((tally,), tuple(column)))
    return _possible(found)


def together(channels: Iterable[Channel], worlds: int) -> Channel:
    """Independent batches."""
    whole = Channel(((),), ((1,) * worlds,))
    for position, more in enumerate(channels):
        _afford(len(whole.columns) * len(more.columns) * worlds)
        pairs = itertools.product(zip(*whole, strict=True), zip(*more, strict=True))
        joined = ((s + t, tuple(map(operator.mul, p, q))) for (s, p), (t, q) in pairs)
        whole = _possible(joined) if position else more
    return whole


def _possible(found: Iterable[tuple[tuple[Tally, ...], Column]]) -> Channel:
    return Channel(*zip(*(each for each in found if any(each[1])), strict=True))


def _afford(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise Undecided("there are too many transcripts")


def products(lefts: Sequence[Column], rights: Sequence[Column]) -> list[list[Chance]]:
    """The dot product of each with each. Whole numbers are far faster than fractions."""
    if not all(map(_is_rational, (*lefts, *rights))):
        pairs = ((zip(left, right, strict=True) for right in rights) for left in lefts)
        return [[sum(a * b for a, b in each if a and b) for each in row] for row in pairs]
    wholes, found = list(map(_whole, rights)), []
    for left, unit in map(_whole, lefts):
        tick()
        found.append([Fraction(sum(map(operator.mul, left, r)), unit * u) for r, u in wholes])
    return found


def _whole(vector: Column) -> tuple[list[int], int]:
    unit = math.lcm(*(entry.denominator for entry in vector))
    return [entry.numerator * (unit // entry.denominator) for entry in vector], unit
