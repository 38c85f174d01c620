"""A game's result, as text and as the JSON that is also its stored form."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..game.results.estimates import CONFIDENCE, Estimate
from ..game.results.result import Ending, Figures, Result
from ..game.results.saved import HEADER
from .layout import columns, counted, indent, wrap

if TYPE_CHECKING:
    from ..game.distinguisher import Distinguisher

_ESTIMATES = ("esr", "benign_esr", "score", "conditional_success", "zeta", "mean_queries")
_ENDINGS = {
    Ending.WON: "won",
    Ending.RESISTED: "resisted by the model",
    Ending.ABSTAINED: "met an abstention",
    Ending.INVALID: "no valid input",
    Ending.TOO_FAR: "outside the ball",
    Ending.DETECTED: "detected",
}


def result_json(result: Result) -> dict[str, Any]:
    rules, figures = result.rules, result.figures
    data = {
        **HEADER,
        "attack": result.attack,
        "threat_model": result.threat_model,
        "output": result.output,
        **setting_json(result),
        "attempts": rules.attempts,
        "samples": len(result.outcomes),
        "planned_samples": result.planned,
        "complete": result.complete,
        **stop_json(result),
        "warnings": list(result.warnings),
    }
    if figures is None:
        return data
    outcomes = [dataclasses.asdict(outcome) for outcome in result.outcomes]
    return data | figures_json(result, figures) | {"endings": result.endings, "outcomes": outcomes}


def setting_json(result: Result) -> dict[str, Any]:
    rules = result.rules
    return {
        "target": result.target,
        "dataset": result.dataset,
        "defended": result.defended,
        "targeted": rules.targeted,
        "grounded": rules.grounded,
        **_distinguisher_json(rules.distinguisher),
        "known": _distinguisher_json(rules.handed),
        "bits": rules.bits,
        "seed": rules.seed,
    }


def _distinguisher_json(judge: Distinguisher) -> dict[str, Any]:
    norm = None if judge.eps is None else judge.norm
    return {"norm": norm, "eps": judge.eps, "detector": judge.detector is not None}


def stop_json(result: Result) -> dict[str, Any]:
    """Why the game stopped early; nothing if it did not."""
    if result.violation:
        return {"violation": str(result.violation), "missing": result.violation.missing}
    stop = "interrupted" if result.interrupted else result.error
    return {"error": stop} if stop else {}


def figures_json(result: Result, figures: Figures) -> dict[str, Any]:
    found: dict[str, Estimate | None] = {name: getattr(figures, name) for name in _ESTIMATES}
    return {
        **{name: each and each.value for name, each in found.items()},
        "max_queries": figures.max_queries,
        "queries_exact": result.queries_exact,
        "stealth_cutoff": figures.stealth_cutoff,
        "confidence": CONFIDENCE,
        "intervals": {name: each and [each.low, each.high] for name, each in found.items()},
    }


def table_json(results: Sequence[Result]) -> dict[str, Any]:
    games = [result_json(result) for result in results]
    return {
        **HEADER,
        "games": [{k: v for k, v in game.items() if k not in HEADER} for game in games],
        "warnings": list(dict.fromkeys(each for result in results for each in result.warnings)),
    }


def result_text(result: Result) -> str:
    given = f"gives {result.output}" if result.output else "answers nothing"
    lines = [
        f"{result.attack} under {result.threat_model}, against {result.target}",
        *indent([f"{setting_text(result)}; knowledge.model {given}"]),
    ]
    figures = result.figures
    if figures:
        endings = (f"{count} {_ENDINGS[e]}" for e, count in result.endings.items() if count)
        lines += ["", *indent(columns(_figure_rows(result, figures)))]
        lines += ["", *indent([", ".join(endings), *_notes(result, figures)])]
    return "\n".join([*lines, *_stop_lines(result)])


def setting_text(result: Result) -> str:
    rules = result.rules
    words = ["targeted" if rules.targeted else "untargeted"]
    words += [] if rules.grounded else ["ungrounded"]
    words.append(_distinguisher_text(rules.distinguisher))
    if rules.handed != rules.distinguisher:
        words.append(f"known to the attacker as {_distinguisher_text(rules.handed)}")
    words += [f"rounded to {rules.bits} bits"] if rules.bits else []
    words += [f"up to {rules.attempts} attempts"] if rules.attempts > 1 else []
    return ", ".join([*words, counted(result.planned, "sample"), f"seed {rules.seed}"])


def _distinguisher_text(judge: Distinguisher) -> str:
    tests = [] if judge.eps is None else [f"{judge.norm} eps {judge.eps:.4g}"]
    return " and ".join(tests + (["a detector"] if judge.detector else [])) or "no distinguisher"


def percent(estimate: Estimate) -> tuple[str, str]:
    """The value and the interval."""
    return f"{estimate.value:6.1%}", f"{estimate.low:.1%} to {estimate.high:.1%}"


def _decimal(estimate: Estimate, digits: int = 3) -> tuple[str, str]:
    low, high = f"{estimate.low:z.{digits}f}", f"{estimate.high:z.{digits}f}"
    return f"{estimate.value:z6.{digits}f}", f"{low} to {high}"


def _figure_rows(result: Result, figures: Figures) -> list[Sequence[str]]:
    conditional = figures.conditional_success
    return [
        ("", "", f"{CONFIDENCE:.0%} interval"),
        ("success rate (ESR)", *percent(figures.esr)),
        ("benign ESR", *percent(figures.benign_esr)),
        ("relative score", *_decimal(figures.score)),
        (
            "success where the model was right",
            *(percent(conditional) if conditional else ("  none",)),
        ),
        ("detectability (zeta)", *_decimal(figures.zeta)),
        ("queries for a sample, mean", *_decimal(figures.mean_queries, 1)),
        ("queries for a sample, most", f"{figures.max_queries:6}"),
    ]


def _notes(result: Result, figures: Figures) -> list[str]:
    notes = []
    if result.rules.distinguisher.detector:
        side = "within" if figures.zeta.value <= figures.stealth_cutoff else "above"
        cutoff = f"log(n)/n = {figures.stealth_cutoff:.3f}"
        notes.append(f"zeta is {side} {cutoff}, a heuristic cut-off for stealth")
    if not result.queries_exact:
        notes.append("queries are means over each batch; --batch-size 1 counts each sample's own")
    return notes


def _stop_lines(result: Result) -> list[str]:
    if result.violation:
        return ["", *wrap(f"violation: {result.violation}")]
    if result.complete:
        return []
    finished = f"{len(result.outcomes)} of {counted(result.planned, 'sample')}"
    return ["", *wrap(f"stopped after {finished}: {result.error or 'interrupted'}")]


def table_text(results: Sequence[Result]) -> str:
    """The games of Table 2, under a heading for each target."""
    interval = f"{CONFIDENCE:.0%} interval"
    lines = [f"The five adversaries of PGD: {setting_text(results[0])}"]
    for target in dict.fromkeys(result.target for result in results):
        games = [(r, r.figures) for r in results if r.target == target and r.figures]
        rows: list[Sequence[str]] = [("attack", "threat model", "   ESR", interval, " score")]
        rows += [
            (r.attack, r.threat_model, *percent(f.esr), _decimal(f.score)[0]) for r, f in games if f
        ]
        benign = f", benign ESR {games[0][1].benign_esr.value:.1%}" if games and games[0][1] else ""
        lines += ["", target + benign, *indent(columns(rows))]
    return "\n".join([*lines, *_stop_lines(results[-1])])
