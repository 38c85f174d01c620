"""Verdicts, comparisons and checks as plain text. It holds no markup, so any name is safe in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ...core.demands import Check, Comparison, Decision, Status
from ...core.evidence import (
    Bridge,
    ChanceProof,
    ChanceRefutation,
    Counterexample,
    Evidence,
    Family,
    Proved,
    RuleTree,
    StatefulSimulator,
    Unknown,
    Verdict,
)
from ...core.evidence.bounds import LowerBound
from ...core.evidence.history import UserStrategy
from ...core.spec import Claim, Diagram, Side, Spec
from ...core.tolerance import within_text
from ..layout import counted, indent, shorten, wrap
from .bounds import bound_lines
from .derivations import derivation
from .headlines import headline
from .refutations import family_lines, worlds_lines
from .rules import tree_lines
from .scopes import joint_scope, scope_lines
from .sizes import larger_lines, named_sizes, sizes_text

_EXPLAINED = 3  # pairs of one diagram whose evidence is shown unasked


def evidence_text(spec: Spec, low: Side, high: Side, verdict: Verdict) -> str:
    """The derivation, the worlds, or for `unknown` a hint."""
    if isinstance(verdict, Unknown):
        return "\n".join(wrap(f"hint: {verdict.hint}"))
    evidence = verdict.witness if isinstance(verdict, Proved) else verdict.counterexample
    return "\n".join(_evidence_lines(spec, low, high, evidence))


def _evidence_lines(spec: Spec, low: Side, high: Side, evidence: Evidence) -> list[str]:
    match evidence:
        case RuleTree():
            lines = tree_lines(spec, evidence)
        case Counterexample():
            lines = worlds_lines(spec, low, high, evidence)
        case Bridge():
            from ..history.bridges import bridge_lines, rest_of

            rest = _evidence_lines(spec, *rest_of(spec, low, high, evidence))
            lines = bridge_lines(spec, low, high, evidence, rest)
        case StatefulSimulator():
            from ..history.simulators import simulator_lines

            lines = simulator_lines(spec, low, high, evidence)
        case UserStrategy():
            from ..history.strategies import strategy_lines

            lines = strategy_lines(spec, low, high, evidence)
        case ChanceProof():
            from ..chance.simulations import simulation_lines

            lines = simulation_lines(spec, low, high, evidence)
        case ChanceRefutation():
            from ..chance.refutations import refutation_lines

            lines = refutation_lines(spec, low, high, evidence)
        case LowerBound():
            lines = bound_lines(spec, low, high, evidence)
        case Family():
            lines = family_lines(spec, low, high, evidence)
        case _:
            lines = derivation(spec, low, high, evidence)
    return lines


def verdict_text(spec: Spec, low: Side, high: Side, verdict: Verdict) -> str:
    """The verdict on low ⊑ high, with its evidence and its scope."""
    lines = evidence_text(spec, low, high, verdict).split("\n")
    lines += scope_lines(verdict.scope)
    return "\n".join([_heading(low, high, verdict), *indent(lines)])


def relation_text(spec: Spec, comparison: Comparison) -> str:
    names = comparison.low.text, comparison.high.text
    verdicts = comparison.forward.verdict, comparison.backward.verdict
    line = headline(*names, *verdicts, sizes_text(named_sizes(spec, comparison)), comparison.within)
    exact = comparison.forward.scope.exact_only or comparison.backward.scope.exact_only
    return line + ", if no error is allowed: see --error" * exact


def summary_text(spec: Spec, comparison: Comparison) -> str:
    """The headline, and what becomes of it at larger sizes."""
    return "\n".join([f"{relation_text(spec, comparison)}.", *larger_lines(comparison)])


def comparison_text(spec: Spec, comparison: Comparison) -> str:
    """What larger sizes do comes first if it is news, and otherwise last."""
    verdicts = [verdict_text(spec, *direction) for direction in comparison.directions]
    summary = summary_text(spec, comparison)
    if not all(map(comparison.agrees_with, comparison.larger)):
        return "\n\n".join([summary, *verdicts])
    first, _, rest = summary.partition("\n")
    return "\n\n".join(filter(None, [first, *verdicts, rest]))


def check_text(spec: Spec, check: Check, evidence: bool = False) -> str:
    """The status, then the evidence of what does not hold; with `evidence`, that of every pair."""
    return "\n".join([check_heading(spec, check), *indent(check_lines(spec, check, evidence))])


def check_heading(spec: Spec, check: Check) -> str:
    sizes = sizes_text(check.sizes(spec))
    return status_line(check.claim, check.status) + (f"  (at {sizes})" if sizes else "")


def status_line(claim: Claim | Diagram, status: Status) -> str:
    title = shorten(" ".join(claim.title.split()), 200)
    return f"{status:<7}  {claim.span.file}:{claim.span.line}  {title}"


def check_lines(spec: Spec, check: Check, evidence: bool = False) -> list[str]:
    """All that `check_text` has under its first line."""
    lines = []
    if isinstance(check.claim, Diagram):
        found = Counter(decision.verdict.verdict for decision in check.decisions)
        tally = ", ".join(
            f"{found[kind]} {kind}" for kind in ("proved", "refuted", "unknown") if found[kind]
        )
        lines.append(
            counted(len(check.decisions), "ordered pair") + (f": {tally}" if tally else "")
        )
    lines += [line for note in check.notes for line in wrap(f"note: {note}")]
    order = (Status.FAILS, Status.UNKNOWN, *[Status.HOLDS] * evidence)
    chosen = [d for status in order for d in check.decisions if d.status is status]
    explained = chosen if evidence else chosen[:_EXPLAINED]
    for decision in explained:
        demand = decision.demand
        heading, *body = verdict_text(spec, demand.low, demand.high, decision.verdict).split("\n")
        lines += [heading + _objection(check, decision), *body]
    for decision in chosen[len(explained) :]:
        demand = decision.demand
        lines.append(
            _heading(demand.low, demand.high, decision.verdict) + _objection(check, decision)
        )
    unexplained = [d for d in (chosen or check.decisions) if not any(d is e for e in explained)]
    if unexplained:
        lines += scope_lines(joint_scope([d.verdict.scope for d in unexplained]))
    return lines


def tally_text(statuses: Iterable[Status]) -> str:
    """`3 hold, 1 fails, 0 unknown.`"""
    found = Counter(statuses)
    holds, fails = found[Status.HOLDS], found[Status.FAILS]
    return (
        f"{holds} hold{'s' * (holds == 1)}, {fails} fail{'s' * (fails == 1)}, "
        f"{found[Status.UNKNOWN]} unknown."
    )


def _heading(low: Side, high: Side, verdict: Verdict) -> str:
    reason = f" ({verdict.reason})" if isinstance(verdict, Unknown) else ""
    reason += ", for exact simulation only" * verdict.scope.exact_only
    return f"{low.text} ⊑ {high.text}{within_text(verdict.scope.within)}: {verdict.verdict}{reason}"


def _objection(check: Check, decision: Decision) -> str:
    if decision.status is not Status.FAILS:
        return ""
    if isinstance(check.claim, Diagram):
        return f" (but the diagram draws {'a' if decision.demand.dominated else 'no'} path)"
    return f" (but the claim {'needs' if decision.demand.dominated else 'denies'} it)"
