"""What a verdict rests on."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from ...core.evidence import Scope
from ...core.tolerance import Tolerance
from ..layout import WIDTH
from ..numbers import number_json, number_text


def scope_text(scope: Scope) -> str:
    """One line, which names each assumption by its place."""
    return "; ".join(_clauses(scope))


def scope_lines(scope: Scope) -> list[str]:
    """The same under its label, broken between clauses where it is long."""
    first, *clauses = _clauses(scope)
    lines = [f"scope: {first}"]
    for clause in clauses:
        if len(f"{lines[-1]}; {clause}") <= WIDTH - 4:
            lines[-1] += f"; {clause}"
        else:
            lines[-1:] = [f"{lines[-1]};", f"       {clause}"]
    return lines


def _clauses(scope: Scope) -> list[str]:
    clauses = [f"{scope.reading} reading"]
    if within := scope.within:
        clauses.append(f"{'with error' if within.chance else 'within'} {number_text(within.error)}")
    clauses += [f"{name} = {number_text(value)}" for name, value in scope.constants]
    clauses += [f"holds for every size of {name}" for name in scope.every_size]
    clauses.append("exact reals")
    lines: dict[str, list[str]] = {}
    for assumption in scope.assumptions:
        lines.setdefault(assumption.span.file, []).append(str(assumption.span.line))
    places = " and ".join(f"{PurePath(file).name}:{','.join(at)}" for file, at in lines.items())
    if not scope.consistent:
        clauses.append(f"assumes {places}" if places else "no assumption used")
        clauses.append("the assumptions were NOT shown consistent")
    else:
        clauses.append(f"assumes {places} (consistent)" if places else "no assumption used")
    if scope.softmax:
        clauses.append("trusts the facts about softmax and log")
    if scope.exact_only:
        clauses.append("rules out only exact simulation")
    if scope.always_right:
        clauses.append("rules out reductions that are right on every run")
    if scope.solver_replayed:
        clauses.append("z3 replayed what could not be enumerated")
    return clauses


def tolerance_json(allowed: Tolerance | None) -> dict[str, Any]:
    return {"error" if allowed.chance else "within": number_json(allowed.error)} if allowed else {}


def scope_json(scope: Scope) -> dict[str, Any]:
    return {
        "reading": str(scope.reading),
        "constants": {name: number_json(value) for name, value in scope.constants},
        "every_size": list(scope.every_size),
        "arithmetic": "exact",
        **tolerance_json(scope.within),
        "assumptions": [
            {"text": each.text, "file": each.span.file, "line": each.span.line}
            for each in scope.assumptions
        ],
        "consistent": scope.consistent,
        "solver_replayed": scope.solver_replayed,
        "softmax": scope.softmax,
        **({"exact_only": True} if scope.exact_only else {}),
        **({"always_right": True} if scope.always_right else {}),
    }


def joint_scope(scopes: Sequence[Scope]) -> Scope:
    """What several verdicts under one reading rest on together."""
    constants = dict(entry for scope in scopes for entry in scope.constants)
    sizes = (name for scope in scopes for name in scope.every_size if name not in constants)
    assumptions = {
        (a.span.file, a.span.line, a.span.column): a for s in scopes for a in s.assumptions
    }
    return Scope(
        scopes[0].reading,
        tuple(constants.items()),
        tuple(dict.fromkeys(sizes)),
        tuple(assumptions[place] for place in sorted(assumptions)),
        all(scope.consistent for scope in scopes),
        any(scope.solver_replayed for scope in scopes),
        any(scope.softmax for scope in scopes),
        next((scope.within for scope in scopes if scope.within), None),
        exact_only=any(scope.exact_only for scope in scopes),
        always_right=any(scope.always_right for scope in scopes),
    )
