"""Ways to get a second world from a real one: symmetries of the network, and other secrets."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ...core.sorts import REAL, Vector
from ...core.terms import Op, Role, Symbol, Term, build, literal, var
from ...kernel.evaluate import constant
from ..targets import surgery, tables
from ..targets.binding import Binding
from ..targets.networks import forward
from ..tensors.compiler import compile_terms

_OTHERS = 6  # values to try for each secret

# A name, a story, the second network, the law of its scores, and what else it keeps.
_Change = tuple[str, str, nn.Module, Callable[[Term], Term], tuple[str, ...]]


@dataclass(frozen=True)
class Move:
    """Values for some secrets in each world, and what is known to relate the two networks.

    `scores` gives the second network's scores from the first's, at every input.
    """

    name: str
    story: str
    first: Mapping[str, Any]
    second: Mapping[str, Any]
    scores: Callable[[Term], Term] | None = None
    keeps: frozenset[str] = field(default_factory=frozenset)  # of `jacobian` and `embed`


def symmetries(binding: Binding) -> Iterator[Move]:
    """Moves on the network alone, those that leave the first one as it is coming first."""
    theta = binding.roles.theta
    if theta is None or binding.roles.forward is None:
        return
    network = binding.value(theta.name)
    with torch.no_grad():
        scores = forward(network, binding.target.x[:4])
    own, longer = surgery.anatomy(network), surgery.extended(network, scores)
    added = " For this, {} in two added linear layers that start as the identity."
    choices = (
        (own, network, "", (_rewirings, _last_layers)),
        (longer, network, added.format("it ends"), (_last_layers,)),
        (longer, longer.network, added.format("both networks end"), (_rewirings, _last_layers)),
    )
    for body, first, note, kinds in choices:
        for kind in kinds:
            for name, story, second, law, keeps in kind(binding, body, scores):
                worlds = {theta.name: first}, {theta.name: second}
                yield Move(name, story + note, *worlds, law, frozenset(keeps))


def _rewirings(binding: Binding, body: surgery.Anatomy, scores: Tensor) -> Iterator[_Change]:
    for idle in (False, True):
        for pair in (*body.hidden[:1], *body.hidden[1:][-1:]):
            name = "idle unit" if idle else "permuted hidden units"
            story = (
                f"The second network has one more unit in layer `{pair[0]}`, which nothing reads."
                if idle
                else f"The second network has the units of layer `{pair[0]}` in reverse order."
            )
            inner = body.last is not None and pair[1] != body.last
            keeps = ("jacobian", "embed") if inner else ("jacobian",)
            story += " Both compute the same function."
            yield name, story, surgery.rewired(body, pair, idle), lambda z: z, keeps


def _last_layers(binding: Binding, body: surgery.Anatomy, scores: Tensor) -> Iterator[_Change]:
    if body.last is None:
        return
    classes = scores.shape[1]
    z = Symbol("z", Vector(REAL, classes), Role.BOUND)
    corners = torch.cat([torch.zeros(1, classes), torch.eye(classes)]).to(
        scores.device, binding.dtype
    )
    for name, story, law in _affine(classes, 2 ** math.ceil(math.log2(8 * scores.abs().max() + 8))):
        # The weights come from the law itself, so that the prover is told what was really done.
        images = compile_terms([law(var(z))], binding.interpretation, [z]).run({z: corners})[0]
        matrix, offset = (images[1:] - images[0]).T, images[0]
        shifts = torch.equal(matrix, corners[1:])
        second = surgery.followed(body, matrix, offset)
        yield name, f"The second network's last layer {story}.", second, law, ("jacobian",) * shifts


def _affine(classes: int, large: int) -> Iterator[tuple[str, str, Callable[[Term], Term]]]:
    def entry(z: Term, position: int) -> Term:
        return build(Op.INDEX, z, literal(position))

    yield "rescaled logits", "doubles every logit", lambda z: build(Op.MUL, literal(2), z)
    yield "shifted logits", "adds 1 to every logit", lambda z: build(Op.ADD, z, literal(1))
    yield "shifted logits", "adds logit 0 to every logit", lambda z: build(Op.ADD, z, entry(z, 0))
    yield (
        "renumbered classes",
        "gives each class the logit of the next",
        lambda z: build(Op.VECTOR, *(entry(z, (i + 1) % classes) for i in range(classes))),
    )
    for step in (large, -large):
        ramp = constant([step * i for i in range(classes)], Vector(REAL, classes))
        story = f"adds {step} × i to the logit of class i"
        yield "biased classes", story, lambda z, ramp=ramp: build(Op.ADD, z, ramp)  # type: ignore[misc]


def replacements(binding: Binding, symbol: Symbol) -> Iterator[Move]:
    """Moves that give one secret another value."""
    kind = binding.roles.kinds.get(symbol.sort)
    value = binding.value(symbol.name)
    if kind == "Dataset" and isinstance(value, tuple) and isinstance(value[-1], torch.Tensor):
        labels = value[-1].clone()
        labels[-1] = (labels[-1] + 1) % binding.target.classes
        story = f"In the second world, the last example of `{symbol.name}` has another label."
        yield Move("relabelled example", story, {}, {symbol.name: (*value[:-1], labels)})
    if kind == "Trainer" and symbol.name in binding.given:
        trainer = binding.column(symbol)[0]
        again = replace(trainer, run=partial(tables.next_seed, trainer.run))
        story = f"In the second world, `{symbol.name}` starts from the next seed."
        yield Move("reseeded training", story, {}, {symbol.name: again})
    noun = _NOUNS.get(kind or "", "value")
    for number in range(_OTHERS):
        story = f"In the second world, `{symbol.name}` is another {noun}."
        yield Move(f"another {noun}", story, {}, {symbol.name: binding.sample(symbol.sort, number)})


_NOUNS = {
    "Params": "network",
    "Dataset": "data set",
    "Trainer": "training function",
    "Defense": "defense",
    "Setting": "setting",
    "Seed": "seed",
}
