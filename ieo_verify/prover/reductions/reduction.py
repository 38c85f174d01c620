"""A step for one member of Low, with the answers that it reads and what must be shown of it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ...core.evidence import Answer, Plan, Step, calls_for
from ...core.shapes import Member, Part
from ...core.spec import Spec
from ...core.terms import Role
from ...core.traversal import symbols_of
from ...kernel.errors import Rejected
from ...kernel.form import check_plan
from ...logic.obligations import Obligation, of_entailment, of_step
from ...smt.effort import Effort
from .queries import Asking


@dataclass(frozen=True)
class Reduction:
    """Its answers all say that they are from part 0."""

    answers: tuple[Answer, ...]
    step: Step
    obligations: tuple[Obligation, ...]

    @property
    def calls(self) -> int:
        return len(calls_for(self.answers))


Finder = Callable[[Member, tuple[Member, ...], Asking, Effort], Reduction | None]


def well_formed(
    spec: Spec, step: Step, heard: Collection[Answer], high: tuple[Member, ...], asking: Asking
) -> Reduction | None:
    """None if the kernel rejects its form. The obligations are not checked yet."""
    wanted = {*symbols_of(step.terms, Role.ANSWER), *(u.among for u in step.unknowns)}
    for answer in reversed(list(heard)):
        if answer.symbol in wanted:
            wanted.update(symbols_of((term for _, term in answer.query), Role.ANSWER))
    answers = tuple(answer for answer in heard if answer.symbol in wanted)
    try:
        check_plan(Plan(0, None, answers, (step,)), (Part(high, None),))
    except Rejected:
        return None
    obligations = tuple(of_step(spec, answers, step))
    if asking is not Asking.IN_PLACE:
        obligations += tuple(of_entailment(spec, answers, step, high))
    return Reduction(answers, step, obligations[::-1])  # the likeliest to fail is first
