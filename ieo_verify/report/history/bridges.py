"""A verdict that passes through an oracle without cells, as its two halves."""

from __future__ import annotations

from typing import Any

from ...core.draws import draws_in, law_of
from ...core.evidence import Bridge, Evidence
from ...core.shapes import operands_of, terms_of
from ...core.spec import Side, Spec
from ...kernel.history.stand_ins import spans
from ...language import show, show_shape
from ..layout import indent, wrap
from .simulators import simulator_json, simulator_lines

_NAME = "the stand-in"


def _sides(spec: Spec, low: Side, high: Side, bridge: Bridge) -> list[tuple[Side, Side]]:
    """Of the link, and of the rest."""
    link, rest = spans(spec.cells, low.shape, high.shape, bridge.kind, bridge.lower, bridge.above)
    texts = (_NAME, high.text) if bridge.lower else (low.text, _NAME)
    names = ((low if bridge.lower else high).text, _NAME)[:: 1 if bridge.above else -1]
    return [
        (Side(names[0], link[0]), Side(names[1], link[1])),
        (Side(texts[0], rest[0]), Side(texts[1], rest[1])),
    ]


def rest_of(spec: Spec, low: Side, high: Side, bridge: Bridge) -> tuple[Side, Side, Evidence]:
    """The pair with the stand-in, and the evidence on it."""
    return *_sides(spec, low, high, bridge)[1], bridge.rest


def _operands(spec: Spec, middle: Side) -> list[str]:
    found = []
    for operand in reversed(operands_of(middle.shape)):
        laws = [
            draw.name
            + ("" if law.keys is None else f"({', '.join(show(k, spec) for k in law.keys)})")
            + f" ~ {law.name}({', '.join(show(each, spec) for each in law.parameters)})"
            for draw in draws_in(terms_of(operand))
            for law in [law_of(draw)]
        ]
        found.append(show_shape(operand, spec) + (f", with {', '.join(laws)}" if laws else ""))
    return found[::-1]


def bridge_lines(spec: Spec, low: Side, high: Side, bridge: Bridge, rest: list[str]) -> list[str]:
    link, (lower, higher) = _sides(spec, low, high, bridge)
    operands = (line for operand in _operands(spec, link[bridge.above]) for line in wrap(operand))
    return [
        "A stand-in without cells has these operands:",
        *indent(operands),
        f"{link[0].text} ⊑ {link[1].text}:",
        *indent(simulator_lines(spec, *link, bridge.link)),
        f"{lower.text} ⊑ {higher.text}{'' if bridge.lower == bridge.above else ' is refuted'}:",
        *indent(rest),
    ]


def bridge_json(
    spec: Spec, low: Side, high: Side, bridge: Bridge, rest: dict[str, Any]
) -> dict[str, Any]:
    link, _ = _sides(spec, low, high, bridge)
    return {
        "kind": "bridge",
        **({"calls": rest["calls"] * bridge.link.calls} if "calls" in rest else {}),
        "stand_in": _operands(spec, link[bridge.above]),
        "link": simulator_json(spec, *link, bridge.link),
        "rest": rest,
    }
