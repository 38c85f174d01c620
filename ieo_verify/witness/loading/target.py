"""A user's classifier with labelled inputs, and the loader that all commands share."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import torch
from torch import Tensor, nn

from ...core.errors import Diagnostic, InputError
from ..targets.networks import fitted, forward, widened
from ..targets.training import Defense, Trainer
from .bounds import Bounds, bounds_of
from .classifiers import as_module, is_estimator
from .examples import (
    inputs_of,
    is_data_set,
    kind_of,
    labels_of,
    numbered,
    read_data_set,
    seems_channels_last,
)
from .inspection import check_scores, classes_of, from_bytes, runs_on
from .user_code import load_function, users_code


@dataclass(frozen=True, eq=False)
class Target:
    """A classifier that maps a batch like `x` to a row of scores for each input.

    `y` has the class of each input. `data` is the training set `(x, y)`, `train(data, seed)` the
    training function, and `defense(x)` a preprocessor; these two may also be a Trainer and a
    Defense. `bounds` is the range of the inputs' entries. `random` allows a model in training
    mode. `names` binds any other secret, value or function of a spec. `name` and `dataset` are
    labels for reports. `channels_last` is the layout of images, by default read off their shape.

    Other kinds of model, of labels and of inputs, such as a data set for both, become these.
    """

    model: nn.Module
    x: Tensor
    y: Tensor = None  # type: ignore[assignment]
    data: Any = None
    train: Any = None
    defense: Any = None
    bounds: Bounds | None = None
    random: bool = False
    names: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    dataset: str = ""
    channels_last: bool | None = None
    classes: int = field(init=False)

    def __post_init__(self) -> None:
        put = functools.partial(object.__setattr__, self)
        x, y = read_data_set(self.x) if is_data_set(self.x) else (self.x, self.y)
        if is_estimator(self.model):
            y = numbered(y, self.model.classes_)
        put("model", as_module(self.model))
        x = inputs_of(x).to(self.device)
        is_bytes = x.dtype == torch.uint8 and x.dim() > 2
        given, x = x, x.float() if is_bytes else x
        x = x.to(widened(fitted(self.model, x[:0])).dtype)
        last = seems_channels_last(x) if self.channels_last is None else bool(self.channels_last)
        if last and not runs_on(self.model, x) and runs_on(self.model, x.movedim(-1, 1)):
            x, last = x.movedim(-1, 1).contiguous(), False
        if is_bytes and not runs_on(self.model, x):
            x, is_bytes = given, False
        put("classes", classes_of(self.model, x))
        y = labels_of(y, len(x), self.classes).to(self.device)
        bounds = bounds_of(self.bounds, x, last)
        if is_bytes:
            x, bounds = from_bytes(self.model, x, y, bounds)
        check_scores(self.model, x, y)
        for name, value in {"x": x, "y": y, "bounds": bounds, "channels_last": last}.items():
            put(name, value)
        for name in ("train", "defense"):
            code = getattr(self, name)
            if not (code is None or isinstance(code, Defense) or callable(code)):
                raise InputError(f"`{name}` must be a function, not {kind_of(code)}")
        if self.train is not None and not isinstance(self.train, Trainer):
            put("train", Trainer(self.train))
        if self.defense is not None and not isinstance(self.defense, Defense):
            name = getattr(self.defense, "__name__", type(self.defense).__name__)
            put("defense", Defense(name, functools.partial(_without_setting, self.defense)))

    @property
    def device(self) -> torch.device:
        held = next(self.model.parameters(), next(self.model.buffers(), self.x))
        return held.device if isinstance(held, Tensor) else torch.device("cpu")

    @functools.cached_property
    def domain(self) -> Bounds:
        """`bounds`; without them, [0, 1] if `x` lies in it, and otherwise every number."""
        if self.bounds is not None:
            return self.bounds
        if not self.x.is_floating_point():
            return 0, math.inf
        return (0, 1) if self.x.min() >= 0 and self.x.max() <= 1 else (-math.inf, math.inf)


def require_repeatable(target: Target) -> None:
    """Raise InputError unless the model gives the same scores when it is asked again."""
    with users_code("the model"), torch.no_grad():
        first, second = (forward(target.model, target.x[:8]) for _ in range(2))
    if first.isfinite().all() and not torch.equal(first, second):
        raise InputError("the model gives different scores for the same input, so it is no oracle")


def _without_setting(defense: Callable[[Tensor], Tensor], x: Tensor, *_: Any) -> Tensor:
    return defense(x)


def load_target(reference: str) -> Target:
    """Call `FILE.py:function` or `package.module:function`, and take what it returns."""
    function = load_function(reference)
    with users_code(reference):
        result = function()
    return target_of(result, reference)


def target_of(result: Any, source: str) -> Target:
    """From `(model, x, y)` or `(model, data set)`, either with a dict of more; or a Target."""
    if isinstance(result, Target):
        return result
    values = list(result) if isinstance(result, tuple | list) else []
    if len(values) > 1 and is_data_set(values[1]) and not any(v is None for v in values[2:3]):
        values.insert(2, None)
    if len(values) not in (3, 4):
        got = f"{len(result)} values" if values else kind_of(result)
        hint = "a Dataset or a DataLoader may stand for both x and y"
        raise InputError(Diagnostic(f"{source} must return (model, x, y), not {got}", hint=hint))
    model, x, y, extras, *_ = *values, {}
    if not isinstance(extras, Mapping):
        raise InputError(f"{source}: the last value must be a dict, not {kind_of(extras)}")
    options = {each.name for each in fields(Target)} - {"model", "x", "y", "classes"}
    chosen = {key: value for key, value in extras.items() if key in options}
    others = {key: value for key, value in extras.items() if key not in options}
    chosen["names"] = {**chosen.get("names", {}), **others}
    try:
        return Target(model, x, y, **chosen)
    except InputError as error:
        raise InputError(
            *(
                each if each.span else Diagnostic(f"{source}: {each.message}", hint=each.hint)
                for each in error.diagnostics
            )
        ) from error
