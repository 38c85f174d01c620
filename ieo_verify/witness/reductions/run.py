"""A witness, run: a live Low that is worked out from a live High's answers alone."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import torch

from ...core.errors import InputError
from ...core.evidence import Answer, Call, Loop, Plan, Witness, calls_for
from ...core.shapes import Member, Shape, parts
from ...core.sorts import Sort
from ...core.terms import Role, Symbol, Term
from ...core.traversal import symbols_of
from ..tensors.columns import grouped, side_by_side, ungrouped
from ..tensors.compiler import Program, Query, compile_terms
from ..tensors.sets import Described, Members, listing, select
from .ledger import Payers, Refused
from .looping import Values, results_of
from .oracles import LiveOracle
from .steps import CompiledStep


class _Run:
    """One plan, cut down to what some of Low's members need."""

    def __init__(self, plan: Plan, wanted: tuple[Member, ...], high: LiveOracle) -> None:
        steps = [next(step for step in plan.steps if step.member is member) for member in wanted]
        needed = {symbol for step in steps for term in step.terms for symbol in term.free}
        needed |= {u.among for step in steps for u in step.unknowns if u.among is not None}
        loops: list[Loop] = []
        for loop in reversed(plan.loops):
            if any(result.symbol in needed for result in loop.results):
                needed.update(symbols_of(loop.terms, Role.ANSWER))
                loops.insert(0, loop)
        for answer in reversed(plan.answers):
            if answer.symbol in needed:
                needed.update(symbols_of((term for _, term in answer.query), Role.ANSWER))
        self.free = [a for a in plan.answers if a.symbol in needed and not a.query]
        calls = (c for c in calls_for(plan.answers) if any(a.symbol in needed for a in c.answers))
        # In order, each with whether it is the same for all of Low's queries.
        self.work: list[tuple[Call | Loop, bool]] = [(call, call.once) for call in calls]
        self.work += ((loop, loop in plan.fixed_loops) for loop in loops)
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
        self._kept: dict[Hashable, dict[Symbol, Any]] = {}
        self._paid: set[tuple[Hashable, Call | Loop, int | None]] = set()
        self._programs: dict[Term, Program] = {}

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
        run, inquiry = self._runs[part, number, wanted], self._plans[part][number].inquiry
        kept = self._kept.setdefault(inquiry, {})
        batch = _Batch(self._high, paying, self._programs)
        for answer in run.free:
            if answer.symbol not in kept:
                kept |= batch.answers([answer], {})
        values: dict[Symbol, Any] = {**query, **kept}
        for work, once in run.work:
            if not once:
                values |= batch.do(work, values)
                continue
            for sample in dict.fromkeys(paying):
                if (inquiry, work, sample) not in self._paid:
                    kept |= replace(batch, paying=[sample]).do(work, values)
                    self._paid.add((inquiry, work, sample))
            values |= kept
        return [step.run(values, kept) for step in run.steps]


@dataclass(frozen=True)
class _Batch:
    """Arithmetic on columns, and calls to High that these samples pay for."""

    high: LiveOracle
    paying: Payers
    programs: dict[Term, Program]

    def do(self, work: Call | Loop, values: Values) -> Values:
        return self.ask(work, values) if isinstance(work, Call) else results_of(work, values, self)

    def number(self, value: Any, sort: Sort) -> Any:
        return self.high.interpretation.column(value, sort)

    def of(self, term: Term, values: Values) -> Any:
        if term not in self.programs:
            self.programs[term] = compile_terms([term], self.high.interpretation)
        return self.programs[term].run(values)[0]

    def joined(self, entries: Sequence[Any], sort: Sort) -> Any:
        dtype = self.high.interpretation.dtype_of(sort)
        return side_by_side(entries).flatten(1).to(dtype)

    def ask(self, call: Call, values: Values) -> Values:
        query = {}
        for variable, term in call.query:
            column = self.of(term, values)
            try:
                known = column is values.get(variable)
                query[variable] = column if known else self.high.admitted(variable, column)
            except Refused as refusal:
                message = f"the reduction must ask outside the domain, where {refusal}"
                raise Refused("domain", message) from None
        return self.answers(call.answers, query)

    def answers(self, answers: Sequence[Answer], query: Query) -> Values:
        wanted = tuple(dict.fromkeys(answer.member for answer in answers))
        given = self.high.answer(answers[0].part, wanted, query, self.paying)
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
                a.part < len(offered) and a.member in offered[a.part].members
                for a in plan.every_answer
            )
            for plan in plans
        )
        or any(part.members and all(p.part != i for p in plans) for i, part in enumerate(wanted))
    ):
        raise InputError("this is no witness, in the knowledge reading, for these two oracles")
    return _Reduction(witness, low, high)
