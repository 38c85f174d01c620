"""`ieo list`."""

from ...core.spec import Oracle
from ...language import load
from ...report.layout import columns
from ..options import Json, Settings, SpecFile, overrides
from ..output import Exit, emit, say


def command(spec: SpecFile = None, settings: Settings = None, as_json: Json = False) -> int:
    """Show the oracles of a spec, imports included, with their definitions."""
    oracles = load(spec, overrides(settings)).oracles.values()
    if as_json:
        emit({"oracles": [_entry(oracle) for oracle in oracles]})
        return Exit.HOLDS
    rows: list[list[str]] = []
    file = None
    for oracle in oracles:
        if oracle.span.file != file:
            rows += [[""]] * bool(rows) + [[f"{oracle.span.file}:"]]
            file = oracle.span.file
        rows.append([f"  {oracle.name}", oracle.definition])
        if oracle.comment:
            rows.append(["", "# " + " ".join(oracle.comment.split())])
    say("\n".join(columns(rows)) or f"{spec} defines no oracle.")
    return Exit.HOLDS


def _entry(oracle: Oracle) -> dict[str, str | int]:
    return {
        "name": oracle.name,
        "definition": oracle.definition,
        "comment": oracle.comment,
        "file": oracle.span.file,
        "line": oracle.span.line,
    }
