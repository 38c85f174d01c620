"""Whether one channel can be made from another: a matrix that does it, or a bet that shows not."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from ...kernel.chance.channels import Column
from ...kernel.chance.laws import Chance
from ...kernel.chance.ratios import Polynomial, Ratio, corners
from ...kernel.chance.wagers import Columns, Game, after
from ...kernel.errors import Undecided
from ...kernel.reals import Irrational, divide
from .programs import Program, echelon, exact

Rows = tuple[tuple[Chance, ...], ...]

_MOST_IRRATIONAL = 6  # columns; formal quotients grow quickly under elimination


class Bet(NamedTuple):
    weights: tuple[Fraction, ...]
    gains: Rows


class Deficiency(NamedTuple):
    """Le Cam's: the least error in the worst world. The rows reach it, and the bet forces it."""

    error: Fraction
    rows: Rows  # for the opening's transcripts, where no calls follow it
    bet: Bet | None


def has(kind: type, *channels: Columns) -> bool:
    return any(isinstance(p, kind) for columns in channels for column in columns for p in column)


def rounded(columns: Columns) -> Columns:
    return tuple(
        tuple(Fraction(float(p)) if isinstance(p, Irrational) else p for p in c) for c in columns
    )


@lru_cache(maxsize=64)
def deficiency(played: Game, said: Columns, most: int) -> Deficiency | None:
    """Raises Undecided if the program has more than `most` variables.

    A variable is the mass that flows through a position: its chance, added over the worlds.
    Positions with one posterior are one, and tiny chances stay out of the factors.
    """
    program, worlds = Program(), range(len(said[0]))
    starts = Counter[Hashable]()
    posteriors = list(map(_posterior, played.opening))
    for posterior, column in zip(posteriors, played.opening, strict=True):
        starts[posterior, played.budgets] += sum(column)
    positions = [(posterior, played.budgets) for posterior in dict.fromkeys(posteriors)]
    numbers = {position: number for number, position in enumerate(positions)}
    for number, (posterior, budgets) in enumerate(positions):
        if len(positions) * len(said) > most:
            raise Undecided("the linear program is too large")
        program.equate(number, starts[posterior, budgets])
        for move, (call, left) in enumerate(played.moves(budgets)):
            program.add(number, ("ask", number, move))
            reached = Counter[int]()
            for column in after(posterior, call):
                if (position := (_posterior(column), left)) not in numbers:
                    numbers[position] = len(positions)
                    positions.append(position)
                reached[numbers[position]] += sum(column)
            for onward, share in reached.items():
                program.add(onward, ("ask", number, move), -share)
        for t in () if any(budgets) else range(len(said)):
            program.add(number, ("say", number, t))
            for w in worlds:
                program.add(("law", w, t), ("say", number, t), posterior[w])
    for w in worlds:
        for t, column in enumerate(said):
            program.equate(("law", w, t), column[w])
            program.add(("law", w, t), ("over", w, t), -1)
            program.add(("law", w, t), ("short", w, t))
            program.add(("world", w), ("short", w, t))
        program.add(("world", w), ("spare", w))
        program.add(("world", w), "error", -1)
    if (solution := program.minimise({"error": 1})) is None:
        return None
    values, prices = solution
    rows = tuple(
        _posterior(
            [
                values.get(("say", numbers[posterior, played.budgets], t), 0)
                for t in range(len(said))
            ]
        )
        for posterior in (() if any(played.budgets) else posteriors)
    )
    weights = tuple(Fraction(-prices["world", w]) for w in worlds)
    gains = tuple(
        tuple(weights[w] and prices["law", w, t] / weights[w] for w in worlds)
        for t in range(len(said))
    )
    error = Fraction(values.get("error", 0))
    return Deficiency(error, rows, Bet(weights, gains) if error else None)


def _posterior(column: Sequence[Chance]) -> Column:
    whole = Fraction(sum(column))
    return tuple(chance / whole for chance in column)


@lru_cache(maxsize=16)
def inverted(heard: Columns, said: Columns) -> Rows | Bet | None:
    """Where High's columns are independent, only one matrix can do, and no program is needed."""
    count, worlds = len(heard), len(heard[0])
    if count > worlds:
        return None
    lines = list(zip(*heard, *said, strict=True))
    if has(Irrational, heard, said):
        return _eliminated(lines, count) if count <= _MOST_IRRATIONAL else None
    reduced = echelon(lines)
    if reduced[count - 1][count - 1] != 1:
        return None
    if not any(map(any, reduced[count:])) and all(min(row) >= 0 for row in reduced[:count]):
        return tuple(tuple(map(exact, row[count:])) for row in reduced[:count])
    # Some mix of the worlds gives each of High's transcripts 0 or more, and one of Low's less.
    marked = [(*line, *(int(w == v) for v in range(worlds))) for w, line in enumerate(lines)]
    for row in echelon(marked):
        if min(row[:count]) >= 0 and min(own := row[count:-worlds]) < 0:
            return _bet(list(map(exact, row[-worlds:])), own.index(min(own)), len(said))
    return None


def _bet(mix: Sequence[Fraction], transcript: int, count: int) -> Bet:
    """Worlds of negative weight pay for this transcript, and the others for any other."""
    gains = (tuple(int((y < 0) == (t == transcript)) for y in mix) for t in range(count))
    return Bet(_posterior(list(map(abs, mix))), tuple(gains))


def _eliminated(lines: Sequence[Sequence[Chance]], count: int) -> Rows | None:
    rows = list(map(list, lines))
    for place in range(count):
        pivot = next((i for i in range(place, len(rows)) if rows[i][place] != 0), None)
        if pivot is None:
            return None
        rows[place], rows[pivot] = rows[pivot], rows[place]
        unit = [divide(entry, rows[place][place]) for entry in rows[place]]
        rows = [[a - row[place] * b for a, b in zip(row, unit, strict=True)] for row in rows]
        rows[place] = unit
    fits = all(entry == 0 for row in rows[count:] for entry in row)
    found = tuple(tuple(row[count:]) for row in rows[:count])
    return found if fits and all(entry >= 0 for row in found for entry in row) else None


def identity(heard: Columns, said: Columns, *, retrying: bool) -> Rows | None:
    """A matrix for which each monomial cancels; if `retrying`, with the best chance to end."""
    program = Program()
    cells = list(itertools.product(range(len(heard)), range(len(said))))
    for a, t in cells:
        program.add(("row", a), (a, t))
    for a in range(len(heard)):
        program.equate(("row", a), 1)
        program.add(("row", a), ("again", a), int(retrying))
    for w in range(len(heard[0])):
        chances = [Ratio.of(column[w]) for column in heard]
        for t, column in enumerate(said):
            others = [chance * column[w] * -1 for chance in chances]
            own = [chance + other for chance, other in zip(chances, others, strict=True)]
            tops, _ = _over_one_bottom([*others, *own])
            for a, u in cells:
                for monomial, factor in tops[a + len(heard) * (u == t)]:
                    program.add(("law", w, t, monomial), (a, u), factor)
        tops, bottom = _over_one_bottom(chances)
        needed = {corner for monomial, _ in bottom for corner in corners(monomial)}
        for monomial in needed if retrying else ():
            program.add(("ends", w, monomial), "success", -1)
            program.add(("ends", w, monomial), ("spare", w, monomial), -1)
        for a, t in cells if retrying else ():
            for monomial, factor in tops[a]:
                program.add(("ends", w, monomial), (a, t), factor * (monomial in needed))
    solution = program.minimise({"success": -1})
    if solution is None or (retrying and "success" not in solution.values):
        return None
    return tuple(
        tuple(solution.values.get((a, t), 0) for t in range(len(said))) for a in range(len(heard))
    )


def _over_one_bottom(ratios: Iterable[Ratio]) -> tuple[list[Polynomial], Polynomial]:
    ratios = list(ratios)
    bottom = reduce(or_, (ratio.bottom for ratio in ratios))
    return [ratio.over(bottom) for ratio in ratios], Ratio.of(1).over(bottom)
