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

from .knowledge import Attack, Knowledge, needs


def from_foolbox(attack: Any, /, *, output: str | None = None, **options: Any) -> Attack:
    """`attack` is an instance, such as `LinfPGD(steps=40)`; `options` go to its call."""

    def run(knowledge: Knowledge, model: nn.Module, x: Tensor, y: Tensor) -> Any:
        from foolbox.criteria import Misclassification, TargetedMisclassification
        from foolbox.models.pytorch import PyTorchModel

        wrapped = PyTorchModel(model, bounds=knowledge.bounds, device=x.device)
        goals = knowledge.y_target
        criterion = Misclassification(y) if goals is None else TargetedMisclassification(goals)
        return attack(wrapped, x, criterion, **{"epsilons": knowledge.eps, **options})[1]

    return _adapted(run, type(attack).__name__, output)


def from_art(attack: Callable[..., Any], /, *, output: str | None = None, **options: Any) -> Attack:
    """`attack` is a class, such as `HopSkipJump`. Its `eps` defaults to the game's."""

    def run(knowledge: Knowledge, model: nn.Module, x: Tensor, y: Tensor) -> Any:
        from art.estimators.classification import PyTorchClassifier

        classifier = PyTorchClassifier(
            model,
            loss=nn.CrossEntropyLoss(),
            input_shape=tuple(x.shape[1:]),
            nb_classes=knowledge.classes,
            clip_values=knowledge.bounds,
            device_type="gpu" if x.is_cuda else "cpu",
        )
        goals = knowledge.y_target
        aim = {} if goals is None else {"targeted": True}
        made = attack(classifier, **_with_eps(attack, knowledge, aim | options))
        labels = nn.functional.one_hot(y if goals is None else goals, knowledge.classes)
        return made.generate(x.cpu().numpy(), labels.float().cpu().numpy())

    return _adapted(run, getattr(attack, "__name__", "ART"), output)


def from_torchattacks(
    attack: Callable[..., Any], /, *, output: str | None = None, **options: Any
) -> Attack:
    """`attack` is a class, such as `torchattacks.PGD`. Its `eps` defaults to the game's."""

    def run(knowledge: Knowledge, model: nn.Module, x: Tensor, y: Tensor) -> Any:
        made, goals = attack(model, **_with_eps(attack, knowledge, options)), knowledge.y_target
        if goals is not None:
            made.set_mode_targeted_by_label(quiet=True)
        return made(x, y if goals is None else goals)

    return _adapted(run, getattr(attack, "__name__", "torchattacks"), output)


def _with_eps(
    attack: Callable[..., Any], knowledge: Knowledge, options: Mapping[str, Any]
) -> dict[str, Any]:
    takes_eps = knowledge.eps is not None and "eps" in inspect.signature(attack).parameters
    return {"eps": knowledge.eps, **options} if takes_eps else dict(options)


def _adapted(
    run: Callable[[Knowledge, nn.Module, Tensor, Tensor], Any], name: str, output: str | None
) -> Attack:
    def attack(knowledge: Knowledge, x: Tensor, y: Tensor) -> Tensor:
        model = knowledge.model if output is None else knowledge.view(output)
        return torch.as_tensor(run(knowledge, model, x, y), device=x.device)

    attack.__name__ = name
    return attack if output is None else needs(output)(attack)
