"""Which of a spec's sorts, secrets and functions stand for which real things.

The scores are found by their signature. The rest go by the names that `paper` and `catalog` use,
and only if the signature agrees.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...core.errors import Diagnostic, InputError
from ...core.sorts import BOOL, INT, REAL, Sort, Uninterpreted, Vector, alike
from ...core.spec import Spec
from ...core.terms import Function, Role, Symbol
from ..loading.target import Target
from . import networks, open_functions, training


class Meaning(NamedTuple):
    """What a function of the bundled libraries does on real objects."""

    signature: str  # the kinds of the parameters, then of the result
    code: Callable[..., Any]
    needs: tuple[str, ...] = ()  # keyword arguments, which come from the target
    is_open: bool = False  # it is one choice among many, and so a stand-in


MEANINGS = {
    "forward": Meaning("", networks.forward),
    "arch": Meaning("Params Arch", networks.arch),
    "jacobian": Meaning("Params Input Jacobian", networks.jacobian),
    "backbone": Meaning("Params Backbone", networks.backbone, ("probe",)),
    "head": Meaning("Params Head", networks.head, ("probe",)),
    "embed": Meaning("Backbone Input Features", networks.embed),
    "read_out": Meaning("Head Features Scores", networks.forward),
    "fit": Meaning("Trainer Dataset Seed Params", training.fit),
    "loss": Meaning("Trainer Loss", training.loss),
    "optimizer": Meaning("Trainer Optimizer", training.optimizer),
    "resembles": Meaning("Trainer Trainer Bool", training.resembles, is_open=True),
    "subset": Meaning("Dataset Dataset", training.subset, is_open=True),
    "preprocess": Meaning("Defense Setting Seed Input Input", training.preprocess),
    "detects": Meaning("Defense Setting Input Bool", training.detects),
    "is_defended": Meaning("Defense Bool", training.is_defended),
    "ground_truth": Meaning(
        "Input Int", open_functions.nearest_label, ("examples", "labels"), is_open=True
    ),
    "superclass": Meaning("Int Int", open_functions.superclass, is_open=True),
    "nudge": Meaning("Input Input", open_functions.nudge, ("bounds",), is_open=True),
    "flip": Meaning("Input Input", open_functions.flip, is_open=True),
}
_NAMED_SORTS = ("Arch", "Dataset", "Trainer", "Loss", "Optimizer", "Defense", "Setting", "Seed")

NETWORK_KINDS = frozenset({"Params", "Arch", "Backbone", "Head", "Features", "Jacobian"})
"""The kinds of thing that are worked out from a network."""


@dataclass(frozen=True)
class Roles:
    """A kind is the name that the bundled libraries give a sort; a role, that of a function."""

    kinds: Mapping[Sort, str]
    functions: Mapping[Function, str]
    forward: Function | None
    theta: Symbol | None

    @property
    def inputs(self) -> Sort | None:
        return next((sort for sort, kind in self.kinds.items() if kind == "Input"), None)

    @property
    def classes(self) -> int | None:
        scores = self.forward and self.forward.result
        return scores.length if isinstance(scores, Vector) else None

    @property
    def has_network(self) -> bool:
        return self.forward is not None and self.theta is not None

    def inputs_among(self, variables: Iterable[Symbol]) -> list[Symbol]:
        return [variable for variable in variables if alike(variable.sort, self.inputs)]

    def is_fixed(self, function: Function) -> bool:
        """Whether the function has a role that leaves no choice of what it does."""
        return function in self.functions and not MEANINGS[self.functions[function]].is_open

    def function(self, role: str) -> Function | None:
        return next((f for f, found in self.functions.items() if found == role), None)


def roles_of(spec: Spec) -> Roles:
    forward = _forward(spec)
    kinds: dict[Sort, str] = {BOOL: "Bool", INT: "Int"}
    functions: dict[Function, str] = {}
    if forward is not None:
        functions[forward] = "forward"
        kinds |= {forward.result: "Scores", forward.parameters[1]: "Input"}
        kinds[forward.parameters[0]] = "Params"
        # One length may be written in several ways.
        declared = [sort for f in spec.functions.values() for sort in (*f.parameters, f.result)]
        declared += (symbol.sort for symbol in spec.symbols.values())
        kinds |= {s: kind for known, kind in kinds.items() for s in declared if alike(s, known)}
    for name in ("Input", "Params", *_NAMED_SORTS):
        sort = spec.sorts.get(name)
        if isinstance(sort, Uninterpreted) and sort not in kinds and name not in kinds.values():
            kinds[sort] = name
    for role, meaning in MEANINGS.items():
        if role in spec.functions and spec.functions[role] not in functions:
            function = spec.functions[role]
            sorts = (*function.parameters, function.result)
            wider = _matching(kinds, sorts, meaning.signature.split())
            if wider is not None:
                kinds, functions[function] = wider, role
    secrets = [s for s in _symbols(spec, Role.SECRET) if kinds.get(s.sort) == "Params"]
    theta = next((s for s in secrets if s.name in ("theta", "θ")), next(iter(secrets), None))
    return Roles(kinds, functions, forward, theta)


def _symbols(spec: Spec, role: Role) -> list[Symbol]:
    return [symbol for symbol in spec.symbols.values() if symbol.role is role]


def _matching(
    kinds: Mapping[Sort, str], sorts: tuple[Sort, ...], wanted: list[str]
) -> dict[Sort, str] | None:
    if len(sorts) != len(wanted):
        return None
    wider = dict(kinds)
    for sort, kind in zip(sorts, wanted, strict=True):
        if sort not in wider and isinstance(sort, Uninterpreted) and kind not in wider.values():
            wider[sort] = kind
        if wider.get(sort) != kind:
            return None
    return wider


def _forward(spec: Spec) -> Function | None:
    """The function from a secret and a query to a vector of scores."""
    secret = {symbol.sort for symbol in _symbols(spec, Role.SECRET)}
    asked = {symbol.sort for symbol in _symbols(spec, Role.QUERY)}
    found = [
        function
        for function in spec.functions.values()
        if _is_real_vector(function.result) and len(function.parameters) == 2
        for network, query in [function.parameters]
        if isinstance(network, Uninterpreted) and network in secret and query != network
        if any(alike(query, each) for each in asked)
        if (isinstance(query, Uninterpreted) or _is_real_vector(query))
    ]
    if len(found) > 1:
        found = (
            [f for f in found if f.name == "forward"]
            or [f for f in found if f.name in ("logits", "scores", "model")]
            or [f for f in found if "classes" in _sizing(f)]
            or found
        )
    if len(found) > 1:
        names = " and ".join(f"`{function.name}`" for function in found)
        message = f"{spec.file}: cannot tell which of {names} gives the model's scores"
        raise InputError(Diagnostic(message, hint="call that function `forward`"))
    return next(iter(found), None)


def _sizing(function: Function) -> set[str]:
    """Each `const` that a length in its declaration comes from."""
    sizes = (s.size for s in (*function.parameters, function.result) if isinstance(s, Vector))
    return {name for size in sizes if size for name in size.constants}


def _is_real_vector(sort: Sort) -> bool:
    return isinstance(sort, Vector) and sort.item == REAL


def sized_for(spec: Spec, target: Target) -> dict[str, int]:
    """The overrides with which the spec has as many classes as the target; none if it has."""
    roles = roles_of(spec)
    if roles.forward is None or roles.classes == target.classes:
        return {}
    sizing = sorted(_sizing(roles.forward), key=lambda n: (n != "classes", n))
    return {name: target.classes for name in sizing if spec.constants[name] == roles.classes}
