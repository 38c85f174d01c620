"""`ieo hasse`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import typer

from ...core.demands import Status
from ...core.errors import Diagnostic, InputError
from ...core.spec import Side
from ...draw.formats import format_of
from ...language import load, parse_side
from ...order import order_of
from ...prover import Prover
from ...report.order import decisions_json, decisions_text, order_json, order_summary, order_text
from .. import sweeps
from ..options import (
    TIMEOUT,
    Deadline,
    Json,
    Overrides,
    SpecFile,
    Sweep,
    Timeout,
    refuse_files,
    sweep,
)
from ..progress import progress_bar

Output = Annotated[
    str | None,
    typer.Option(
        "-o",
        "--output",
        metavar="FILE",
        help="Draw it as .svg, .png, .pdf, .dot, .mmd (Mermaid) or .tex (TikZ), or write it as a "
        "table in .md or .csv.",
    ),
]


def command(
    oracles: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ORACLE]...",
            help="Names or expressions, such as 'S & A'.  [default: every oracle of the spec]",
            show_default=False,
        ),
    ] = None,
    output: Output = None,
    evidence: Annotated[
        bool,
        typer.Option("--evidence", help="Show why each edge holds, and each unknown's reason."),
    ] = False,
    spec: SpecFile = None,
    settings: Sweep = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Find the order of a set of oracles, and draw its Hasse diagram.

    Exits with 3 if some pair is undecided.
    """
    check_output(output, settings)
    refuse_files(oracles or (), "hasse")

    def decide(overrides: Overrides) -> sweeps.SweepPoint:
        with progress_bar("Ordering") as progress:
            loaded = load(spec, overrides)
            prover = Prover(loaded, timeout)
            named = [Side(name, oracle.shape) for name, oracle in loaded.oracles.items()]
            sides = sides_of(prover, oracles) if oracles else named
            if not sides:
                hint = "name some, or give the spec an `oracle` line"
                raise InputError(Diagnostic(f"{loaded.file}: has no oracle to order", hint=hint))
            order = order_of(prover, sides, progress)
            if output is not None:
                order.draw(output)
        data = order_json(order) if as_json else {}
        text = "" if as_json else order_text(order, picture=output)
        if evidence:
            ties = [(names[0], name) for names in order.classes for name in names[1:]]
            pairs = [*ties, *(pair[::-1] for pair in ties), *order.edges, *order.unknown]
            decisions = [decision for pair in pairs for decision in order.evidence(*pair)]
            if as_json:
                data["evidence"] = decisions_json(loaded, decisions)
            elif decisions:
                text += "\n\n" + decisions_text(loaded, decisions)
        status = Status.UNKNOWN if order.open_pairs else Status.HOLDS
        return sweeps.SweepPoint(text, data, status, order_summary(order))

    return sweeps.run(settings, decide, as_json)


def sides_of(prover: Prover, texts: Sequence[str]) -> list[Side]:
    """The oracle expressions of a command line."""
    sides = []
    for text in texts:
        if text in prover.spec.oracles:  # a long list of names need not go through the parser
            sides.append(Side(text, prover.spec.oracles[text].shape))
            continue
        side, conditions = parse_side(prover.spec, text)
        prover.require(conditions)
        sides.append(side)
    return sides


def check_output(output: str | None, settings: Sequence[str] | None) -> None:
    """Refuse a picture that cannot be written, before the work is done."""
    if output is not None:
        format_of(output)
        if len(sweep(settings)) > 1:
            hint = "give each --set one value"
            raise InputError(Diagnostic("-o: a file holds one order, not a sweep", hint=hint))
