"""The method that looks for a simulator with memory, and an invariant that shows it right."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.draws import is_plain
from ...core.evidence import StatefulSimulator
from ...core.shapes import Ordered
from ...core.terms import var
from ...kernel.errors import Rejected
from ...kernel.history.form import check_routines, served
from ...smt.effort import Effort, Level
from ..problem import Problem
from ..reductions.assembly import assembled
from ..reductions.queries import Asking
from .invariants import completed
from .outlines import outlines
from .schedules import Draft, drafts
from .sides import Sides
from .trials import Trials

_MOST_REPEATS = 32
_MOST_TRIED = {Level.QUICK: 2, Level.STEADY: 6, Level.FULL: 16}  # of those that pass the trials


def search(problem: Problem, effort: Effort) -> Iterator[StatefulSimulator]:
    sides = Sides(problem)
    if not (sides.lows and sides.highs):
        return
    start = direct_part(sides, effort)
    options = {}
    for index, machine in enumerate(sides.lows):
        if members := served(machine, start.direct):
            options[index] = outlines(sides, index, members, effort)
            if not options[index]:
                return
    trials = Trials(sides, patient=effort.level > Level.QUICK)
    repeats = _repeats(sides, effort.level)

    def extended(chosen: Sequence[Draft]) -> Iterator[StatefulSimulator]:
        """With a routine for each further machine of Low."""
        simulator = _joined(start, chosen)
        try:
            check_routines(sides.lows, sides.highs, simulator)
        except Rejected:
            return
        if not trials.passes(simulator):
            return
        if len(chosen) == len(options):
            yield simulator
            return
        index = list(options)[len(chosen)]
        passing = (
            found
            for draft in drafts(sides, index, options[index], repeats)
            for found in itertools.islice(extended([*chosen, draft]), 2)
        )
        yield from passing

    for simulator in itertools.islice(extended([]), _MOST_TRIED[effort.level]):
        if found := completed(sides, simulator, trials.observations(simulator), effort):
            yield found


def direct_part(sides: Sides, effort: Effort) -> StatefulSimulator:
    """With the members that need neither memory nor a call that costs anything."""
    free, find = sides.highs[0].members, sides.problem.steps.find
    plain = (member for machine in sides.lows for member in machine.members if is_plain(member))
    found = {m: reduction for m in plain if (reduction := find(m, free, Asking.ANYWHERE, effort))}
    return StatefulSimulator(tuple(found), assembled(Ordered(tuple(found)), Ordered(free), found))


def _repeats(sides: Sides, level: Level) -> list[int]:
    """How often to make each call: a few times, or as the machines' numbers suggest."""
    if level is Level.QUICK or not any(machine.cells for machine in sides.highs):
        return [1, 2]
    pairs = itertools.product(sides.thresholds, repeat=2)
    suggested = {n for a, b in pairs for n in (a // b, a - b + 1, a - b + 2, a + 1)}
    return sorted({1, 2, 3, *(n for n in suggested if 0 < n <= _MOST_REPEATS)})


def _joined(start: StatefulSimulator, chosen: Sequence[Draft]) -> StatefulSimulator:
    memory = tuple(dict.fromkeys(each for draft in chosen for each in draft.updates))
    routines = (
        routine._replace(updates=tuple(updates.get(each, var(each.symbol)) for each in memory))
        for routine, updates in chosen
    )
    return replace(start, memory=memory, routines=tuple(routines))
