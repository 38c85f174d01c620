"""Writing the obligations as SMT-LIB 2 files, for a solver of the reader's choice."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.evidence import Lemma
from ..core.files import write_whole
from ..logic.lemmas import PLAIN, Checker
from .run import Run

_OURS = "; An obligation of ieo_verify. It holds if this script is unsat.\n"
_NAME = re.compile(r"[0-9]{4,}-[\w-]*\.smt2")


def emit_smt(directory: str | os.PathLike[str], runs: Sequence[Run]) -> tuple[Path, ...]:
    """Write the scripts of each obligation, in place of those of an earlier call.

    Raises InputError if they cannot be written.
    """
    folder, files = Path(directory), dict[Path, str]()
    for run in runs:
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", Path(run.file).stem)[:40]
        for place, headings, script in _scripts(run):
            text = _OURS + "".join(f"; {ascii(line)[1:-1]}\n" for line in headings) + script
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


def _scripts(run: Run) -> Iterator[tuple[str, tuple[str, ...], str]]:
    settings = "".join(f", {name} = {value}" for name, value in run.overrides.items())
    file = os.path.basename(run.file) + settings
    for check, subject, proofs in run.proofs():
        place, heading = "spec", file
        if check:
            line = check.claim.span.line
            place, heading = f"line-{line}", f"{file}, line {line}: {check.claim.title}"
        for label, proof in proofs:
            scripts = _asked_for(proof)
            for number, script in enumerate(scripts, 1):
                step = f", step {number} of {len(scripts)}" * (len(scripts) > 1)
                yield place, (heading, subject.replace("⊑", "<="), label + step), script


def _asked_for(proof: Lemma) -> list[str]:
    """The scripts that checking the proof puts to a solver."""
    asked: dict[str, bool] = {}
    Checker(lambda script: asked.setdefault(script, True)).conclusion(proof)
    asked.pop(PLAIN, None)
    return list(asked) or [
        "; Both sides are the same term, which leaves nothing for a solver.\n" + PLAIN
    ]
