"""`ieo compare`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from ... import api
from ...core.demands import Status
from ...core.spec import Reading
from ...language import load
from ...report.verdicts.text import relation_text
from ...smt.solver import warm_up
from .. import sweeps
from ..options import (
    TIMEOUT,
    Json,
    Overrides,
    ReadingOption,
    SpecFile,
    Sweep,
    Timeout,
    Within,
    refuse_files,
)

_EXPRESSION = 'A name, or an expression such as "S limit 100 & A".'


def command(
    low: Annotated[str, typer.Argument(metavar="LOW", help=_EXPRESSION)],
    high: Annotated[str, typer.Argument(metavar="HIGH", help="The oracle to set it against.")],
    spec: SpecFile = None,
    reading: ReadingOption = Reading.KNOWLEDGE,
    within: Within = None,
    settings: Sweep = None,
    timeout: Timeout = TIMEOUT,
    as_json: Json = False,
) -> int:
    """Decide whether HIGH gives LOW, and whether LOW gives HIGH, with the evidence for each.

    The exit code is 0 whatever the order is, and 3 if it is unknown.
    """
    refuse_files([low, high], "compare LOW HIGH")
    warm_up()  # z3 starts while the spec loads

    def decide(overrides: Overrides) -> sweeps.Outcome:
        loaded = load(spec, overrides)
        result = api.compare(low, high, loaded, reading=reading, timeout=timeout, within=within)
        status = Status.UNKNOWN if result.relation == "unknown" else Status.HOLDS
        summary = relation_text(result)
        text, data = ("", result.as_json()) if as_json else (str(result), {})
        return sweeps.Outcome(text, data, status, summary)

    return sweeps.run(settings, decide, as_json, _over_all_values)


def _over_all_values(outcomes: Sequence[sweeps.Outcome]) -> Mapping[str, Any]:
    """Each direction as a claim about every value: one refutation refutes it."""
    order = ("refuted", "unknown", "proved")
    forward, backward = (
        min((outcome.data[key] for outcome in outcomes), key=lambda v: order.index(v["verdict"]))
        for key in ("forward", "backward")
    )
    relation = _RELATIONS.get((forward["verdict"], backward["verdict"]), "unknown")
    return {**outcomes[0].data, "relation": relation, "forward": forward, "backward": backward}


_RELATIONS = {
    ("proved", "proved"): "equivalent",
    ("proved", "refuted"): "below",
    ("refuted", "proved"): "above",
    ("refuted", "refuted"): "incomparable",
}
