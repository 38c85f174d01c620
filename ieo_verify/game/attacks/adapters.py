"""Attacks from Foolbox, ART and torchattacks, unchanged, as attacks of the game.

Each adapter takes `output`, the form of the model that the attack is written for. Giving it also
declares that need. Without it, the attack gets `knowledge.model`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from ..access.knowledge import Attack, Knowledge, needs
from .framing import Framed

_Options = Mapping[str, Any]

# ART's attacks that read `y` as the class to reach, and have no `targeted` that says so.
_ALWAYS_AIMED = {"SaliencyMapMethod", "GRAPHITEBlackbox", "GRAPHITEWhiteboxPyTorch"}
# Its `targeted` adds targeted runs to an untargeted attack, and `y` stays the true class.
_NEVER_AIMED = {"AutoAttack"}


def from_foolbox(attack: Any, /, *, output: str | None = None, **options: Any) -> Attack:
    """`attack` is an instance, such as `LinfPGD(steps=40)`; `options` go to its call."""

    def run(knowledge: Knowledge, model: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        from foolbox.criteria import Misclassification, TargetedMisclassification
        from foolbox.models.pytorch import PyTorchModel

        framed = Framed(model, knowledge, x, x.dtype)
        wrapped = PyTorchModel(framed, bounds=framed.range, device=x.device)
        wrapped.data_format = "channels_last" if knowledge.channels_last else "channels_first"
        goals = knowledge.y_target
        criterion = Misclassification(y) if goals is None else TargetedMisclassification(goals)
        settings = {"epsilons": knowledge.eps, **options}
        return framed.restored(attack(wrapped, framed.inputs(), criterion, **settings)[1])

    return _adapted(run, type(attack).__name__, output)


def from_art(
    attack: Callable[..., Any],
    /,
    *,
    output: str | None = None,
    generate: _Options | Callable[[Knowledge, Tensor, Tensor], _Options] | None = None,
    **options: Any,
) -> Attack:
    """`attack` is a class, such as `HopSkipJump`. Its `eps` and `targeted` default to the game's.

    `generate` has options for that method, such as a mask; or gives them for each batch, as a
    function with the arguments of an attack.
    """

    def run(knowledge: Knowledge, model: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        from art.estimators.classification import PyTorchClassifier

        framed, goals = Framed(model, knowledge, x, torch.float32), knowledge.y_target
        classifier = PyTorchClassifier(
            framed,
            loss=nn.CrossEntropyLoss(),
            input_shape=tuple(x.shape[1:]),
            nb_classes=knowledge.classes,
            channels_first=not knowledge.channels_last,
            clip_values=framed.range,
            device_type="gpu" if x.is_cuda else "cpu",
        )
        game = {"eps": knowledge.eps, "targeted": goals is not None}
        made = attack(classifier, **{**_taken(attack, game), **options})
        labels = _labels(made, y, goals, knowledge.classes)
        more = generate(knowledge, x, y) if callable(generate) else generate or {}
        inputs = _plain(framed.inputs())
        found = made.generate(inputs, _plain(labels), **{k: _plain(v) for k, v in more.items()})
        if isinstance(found, tuple):  # a patch, with its mask
            found = made.apply_patch(inputs, scale=options.get("scale_max", 1.0))
        return framed.restored(found)

    return _adapted(run, getattr(attack, "__name__", "ART"), output)


def _labels(made: Any, y: Tensor, goals: Tensor | None, classes: int) -> Tensor | None:
    """The `y` of one of ART's attacks: the true classes, or those to reach if it aims."""
    family = {kind.__name__ for kind in type(made).__mro__}
    inner = getattr(made, "_attack", made)  # some only pass their work on
    aimed = any(getattr(each, "targeted", False) for each in (made, inner))
    if family & _ALWAYS_AIMED or (aimed and not family & _NEVER_AIMED):
        # In an untargeted game, any wrong class wins.
        y = (y + torch.randint_like(y, 1, classes)) % classes if goals is None else goals
    elif goals is not None:
        raise ValueError(f"this {type(made).__name__} aims at no class: play an untargeted game")
    elif "ShadowAttack" in family:  # any labels would make it aim
        return None
    return nn.functional.one_hot(y, classes).float()


def _plain(value: Any) -> Any:
    return value.detach().cpu().numpy() if isinstance(value, Tensor) else value


def from_torchattacks(
    attack: Callable[..., Any], /, *, output: str | None = None, **options: Any
) -> Attack:
    """`attack` is a class, such as `torchattacks.PGD`. Its radius defaults to the game's.

    It sees the bounds as [0, 1], which is also the scale of `options`.
    """

    def run(knowledge: Knowledge, model: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        framed = Framed(model, knowledge, x, torch.float32, unit=True)
        goals, eps = knowledge.y_target, knowledge.eps
        game: dict[str, Any] = {"n_classes": knowledge.classes}
        if eps is not None and knowledge.distinguisher.counts:
            channels = framed.inputs().shape[1] if knowledge.norm == "l0" else 1
            game["pixels"] = max(1, int(eps) // channels)
        elif eps is not None:
            game |= dict.fromkeys(("eps", "max_epsilon"), eps / framed.scale)
        made = attack(framed, **{**_taken(attack, game), **options})
        if goals is not None:
            made.set_mode_targeted_by_label(quiet=True)
        return framed.restored(made(framed.inputs(), y if goals is None else goals))

    return _adapted(run, getattr(attack, "__name__", "torchattacks"), output)


def _taken(attack: Callable[..., Any], game: _Options) -> dict[str, Any]:
    """What the attack has an argument for, itself or in a base class to which it passes them."""
    names: set[str] = set()
    for maker in getattr(attack, "__mro__", (attack, object))[:-1]:
        parameters = inspect.signature(maker).parameters
        names |= parameters.keys()
        if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            break
    else:  # a function that passes on whatever it gets is told to aim
        names |= {"targeted"} if game.get("targeted") else set()
    return {name: value for name, value in game.items() if name in names and value is not None}


def _adapted(
    run: Callable[[Knowledge, nn.Module, Tensor, Tensor], Tensor], name: str, output: str | None
) -> Attack:
    def attack(knowledge: Knowledge, x: Tensor, y: Tensor) -> Tensor:
        return run(knowledge, knowledge.model if output is None else knowledge.view(output), x, y)

    attack.__name__ = name
    return attack if output is None else needs(output)(attack)
