"""What a threat model grants: whatever the prover derives from it, and by which reduction."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ...core import terms
from ...core.draws import has_cells, has_draws, is_plain
from ...core.errors import Diagnostic, InputError
from ...core.evidence import Refuted, Unknown, Witness
from ...core.shapes import (
    Element,
    Limit,
    Ordered,
    Shape,
    available,
    members,
    parts,
    queries_of,
    subshapes,
)
from ...core.sorts import alike
from ...core.spec import Side, Spec
from ...core.terms import Op, Role, Term
from ...language import parse_side, show_shape
from ...prover import Level, Prover
from ...witness.chance.oracles import budgets_for, budgets_of, exact
from ...witness.reductions.stateful import unrefused
from ...witness.targets.roles import roles_of
from .forms import GIVES, form_of

OUTPUTS = ("gradients", "logits", "probabilities", "log-probabilities", "labels")
"""The forms of a model's output, best first. `gradients` is logits that can be differentiated."""

_WEAKER = {
    "gradients": "logits",
    "logits": "probabilities",
    "log-probabilities": "probabilities",
    "probabilities": "labels",
}


@dataclass(frozen=True)
class Route:
    """A verified way to answer `low`. `budget` is how many answers fit the threat model's."""

    low: Shape
    witness: Witness
    budget: int | None
    form: str | None = None  # the output of which `low` is a noisy form


def side_of(prover: Prover, text: str) -> Side:
    """An oracle expression of the prover's spec."""
    side, conditions = parse_side(prover.spec, text)
    prover.require(conditions)
    return side


def derive(prover: Prover, low: Shape, high: Shape) -> Witness | None:
    """A verified reduction. A quick counterexample spares the long search for one."""
    proof = prover.prove(low, high, Level.QUICK)
    if proof is None and not prover.refute(low, high, Level.QUICK):
        proof = prover.prove(low, high)
    return proof.witness if proof and isinstance(proof.witness, Witness) else None


def sources(spec: Spec) -> dict[str, tuple[tuple[Term, ...], ...]]:
    """For each output, the lists of terms that it can be made from, the most direct first."""
    roles = roles_of(spec)
    if roles.forward is None or roles.theta is None:
        message = f"{spec.file}: the spec has no function that gives a model's scores"
        raise InputError(Diagnostic(message, hint="begin it with `import paper`"))
    queries = (
        s for s in spec.symbols.values() if s.role is Role.QUERY and alike(s.sort, roles.inputs)
    )
    theta, x = terms.var(roles.theta), terms.var(next(queries))
    logits = terms.apply(roles.forward, theta, x)
    probabilities = terms.build(Op.SOFTMAX, logits)
    jacobian = roles.function("jacobian")
    saliency = ((logits, terms.apply(jacobian, theta, x)),) if jacobian else ()
    return {
        "gradients": ((theta,), *saliency),
        "logits": ((logits,),),
        "probabilities": ((probabilities,),),
        "log-probabilities": ((terms.build(Op.LOG, probabilities),), (probabilities,)),
        "labels": ((terms.build(Op.RANK, logits, terms.literal(1)),),),
    }


def shape_of(source: tuple[Term, ...]) -> Shape:
    return Ordered(tuple(map(Element, source)))


def source_text(spec: Spec, output: str) -> str:
    """An oracle expression for an output: the spec's name for it, if it has one."""
    shape = shape_of(sources(spec)[output][0])
    named = (name for name, oracle in spec.oracles.items() if parts(oracle.shape) == parts(shape))
    return next(named, None) or show_shape(shape, spec)


class Grants:
    """The prover's answers about one threat model, remembered."""

    def __init__(self, prover: Prover, threat_model: Side, has_gradients: bool) -> None:
        self.prover = prover
        self.threat_model = threat_model
        self.has_cells = has_cells(threat_model.shape)
        # All else is derived from what the oracle answers until it refuses, or without a draw.
        shape = threat_model.shape
        self._high = unrefused(prover.spec, shape) if self.has_cells else exact(shape)
        self.budgets = budgets_of(self._high if self.has_cells else shape)
        self._unlimited = Ordered(available(self._high))
        self._shapes: dict[str, Shape] = {}
        self._routes: dict[Shape, Route | None] = {}
        self._outputs: dict[str, tuple[tuple[Term, ...], Route] | None] = {}
        if not has_gradients:
            self._outputs["gradients"] = None

    def route(self, shape: Shape) -> Route | None:
        """How to answer the shape as often as the budgets allow; None if not even once."""
        if shape not in self._routes:
            self._routes[shape] = self._find(shape)
        return self._routes[shape]

    def named(self, expression: str) -> Route | None:
        if expression not in self._shapes:
            self._shapes[expression] = side_of(self.prover, expression).shape
        return self.route(self._shapes[expression])

    def output(self, name: str) -> tuple[tuple[Term, ...], Route] | None:
        """The terms that give this output, and the way to them."""
        if name not in OUTPUTS:
            raise InputError(f"`{name}` is no output of a model: they are {', '.join(OUTPUTS)}")
        if name not in self._outputs:
            self._outputs[name] = next(self._ways(name), None)
        return self._outputs[name]

    @cached_property
    def best(self) -> str | None:
        """The best output that is granted."""
        return next((name for name in OUTPUTS if self.output(name)), None)

    def undecided(self, shape: Shape) -> bool:
        """Whether the shape is withheld for want of a proof, and not for a counterexample."""
        once = Limit(shape, 1, ()) if self._can_ration(shape) else shape
        verdict = self.prover.decide(once, self.threat_model.shape)
        plain = is_plain(shape, self.threat_model.shape)
        return isinstance(verdict, Unknown) or not (plain or isinstance(verdict, Refuted))

    def _ways(self, name: str) -> Iterator[tuple[tuple[Term, ...], Route]]:
        # The long search is all but sure to fail without the weaker output, or for a second source.
        hopeful = name not in _WEAKER or self.output(_WEAKER[name]) is not None
        for source in sources(self.prover.spec)[name]:
            shape = shape_of(source)
            worth = hopeful or self.prover.prove(shape, self._unlimited, Level.QUICK)
            if worth and (route := self.route(shape)):
                yield source, route
            hopeful = False
        roles = roles_of(self.prover.spec)
        for member in filter(has_draws, members(self.threat_model.shape)):
            form = form_of(member.terms[0], roles)
            if form and name in GIVES[form] and (route := self.route(member)):
                yield member.terms, replace(route, form=form)

    def _find(self, shape: Shape) -> Route | None:
        if has_cells(shape):
            if shape is not self.threat_model.shape:
                message = (
                    "of the oracles with cells, an attack can ask only the threat model itself"
                )
                raise InputError(Diagnostic(message, hint=f"ask for `{self.threat_model.text}`"))
            return Route(shape, Witness(()), None)
        if has_draws(shape):
            return self._excerpt(shape)
        # A search that must fail is slow, so budgets are looked at only where they decide.
        free, *limited = parts(self._high)
        if not limited:
            return self._proved(shape)
        if not derive(self.prover, shape, self._unlimited):
            return None
        if self._can_ration(shape) and not derive(self.prover, shape, Ordered(free.members)):
            return self._rationed(shape)
        return self._proved(shape)

    def _excerpt(self, shape: Shape) -> Route | None:
        """Noisy answers are passed on as they are: the whole oracle, or members of one operand."""
        if shape is self.threat_model.shape and not isinstance(shape, Element):
            return Route(shape, Witness(()), None)
        budgets = budgets_for(self.threat_model.shape, shape)
        total = None if None in budgets else sum(filter(None, budgets))
        wanted = shape.queries if isinstance(shape, Limit) else 1
        return Route(shape, Witness(()), total) if total is None or total >= wanted else None

    def _proved(self, shape: Shape, budget: int | None = None) -> Route | None:
        low = shape if budget is None else Limit(shape, budget, ())
        witness = derive(self.prover, low, self._high)
        return None if witness is None else Route(low, witness, budget)

    def _can_ration(self, shape: Shape) -> bool:
        unlimited = not any(isinstance(each, Limit) for each in subshapes(shape))
        return bool(self.budgets) and unlimited and bool(queries_of(shape))

    def _rationed(self, shape: Shape) -> Route | None:
        """The route with the largest budget that can be proved, by bisection."""
        best = self._proved(shape, 1) if self._can_ration(shape) else None
        if best is None:
            return None
        proved, beyond = 1, sum(self.budgets) + 1
        trial = beyond - 1  # one call for each answer is the usual case
        while proved + 1 < beyond:
            if route := self._proved(shape, trial):
                best, proved = route, trial
            else:
                beyond = trial
            trial = (proved + beyond) // 2
        return best
