"""Random claims about finite channels, with their truth by a linear program in z3's rationals.

It shares no code with the package, and its transcripts are sequences, not tallies.
"""

import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import z3

HAIR = Fraction(1, 10**12)


class Case(NamedTuple):
    low: list  # a row for each world
    answers: int
    high: list
    calls: int
    error: Fraction
    near: bool  # whether it was moved by a hair


def stochastic(random, rows, columns, zeros=0.25):
    weights = [
        [random.randint(1, 9) * (random.random() > zeros) for _ in range(columns)]
        for _ in range(rows)
    ]
    weights = [row if any(row) else [1, *row[1:]] for row in weights]
    return [[Fraction(weight, sum(row)) for weight in row] for row in weights]


def times(left, right):
    columns = list(zip(*right, strict=True))
    return [[sum(a * b for a, b in zip(r, c, strict=True)) for c in columns] for r in left]


def power(channel, count):
    return [list(map(math.prod, itertools.product(row, repeat=count))) for row in channel]


def nudged(random, channel):
    rows = [list(row) for row in channel]
    row = random.choice(rows)
    source = random.choice([place for place, chance in enumerate(row) if chance > HAIR])
    row[source] -= HAIR
    row[random.choice([place for place in range(len(row)) if place != source])] += HAIR
    return rows


def case(random, worlds):
    high, calls = stochastic(random, worlds, random.randint(2, 4)), random.choice((1, 1, 2))
    heard, kind = power(high, calls), random.choice(("any", "made", "near", "near", "error"))
    if kind in ("made", "near"):
        low = times(heard, stochastic(random, len(heard[0]), random.randint(2, 3), zeros=0.6))
        near = kind == "near"
        return Case(nudged(random, low) if near else low, 1, high, calls, Fraction(0), near)
    low = stochastic(random, worlds, random.randint(2, 3))
    found = Case(low, random.choice((1, 1, 2)), high, calls, Fraction(0), False)
    if kind == "error" and (least := least_error(found)) > HAIR:
        return found._replace(error=least + random.choice((-HAIR, 0, HAIR)), near=True)
    return found


def _program(found, error):
    """Each world's law of Low's answers is within the error of what the matrix makes."""
    heard, said = power(found.high, found.calls), power(found.low, found.answers)
    rows, columns = range(len(heard[0])), range(len(said[0]))
    lines = [
        f"(declare-const r{a}_{t} Real) (assert (>= r{a}_{t} 0))" for a in rows for t in columns
    ]
    lines += (f"(assert (= 1 (+ {' '.join(f'r{a}_{t}' for t in columns)})))" for a in rows)
    for w, (mine, true) in enumerate(zip(heard, said, strict=True)):
        for t in columns:
            made = " ".join(f"(* {_real(mine[a])} r{a}_{t})" for a in rows)
            lines.append(f"(declare-const s{w}_{t} Real) (assert (>= s{w}_{t} 0))")
            lines.append(f"(assert (>= (+ s{w}_{t} {made}) {_real(true[t])}))")
        lines.append(f"(assert (<= (+ {' '.join(f's{w}_{t}' for t in columns)}) {error}))")
    return "\n".join(lines)


def _real(number):
    return f"(/ {number.numerator}.0 {number.denominator}.0)"


def least_error(found):
    solver = z3.Optimize()
    solver.from_string("(declare-const e Real)" + _program(found, "e"))
    least = solver.minimize(z3.Real("e"))
    assert solver.check() == z3.sat
    return Fraction(str(least.value()))


def truth(found):
    solver = z3.SimpleSolver()
    solver.from_string(_program(found, _real(found.error)))
    outcome = solver.check()
    assert outcome != z3.unknown
    return outcome == z3.sat


def declaration(name, channel):
    *rows, last = (f"vector({', '.join(map(str, row))})" for row in channel)
    table = "".join(f"if s == {w} then {row} else " for w, row in enumerate(rows)) + last
    return f"random {name}: Int ~ categorical({table})"


def preamble(worlds):
    return f"secret s: Int\nassume 0 <= s and s < {worlds}"


def spec_text(worlds, cases):
    lines = [preamble(worlds)]
    for n, each in enumerate(cases):
        lines += [declaration(f"low{n}", each.low), declaration(f"high{n}", each.high)]
        sides = f"low{n} limit {each.answers} <= high{n} limit {each.calls}"
        lines.append(f"claim {sides} with error {each.error}")
    return "\n".join(lines)


def outcomes(random, count, verdicts):
    """For one spec: each case, whether it is true, and the verdict that `verdicts(text)` gave."""
    worlds = random.randint(2, 4)
    cases = [case(random, worlds) for _ in range(count)]
    found = verdicts(spec_text(worlds, cases))
    return [(each, truth(each), verdict) for each, verdict in zip(cases, found, strict=True)]
