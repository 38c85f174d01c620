"""The defender's side of Figure 5: Classify, and the checks on its set-up."""

from __future__ import annotations

import torch
from torch import Tensor

from ..core.errors import Diagnostic, InputError
from ..witness import Target
from ..witness.loading.bounds import Bounds, stray
from ..witness.loading.user_code import users_code
from ..witness.targets import training
from ..witness.targets.networks import forward

ABSTAIN = -1
"""The label ⊥."""

_PROBE = 16


def classify(target: Target, x: Tensor) -> Tensor:
    """Definition 12. The answer is ⊥ where the defense refuses, or the scores are not numbers."""
    scores, refused = _scores(target, x)
    return scores.argmax(1).masked_fill(refused | scores.isnan().any(1), ABSTAIN)


def _scores(target: Target, x: Tensor) -> tuple[Tensor, Tensor]:
    defense, setting = target.defense, target.names["setting"]
    with users_code("the defense"), torch.no_grad():
        refused = torch.as_tensor(training.detects(defense, setting, x.clone()), device=x.device)
        seen = training.preprocess(defense, setting, target.names["defense_seed"], x)
    if refused.shape != (len(x),) or not ((refused == 0) | (refused == 1)).all():
        raise InputError("the defense's detector must answer true or false for each input")
    if not isinstance(seen, Tensor) or seen.shape[:1] != x.shape[:1]:
        raise InputError("the defense must return a batch with a row for each input")
    with users_code("the model"), torch.no_grad():
        return forward(target.model, seen), refused.bool()


def true_labels(target: Target, x: Tensor) -> Tensor:
    """The trusted gt of an ungrounded game. It is ⊥ for an input that is of no class."""
    with users_code("ground_truth"), torch.no_grad():
        labels = torch.as_tensor(target.names["ground_truth"](x.clone()), device=x.device)
    if labels.shape != (len(x),) or labels.is_floating_point() or (labels >= target.classes).any():
        raise InputError("ground_truth must give a class, or -1, for each input")
    return labels.long().clamp_min(ABSTAIN)


def inspect(target: Target, bounds: Bounds) -> tuple[str, ...]:
    """Refuse a set-up that would make the figures wrong; return warnings about a doubtful one."""
    if not target.x.is_floating_point():
        message = f"the target's inputs must be floating-point, not {target.x.dtype}"
        raise InputError(Diagnostic(message, hint="give x.float(), and convert inside the model"))
    if entry := stray(target.x, bounds):
        low, high = float(target.x.min()), float(target.x.max())
        message = f"the clean inputs range from {low:.4g} to {high:.4g}, and have {entry}"
        hint = "normalise inside the model, so that eps is measured on the real input"
        raise InputError(Diagnostic(message, hint=hint + ", or declare the target's `bounds`"))
    if not target.random:
        _check_steady(target)
    with torch.no_grad():
        scores = forward(target.model, target.x[:_PROBE]).float()
    if (scores >= 0).all() and ((scores.sum(1) - 1).abs() < 0.01).all():
        return (
            "the model's rows sum to 1, so it seems to return probabilities and not logits: "
            "remove its last softmax, which weakens attacks, or return their logarithms",
        )
    return ()


def _check_steady(target: Target) -> None:
    hint = 'if that is meant, declare it: return (model, x, y, {"random": True})'
    if any(layer.training for layer in target.model.modules()):
        message = "the model is in training mode, so one input may get different verdicts"
        raise InputError(Diagnostic(message, hint=f"call model.eval(); {hint}"))
    probe = target.x[:_PROBE]
    (first, refused), (again, refused_again) = _scores(target, probe), _scores(target, probe)
    scale = first.nan_to_num(0, 0, 0).abs().max()
    if ((first - again).abs() > 1e-4 * scale).any() or not torch.equal(refused, refused_again):
        message = "the model or its defense is random: the same inputs got different answers"
        raise InputError(Diagnostic(message, hint=hint))
    # Loose, since another batch size may take another kernel, in low precision.
    half = max(len(probe) // 2, min(len(probe), 2))
    if ((_scores(target, probe[:half])[0] - first[:half]).abs() > 0.05 * scale).any():
        message = "the scores of an input depend on the other inputs of its batch"
        raise InputError(Diagnostic(message, hint=hint))
