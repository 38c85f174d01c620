"""The loops of a witness, run: on batches of floats, or on one row of exact numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from ...core.evidence import Call, Halving, Loop, calls_for
from ...core.sorts import INT, Sort, item_of
from ...core.terms import Op, Symbol, Term, build, literal, var
from ...deadline import tick

Values = Mapping[Symbol, Any]


class Arithmetic(Protocol):
    def number(self, value: Any, sort: Sort) -> Any: ...

    def of(self, term: Term, values: Values) -> Any: ...

    def ask(self, call: Call, values: Values) -> Values:
        """High's answers."""

    def joined(self, entries: Sequence[Any], sort: Sort) -> Any:
        """The vector with these entries, or the matrix with these columns."""


def results_of(loop: Loop, before: Values, arithmetic: Arithmetic) -> dict[Symbol, Any]:
    if isinstance(loop, Halving):
        return {loop.symbol: _halved(loop, before, arithmetic)}
    calls = calls_for(loop.answers)
    entries: dict[Symbol, list[Any]] = {
        result.symbol: [arithmetic.number(0, item_of(result.symbol.sort))] * loop.skips_first
        for result in loop.results
    }
    for index in loop.indices:
        tick()
        values = {**before, loop.index: arithmetic.number(index, INT)}
        for call in calls:
            values |= arithmetic.ask(call, values)
        for halving in loop.halvings:
            values |= results_of(halving, values, arithmetic)
        for result in loop.results:
            entries[result.symbol].append(arithmetic.of(result.value, values))
    return {symbol: arithmetic.joined(found, symbol.sort) for symbol, found in entries.items()}


def _halved(halving: Halving, before: Values, arithmetic: Arithmetic) -> Any:
    sort, pivot, calls = halving.pivot.sort, var(halving.pivot), calls_for(halving.answers)
    low, high = (var(replace(halving.pivot, name=f"the {end} end")) for end in ("lower", "upper"))
    half = build(Op.DIV, build(Op.SUB, high, low), literal(2))
    middle = build(Op.ADD, low, build(Op.FLOOR, half) if sort == INT else half)
    past = build(Op.ADD, pivot, literal(1)) if sort == INT else pivot
    ends = {low.ref: halving.least, high.ref: halving.most}
    values = {**before, **{end: arithmetic.number(at, sort) for end, at in ends.items()}}
    for _ in range(halving.rounds):
        values[pivot.ref] = arithmetic.of(middle, values)
        for call in calls:
            values |= arithmetic.ask(call, values)
        values[low.ref] = arithmetic.of(build(Op.IF, halving.below, low, past), values)
        values[high.ref] = arithmetic.of(build(Op.IF, halving.below, pivot, high), values)
    return arithmetic.of(middle, values)
