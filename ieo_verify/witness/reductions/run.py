"""A witness, run: a live Low that is worked out from a live High's answers alone."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import torch

from ...core.errors import InputError
from ...core.evidence import Answer, Call, Plan, Witness
from ...core.shapes import Member, Shape, parts
from ...core.terms import Role, Symbol
from ...core.traversal import symbols_of
from ..tensors.columns import grouped, ungrouped
from ..tensors.compiler import Program, Query, compile_terms
from ..tensors.sets import Described, Members, listing, select
from .ledger import Payers, Refused
from .oracles import LiveOracle
from .steps import CompiledStep


class _Run:
    """One plan, cut down to what some of Low's members need."""

    def __init__(self, plan: Plan, wanted: tuple[Member, ...], high: LiveOracle) -> None:
        steps = [next(step for step in plan.steps if step.member is member) for member in wanted]
        needed = {symbol for step in steps for term in step.terms for symbol in term.free}
        needed |= {u.among for step in steps for u in step.unknowns if u.among is not None}
        for answer in reversed(plan.answers):
            if answer.symbol in needed:
                needed.update(symbols_of((term for _, term in answer.query), Role.ANSWER))
        self.free = [a for a in plan.answers if a.symbol in needed and not a.query]
        self.calls = [
            (call, compile_terms([term for _, term in call.query], high.interpretation))
            for call in plan.calls
            if any(answer.symbol in needed for answer in call.answers)
        ]
        self.steps = [CompiledStep(step, high.interpretation) for step in steps]


class _Reduction(LiveOracle):
    def __init__(self, witness: Witness, low: Shape, high: LiveOracle) -> None:
        super().__init__(low, high.interpretation, high.domain)
        self._plans = [
            [plan for plan in witness.plans if plan.part == part] for part in range(len(parts(low)))
        ]
        self._high = high
        self._runs: dict[tuple[int, int, tuple[Member, ...]], _Run] = {}
        # What High answered without a query, or in a call that is made once, and who has paid.
        self._kept: dict[tuple[int, int], dict[Symbol, Any]] = {}
        self._paid: set[tuple[int, int, Call, int | None]] = set()

    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        plans = self._plans[part]
        if not wanted:
            return []
        if len(plans) == 1 or not paying:
            return self._follow(part, 0, wanted, query, paying)
        places = {sample: count(self.ledger.used(sample, part)) for sample in set(paying)}
        groups = grouped(plan_for(plans, next(places[sample])) for sample in paying)
        found = []
        for number, rows in groups.items():
            asked = {variable: select(column, rows) for variable, column in query.items()}
            found.append(self._follow(part, number, wanted, asked, [paying[r] for r in rows]))
        return [_merged(pieces, list(groups.values())) for pieces in zip(*found, strict=True)]

    def _follow(
        self, part: int, number: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        if (part, number, wanted) not in self._runs:
            self._runs[part, number, wanted] = _Run(self._plans[part][number], wanted, self._high)
        run, kept = self._runs[part, number, wanted], self._kept.setdefault((part, number), {})
        for answer in run.free:
            if answer.symbol not in kept:
                kept |= self._asked_of_high([answer], {}, paying)
        values: dict[Symbol, Any] = {**query, **kept}
        for call, program in run.calls:
            if not call.once:
                values |= self._call(call, program, values, paying)
                continue
            for sample in dict.fromkeys(paying):
                if (part, number, call, sample) not in self._paid:
                    kept |= self._call(call, program, values, [sample])
                    self._paid.add((part, number, call, sample))
            values |= kept
        return [step.run(values, kept) for step in run.steps]

    def _call(
        self, call: Call, program: Program, values: Mapping[Symbol, Any], paying: Payers
    ) -> dict[Symbol, Any]:
        query = {}
        for (variable, _), column in zip(call.query, program.run(values), strict=True):
            try:
                known = column is values.get(variable)
                query[variable] = column if known else self._high.admitted(variable, column)
            except Refused as refusal:
                message = f"the reduction must ask outside the domain, where {refusal}"
                raise Refused("domain", message) from None
        return self._asked_of_high(call.answers, query, paying)

    def _asked_of_high(
        self, answers: Sequence[Answer], query: Query, paying: Payers
    ) -> dict[Symbol, Any]:
        wanted = tuple(dict.fromkeys(answer.member for answer in answers))
        given = self._high.answer(answers[0].part, wanted, query, paying)
        found = dict(zip(wanted, given, strict=True))
        return {answer.symbol: _entry(found[answer.member], answer.exposed) for answer in answers}


def _entry(given: Any, exposed: int | None) -> Any:
    if exposed is None:
        return given
    if given.revealed[exposed] is None:
        raise InputError("these reductions do not compose: the first hands over no value for a set")
    return given.revealed[exposed]


def plan_for(plans: Iterable[Plan], answered: int) -> int:
    """The plan whose share holds the next query."""
    for number, plan in enumerate(plans):
        if plan.share is None or answered < plan.share:
            return number
        answered -= plan.share
    raise Refused("budget", "the witness answers no more queries")


def _merged(pieces: Sequence[Any], groups: Sequence[Sequence[int]]) -> Any:
    """One answer for the whole batch, from an answer for each group of its rows."""
    first = pieces[0]
    if len(pieces) == 1 or first is None:
        return first
    if isinstance(first, Members):
        width = max(len(piece.slots) for piece in pieces)
        padded = [[*p.slots, *p.slots[:1] * (width - len(p.slots))] for p in pieces]
        return listing(*(_merged(slots, groups) for slots in zip(*padded, strict=True)))
    if isinstance(first, Described):

        def condition(values: Any, slack: float) -> list[torch.Tensor]:
            pairs = zip(pieces, groups, strict=True)
            return [_merged([p.test(select(values, rows), slack) for p, rows in pairs], groups)]

        shown = zip(*(piece.revealed for piece in pieces), strict=True)
        revealed = [None if any(e is None for e in s) else _merged(s, groups) for s in shown]
        return replace(first, condition=condition, known=(), revealed=tuple(revealed))
    return ungrouped(pieces, groups)


def reduce(witness: Witness, low: Shape, high: LiveOracle) -> LiveOracle:
    """The oracle `low`, answered by asking `high`. The witness is that of `low ⊑ high.shape`."""
    offered, wanted = parts(high.shape), parts(low)
    plans = witness.plans if isinstance(witness, Witness) else None
    if (
        plans is None
        or not all(
            plan.part < len(wanted)
            and {step.member for step in plan.steps} >= set(wanted[plan.part].members)
            and all(
                a.part < len(offered) and a.member in offered[a.part].members for a in plan.answers
            )
            for plan in plans
        )
        or any(part.members and all(p.part != i for p in plans) for i, part in enumerate(wanted))
    ):
        raise InputError("this is no witness, in the knowledge reading, for these two oracles")
    return _Reduction(witness, low, high)
