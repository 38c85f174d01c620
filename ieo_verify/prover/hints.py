"""What to try next, for an unknown verdict."""

from __future__ import annotations

from ..core.evidence import Reason, Scope, Unknown
from ..core.spec import Reading

LATE = "the deadline passed before this was decided: raise --deadline"

_CAUSES = {
    Reason.TIMEOUT: "the search used up the work that it is allowed",
    Reason.INCOMPLETE: "neither a proof nor a small counterexample was found",
    Reason.NO_EFFICIENT_WITNESS: "the information is there, but no reduction with finitely many "
    "queries and no `hard` function was found",
    Reason.BUDGET: "a reduction exists without the limits, but none was found that fits them, and "
    "no lower bound rules one out",
    Reason.SET_LEAKS: "the make-up of a set of candidates may tell more than that the truth is in "
    "it",
}
_EITHER_WAY = {Reason.TIMEOUT: "raise --timeout", Reason.INCOMPLETE: "simplify the assumptions"}
_TO_PROVE = {
    Reason.BUDGET: "raise the higher side's limit",
    Reason.SET_LEAKS: "if the adversary may rely on that, add what it tells as a member of its own",
}
_TO_REFUTE = {
    Reason.NO_EFFICIENT_WITNESS: "no two worlds can show this claim, which rests on a computation "
    "being hard or on endless queries; for the second, give the higher side a `limit`",
    Reason.BUDGET: "lower the higher side's limit",
    Reason.SET_LEAKS: "assume less of its decoys, so that two worlds can give the same set",
}


def unknown(reason: Reason, scope: Scope, dominated: bool = True) -> Unknown:
    """With advice that leads towards a proof or, if `dominated` is false, towards a refutation."""
    advice = [(_EITHER_WAY | (_TO_PROVE if dominated else _TO_REFUTE)).get(reason)]
    if reason in _EITHER_WAY and scope.constants:
        advice.append("try a smaller size with --set")
    if dominated and scope.reading is Reading.KNOWLEDGE and reason is not Reason.SET_LEAKS:
        advice.append("give a witness with `by`, in a `<=` claim")
    steps = ", or ".join(filter(None, advice))
    return Unknown(reason, _CAUSES[reason] + (f": {steps}" if steps else ""), scope)


def unsimulated(cut_short: bool, scope: Scope) -> Unknown:
    """For a pair with draws, cells or an error allowed."""
    if cut_short:
        return Unknown(Reason.TIMEOUT, f"{_CAUSES[Reason.TIMEOUT]}: raise --timeout", scope)
    hint = (
        "neither a simulator nor worlds that rule one out were found: try smaller limits or sizes"
    )
    return Unknown(Reason.INCOMPLETE, hint, scope)
