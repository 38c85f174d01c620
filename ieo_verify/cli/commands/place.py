"""`ieo place`."""

from __future__ import annotations

from typing import Annotated

import typer

from ...core.demands import Decision, Status
from ...language import load
from ...order import Placement, Placing, place
from ...prover import Prover
from ...report.order import decisions_json, decisions_text
from ...report.placing import placement_json, placement_summary, placement_text
from .. import sweeps
from ..options import TIMEOUT, Deadline, Json, Overrides, Sweep, Timeout
from ..progress import progress_bar
from .hasse import Output, check_output, sides_of


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A .ieo file.", show_default=False)],
    oracles: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ORACLE]...",
            help="Names or expressions to place.  [default: each oracle that FILE itself defines]",
            show_default=False,
        ),
    ] = None,
    output: Output = None,
    evidence: Annotated[
        bool, typer.Option("--evidence", help="Show the evidence for each oracle that is listed.")
    ] = False,
    settings: Sweep = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Place new oracles among the known ones, and warn of likely mistakes in them.

    Warnings do not change the exit code. It is 3 if some pair is undecided.
    """
    check_output(output, settings)

    def decide(overrides: Overrides) -> sweeps.SweepPoint:
        with progress_bar("Placing") as progress:
            spec = load(file, overrides)
            prover = Prover(spec, timeout)
            placing = place(prover, sides_of(prover, oracles) if oracles else None, progress)
            if output is not None:
                placing.draw(output)
        texts, data = [], []
        for placement in placing.placements:
            oracle = spec.oracles.get(placement.name)
            texts.append(placement_text(placement, oracle.definition if oracle else None))
            data.append(placement_json(placement))
            decisions = _evidence(placing, placement) if evidence else []
            if evidence and as_json:
                data[-1]["evidence"] = decisions_json(spec, decisions)
            elif decisions:
                texts.append(decisions_text(spec, decisions))
        if output is not None:
            texts.append(f"Wrote {output}.")
        settled = all(each.complete and not each.unknown for each in placing.placements)
        status = Status.HOLDS if settled else Status.UNKNOWN
        summary = "\n".join(map(placement_summary, placing.placements))
        return sweeps.SweepPoint("\n\n".join(texts), {"oracles": data}, status, summary)

    return sweeps.run(settings, decide, as_json)


def _evidence(placing: Placing, placement: Placement) -> list[Decision]:
    """Both directions, against each oracle that the placement lists."""
    others = (
        *placement.just_above,
        *placement.equivalent,
        *placement.just_below,
        *placement.incomparable,
        *placement.undecided,
    )
    return [
        decision
        for other in dict.fromkeys(others)
        for pair in ((placement.name, other), (other, placement.name))
        for decision in placing.evidence(*pair)
    ]
