"""`ieo check`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from ...api import nothing_to_check
from ...core.demands import Check, Status, overall
from ...core.errors import Diagnostic, InputError
from ...core.evidence import Proofs
from ...core.spec import Condition, Reading, Spec
from ...core.worlds import Structure, World
from ...language import Sources, load
from ...prover import Prover
from ...report.layout import counted, indent
from ...report.verdicts.data import check_json
from ...report.verdicts.text import check_lines, check_text, status_line, tally_text
from .. import sweeps
from ..holdback import Holdback
from ..options import (
    TIMEOUT,
    Certificate,
    Deadline,
    Json,
    Overrides,
    ReadingOption,
    Sweep,
    Timeout,
    expanded,
    sweep,
)
from ..output import Exit, emit, say


@dataclass(frozen=True)
class Loaded:
    """One file at one setting of `--set`."""

    file: str
    point: Overrides
    sources: Sources
    spec: Spec


@dataclass(frozen=True)
class Checked:
    loaded: Loaded
    checks: tuple[Check, ...]
    world: tuple[Structure, World] | None
    groundwork: Mapping[Condition | None, Proofs]


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files of claims.")],
    reading: ReadingOption = Reading.KNOWLEDGE,
    settings: Sweep = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    evidence: Annotated[
        bool, typer.Option("--evidence", help="Show the evidence for what holds, too.")
    ] = False,
    certificate: Certificate = None,
    smt: Annotated[
        str | None,
        typer.Option("--emit-smt", metavar="DIR", help="Write the obligations as SMT-LIB 2."),
    ] = None,
    as_json: Json = False,
) -> int:
    """Check every claim and diagram in the files, and show the evidence for any that fails.

    The exit code is 0 if all hold, 1 if one fails, and 3 if none fails and one is unknown.
    """
    statuses: list[Status] = []
    entries = []
    finished: list[Checked] = []
    for loads in _load_all(expanded(files), sweep(settings), timeout):
        swept = len(loads) > 1
        runs = _check_each(loads, reading, timeout, not as_json, evidence)
        finished += runs
        for across in zip(*(run.checks for run in runs), strict=True):
            statuses.append(overall(check.status for check in across))
            if as_json:
                entries.append(_entry(loads, across, evidence))
            elif swept:
                say("\n".join(_sweep_lines(loads, across, evidence)))
    written = list(_export(finished, reading, certificate, smt))
    status = overall(statuses)
    if as_json:
        emit({"status": str(status), "checks": entries})
    else:
        say("\n".join(["", tally_text(statuses), *written]))
    return Exit[status.name]


def _check_each(
    loads: Sequence[Loaded], reading: Reading, timeout: float, aloud: bool, evidence: bool
) -> list[Checked]:
    """`aloud` prints each result at once; of a sweep, only its status, and only if that is slow."""
    points, runs = [each.point for each in loads], []
    with Holdback() as held:
        for loaded in loads:
            spec, label, checks = loaded.spec, sweeps.label_of([loaded.point], points), []
            with sweeps.naming(loaded.point, points):
                prover = Prover(spec, timeout=timeout)
                for claim in spec.claims:
                    checks.append(check := prover.check(claim, reading))
                    if aloud and len(loads) > 1:
                        held.add(f"{status_line(claim, check.status)}  (at {label})")
                    elif aloud:
                        say(check_text(spec, check, evidence))
            runs.append(Checked(loaded, tuple(checks), prover.world, prover.groundwork))
    if held.shown:
        say("\nIn all:")
    return runs


def _export(
    finished: Sequence[Checked],
    reading: Reading,
    certificate: str | None,
    smt: str | None,
) -> Iterator[str]:
    """Write the files that were asked for, with a line about each."""
    if certificate is None and smt is None:
        return
    from ...certificate import Run, emit_smt, write_certificate

    runs = [
        Run(
            at.file,
            at.point,
            reading,
            at.sources,
            at.spec,
            done.checks,
            done.world,
            done.groundwork,
        )
        for done in finished
        for at in [done.loaded]
    ]
    if certificate is not None:
        write_certificate(certificate, runs)
        yield f"Wrote the certificate {certificate}."
    if smt is not None:
        yield f"Wrote {counted(len(emit_smt(smt, runs)), 'obligation')} to {smt}."


def _load_all(
    files: Sequence[str], points: Sequence[Overrides], timeout: float
) -> list[list[Loaded]]:
    """Each file at each setting that bears on it. The faults of all files are raised together."""
    faults: list[Diagnostic] = []
    found = []
    for file, own in zip(files, _shared_out(files, points), strict=True):
        try:
            found.append([_load(file, point, own) for point in own])
        except InputError as error:
            faults += error.diagnostics
    if not faults and not any(loads[0].spec.claims for loads in found):
        for loads in found:
            Prover(loads[0].spec, timeout)  # a fault in its declarations is the better message
        faults = [nothing_to_check(loads[0].spec) for loads in found]
    if faults:
        raise InputError(*dict.fromkeys(faults))
    return found


def _load(file: str, point: Overrides, points: Sequence[Overrides]) -> Loaded:
    sources = Sources()
    with sweeps.naming(point, points):
        return Loaded(file, point, sources, load(file, point, sources=sources))


def _shared_out(files: Sequence[str], points: Sequence[Overrides]) -> list[Sequence[Overrides]]:
    """Each file gets the constants that it has. `load` refuses one that no file has."""
    if len(files) == 1 or not points[0]:
        return [points] * len(files)
    try:
        known = [set(load(file).constants) for file in files]
    except InputError:
        return [points] * len(files)
    strays = set(points[0]).difference(*known)
    return [sweeps.restricted(points, names | strays) for names in known]


def _sweep_lines(loads: Sequence[Loaded], across: Sequence[Check], evidence: bool) -> Iterator[str]:
    """One claim over a sweep: where its status changes, then each stretch at its first value."""
    points = [each.point for each in loads]
    statuses = [check.status for check in across]
    spans = sweeps.stretches(points, statuses)
    yield status_line(across[0].claim, overall(statuses))
    yield from indent(sweeps.changes_text([(label, statuses[i]) for label, i in spans]).split("\n"))
    for _, i in spans:
        yield f"  at {sweeps.label_of([points[i]], points)}:"
        yield from indent(check_lines(loads[i].spec, across[i], evidence), 2)


def _entry(loads: Sequence[Loaded], across: Sequence[Check], evidence: bool) -> dict[str, Any]:
    """Over a sweep, a claim's entry is that of the first value with the worst status."""
    each = [check_json(at.spec, check, evidence) for at, check in zip(loads, across, strict=True)]
    if len(each) == 1:
        return each[0]
    status = overall(check.status for check in across)
    swept = [{"set": sweeps.set_json(at.point), **e} for at, e in zip(loads, each, strict=True)]
    return {**next(entry for entry in swept if entry["status"] == status), "sweep": swept}
