"""What a solver must show, rebuilt from a spec and the evidence."""

from __future__ import annotations

import os
from dataclasses import replace

from ..core.demands import Decision, Demand
from ..core.evidence import Proved, Refuted
from ..core.spec import Condition, Spec
from ..core.terms import conjoin, negate
from ..core.worlds import Structure, World
from ..kernel.replay import admits
from ..logic.knowledge import assumed
from ..logic.obligations import Obligation, obligations


def of_verdict(spec: Spec, demand: Demand, verdict: Proved | Refuted) -> tuple[Obligation, ...]:
    """Runs the kernel, which may raise Rejected. A proof gets only the assumptions it names."""
    if isinstance(verdict, Proved):
        spec = replace(spec, assumptions=verdict.scope.assumptions)
    return obligations(spec, demand.low.shape, demand.high.shape, verdict)


def contradiction(spec: Spec) -> Obligation:
    denial = negate(conjoin(assumed(spec.assumptions)))
    return Obligation("the assumptions contradict each other", (), denial)


def verdict_subject(decision: Decision) -> str:
    return f"{decision.demand.low.text} ⊑ {decision.demand.high.text} is {decision.verdict.verdict}"


def condition_subject(condition: Condition) -> str:
    span = condition.diagnostic.span
    place = f" at {os.path.basename(span.file)}:{span.line}:{span.column}" if span else ""
    return f'no error "{condition.diagnostic.message}"{place}'


def of_world(spec: Spec, structure: Structure, world: World) -> tuple[Obligation, ...]:
    label = "the world meets an assumption"
    return tuple(Obligation(label, (), formula) for formula in admits(spec, structure, world))
