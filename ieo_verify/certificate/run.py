"""What a certificate records."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from ..core.demands import Check, Demand
from ..core.evidence import Proofs, Unknown
from ..core.spec import Condition, Reading, Spec
from ..core.tolerance import tolerance_of, within_text
from ..core.worlds import Structure, World
from ..language import Sources

FORMAT = "ieo-certificate"
VERSION = 2


@dataclass(frozen=True)
class Run:
    """One spec file checked at one setting of its constants: a check for each claim, in order.

    `file`, `overrides` and `sources` are what `load` was given. `world` meets the assumptions.
    `groundwork` has the proofs of the spec's conditions, and under None those about `world`.
    """

    file: str
    overrides: Mapping[str, int | Fraction]
    reading: Reading
    sources: Sources
    spec: Spec
    checks: tuple[Check, ...]
    world: tuple[Structure, World] | None
    groundwork: Mapping[Condition | None, Proofs]

    def proofs(self) -> Iterator[tuple[Check | None, str, Proofs]]:
        """All that went to a solver, with the check that it belongs to and what it shows."""
        for condition, proofs in self.groundwork.items():
            yield None, condition_subject(condition) if condition else WORLD_SUBJECT, proofs
        for check in self.checks:
            for decision in check.decisions:
                if not isinstance(verdict := decision.verdict, Unknown):
                    yield check, verdict_subject(decision.demand, verdict.verdict), verdict.proofs


WORLD_SUBJECT = "the assumptions admit a world"


def verdict_subject(demand: Demand, verdict: str) -> str:
    within = within_text(tolerance_of(demand.low.shape))
    return f"{demand.low.text} ⊑ {demand.high.text}{within} is {verdict}"


def condition_subject(condition: Condition) -> str:
    span = condition.diagnostic.span
    place = f" at {os.path.basename(span.file)}:{span.line}:{span.column}" if span else ""
    return f'no error "{condition.diagnostic.message}"{place}'
