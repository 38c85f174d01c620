"""Writing the obligations as SMT-LIB 2 files, for a solver of the reader's choice."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from ..core.errors import InputError
from ..core.evidence import Unknown
from ..core.files import write_whole
from ..logic.encode import encodings
from ..logic.obligations import Obligation, of_condition
from .obligations import condition_subject, of_verdict, of_world, verdict_subject
from .run import Run

_OURS = "; An obligation of ieo_verify. It holds if this script is unsat.\n"
_NAME = re.compile(r"[0-9]{4,}-[\w-]*\.smt2")


def emit_smt(
    directory: str | os.PathLike[str], runs: Sequence[Run], timeout: float = 10.0
) -> tuple[Path, ...]:
    """Write one script for each obligation, in place of those of an earlier call.

    Raises InputError if they cannot be written.
    """
    folder, script = Path(directory), cache(partial(_script, timeout=timeout))
    files: dict[Path, str] = {}
    for run in runs:
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", Path(run.file).stem)[:40]
        for place, headings, obligation in _obligations(run):
            comments = (ascii(line)[1:-1] for line in (*headings, obligation.label))
            text = _OURS + "".join(f"; {line}\n" for line in comments) + script(obligation)
            files[folder / f"{len(files) + 1:04}-{stem}-{place}.smt2"] = text
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # One left over from another spec would pass for a part of this proof.
        for path in folder.iterdir():
            ours = _NAME.fullmatch(path.name) and path.is_file()
            if ours and path.read_bytes().startswith(_OURS.encode()) and path not in files:
                path.unlink()
    except OSError as error:
        raise InputError(f"{directory}: cannot write: {error.strerror or error}") from error
    for path, text in files.items():
        write_whole(path, text)
    return tuple(files)


def _script(obligation: Obligation, timeout: float) -> str:
    """Of an obligation's encodings, the first that z3 finds unsat; the others may well be sat."""
    from ..prover.solver import Outcome, Solver  # `recheck` imports this package, and no prover

    script = ""
    for encoding in encodings(obligation):
        script = encoding.script
        if encoding.is_absurd:
            return "; Simplifying the terms settled it, and left nothing for a solver.\n" + script
        if Solver(timeout).check(script)[0] is Outcome.UNSAT:
            break
    return script


def _obligations(run: Run) -> Iterator[tuple[str, tuple[str, ...], Obligation]]:
    spec = run.spec
    settings = "".join(f", {name} = {value}" for name, value in run.overrides.items())
    file = os.path.basename(run.file) + settings
    for condition in spec.conditions:
        yield "spec", (file, condition_subject(condition)), of_condition(spec, condition)
    for obligation in of_world(spec, *run.world) if run.world else ():
        yield "spec", (file,), obligation
    for check in run.checks:
        line = check.claim.span.line
        for decision in check.decisions:
            if not isinstance(decision.verdict, Unknown):
                subject = verdict_subject(decision).replace("⊑", "<=")
                headings = (f"{file}, line {line}: {check.claim.title}", subject)
                for obligation in of_verdict(spec, decision.demand, decision.verdict):
                    yield f"line-{line}", headings, obligation
