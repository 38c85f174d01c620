"""A user's network with labelled inputs, and how to load one from `FILE.py:function`."""

from __future__ import annotations

import contextlib
import difflib
import functools
import importlib.machinery
import importlib.util
import math
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..core.errors import Diagnostic, InputError, Span
from .networks import fitted, forward
from .training import Defense, Trainer


@dataclass(frozen=True, eq=False)
class Target:
    """A classifier that maps a batch like `x` to a row of scores for each input.

    `y` has the class of each input. `data` is the training set `(x, y)`, `train(data, seed)` the
    training function, and `defense(x)` a preprocessor; these two may also be a Trainer and a
    Defense. `bounds` is the range of the inputs' entries. `random` allows a model in training
    mode. `names` binds any other secret, value or function of a spec. `name` and `dataset` are
    labels for reports.
    """

    model: nn.Module
    x: Tensor
    y: Tensor
    data: Any = None
    train: Any = None
    defense: Any = None
    bounds: tuple[float, float] | None = None
    random: bool = False
    names: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    dataset: str = ""
    classes: int = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.model, nn.Module):
            raise InputError(f"the model must be a torch.nn.Module, not {_kind(self.model)}")
        put = functools.partial(object.__setattr__, self)
        put("x", _inputs(self.model, self.x, self.device))
        put("classes", _classes(self.model, self.x))
        put("y", _labels(self.y, len(self.x), self.classes).to(self.device))
        put("bounds", _bounds(self.bounds))
        for name in ("train", "defense"):
            given = getattr(self, name)
            if not (given is None or isinstance(given, Defense) or callable(given)):
                raise InputError(f"`{name}` must be a function, not {_kind(given)}")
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
    def domain(self) -> tuple[float, float]:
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


def _kind(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"a tensor of shape {tuple(value.shape)}"
    return "None" if value is None else f"a {type(value).__name__}"


def _tensor(value: Any, name: str) -> Tensor:
    try:
        return torch.as_tensor(value).detach()
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"{name} must be a tensor, not {_kind(value)}") from None


def _inputs(model: nn.Module, given: Any, device: torch.device) -> Tensor:
    x = _tensor(given, "x")
    if x.dim() < 2 or not x.numel():
        raise InputError(f"x must be a batch of one or more inputs, not {_kind(x)}")
    if not x.isfinite().all():
        raise InputError("x has an entry that is NaN or infinite")
    return fitted(model, x.to(device))


def _classes(model: nn.Module, x: Tensor) -> int:
    probe = x[[0, -1, 0]]
    modes = {layer: layer.training for layer in model.modules()}
    try:
        # In training mode, a forward pass would change the statistics of batch normalisation.
        for layer in modes:
            layer.training = False
        with users_code(f"the model, on inputs of shape {tuple(probe.shape)},"), torch.no_grad():
            scores = forward(model, probe)
    finally:
        for layer, mode in modes.items():
            layer.training = mode
    if not isinstance(scores, Tensor) or scores.dim() != 2 or len(scores) != len(probe):
        raise InputError(
            f"the model has the wrong output shape: for {len(probe)} inputs it must return a "
            f"tensor of shape ({len(probe)}, classes), not {_kind(scores)}"
        )
    if scores.shape[1] < 2 or not scores.is_floating_point():
        raise InputError(
            "the model has the wrong output shape: it must return a floating-point score for each "
            f"of two or more classes, not {_kind(scores)} and type {scores.dtype}"
        )
    if not scores.isfinite().all():
        raise InputError(f"the model returns {'NaN' if scores.isnan().any() else 'infinity'} on x")
    return scores.shape[1]


def _labels(given: Any, rows: int, classes: int) -> Tensor:
    y = _tensor(given, "y")
    if y.shape != (rows,):
        raise InputError(f"y must have a class for each of the {rows} inputs, not be {_kind(y)}")
    if (y != y.long()).any():
        raise InputError("y must hold class numbers, and has an entry that is not a whole number")
    if y.min() < 0 or y.max() >= classes:
        raise InputError(
            f"y has the class {int(y.min() if y.min() < 0 else y.max())}, but the model's output "
            f"has shape (batch, {classes}): its classes are 0 to {classes - 1}"
        )
    return y.long()


def _bounds(given: Any) -> tuple[float, float] | None:
    if given is None:
        return None
    with contextlib.suppress(TypeError, ValueError):
        low, high = map(float, given)
        if low < high:
            return low, high
    raise InputError(f"bounds must be two numbers, the lower one first, not {given!r}")


@contextlib.contextmanager
def users_code(what: str) -> Iterator[None]:
    """Turn a crash in a user's code into an InputError that points at their line."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise failure(what, error) from error


def failure(what: str, error: BaseException) -> InputError:
    ours = (str(Path(__file__).parents[1]), str(Path(torch.__file__).parent), "<")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(ours) and Path(frame.filename).name != "contextlib.py"
    ]
    span, cause = None, str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        source = (error.text or "").rstrip("\n")
        span, cause = Span(error.filename, error.lineno, error.offset or 1, source), error.msg
    elif frames:
        own = [frame for frame in frames if "site-packages" not in frame.filename]
        frame = (own or frames)[-1]
        line = frame.line or ""
        span = Span(frame.filename, frame.lineno or 1, 1, line, len(line))
    return InputError(Diagnostic(f"{what} raised {type(error).__name__}: {cause}", span))


def load_function(reference: str) -> Callable[..., Any]:
    """The function that `FILE.py:name` names. The file runs, and may import its neighbours."""
    file, colon, name = reference.rpartition(":")
    if not (colon and file and name.isidentifier()):
        raise InputError(f"{reference}: expected FILE.py:function")
    path = Path(file)
    if not path.is_file():
        raise InputError(f"{file}: {'not a file' if path.exists() else 'no such file'}")
    # A name of its own, so that a file called `random.py` or `torch.py` replaces no module.
    module_name = f"_ieo_user_{len(sys.modules)}"
    loader = importlib.machinery.SourceFileLoader(module_name, str(path))
    spec = importlib.util.spec_from_loader(module_name, loader)
    assert spec is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    if str(path.resolve().parent) not in sys.path:
        sys.path.append(str(path.resolve().parent))
    with users_code(f"loading {file}"):
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    function = getattr(module, name, None)
    if not callable(function):
        defined = [key for key, value in vars(module).items() if callable(value)]
        near = difflib.get_close_matches(name, defined, 1)
        hint = f"did you mean `{near[0]}`?" if near else ""
        raise InputError(Diagnostic(f"{file}: there is no function `{name}`", hint=hint))
    return function  # type: ignore[no-any-return]


def load_target(reference: str) -> Target:
    """Call `FILE.py:function`, which returns `(model, x, y)`, those and a dict, or a Target."""
    function = load_function(reference)
    with users_code(reference):
        result = function()
    if isinstance(result, Target):
        return result
    if not isinstance(result, tuple | list) or len(result) not in (3, 4):
        got = f"{len(result)} values" if isinstance(result, tuple | list) else _kind(result)
        raise InputError(f"{reference} must return (model, x, y), not {got}")
    model, x, y = result[:3]
    extras = result[3] if len(result) == 4 else {}
    if not isinstance(extras, Mapping):
        raise InputError(f"{reference}: the fourth value must be a dict, not {_kind(extras)}")
    options = {each.name for each in fields(Target)} - {"model", "x", "y", "classes"}
    chosen = {key: value for key, value in extras.items() if key in options}
    others = {key: value for key, value in extras.items() if key not in options}
    chosen["names"] = {**chosen.get("names", {}), **others}
    try:
        return Target(model, x, y, **chosen)
    except InputError as error:
        raise InputError(
            *(
                each if each.span else Diagnostic(f"{reference}: {each.message}", hint=each.hint)
                for each in error.diagnostics
            )
        ) from error
