"""How many calls to High an answer of Low takes, as text and JSON."""

from __future__ import annotations

from typing import Any

from ..core.demands import Decision, sizes_behind
from ..core.spec import Spec
from ..core.tolerance import within_text
from ..prover.query_counts import MOST_TRIED, QueryCount
from .layout import counted, wrap
from .verdicts.data import verdict_json
from .verdicts.scopes import tolerance_json
from .verdicts.sizes import sizes_text
from .verdicts.text import verdict_text


def count_headline(spec: Spec, count: QueryCount) -> str:
    least, most = count.at_least, count.at_most
    sizes = sizes_text(sizes_behind(spec, (each.verdict for each in decisions(count))))
    low, at = count.low.text + within_text(count.within), f" at {sizes}" * bool(sizes)
    if least is None and count.lower and count.lower.verdict.scope.exact_only:
        return f"No number of calls to {count.high.text} gives {low} exactly{at}: see --error"
    if least is None:
        return f"No number of calls to {count.high.text} gives {low}{at}"
    if most is None:
        calls = f"at least {counted(least, 'call')}" if least else "an unknown number of calls"
    elif least == most:
        calls = f"exactly {counted(most, 'call')}"
    else:
        calls = f"between {least} and {most} calls"
    return f"{low} takes {calls} to {count.high.text}{at}"


def count_text(spec: Spec, count: QueryCount) -> str:
    """The headline, the reduction for the upper bound, and the refutation for the lower."""
    evidence = (
        verdict_text(spec, each.demand.low, each.demand.high, each.verdict)
        for each in decisions(count)
    )
    heading = "\n".join([count_headline(spec, count) + ".", *wrap(_gap(count))])
    return "\n\n".join([heading, *evidence])


def count_json(spec: Spec, count: QueryCount) -> dict[str, Any]:
    def evidence(each: Decision | None) -> dict[str, Any] | None:
        return verdict_json(spec, each.demand.low, each.demand.high, each.verdict) if each else None

    return {
        "low": count.low.text,
        "high": count.high.text,
        **tolerance_json(count.within),
        "at_least": count.at_least,
        "at_most": count.at_most,
        "lower": evidence(count.lower),
        "upper": evidence(count.upper),
    }


def decisions(count: QueryCount) -> list[Decision]:
    return [each for each in (count.upper, count.lower) if each]


def _gap(count: QueryCount) -> str:
    if count.is_settled:
        return ""
    if count.late:
        return "The deadline passed before the bounds met: raise --deadline."
    if count.at_most is not None:
        return "For the numbers between, neither a reduction nor a refutation was found."
    if (count.at_least or 0) <= MOST_TRIED:
        return "No reduction was found for any number of calls."
    advice = " If an approximate answer will do, give --within." * (count.within is None)
    return f"No reduction was found, and no budget above {MOST_TRIED} was tried.{advice}"
