"""The survey as JSON. Rates are in per cent, as in the paper."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from ...core.demands import Comparison
from ...core.spec import Spec
from ...survey.fairness import Fairness
from ...survey.matches import Flag, Match
from ...survey.records import CREDIT, Attack, Category, Figure, Grant, Result, Survey, Testbed
from ...survey.standings import Ranking
from ...survey.summaries import Summary, summaries
from ..verdicts.data import comparison_json

Json = dict[str, Any]


def survey_json(survey: Survey, attacks: Sequence[Attack]) -> Json:
    names = {attack.name for attack in attacks}
    results = (r for r in survey.results if r.attack in names)
    means = (s for s in summaries(survey) if s.attack in attacks)
    return {
        "credit": CREDIT,
        "attacks": [_attack(attack) for attack in attacks],
        "results": [_result(result) for result in results],
        "summaries": [_summary(summary) for summary in means],
        "discrepancies": [_figure(figure) for figure in survey.discrepancies],
        "unchecked": [_figure(figure) for figure in survey.unchecked],
        "conflicts": [{"attack": c.attack, "message": c.text} for c in survey.conflicts],
    }


def fairness_json(spec: Spec, fairness: Fairness, comparison: Comparison) -> Json:
    first, second = fairness.extra
    return {
        **comparison_json(spec, comparison),
        "attacks": [_attack(fairness.first), _attack(fairness.second)],
        "extra": {"first": _by_category(first.certain), "second": _by_category(second.certain)},
        "undecided": {
            "first": _by_category(first.undecided),
            "second": _by_category(second.undecided),
        },
        "shared": [
            {**_setting(a.setting), "target": a.target, "first": _result(a), "second": _result(b)}
            for match in fairness.matches
            for a, b in match.pairs
        ],
        "flags": _flags(fairness.flags),
    }


def standing_json(standing: Ranking) -> Json:
    return {
        **_setting(standing.setting),
        "unbeaten": [
            {"attack": each.summary.attack.name, "rivals": [rival.name for rival in each.rivals]}
            for each in standing.unbeaten
        ],
        "more_knowledge_did_worse": [_match(match) for match in standing.upsets],
        "same_knowledge_did_worse": [_match(match) for match in standing.among_equals],
        "undecided": [_match(match) for match in standing.undecided],
    }


def _number(value: Fraction | None) -> float | None:
    return None if value is None else float(value)


def _by_category(grants: Sequence[Grant]) -> dict[str, list[str]]:
    return {
        category.value: [grant.words for grant in grants if grant.category is category]
        for category in Category
    }


def _attack(attack: Attack) -> Json:
    return {
        "name": attack.name,
        "threat_model": attack.threat_model.text,
        "knowledge": _by_category(attack.grants),
        "goal": attack.goal,
        "metric": attack.metric or None,
        "source": attack.source,
    }


def _setting(setting: Testbed) -> Json:
    return {"dataset": setting.dataset, "defended": setting.defended, "targeted": setting.targeted}


def _result(result: Result) -> Json:
    return {
        "attack": result.attack,
        **_setting(result.setting),
        "target": result.target,
        "eps": _number(result.eps),
        "esr": _number(result.esr),
        "benign_esr": _number(result.benign_esr),
        "benign_source": result.benign_source or None,
        "borrowed": result.borrowed,
        "score": _number(result.score),
        "sources": list(result.sources),
    }


def _summary(summary: Summary) -> Json:
    return {
        "attack": summary.attack.name,
        **_setting(summary.setting),
        "targets": len(summary.results),
        "esr": _number(summary.mean("esr")),
        "esr_sd": _number(summary.deviation("esr")),
        "score": _number(summary.mean("score")),
        "score_sd": _number(summary.deviation("score")),
        "borrowed": summary.borrowed,
    }


def _figure(figure: Figure) -> Json:
    return {
        "source": figure.source,
        "subject": figure.subject,
        "quantity": figure.quantity,
        "printed": float(figure.printed),
        "recomputed": _number(figure.recomputed),
        "truncated": figure.truncated,
    }


def _flags(flags: Iterable[Flag]) -> list[Json]:
    return [{"kind": flag.kind, "message": flag.message} for flag in flags]


def _match(match: Match) -> Json:
    return {
        "better": match.first.name,
        "worse": match.second.name,
        "targets": [first.target for first, _ in match.pairs],
        "measure": match.measure,
        "means": [float(value) for value in match.means(match.measure) or ()],
        "flags": _flags(match.flags),
    }
