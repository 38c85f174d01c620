"""What `ieo recheck` found, as text and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..certificate.findings import Finding, Recheck, RunFindings, Standing
from ..deadline import is_late


def recheck_text(result: Recheck) -> str:
    blocks = ["\n".join(_run_lines(run)) for run in result.runs]
    return "\n\n".join([*blocks, _summary(result)])


def _run_lines(run: RunFindings) -> Iterable[str]:
    constants = ", ".join(f"{name} = {value}" for name, value in run.constants)
    yield run.file + (f" ({constants})" if constants else "")
    yield from (f"  assume {text}" for text in run.assumptions)
    for finding in run.groundwork:
        yield from _finding_lines(finding, "  ")
    for claim in run.claims:
        said = claim.status if claim.standing is Standing.VALID else claim.standing.upper()
        reading = f" ({claim.reading} reading)" * (claim.reading != "knowledge")
        yield f"  line {claim.line}, {claim.name}{reading}: {said}"
        for finding in claim.findings:
            yield from _finding_lines(finding, "    ")
    yield from (f"  note: {note}" for note in _notes(run))


def _notes(run: RunFindings) -> list[str]:
    doubt = "the assumptions were not shown to admit a world; with none, every proof is empty"
    return [*run.notes, *[doubt] * bool(run.assumptions and not run.consistent)]


def _finding_lines(finding: Finding, margin: str) -> Iterable[str]:
    if finding.flaw:
        first, *rest = finding.flaw.split("\n")
        yield f"{margin}{finding.subject}: REJECTED: {first}"
        yield from (f"{margin}  {line}" for line in rest)
        return
    means = ["kernel" if finding.by_solver or finding.unchecked else "kernel alone"]
    for word, labels in (("cvc5", finding.by_solver), ("NOT CHECKED", finding.unchecked)):
        if labels:
            counted = (label + f" (×{n})" * (n > 1) for label, n in Counter(labels).items())
            means.append(f"{word}: {', '.join(counted)}")
    yield f"{margin}{finding.subject}  [{'; '.join(means)}]"
    yield from (f"{margin}  for every size of {name}" for name in finding.every_size)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + "s" * (number != 1)


def _summary(result: Recheck) -> str:
    findings = [finding for run in result.runs for finding in run.findings()]
    if result.standing is Standing.INVALID:
        flaws = sum(bool(finding.flaw) for finding in findings)
        return f"The certificate is NOT VALID: {_counted(flaws, 'part')} rejected."
    if result.standing is Standing.UNCHECKED:
        left = _counted(sum(len(finding.unchecked) for finding in findings), "obligation")
        return f"The certificate is NOT CONFIRMED: {left} not checked.\nhint: {_hint(result)}"
    statuses = Counter(claim.status for run in result.runs for claim in run.claims)
    tally = ", ".join(f"{word}: {statuses[word]}" for word in ("holds", "fails", "unknown"))
    solved = sum(bool(finding.by_solver) for finding in findings)
    rest = f"{solved} rested on cvc5 {result.cvc5}" if solved else "none needed a solver"
    alone = _counted(len(findings) - solved, "part")
    return f"The certificate is valid ({tally}).\nThe kernel alone checked {alone}; {rest}."


def _hint(result: Recheck) -> str:
    if is_late():
        return "the deadline passed; a longer --deadline may help"
    if result.cvc5 is None:
        return (
            "cvc5 is not installed; `pip install 'ieo_verify[cvc5]'` or `pip install cvc5` adds it"
        )
    return "cvc5 settled them neither way; a longer --timeout may help"


def recheck_json(result: Recheck) -> dict[str, Any]:
    hint = {"hint": _hint(result)} if result.standing is Standing.UNCHECKED else {}
    return {
        "valid": result.standing is Standing.VALID,
        "standing": str(result.standing),
        "cvc5": result.cvc5,
        **hint,
        "runs": [_run_json(run) for run in result.runs],
    }


def _run_json(run: RunFindings) -> dict[str, Any]:
    return {
        "file": run.file,
        "constants": dict(run.constants),
        "assumptions": list(run.assumptions),
        "consistent": run.consistent,
        "notes": _notes(run),
        "parts": list(map(_finding_json, run.groundwork)),
        "checks": [
            {
                "name": claim.name,
                "line": claim.line,
                "reading": str(claim.reading),
                "status": str(claim.status) if claim.standing is Standing.VALID else "unknown",
                "standing": str(claim.standing),
                "parts": list(map(_finding_json, claim.findings)),
            }
            for claim in run.claims
        ],
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "subject": finding.subject,
        "standing": str(finding.standing),
        "by_solver": list(finding.by_solver),
        "unchecked": list(finding.unchecked),
        "flaw": finding.flaw or None,
        "every_size": list(finding.every_size),
    }
