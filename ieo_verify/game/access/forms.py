"""Noisy answers as a model's output: which one a member is a noisy form of, and what follows."""

from __future__ import annotations

import torch
from torch import Tensor

from ...core.draws import behind, law_of
from ...core.sorts import INT, alike
from ...core.terms import Op, Role, Term, is_vector, literal
from ...core.traversal import symbols_of
from ...witness.targets.roles import Roles

GIVES = {
    "logits": ("logits", "probabilities", "log-probabilities", "labels"),
    "probabilities": ("probabilities", "log-probabilities", "labels"),
    "log-probabilities": ("probabilities", "log-probabilities", "labels"),
    "labels": ("labels",),
}
"""The outputs that are worked out from each form."""


def form_of(term: Term, roles: Roles) -> str | None:
    """None unless the term is a class, or a score for each, at one input."""
    asked = symbols_of(behind([term]), Role.QUERY)
    if len(asked) != 1 or not alike(asked[0].sort, roles.inputs):
        return None
    form = _form(term, roles)
    return None if form == "labels" and term.sort != INT else form


def _form(term: Term, roles: Roles) -> str | None:
    match term.op:
        case Op.APPLY if term.ref == roles.forward:
            return "logits"
        case Op.SYMBOL if term.ref.role is Role.DRAW:
            law = law_of(term.ref)
            inner = _form(law.parameters[0], roles)
            if law.name == "categorical":
                return "labels" if inner == "probabilities" else None
            return inner if law.name in ("normal", "laplace", "gumbel") else None
        case Op.NAMED | Op.CAST:
            return _form(term.args[0], roles)
        case Op.SOFTMAX if _form(term.args[0], roles) in ("logits", "log-probabilities"):
            return "probabilities"
        case Op.LOG if _form(term.args[0], roles) == "probabilities":
            return "log-probabilities"
        case Op.RANK if term.args[1] is literal(1) and _form(term.args[0], roles):
            return "labels"
        case Op.IF:
            return _common(term.args[1:], roles)
        case Op.ADD | Op.MUL if is_vector(term):
            return _common(tuple(filter(is_vector, term.args)), roles)
        case Op.SUB | Op.DIV if is_vector(term.args[0]):
            return _form(term.args[0], roles)
    return None


def _common(terms: tuple[Term, ...], roles: Roles) -> str | None:
    forms = {_form(term, roles) for term in terms} - {None}
    return forms.pop() if len(forms) == 1 else None


def converted(value: Tensor, form: str, output: str, classes: int) -> Tensor:
    """Labels come one-hot, and one that is no class as a row of zeros."""
    if output == "labels":
        labels = value if form == "labels" else value.argmax(1)
        return labels[:, None] == torch.arange(classes, device=value.device)
    if output == form:
        return value
    if form == "probabilities":
        return value.clamp_min(torch.finfo(value.dtype).tiny).log()
    return value.softmax(1) if output == "probabilities" else value.log_softmax(1)
