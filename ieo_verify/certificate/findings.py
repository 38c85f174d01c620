"""What rechecking a certificate finds."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass


class Standing(enum.StrEnum):
    """Worst first."""

    INVALID = "invalid"  # the evidence is malformed, or does not show what is stated
    UNCHECKED = "unchecked"  # cvc5 is missing, or settled an obligation neither way
    VALID = "valid"


def worst(standings: Iterable[Standing]) -> Standing:
    found = set(standings)
    return next((each for each in Standing if each in found), Standing.VALID)


@dataclass(frozen=True)
class Finding:
    """One statement of a certificate, such as "L ⊑ S: proved".

    `by_solver` and `unchecked` name the obligations that cvc5 did and did not discharge. If both
    are empty and there is no `flaw`, the kernel needed no solver. `every_size` names the lengths
    for each value of which a proof is stated to hold.
    """

    subject: str
    by_solver: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    flaw: str = ""
    every_size: tuple[str, ...] = ()

    @property
    def standing(self) -> Standing:
        if self.flaw:
            return Standing.INVALID
        return Standing.UNCHECKED if self.unchecked else Standing.VALID


@dataclass(frozen=True)
class ClaimFindings:
    """`status` is worked out from the verdicts. An unknown verdict states nothing to check."""

    name: str
    line: int
    reading: str
    status: str
    findings: tuple[Finding, ...]

    @property
    def standing(self) -> Standing:
        return worst(finding.standing for finding in self.findings)


@dataclass(frozen=True)
class RunFindings:
    """`groundwork` is about the spec itself: its conditions, and that it admits a world."""

    file: str
    groundwork: tuple[Finding, ...]
    claims: tuple[ClaimFindings, ...] = ()
    constants: tuple[tuple[str, str], ...] = ()
    assumptions: tuple[str, ...] = ()
    consistent: bool = False
    notes: tuple[str, ...] = ()

    def findings(self) -> Iterator[Finding]:
        yield from self.groundwork
        for claim in self.claims:
            yield from claim.findings


@dataclass(frozen=True)
class Recheck:
    """`cvc5` is the solver's version, or None if it is not installed."""

    runs: tuple[RunFindings, ...]
    cvc5: str | None

    @property
    def standing(self) -> Standing:
        return worst(finding.standing for run in self.runs for finding in run.findings())
