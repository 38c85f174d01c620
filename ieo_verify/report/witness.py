"""Reductions that were run and separations that were built, as text and as JSON."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from ..core.evidence import Proved, Refuted, Witness
from ..core.shapes import queries_of
from ..core.sorts import Enumeration, Sort
from ..core.spec import Side, Spec
from ..core.terms import Symbol
from ..core.tolerance import within_text
from ..language import show_shape
from ..witness.chance.checking import FALSE_ALARM, SimulationCheck
from ..witness.reductions.checking import Departure, ReductionCheck
from ..witness.separations.separation import Abstract, Separation
from ..witness.targets.networks import Architecture
from ..witness.targets.training import Defense, Trainer
from ..witness.tensors.columns import Column
from ..witness.tensors.sets import Described, Members, fingerprint
from .layout import columns, counted, indent, wrap
from .verdicts.data import Json, verdict_json
from .verdicts.scopes import scope_json, scope_text
from .verdicts.text import verdict_text

_SHOWN = 6  # entries of a tensor in text


def reduction_json(spec: Spec, low: Side, high: Side, proof: Proved, trial: ReductionCheck) -> Json:
    return {
        "kind": "reduction",
        **verdict_json(spec, low, high, proof),
        "checked": trial.checked,
        "mismatches": trial.mismatches,
        "ties": trial.ties,
        "roundings": trial.roundings,
        "calls_made": trial.calls_made,
        "calls_promised": trial.calls_promised,
        "precision": trial.precision,
        "mismatched": [_departure_json(spec, each) for each in trial.departures],
        "rounded": [_departure_json(spec, each) for each in trial.rounded],
        "stand_ins": list(trial.stand_ins),
        "broken_assumptions": [each.text for each in trial.broken],
    }


def reduction_text(
    spec: Spec, low: Side, high: Side, proof: Proved, trial: ReductionCheck, on: str
) -> str:
    assert isinstance(proof.witness, Witness)
    tied = f" ({trial.ties} on copies of it with tied scores)" * bool(trial.ties)
    promised = (
        "as"
        if trial.calls_made == trial.calls_promised
        else f"NOT the {trial.calls_promised:,} that"
    )
    lines = [
        f"{trial.checked:,} inputs{tied}: {counted(trial.mismatches, 'mismatch', 'mismatches')}",
        f"{trial.calls_made:,} queries to {high.text}, {promised} the witness counts",
    ]
    for departure in trial.departures[:2]:
        lines += ["mismatch:", *indent(_departure_lines(spec, departure))]
    if trial.roundings:
        lines += wrap(
            f"{trial.precision} departs from exact reals at {counted(trial.roundings, 'input')}. "
            "That is rounding: more precise arithmetic on the same scores gets the answer right."
        )
        lines += indent(_departure_lines(spec, trial.rounded[0]))
    for each in trial.broken:
        lines += wrap(f"warning: these objects break the assumption `{each.text}`")
    if trial.stand_ins:
        lines += wrap(f"stand-ins were used for: {', '.join(trial.stand_ins)}")
    heading = f"The reduction, run on {on}:"
    return "\n".join([verdict_text(spec, low, high, proof), "", heading, *indent(lines)])


def simulation_json(
    spec: Spec, low: Side, high: Side, proof: Proved, trial: SimulationCheck
) -> Json:
    tests = [
        vars(test) | {"query": _query_json(test.query), "passed": test.passed}
        for test in trial.tests
    ]
    return {
        "kind": "simulation",
        **verdict_json(spec, low, high, proof),
        "passed": trial.passed,
        "runs": trial.runs,
        "false_alarm": FALSE_ALARM,
        "tests": tests,
        "stand_ins": list(trial.stand_ins),
    }


def simulation_text(
    spec: Spec, low: Side, high: Side, proof: Proved, trial: SimulationCheck, on: str
) -> str:
    failures = counted(sum(not test.passed for test in trial.tests), "failure")
    lines = wrap(
        f"{counted(len(trial.tests), 'Kolmogorov-Smirnov test')} against {low.text}, of "
        f"{trial.runs:,} runs each: {failures}. A right simulator fails with a chance below "
        f"{FALSE_ALARM:g}."
    )
    if trial.tests:
        worst = max(trial.tests, key=lambda test: test.distance - test.error)
        error = f", and {worst.error:.4g} for the error" * bool(worst.error)
        lines += wrap(
            f"worst distance: {worst.distance:.4f}; allowed: {worst.margin:.4f} for sampling{error}"
        )
        if not worst.passed:
            lines += indent(
                columns([[v.name, _text(c[0], v.sort)] for v, c in worst.query.items()])
            )
    if trial.stand_ins:
        lines += wrap(f"stand-ins were used for: {', '.join(trial.stand_ins)}")
    heading = f"The simulator, run on {on}:"
    return "\n".join([verdict_text(spec, low, high, proof), "", heading, *indent(lines)])


def _departure_json(spec: Spec, departure: Departure) -> Json:
    return {
        "member": show_shape(departure.member, spec),
        "query": _query_json(departure.query),
        "tied": departure.tied,
        "scores": _json(departure.scores),
        "expected": _json(_only(departure.expected)),
        "found": _json(_only(departure.found)),
    }


def _departure_lines(spec: Spec, departure: Departure) -> list[str]:
    sort = departure.member.sort
    expected, found = _only(departure.expected), _only(departure.found)
    rows = [[v.name, _text(column[0], v.sort)] for v, column in departure.query.items()]
    if departure.scores is not None:
        rows.append(
            ["tied scores" if departure.tied else "scores", _text(departure.scores, digits=9)]
        )
    rows.append([show_shape(departure.member, spec), _text(expected, sort, found, 9)])
    said = "nothing that fits" if found is None else _text(found, sort, expected, 9)
    return columns([*rows, ["the reduction gives", said]])


def separation_json(
    spec: Spec, low: Side, high: Side, refutation: Refuted, found: Separation | Abstract
) -> Json:
    data: Json = {"kind": "separation", "low": low.text, "high": high.text, "verdict": "refuted"}
    if isinstance(found, Abstract):
        abstract = {"realised": False, "reason": f"abstract only: {found.reason}"}
        return data | abstract | verdict_json(spec, low, high, refutation)
    return data | {
        "realised": True,
        "method": found.method,
        "reason": f"{found.story} {high.text} agrees at every query: {found.reason}.",
        "member": show_shape(found.member, spec),
        "query": _query_json(found.query),
        "answers": [_json(_only(answer)) for answer in found.answers],
        "scope": scope_json(refutation.scope),
    }


def separation_text(
    spec: Spec, low: Side, high: Side, refutation: Refuted, found: Separation | Abstract, on: str
) -> str:
    if isinstance(found, Abstract):
        note = wrap(f"This refutation is abstract only: {found.reason}.")
        return "\n".join([verdict_text(spec, low, high, refutation), "", *note])
    first, second = map(_only, found.answers)
    sort, asked = found.member.sort, queries_of(found.member)
    rows = [[v.name, _text(column[0], v.sort)] for v, column in found.query.items() if v in asked]
    rows.append(["first world", _text(first, sort, second)])
    rows.append(["second world", _text(second, sort, first)])
    lines = [
        *wrap(found.story),
        *wrap(f"{high.text} agrees at every query: {found.reason}."),
        f"{low.text} differs in {show_shape(found.member, spec)}:",
        *indent(columns(rows)),
    ]
    verdict = [
        f"{low.text} ⊑ {high.text}{within_text(refutation.scope.within)}: refuted",
        *indent(wrap(f"scope: {scope_text(refutation.scope)}")),
    ]
    heading = f"Two real worlds ({found.method}), for {on}:"
    return "\n".join([*verdict, "", heading, *indent(lines)])


def _only(answer: Any) -> Any:
    """The value in a one-row answer."""
    return answer if answer is None or isinstance(answer, Members | Described) else answer[0]


def _query_json(query: Mapping[Symbol, Column]) -> Json:
    return {variable.name: _json(column[0]) for variable, column in query.items()}


def _json(value: Any) -> Any:
    if isinstance(value, Tensor):
        return _finite(value.tolist())
    if isinstance(value, Members):
        return {"set": [_json(member) for member in value]}
    return None if value is None else _text(value)


def _finite(value: Any) -> Any:
    if isinstance(value, list):
        return [_finite(entry) for entry in value]
    return value if math.isfinite(value) else str(value)


def _text(value: Any, sort: Sort | None = None, beside: Any = None, digits: int = 4) -> str:
    """A short description, which shows a difference from `beside` if there is one."""
    mark = (
        f"#{fingerprint(value).hex()[:6]}"
        if not isinstance(value, Tensor | Members | Described)
        else ""
    )
    match value:
        case Tensor() if isinstance(sort, Enumeration):
            return sort.members[int(value)]
        case Tensor():
            return _numbers(value, beside, digits)
        case Members():
            return "{" + ", ".join(_text(member, sort, None, digits) for member in value) + "}"
        case Described():
            given = ", ".join(_text(e) for e in value.exposed if e is not None)
            return f"the set given by {given}" if given else "a set, known by its membership test"
        case nn.Module():
            return f"network {mark}, with {sum(p.numel() for p in value.parameters()):,} weights"
        case Architecture():
            return f"architecture {mark}, with {sum(map(math.prod, value.shapes)):,} weights"
        case Trainer():
            return f"training function {mark} (loss {value.loss}, optimizer {value.optimizer})"
        case Defense():
            return value.name
        case (Tensor() as x, Tensor()):
            return f"data set {mark}, of {counted(len(x), 'example')}"
        case str() | int() | float():
            return str(value)
    return f"{type(value).__name__} {mark}"


def _numbers(value: Tensor, beside: Any, digits: int) -> str:
    entries, start = value.flatten().tolist(), 0
    if isinstance(beside, Tensor) and beside.shape == value.shape and len(entries):
        others = beside.flatten().tolist()
        furthest = max(range(len(entries)), key=lambda i: abs(entries[i] - others[i]))
        start = 0 if furthest < _SHOWN else furthest
        a, b = entries[furthest], others[furthest]
        digits = next((d for d in range(digits, 17) if f"{a:.{d}g}" != f"{b:.{d}g}"), digits)
    shown = [
        f"{entry:.{digits}g}" if isinstance(entry, float) else str(entry).lower()
        for entry in entries[start : start + _SHOWN]
    ]
    if not value.dim():
        return shown[0]
    if len(entries) <= _SHOWN:
        return f"[{', '.join(shown)}]"
    shown = ["…"] * bool(start) + shown + ["…"] * (start + _SHOWN < len(entries))
    return f"[{', '.join(shown)}] of shape {' × '.join(map(str, value.shape))}"
