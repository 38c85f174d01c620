"""Random claims about small machines, and their truth by a brute force that shares no code.

A world is three secret bits, and a query is one of two keys. Each expression comes as its text and
as a Python function of the world, the key and the cells.
"""

import itertools
from collections import Counter
from collections.abc import Callable
from functools import cache
from random import Random
from typing import NamedTuple

from ieo_verify.core.demands import demands
from ieo_verify.language import parse
from ieo_verify.prover import Level, Prover

WORLDS = list(itertools.product((False, True), repeat=3))
KEYS = (0, 1)
TOP = 3  # no answer tells a count of 3 from a larger one, and no count falls but to 0
PRELUDE = "enum Key { one, two }\nquery k: Key\nsecret a, b, c: Bool\n"


class Expression(NamedTuple):
    text: str
    value: Callable


class Cell(NamedTuple):
    name: str
    keyed: bool
    initial: int
    next: Expression
    text: str


class Machine(NamedTuple):
    answer: Expression
    cells: tuple[Cell, ...]
    budget: int | None

    @property
    def text(self):
        return f"[{self.answer.text}, k]" + (f" limit {self.budget}" if self.budget else "")

    def start(self):
        return 0, tuple((cell.initial,) * len(KEYS) for cell in self.cells)

    def call(self, world, key, state):
        """The answer and the next state; None past the budget."""
        calls, rows = state
        if calls == self.budget:
            return None
        places = [key * cell.keyed for cell in self.cells]
        old = {c.name: row[at] for c, row, at in zip(self.cells, rows, places, strict=True)}
        new = tuple(
            (*row[:at], min(cell.next.value(world, key, old), TOP), *row[at + 1 :])
            for cell, row, at in zip(self.cells, rows, places, strict=True)
        )
        return self.answer.value(world, key, old), (calls + bool(self.budget), new)


FACTS = (
    Expression("(if k == one then a else b)", lambda w, k, _: w[k]),
    Expression("(if k == one then a else b)", lambda w, k, _: w[k]),
    Expression("(if k == one then a else c)", lambda w, k, _: w[2 * k]),
    Expression("a", lambda w, *_: w[0]),
    Expression("(a and k == one)", lambda w, k, _: w[0] and k == 0),
)
EVENTS = (
    Expression("true", lambda *_: True),
    Expression("true", lambda *_: True),
    Expression("k == two", lambda _, k, __: k == 1),
    Expression("c", lambda w, *_: w[2]),
    FACTS[0],
)


def _cell(chance, name):
    """A cell, and a test on it."""
    keyed, event = chance.random() < 0.3, chance.choice(EVENTS)
    head, kind = f"state {name}{'(k)' * keyed}", chance.choice("cccrfft")

    def now(function):
        return lambda w, k, cells: function(cells[name], event.value(w, k, cells))

    if kind in "ft":  # a flag that is set, or toggled
        text = f"{name} {'or' if kind == 'f' else '!='} ({event.text})"
        update = now(lambda old, e: (old or e) if kind == "f" else old != e)
        declared = f"{head}: Bool = false\nnext {name} = {text}\n"
        test = Expression(f"not {name}", lambda _, __, cells: not cells[name])
        return Cell(name, keyed, False, Expression(text, update), declared), test
    text = f"if {event.text} then {name} + 1 else {name if kind == 'c' else 0}"
    update = now(lambda old, e: old + 1 if e else old * (kind == "c"))
    bound, declared = chance.choice((1, 1, 2, 3)), f"{head}: Int = 0\nnext {name} = {text}\n"
    test = Expression(f"{name} < {bound}", lambda _, __, cells: cells[name] < bound)
    return Cell(name, keyed, 0, Expression(text, update), declared), test


def _machine(chance, name, count):
    fact, cells = chance.choice(FACTS), []
    answer = Expression(f"if {fact.text} then 1 else 0", lambda *given: int(fact.value(*given)))
    for number in range(count):
        cell, test = _cell(chance, f"{name}{number}")
        cells.append(cell)
        answer = _guarded(test, answer, late=chance.random() < 0.15)
    mentions_key = "k" in answer.text or cells
    budget = chance.choice((None, None, None, 1, 2, 3)) if mentions_key else None
    return Machine(answer, tuple(cells), budget)


def _guarded(test, inner, late):
    branches = ("-1", f"({inner.text})") if late else (f"({inner.text})", "-1")
    return Expression(
        f"if {test.text} then {branches[0]} else {branches[1]}",
        lambda *given: inner.value(*given) if test.value(*given) != late else -1,
    )


def claim(seed):
    """Low's machine, and High's."""
    chance = Random(seed)
    counts = chance.choice([(1, 1), (1, 1), (1, 0), (0, 1), (2, 1), (1, 2)])
    highs = [_machine(chance, "high", counts[1])]
    if chance.random() < 0.15:
        highs.append(_machine(chance, "other", chance.randrange(2)))
    return _machine(chance, "low", counts[0]), tuple(highs)


def text_of(low, highs):
    cells = "".join(cell.text for machine in (low, *highs) for cell in machine.cells)
    return f"{PRELUDE}{cells}claim {low.text} <= {' & '.join(each.text for each in highs)}\n"


def can_simulate(low, highs):
    """A position has, for each world that is still possible, the states of Low and of High."""

    def answered(position, key):
        """The position after Low's answer; None if the worlds disagree, and () past the budget."""
        calls = [(w, low.call(w, key, own), theirs) for w, own, theirs in position]
        if calls[0][1] is None:
            return ()
        agree = len({answer for _, (answer, _), _ in calls}) == 1
        return tuple((w, own, theirs) for w, (_, own), theirs in calls) if agree else None

    @cache
    def outcomes(position):
        found = []
        for (i, high), key in itertools.product(enumerate(highs), KEYS):
            groups = {}
            for world, own, theirs in position:
                if called := high.call(world, key, theirs[i]):
                    after = world, own, (*theirs[:i], called[1], *theirs[i + 1 :])
                    groups.setdefault(called[0], []).append(after)
            found += [tuple(map(tuple, groups.values()))] * bool(groups)
        return found

    start = tuple((world, low.start(), tuple(h.start() for h in highs)) for world in WORLDS)
    positions, answers = [start], {}
    seen = {(), None, start}
    for position in positions:
        answers[position] = [answered(position, key) for key in KEYS]
        for later in (*answers[position], *itertools.chain(*outcomes(position))):
            if later not in seen:
                seen.add(later)
                positions.append(later)
    safe = set(positions)
    while True:  # the greatest set from which each query can be answered without leaving it
        ready = []
        for key in KEYS:
            able = {p for p in positions if answers[p][key] == () or answers[p][key] in safe}
            while more := {
                p for p in positions if p not in able and any(map(able.issuperset, outcomes(p)))
            }:
                able |= more
            ready.append(able)
        if safe == (safe := set.intersection(*ready)):
            return start in safe


def compared(seeds, level=Level.STEADY, report=None):
    """How often each verdict met each truth."""
    tally = Counter()
    for seed in seeds:
        low, highs = claim(seed)
        spec = parse(text_of(low, highs))
        [demand] = demands(spec.claims[0])
        found = Prover(spec).attempt(demand.low.shape, demand.high.shape, level)
        outcome = can_simulate(low, highs), found.verdict if found else "unknown"
        tally[outcome] += 1
        if report and outcome not in ((True, "proved"), (False, "refuted")):
            report(seed, outcome, text_of(low, highs))
    return tally
