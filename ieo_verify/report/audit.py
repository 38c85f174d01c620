"""An audit, as text and as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..core.demands import Status
from ..game.results.estimates import CONFIDENCE
from ..game.results.performance import Performance, loss, repeats
from ..game.results.result import Result
from .game import percent, setting_json, setting_text, stop_json
from .layout import columns, indent, wrap

if TYPE_CHECKING:
    from ..game.auditing import Audit, AuditedGame

Row = Mapping[str, str]

_CLAIMS = {
    Status.HOLDS: "the attack does as well under it",
    Status.FAILS: "the attack needs more",
    Status.UNKNOWN: "the samples are too few to tell",
}


def audit_json(audit: Audit, row: Row) -> dict[str, Any]:
    """`row` is the first of the needs in the words of the paper's knowledge table."""
    figures = audit.witnessed.figures
    assert figures is not None
    claim = {"claims": audit.claims, "status": audit.claim_status} if audit.claims else {}
    stops = [
        f"under {trial.result.threat_model}, {trial.result.error}"
        for trial in audit.trials
        if trial.standing is Performance.CRASH
    ]
    return {
        "attack": audit.reference.attack,
        "needs": list(audit.needs),
        "conclusive": not audit.doubts,
        "doubts": list(audit.doubts),
        **claim,
        "output": audit.witnessed.output,
        "max_queries": figures.max_queries,
        "mean_queries": figures.mean_queries.value,
        "queries_exact": audit.witnessed.queries_exact,
        "row": dict(row),
        **setting_json(audit.reference),
        "samples": audit.reference.planned,
        "benign_esr": figures.benign_esr.value,
        "trials": [_trial_json(trial, audit.reference) for trial in audit.trials],
        "warnings": list(dict.fromkeys([*audit.reference.warnings, *stops])),
    }


def _trial_json(trial: AuditedGame, reference: Result) -> dict[str, Any]:
    result, figures = trial.result, trial.result.figures
    data = {"threat_model": result.threat_model, "output": result.output}
    if not (result.complete and figures):
        return data | {"standing": trial.standing} | stop_json(result)
    lost = loss(result, reference)
    return data | {
        "standing": trial.standing,
        "esr": figures.esr.value,
        "loss": lost.value,
        "intervals": {"esr": [figures.esr.low, figures.esr.high], "loss": [lost.low, lost.high]},
    }


def audit_text(audit: Audit, row: Row) -> str:
    reference, figures = audit.reference, audit.witnessed.figures
    assert figures is not None
    header = ("threat model", "output", "   ESR", f"{CONFIDENCE:.0%} interval", "")
    table = [header, *(_trial_row(trial, reference) for trial in audit.trials)]
    table.append(("doing nothing", "", *percent(figures.benign_esr), ""))
    queries = (
        f"at most {figures.max_queries} for a sample, {figures.mean_queries.value:.1f} on average"
    )
    lines = [
        f"{reference.attack} against {reference.target}: {setting_text(reference)}",
        "",
        *indent(columns(table)),
        "",
        f"needs: {' or '.join(audit.needs)}" + (" (a best guess)" if audit.doubts else ""),
        *indent([line for doubt in audit.doubts for line in wrap(doubt)]),
        f"queries: {queries}" + ("" if audit.witnessed.queries_exact else " (means over batches)"),
        "knowledge table:",
        *indent(columns([[key.title() for key in row], [cell or "∅" for cell in row.values()]])),
    ]
    if audit.claim_status:
        lines.append(f"claim {audit.claims}: {audit.claim_status} ({_CLAIMS[audit.claim_status]})")
    return "\n".join(lines)


def _trial_row(trial: AuditedGame, reference: Result) -> Sequence[str]:
    result, figures = trial.result, trial.result.figures
    start = (result.threat_model, result.output or "none")
    if result.violation:
        return (*start, "", "", f"violation: needs {result.violation.missing}")
    if not (result.complete and figures):
        return (*start, "", "", "crashes")
    words = trial.standing.replace("-", " ")
    if result is reference:
        words = "the reference"
    elif repeats(result, reference):
        words += ", with the same queries"
    return (*start, *percent(figures.esr), words)
