"""A simulator as a few lines of code, with its invariant."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.draws import law_of
from ...core.evidence import StatefulSimulator
from ...core.evidence.history import Request, Routine, reply
from ...core.shapes import Ordered
from ...core.sorts import as_written
from ...core.spec import Side, Spec
from ...core.terms import TRUE, Role, Symbol, Term, var
from ...core.traversal import substitute
from ...kernel.history.form import served
from ...kernel.history.machines import CALLS, Machine, machines
from ...language import show, show_shape
from ..layout import indent, wrap
from ..verdicts.derivations import derivation

_MOST_REQUESTS = 6


def simulator_lines(spec: Spec, low: Side, high: Side, simulator: StatefulSimulator) -> list[str]:
    view, lines = _View(spec, low, high, simulator), list[str]()
    if simulator.direct:
        lines += view.direct()
    if simulator.memory:
        lines += ["The simulator keeps:", *indent(view.memory())]
    for routine in simulator.routines:
        steps = (line for step in view.routine(routine, _MOST_REQUESTS) for line in wrap(step))
        lines += [f"For each call to {view.names[view.lows[routine.machine].tag]}:", *indent(steps)]
    if simulator.invariant:
        formulas = (line for formula in view.invariant() for line in wrap(formula))
        lines += ["This holds at the start, and every call keeps it so:", *indent(formulas)]
    return lines or [f"{low.text} reveals nothing secret."]


def simulator_json(
    spec: Spec, low: Side, high: Side, simulator: StatefulSimulator
) -> dict[str, Any]:
    view = _View(spec, low, high, simulator)
    return {
        "kind": "stateful",
        "calls": simulator.calls,
        "direct": view.direct() if simulator.direct else [],
        "memory": view.memory(),
        "routines": [
            {"oracle": view.names[view.lows[each.machine].tag], "steps": view.routine(each, None)}
            for each in simulator.routines
        ],
        "invariant": view.invariant(),
    }


def machine_names(spec: Spec, side: Side, found: Sequence[Machine]) -> dict[int, str]:
    """By tag. The only machine of a side goes by the side's text."""
    used = [machine for machine in found if machine.members]
    if len(used) == 1:
        return {used[0].tag: side.text}
    oracles = {oracle.shape: name for name, oracle in reversed(list(spec.oracles.items()))}
    shapes = [Ordered(m.members) if m is found[0] else m.shape for m in used]
    texts = [oracles.get(shape) or show_shape(shape, spec) for shape in shapes]
    return {
        machine.tag: text + (f" #{texts[: i + 1].count(text)}" if texts.count(text) > 1 else "")
        for i, (machine, text) in enumerate(zip(used, texts, strict=True))
    }


class _View:
    def __init__(self, spec: Spec, low: Side, high: Side, simulator: StatefulSimulator) -> None:
        self._spec, self._simulator = spec, simulator
        self.lows = machines(spec.cells, low.shape, low=True)
        self._highs = machines(spec.cells, high.shape, low=False)
        self.names = machine_names(spec, low, self.lows) | machine_names(spec, high, self._highs)
        self._labels = {m.symbol: self._keyed(m.symbol.name, m.keys) for m in simulator.memory}
        for word, found in (("low", self.lows), ("high", self._highs)):
            for number, machine in enumerate(found):
                owner = f"{word}{number}" if len(found) > 2 else word
                for cell in machine.cells:
                    name = "calls" if cell.symbol == CALLS else cell.symbol.name
                    self._labels[machine.own(cell)] = self._keyed(f"{owner}.{name}", cell.keys)

    def _keyed(self, name: str, keys: Sequence[Term]) -> str:
        return name + (f"({', '.join(show(key, self._spec) for key in keys)})" if keys else "")

    def _show(self, term: Term) -> str:
        named = (symbol for symbol in term.free if symbol in self._labels)
        labels = {s: var(Symbol(self._labels[s], s.sort, Role.PUBLIC)) for s in named}
        return show(substitute(term, labels), self._spec)

    def direct(self) -> list[str]:
        shapes = Ordered(self._simulator.direct), Ordered(self._highs[0].members)
        low, high = (Side(show_shape(shape, self._spec), shape) for shape in shapes)
        return derivation(self._spec, low, high, self._simulator.witness)

    def memory(self) -> list[str]:
        return [
            f"{self._labels[symbol]}: {as_written(symbol.sort)} = {self._show(initial)}"
            for symbol, _, initial in self._simulator.memory
        ]

    def invariant(self) -> list[str]:
        return list(map(self._show, self._simulator.invariant))

    def routine(self, routine: Routine, most: int | None) -> list[str]:
        lines = [
            f"draw {draw.name} ~ {law_of(draw).name}({', '.join(map(self._show, parameters))})"
            for draw, parameters in routine.draws.items()
        ]
        several = len(routine.requests) > 1
        requests = [self._request(i, each, several) for i, each in enumerate(routine.requests)]
        lines += requests[:most]
        if most and len(requests) > most:
            lines.append(f"… and {len(requests) - most} more calls")
        members = served(self.lows[routine.machine], self._simulator.direct)
        for member, value in zip(members, routine.values, strict=True):
            purpose = f"  (for {show(member.terms[0], self._spec)})" * (len(members) > 1)
            lines.append(f"give {self._show(value)}{purpose}")
        for memory, value in zip(self._simulator.memory, routine.updates, strict=True):
            if value is not var(memory.symbol):
                lines.append(f"next {self._labels[memory.symbol]} = {self._show(value)}")
        return lines

    def _request(self, number: int, request: Request, several: bool) -> str:
        high, stem = self._highs[request.machine], f"answer{number + 1}" if several else "answer"
        told = [stem + f"_{i + 1}" * (len(high.members) > 1) for i in range(len(high.members))]
        self._labels |= {reply(number, i, m): told[i] for i, m in enumerate(high.members)}
        moved = [f"{s.name} = {self._show(t)}" for s, t in request.query.items() if t is not var(s)]
        same = [symbol.name for symbol, term in request.query.items() if term is var(symbol)]
        text = f"{', '.join(told)} = {self.names[high.tag]}"
        text += f" at {', '.join((*same, *moved))}" if request.query else ""
        text += "" if request.guard is TRUE else f", only if {self._show(request.guard)}"
        shared = ", ".join(draw.name for draw in request.coupled)
        return text + (f"; its draws stand for {shared}" if shared else "")
