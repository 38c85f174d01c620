"""Run a reduction beside the true Low, and tell mismatches from floating-point rounding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ...core.errors import Diagnostic, InputError
from ...core.evidence import Plan, Proved, Witness
from ...core.shapes import Member, Shape, has_candidates, parts, queries_of, terms_of, truths_of
from ...core.spec import Assumption
from ...core.terms import Role
from ...core.tolerance import error_of
from ...core.traversal import symbols_of
from ...deadline import tick
from ..targets import tables
from ..targets.assumptions import broken
from ..targets.binding import Binding
from ..targets.networks import Scores
from ..targets.probes import elements, queries
from ..targets.surgery import linear
from ..tensors.columns import every
from ..tensors.compiler import Query
from ..tensors.sets import Described, Members, alike, select
from .exact import Replay
from .ledger import Payers, Refused
from .oracles import live
from .run import plan_for, reduce
from .steps import Unsolvable

INPUTS = 1000
_TIED = 40  # inputs for each of the three tied copies of the network
_KEPT = 5  # departures of each kind


@dataclass(frozen=True)
class Departure:
    """A query at which the reduction's answer is not the true one. Values are one-row columns."""

    member: Member
    query: Query
    tied: bool  # whether it is on a copy of the network with tied scores
    expected: Any
    found: Any  # None if no values fit High's answers
    scores: Tensor | None


@dataclass(frozen=True)
class ReductionCheck:
    """`mismatches` and `roundings` count inputs; `departures` and `rounded` are the first few."""

    checked: int
    ties: int
    mismatches: int
    roundings: int
    departures: tuple[Departure, ...]
    rounded: tuple[Departure, ...]
    calls_made: int
    calls_promised: int
    precision: str
    stand_ins: tuple[str, ...]
    broken: tuple[Assumption, ...]

    @property
    def passed(self) -> bool:
        return not self.mismatches and self.calls_made == self.calls_promised


def check_reduction(
    proof: Proved,
    low: Shape,
    high: Shape,
    binding: Binding,
    inputs: int = INPUTS,
    progress: Callable[[int, int], None] | None = None,
) -> ReductionCheck:
    """Compare the reduction with the true Low on `inputs` queries, and on more with tied scores.

    Raises InputError if they differ and the binding breaks an assumption that the proof uses.
    """
    witness = proof.witness
    if not isinstance(witness, Witness):
        raise InputError("only a proof in the knowledge reading is a reduction")
    assumed = proof.scope.assumptions
    worlds = [(binding, inputs)]
    if binding.roles.theta in symbols_of(terms_of(low, high), Role.SECRET):
        worlds += [(each, _TIED) for each in _tied(binding) if not broken(each, assumed)]
    total, done = sum(count for _, count in worlds), 0
    wrong: list[Departure] = []
    rounded: list[Departure] = []
    tally: Counter[str] = Counter()
    for world, count in worlds:
        pair = _SideBySide(witness, low, high, world)
        for rows, query in queries(world, queries_of(low), count, world is binding):
            for departure, is_rounding in pair.departures(query, rows, world is not binding):
                tally["roundings" if is_rounding else "mismatches"] += 1
                kept = rounded if is_rounding else wrong
                kept += [departure][: _KEPT - len(kept)]
            done += rows
            tick()
            if progress:
                progress(done, total)
        tally.update(made=pair.calls_made(), promised=pair.calls_promised())
    false = broken(binding, assumed)
    if false and wrong:
        raise InputError(*map(_breach, false))
    return ReductionCheck(
        total,
        total - inputs,
        tally["mismatches"],
        tally["roundings"],
        tuple(wrong),
        tuple(rounded),
        tally["made"],
        tally["promised"],
        str(binding.dtype).removeprefix("torch."),
        tuple(binding.stand_ins_of(terms_of(low, high))),
        false,
    )


def _breach(assumption: Assumption) -> Diagnostic:
    message = "the reduction relies on this assumption, which is false of the objects it ran on"
    hint = "give a --target whose model, data and functions meet it"
    return Diagnostic(message, assumption.span, hint)


def _tied(binding: Binding) -> Iterator[Binding]:
    """Copies of the network in which neighbouring classes, or all classes, share a score."""
    roles, classes = binding.roles, binding.target.classes
    if roles.theta is None or roles.forward is None or roles.forward.name in binding.given:
        return
    network, order = binding.value(roles.theta.name), torch.arange(classes)
    x = binding.target.x
    dtype = x.dtype if x.is_floating_point() else binding.dtype
    for sources in (order // 2 * 2, (order // 2 * 2).flip(0).neg() + classes - 1, order * 0):
        weight = torch.eye(classes)[sources].to(binding.target.device, dtype)
        tied = nn.Sequential(Scores(network), linear(weight))
        names: dict[str, Any] = {roles.theta.name: tied}
        for symbol in binding.spec.symbols.values():
            if symbol.role is Role.SECRET and roles.kinds.get(symbol.sort) == "Trainer":
                trainer = binding.column(symbol)[0]
                names[symbol.name] = replace(trainer, run=partial(tables.checkpoint, tied))
        yield binding.with_names(names)


class _SideBySide:
    """The reduction and the true Low on one binding."""

    def __init__(self, witness: Witness, low: Shape, high: Shape, binding: Binding) -> None:
        self.witness, self.binding = witness, binding
        self.high, self.true = live(high, binding), live(low, binding)
        self.reduced = reduce(witness, low, self.high)
        self.asked = 0
        self.followed: Counter[tuple[int, int, int]] = Counter()  # by part, plan and sample

    def plans(self, part: int) -> list[Plan]:
        return [plan for plan in self.witness.plans if plan.part == part]

    def departures(self, query: Query, rows: int, tied: bool) -> Iterator[tuple[Departure, bool]]:
        """One for each row that departs, with whether rounding is the whole cause."""
        found: dict[int, tuple[Departure, bool]] = {}
        for position, part in enumerate(parts(self.true.shape)):
            if not part.members:
                continue
            # Each run of queries that uses up Low's budget belongs to a sample of its own.
            size = part.budget or self.asked + rows
            places = [divmod(self.asked + row, size) for row in range(rows)]
            plans = [plan_for(self.plans(position), place) for _, place in places]
            paying = [sample for sample, _ in places]
            self.followed.update(zip([position] * rows, plans, paying, strict=True))
            results = self.compared(position, query, paying)
            if all(right.all() for _, _, right in results):
                continue
            replay = Replay(self.binding, query)
            precise = self.in_float64(position, query, paying, places[0][1])
            for member, (true, ours, right), again in zip(
                part.members, results, precise, strict=True
            ):
                for row in (~right).nonzero()[:, 0].tolist():
                    one = {variable: select(column, [row]) for variable, column in query.items()}
                    plan = self.plans(position)[plans[row]]
                    is_rounding = bool(again[row]) or replay.is_right(plan, member, row)
                    if row not in found or not is_rounding:
                        ours_here = None if ours is None else select(ours, [row])
                        shown = select(true, [row]), ours_here, self.scores(query, row)
                        found[row] = Departure(member, one, tied, *shown), is_rounding
        self.asked += rows
        return (found[row] for row in sorted(found))

    def in_float64(self, part: int, query: Query, paying: Payers, used: int) -> list[Tensor]:
        """Which rows are right when the arithmetic on the same network outputs is float64."""
        binding = replace(self.binding, dtype=torch.float64)
        pair = _SideBySide(self.witness, self.true.shape, self.high.shape, binding)
        pair.reduced.ledger.charge(part, {paying[0]: used})
        query = {variable: pair.true.admitted(variable, c) for variable, c in query.items()}
        return [right for _, _, right in pair.compared(part, query, paying)]

    def compared(self, part: int, query: Query, paying: Payers) -> list[tuple[Any, Any, Tensor]]:
        """For each member: the true answer, the reduction's, and in which rows that is right."""
        wanted = parts(self.true.shape)[part].members
        expected = self.true.answer(part, wanted, query, paying)
        try:
            found = self.reduced.answer(part, wanted, query, paying)
        except Refused as refusal:
            if refusal.reason == "budget":
                raise InputError(f"the witness goes past High's budget: {refusal}") from None
            hint = "widen `bounds`, or make each function of inputs return an input of the domain"
            raise InputError(Diagnostic(str(refusal), hint=hint)) from None
        except Unsolvable:
            self.reduced.ledger.charge(part, Counter(paying))
            return [(true, None, torch.zeros(len(paying), dtype=torch.bool)) for true in expected]
        return [
            (true, ours, self.right(member, true, ours, query).cpu().expand(len(paying)))
            for member, true, ours in zip(wanted, expected, found, strict=True)
        ]

    def right(self, member: Member, true: Any, ours: Any, query: Query) -> Tensor:
        """A set of candidates may be any subset of the true one that holds the truth."""
        slack = self.binding.interpretation.slack
        if error := float(error_of(member)):
            near = (true - ours).abs() <= error + slack * true.abs().clamp_min(1)
            return every([near.reshape(len(near), -1).all(1)])
        if not has_candidates(member):
            return alike(true, ours, slack)
        truths = (self.binding.answer(term, query) for term in truths_of(member))
        checks = [ours.test(truth) | ours.test(truth, slack) for truth in truths]
        listed = [ours] if isinstance(ours, Members) else ours.known
        tried = [slot for each in listed if isinstance(each, Members) for slot in each.slots]
        for value in tried + elements(self.binding, member.sort):
            checks.append(~ours.test(value) | true.test(value) | true.test(value, slack))
        if isinstance(true, Described):
            checks.append(alike(true, ours, slack))
        return every(checks)

    def scores(self, query: Query, row: int) -> Tensor | None:
        roles = self.binding.roles
        inputs = [query[variable] for variable in roles.inputs_among(query)]
        return self.binding.scores(inputs[0])[row] if roles.has_network and inputs else None

    def calls_made(self) -> int:
        return sum(self.high.ledger.used(sample) for sample in {s for _, _, s in self.followed})

    def calls_promised(self) -> int:
        once, repeated = {}, 0
        for (part, number, sample), rows in self.followed.items():
            plan = self.plans(part)[number]
            once[plan.inquiry, sample] = sum(call.times for call in plan.calls if call.once)
            repeated += rows * sum(call.times for call in plan.calls if not call.once)
        return sum(once.values()) + repeated
