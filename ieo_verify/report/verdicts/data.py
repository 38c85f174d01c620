"""Verdicts, comparisons and checks as JSON values. Nothing is elided, and no number is rounded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.demands import Check, Comparison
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
    Witness,
)
from ...core.evidence.bounds import LowerBound
from ...core.evidence.history import UserStrategy
from ...core.shapes import Member, available
from ...core.spec import Diagram, Side, Spec
from ...core.terms import Symbol
from ...core.worlds import Structure, Value
from ...language import show, show_shape
from .bounds import bound_json
from .contrasts import Contrast, Row, contrast, first_variant
from .derivations import derivation
from .refutations import otherwise
from .rules import explanation, nodes
from .scopes import scope_json
from .sizes import larger_json
from .values import value_json

Json = dict[str, Any]


def verdict_json(spec: Spec, low: Side, high: Side, verdict: Verdict) -> Json:
    data: Json = {"low": low.text, "high": high.text, "verdict": verdict.verdict}
    if isinstance(verdict, Unknown):
        data |= {"reason": str(verdict.reason), "hint": verdict.hint}
    elif isinstance(verdict, Proved):
        data["witness"] = _evidence(spec, low, high, verdict.witness)
    else:
        data["counterexample"] = _evidence(spec, low, high, verdict.counterexample)
    return data | {"scope": scope_json(verdict.scope)}


def comparison_json(spec: Spec, comparison: Comparison) -> Json:
    forward, backward = (verdict_json(spec, *direction) for direction in comparison.directions)
    return {
        "low": comparison.low.text,
        "high": comparison.high.text,
        "relation": comparison.relation,
        "forward": forward,
        "backward": backward,
        "sizes": comparison.sizes(spec),
        "larger": list(larger_json(comparison)),
    }


def check_json(spec: Spec, check: Check, evidence: bool = False) -> Json:
    """A claim's pairs all have their evidence; a diagram's, unless `evidence`, only if amiss."""
    claim = check.claim
    pairs = []
    for decision in check.decisions:
        demand, verdict = decision.demand, decision.verdict
        data: Json
        if isinstance(claim, Diagram) and decision.status == "holds" and not evidence:
            data = {"low": demand.low.text, "high": demand.high.text, "verdict": verdict.verdict}
            data["scope"] = scope_json(verdict.scope)
        else:
            data = verdict_json(spec, demand.low, demand.high, verdict)
        pairs.append(data | {"expected": "proved" if demand.dominated else "refuted"})
    return {
        "file": claim.span.file,
        "line": claim.span.line,
        "name": claim.title,
        "status": str(check.status),
        "kind": "diagram" if isinstance(claim, Diagram) else "claim",
        "reading": str(check.reading),
        "sizes": check.sizes(spec),
        "notes": list(check.notes),
        "pairs": pairs,
    }


def _evidence(spec: Spec, low: Side, high: Side, evidence: Evidence) -> Json:
    if isinstance(evidence, Bridge):
        from ..history.bridges import bridge_json, rest_of

        rest = _evidence(spec, *rest_of(spec, low, high, evidence))
        return bridge_json(spec, low, high, evidence, rest)
    if isinstance(evidence, ChanceProof | StatefulSimulator | Witness) or (
        isinstance(evidence, RuleTree) and evidence.holds
    ):
        return _witness(spec, low, high, evidence)
    return _counterexample(spec, low, high, evidence)


def _witness(
    spec: Spec, low: Side, high: Side, witness: ChanceProof | StatefulSimulator | Witness | RuleTree
) -> Json:
    if isinstance(witness, ChanceProof):
        from ..chance.simulations import simulation_json

        return simulation_json(spec, low, high, witness)
    if isinstance(witness, StatefulSimulator):
        from ..history.simulators import simulator_json

        return simulator_json(spec, low, high, witness)
    if isinstance(witness, RuleTree):
        # Definition 8 compares the two oracles' answers to one and the same query.
        return {"kind": "rules", "calls": 1, "rules": _rules(spec, witness)}
    return {
        "kind": "reduction",
        "calls": witness.calls,
        "solves": any(step.solves for plan in witness.plans for step in plan.steps),
        "loops": sum(len(plan.loops) for plan in witness.plans),
        "derivation": derivation(spec, low, high, witness, whole=True),
    }


def _counterexample(
    spec: Spec,
    low: Side,
    high: Side,
    evidence: ChanceRefutation | UserStrategy | Counterexample | Family | LowerBound | RuleTree,
) -> Json:
    if isinstance(evidence, ChanceRefutation):
        from ..chance.refutations import refutation_json

        shared = {"structure": _structure(evidence.structure)}
        return refutation_json(spec, low, high, evidence) | shared
    if isinstance(evidence, UserStrategy):
        from ..history.strategies import strategy_json

        return strategy_json(spec, low, high, evidence)
    if isinstance(evidence, RuleTree):
        return {"kind": "rules", "rules": _rules(spec, evidence)}
    if isinstance(evidence, Counterexample):
        shown = contrast(spec, low.shape, available(high.shape), evidence)
        return {"kind": "worlds", **_worlds(evidence, shown)}
    if isinstance(evidence, LowerBound):
        return bound_json(spec, low, high, evidence)
    example = first_variant(low.shape, evidence)
    return {
        "kind": "family",
        "variants": evidence.count,
        "variant": {symbol.name: show(term, spec) for symbol, term in evidence.variant.items()},
        "variant_query": {symbol.name: show(term, spec) for symbol, term in evidence.query.items()},
        **_worlds(example, contrast(spec, low.shape, available(high.shape), example)),
    }


def _rules(spec: Spec, tree: RuleTree) -> list[Json]:
    """The tree as a list, root first, in which `children` are positions: subtrees are shared."""
    found = [node for node, _ in nodes(tree)]
    positions = {id(node): position for position, node in enumerate(found)}
    rules = []
    for node in found:
        data: Json = {
            "rule": node.rule,
            "low": show_shape(node.low, spec),
            "high": show_shape(node.high, spec),
            "holds": node.holds,
            "children": [positions[id(child)] for child in node.children],
        }
        if note := explanation(spec, node):
            data["note"] = note
        if (evidence := node.counterexample) and isinstance(node.high, Member):
            shown = contrast(spec, node.low, [node.high], evidence, one_query=True)
            data["counterexample"] = _worlds(evidence, shown)
            if evidence.outsider is not None:
                data["outsider"] = value_json(evidence.outsider, node.high.sort)
        rules.append(data)
    return rules


def _worlds(evidence: Counterexample, shown: Contrast) -> Json:
    def worlds(rows: Sequence[Row]) -> list[Json]:
        return [{row.name: value_json(row.values[i], row.sort) for row in rows} for i in (0, 1)]

    return {
        "worlds": worlds(shown.secrets),
        "incidental": worlds(shown.incidental),
        "query": _named(shown.query),
        "high": [_answers(row) for row in shown.high],
        "low": [_answers(row) for row in shown.low],
        "structure": _structure(evidence.structure),
    }


def _answers(row: Row) -> Json:
    answers = [None if value is None else value_json(value, row.sort) for value in row.values]
    return {"member": row.name, "query": _named(row.query), "answers": answers}


def _named(values: Mapping[Symbol, Value]) -> Json:
    return {symbol.name: value_json(value, symbol.sort) for symbol, value in values.items()}


def _structure(structure: Structure) -> Json:
    functions = {
        function.name: {
            "rows": [
                [
                    *map(value_json, arguments, function.parameters),
                    value_json(value, function.result),
                ]
                for arguments, value in table.rows.items()
            ],
            "otherwise": otherwise(function, table),
        }
        for function, table in structure.tables.items()
    }
    publics = _named(structure.publics)
    return {"sizes": dict(structure.sizes), "publics": publics, "functions": functions}
