"""`ieo compare`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from ... import api
from ...core.demands import Status, relation_of, sizes_behind
from ...core.evidence import Unknown, Verdict
from ...core.spec import Reading, Side
from ...core.tolerance import Tolerance
from ...language import load
from ...prover import Prover
from ...report.verdicts.headlines import headline
from ...report.verdicts.sizes import sizes_text
from ...report.verdicts.text import relation_text, summary_text, verdict_text
from .. import sweeps
from ..holdback import Holdback
from ..options import (
    TIMEOUT,
    Deadline,
    Error,
    Json,
    Overrides,
    ReadingOption,
    SpecFile,
    Sweep,
    Timeout,
    Within,
    refuse_files,
    sweep,
)

_EXPRESSION = 'A name, or an expression such as "S limit 100 & A".'


def command(
    low: Annotated[str, typer.Argument(metavar="LOW", help=_EXPRESSION)],
    high: Annotated[str, typer.Argument(metavar="HIGH", help="The oracle to set it against.")],
    spec: SpecFile = None,
    reading: ReadingOption = Reading.KNOWLEDGE,
    within: Within = None,
    error: Error = None,
    settings: Sweep = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Decide whether HIGH gives LOW, and whether LOW gives HIGH, with the evidence for each.

    The exit code is 0 whatever the order is, and 3 if it is unknown.
    """
    refuse_files([low, high], "compare LOW HIGH")

    allowed, alone = api.tolerance(within, error), len(sweep(settings)) == 1

    def decide(overrides: Overrides) -> sweeps.SweepPoint:
        prover, (one, two) = api.prepare(load(spec, overrides), [low, high], timeout)
        if as_json or not alone:
            result = api.with_larger_sizes(prover, prover.compare(one, two, reading, allowed))
            text = "" if as_json else str(result)
        else:
            result, text = _aloud(prover, one, two, reading, allowed)
        status = Status.UNKNOWN if result.relation == "unknown" else Status.HOLDS
        data = result.as_json() if as_json else {}
        return sweeps.SweepPoint(text, data, status, relation_text(prover.spec, result))

    return sweeps.run(settings, decide, as_json, _over_all_values)


def _aloud(
    prover: Prover, low: Side, high: Side, reading: Reading, within: Tolerance | None
) -> tuple[api.ComparisonResult, str]:
    """The comparison, and the text that is left to print. A verdict is not kept waiting."""
    known: dict[bool, Verdict] = {}  # by whether it is on low ⊑ high

    def reached(lower: Side, higher: Side, verdict: Verdict) -> None:
        known[higher is high] = verdict
        forward, backward = (known.get(each, Unknown).verdict for each in (True, False))
        sizes = sizes_text(sizes_behind(prover.spec, known.values()))
        so_far = headline(low.text, high.text, forward, backward, sizes, within)
        held.heading = so_far + (".\n" if len(known) == 2 else " so far.\n")
        held.add(verdict_text(prover.spec, lower, higher, verdict) + "\n")

    with Holdback() as held:
        result = api.with_larger_sizes(prover, prover.compare(low, high, reading, within, reached))
    rest = (summary_text(prover.spec, result) + "\n").removeprefix(held.shown_heading).rstrip()
    return result, rest if held.shown else str(result)


def _over_all_values(outcomes: Sequence[sweeps.SweepPoint]) -> Mapping[str, Any]:
    """Each direction as a claim about every value: one refutation refutes it."""
    order = ("refuted", "unknown", "proved")
    forward, backward = (
        min((outcome.data[key] for outcome in outcomes), key=lambda v: order.index(v["verdict"]))
        for key in ("forward", "backward")
    )
    relation = relation_of(forward["verdict"], backward["verdict"])
    return {**outcomes[0].data, "relation": relation, "forward": forward, "backward": backward}
