"""`ieo queries`."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ... import api
from ...core.demands import Check, Status, demands
from ...core.spec import Reading
from ...core.tolerance import within_text
from ...language import Sources, load
from ...language.reading.sources import PRELOADED
from ...prover import Prover
from ...prover.query_counts import QueryCount, count_queries
from ...report.query_counts import count_headline, count_json, count_text, decisions
from .. import sweeps
from ..options import (
    TIMEOUT,
    Certificate,
    Deadline,
    Error,
    Json,
    Overrides,
    SpecFile,
    Sweep,
    Timeout,
    Within,
    refuse_files,
)

if TYPE_CHECKING:
    from ...certificate import Run

_STORED = "<queries>"


def command(
    low: Annotated[
        str, typer.Argument(metavar="LOW", help="What is wanted: an oracle expression.")
    ],
    high: Annotated[
        str, typer.Argument(metavar="HIGH", help="The oracle whose calls are counted.")
    ],
    spec: SpecFile = None,
    within: Within = None,
    error: Error = None,
    settings: Sweep = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    certificate: Certificate = None,
    as_json: Json = False,
) -> int:
    """Find the least number of calls to HIGH that give one answer of LOW.

    A reduction shows the upper bound, and a refutation the lower. The exit code is 0 if they meet
    or no number suffices, and 3 otherwise.
    """
    refuse_files([low, high], "queries LOW HIGH")
    allowed, runs = api.tolerance(within, error), list["Run"]()

    def decide(overrides: Overrides) -> sweeps.SweepPoint:
        sources = Sources()
        prover, sides = api.prepare(load(spec, overrides, sources=sources), [low, high], timeout)
        count, loaded = count_queries(prover, sides[0], sides[1], allowed), prover.spec
        if certificate is not None and decisions(count):
            runs.append(_as_claims(prover, count, spec, overrides, sources))
        text, data = ("", count_json(loaded, count)) if as_json else (count_text(loaded, count), {})
        status = Status.HOLDS if count.is_settled else Status.UNKNOWN
        return sweeps.SweepPoint(text, data, status, count_headline(loaded, count))

    def finish() -> str:
        if certificate is None:
            return ""
        if not runs:
            return "No bound was shown, so no certificate was written."
        from ...certificate import write_certificate

        write_certificate(certificate, runs)
        return f"Wrote the certificate {certificate}."

    return sweeps.run(settings, decide, as_json, _over_all_values, finish)


def _as_claims(
    prover: Prover, count: QueryCount, file: str | None, overrides: Overrides, sources: Sources
) -> "Run":
    """The bounds as the claims of a spec that imports the user's, which `recheck` can read."""
    from ...certificate import Run

    imported = PRELOADED if file is None else [f'"{os.path.basename(file)}"']
    lines = [f"import {name}" for name in imported]
    for demand in (each.demand for each in decisions(count)):
        relation, within = "<=" if demand.dominated else "!<=", within_text(count.within)
        lines.append(f"claim {demand.low.text} {relation} {demand.high.text}{within}")
    stored = Sources({_STORED: "\n".join(lines) + "\n", **sources.texts})
    spec = load(_STORED, overrides, sources=stored)
    checks = tuple(
        Check(claim, Reading.KNOWLEDGE, (replace(decision, demand=demands(claim)[0]),))
        for claim, decision in zip(spec.claims, decisions(count), strict=True)
    )
    world, groundwork = prover.world, prover.groundwork
    return Run(_STORED, overrides, Reading.KNOWLEDGE, stored, spec, checks, world, groundwork)


def _over_all_values(outcomes: Sequence[sweeps.SweepPoint]) -> Mapping[str, Any]:
    """Bounds on the number of calls that suffices at every value."""
    merged = dict(outcomes[0].data)
    for number, evidence in (("at_least", "lower"), ("at_most", "upper")):
        pairs = [(each.data[number], each.data[evidence]) for each in outcomes]
        merged[number], merged[evidence] = max(
            pairs, key=lambda p: math.inf if p[0] is None else p[0]
        )
    return merged
