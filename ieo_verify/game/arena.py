"""The set-up of a game: a checked target on its device, bound to a spec with its prover."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core.errors import Diagnostic, InputError
from ..core.shapes import Shape, terms_of
from ..core.spec import Side
from ..core.terms import Role
from ..core.traversal import functions_of, symbols_of
from ..language import load
from ..prover import Prover
from ..witness import Binding, Defense, Target, bind, load_target
from ..witness.loading.bounds import Bounds
from ..witness.loading.classifiers import hidden_roles
from ..witness.loading.target import target_of
from ..witness.targets.roles import sized_for
from .access.grants import Grants
from .defender import inspect
from .digits import TARGETS, digits
from .seeding import seeded


@dataclass(frozen=True)
class Arena:
    """Set up once, for any number of games."""

    target: Target
    name: str
    dataset: str
    defended: bool
    bounds: Bounds
    prover: Prover
    binding: Binding
    warnings: tuple[str, ...]
    _grants: dict[Side, Grants] = dataclasses.field(default_factory=dict, init=False, repr=False)

    def grants(self, threat_model: Side) -> Grants:
        if threat_model not in self._grants:
            self._grants[threat_model] = Grants(self.prover, threat_model, self.has_gradients)
        return self._grants[threat_model]

    @property
    def has_gradients(self) -> bool:
        return "jacobian" not in hidden_roles(self.target.model)

    def require_visible(self, shape: Shape, wanted: str) -> None:
        """A part that the model hides would be answered with all of it, weights included."""
        hidden = hidden_roles(self.target.model) - self.binding.given.keys()
        for function in functions_of(terms_of(shape)):
            if self.binding.roles.functions.get(function) in hidden:
                message = (
                    f"the attack asked for {wanted}, but this model hides its `{function.name}`"
                )
                raise Unbound(Diagnostic(message, hint="give the model as an ordinary nn.Module"))

    def stand_ins(self, shapes: Iterable[Shape], wanted: str) -> list[str]:
        """The functions and values in the shapes that got a default, as the target has none.

        No secret may: an attack on invented training data would show nothing.
        """
        found, defaults = terms_of(*shapes), self.binding.stand_ins
        for secret in symbols_of(found, Role.SECRET):
            if secret.name in defaults:
                key = "data" if secret.name == "train_data" else secret.name
                message = f"the attack asked for {wanted}, but the target has no `{key}`"
                hint = f'return (model, x, y, {{"{key}": ...}}) from the target'
                raise Unbound(Diagnostic(message, hint=hint))
        return self.binding.stand_ins_of(found)


class Unbound(InputError):
    """The attack took an oracle that it is granted, and that the target cannot answer."""


def set_up(
    target: Target | tuple[Any, ...] | str = "digits",
    spec: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, int | Fraction] | None = None,
    device: str | torch.device | None = None,
    timeout: float = 10.0,
    prover: Prover | None = None,
) -> Arena:
    """`target` is also a built-in's name, or FILE.py:function. `prover` is one to use again."""
    place = None if device is None else _device(device)
    overrides = dict(overrides or {})
    loaded = prover.spec if prover else load(spec, overrides)
    name, given = _target(target)
    ready = _prepared(given, place or given.device)
    if sizes := sized_for(loaded, ready):
        if clash := sizes.keys() & overrides.keys():
            raise InputError(f"--set {min(clash)}: the target has {ready.classes} classes")
        loaded, prover = load(spec, overrides | sizes), None
    bounds = ready.bounds or (0.0, 1.0)
    with seeded(ready.device, "set-up"):
        warnings = inspect(ready, bounds)
    return Arena(
        target=ready,
        name=str(given.name or name),
        dataset=str(given.dataset or given.name or name),
        defended=bool(given.names.get("defended", given.defense is not None)),
        bounds=bounds,
        prover=prover or Prover(loaded, timeout=timeout),
        binding=bind(loaded, ready),
        warnings=warnings,
    )


def _target(target: Target | tuple[Any, ...] | str) -> tuple[str, Target]:
    if isinstance(target, tuple):
        target = target_of(target, "the target")
    if isinstance(target, Target):
        return type(target.model).__name__, target
    if target in TARGETS:
        return target, digits(robust=TARGETS[target])
    if ":" not in target:
        raise InputError(f"{target}: a target is {' or '.join(['FILE.py:function', *TARGETS])}")
    # Seeded, so that a target which trains or draws its model is the same in every run.
    with seeded(torch.device("cpu"), "target"):
        return Path(target).name, load_target(target)


def _device(name: str | torch.device) -> torch.device:
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    except Exception as error:  # each backend has its own way to be absent
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(f"the device `{name}` cannot be used: {cause}") from error
    return probe.device


def _prepared(target: Target, device: torch.device) -> Target:
    """The target on the device, with "no defense" spelt out so that none is made up."""
    model = target.model
    # A copy spares the caller's model a move, and the updates of training mode.
    if target.random or device != target.device:
        model = copy.deepcopy(model).to(device)
    names = {"setting": None, "defense_seed": 0, **target.names}
    return dataclasses.replace(
        target,
        model=model,
        x=target.x.to(device),
        data=_moved(target.data, device),
        defense=target.defense or Defense("none"),
        names={name: _moved(value, device) for name, value in names.items()},
    )


def _moved(value: Any, device: torch.device) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_moved(each, device) for each in value)
    return value.to(device) if isinstance(value, Tensor) else value
