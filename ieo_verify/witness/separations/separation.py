"""Two real worlds that High cannot tell apart at any query, and a query at which Low can."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch

from ...core import sorts
from ...core.evidence import Counterexample, Refuted
from ...core.shapes import (
    Element,
    Listed,
    Member,
    Shape,
    available,
    has_candidates,
    queries_of,
    terms_of,
    truths_of,
)
from ...core.spec import Assumption
from ...core.terms import HIDDEN, Function, Role, Symbol, Term, subterms, var
from ...core.tolerance import error_of
from ...core.traversal import functions_of, symbols_of
from ...core.worlds import value_in
from ..targets.assumptions import broken
from ..targets.binding import Binding, definition
from ..targets.networks import forward
from ..targets.probes import elements, queries
from ..targets.roles import NETWORK_KINDS
from ..tensors.columns import Column, height
from ..tensors.compiler import Query
from ..tensors.sets import alike, select
from .agreement import Valid, confirmed
from .moves import Move, replacements, symmetries
from .realising import Realisation, Unrealisable

SLACK = 1e-9
"""How far apart, relative to their size, High's real numbers may be: the networks are float64."""

_PROBES = 64


@dataclass(frozen=True)
class Separation:
    """`member` of Low has the `answers` at `query`, and the first rules the second world out."""

    method: str
    story: str  # how the worlds were made
    reason: str  # why High agrees at every query
    first: Binding
    second: Binding
    high: tuple[Member, ...]
    member: Member
    query: Query
    answers: tuple[Any, Any]
    probes: Query  # at which High's answers were also compared
    slack: float


@dataclass(frozen=True)
class Abstract:
    """No real pair was found; the refutation stands, relative to the spec's assumptions."""

    reason: str


def separate(
    refutation: Refuted, low: Shape, high: Shape, binding: Binding, valid: Valid
) -> Separation | Abstract:
    """The first of `separations`."""
    return next(separations(refutation, low, high, binding, valid))


def separations(
    refutation: Refuted, low: Shape, high: Shape, binding: Binding, valid: Valid
) -> Iterator[Separation | Abstract]:
    """Each real separation that is found, the most natural first, and then an Abstract."""
    evidence = refutation.counterexample
    if not isinstance(evidence, Counterexample):
        yield Abstract(
            "it rests on the budget, and the two worlds that High confuses depend on the queries "
            "that are made"
        )
        return
    search = _Separator(available(low), available(high), *_precise(binding), valid)
    if unbound := search.unbound(search.high):
        yield Abstract(_no_meaning(unbound))
        return
    for move in search.moves():
        if found := search.by_move(move):
            yield found
    try:
        if found := search.by_worlds(evidence):
            yield found
        reason = "no symmetry serves, and the worlds of the refutation do not survive as networks"
    except Unrealisable as obstacle:
        reason = f"no symmetry serves, and {obstacle}"
    unbound = search.unbound(available(low))
    yield Abstract(_no_meaning(unbound) if unbound else reason)


def _no_meaning(functions: Sequence[Function]) -> str:
    names = " or ".join(f"`{function.name}`" for function in functions)
    return f"nothing says what {names} means for a real network (a target can give it)"


def _precise(binding: Binding) -> tuple[Binding, float]:
    """The binding in float64, where the network allows it, so that rounding blurs little."""
    binding, theta = replace(binding, dtype=torch.float64), binding.roles.theta
    if theta is None or any(name in binding.given for name in binding.spec.functions):
        return binding, SLACK if theta is None else 1e-4
    try:
        network = copy.deepcopy(binding.value(theta.name)).double()
        with torch.no_grad():
            if forward(network, binding.target.x[:1]).dtype == torch.float64:
                return binding.with_names({theta.name: network}), SLACK
    except Exception:  # the user's code has its own ways to refuse float64
        pass
    return binding, 1e-4


class _Separator:
    def __init__(
        self,
        low: tuple[Member, ...],
        high: tuple[Member, ...],
        binding: Binding,
        slack: float,
        valid: Valid,
    ) -> None:
        self.binding, self.slack, self.valid, self.high = binding, slack, valid, high
        # A stand-in for a function of the network would separate by its own whim.
        self.low = tuple(member for member in low if not self.unbound([member]))
        self.terms = terms_of(*self.low, *high)
        self.variables = queries_of(*self.low, *high)
        self.assumptions = _relevant(binding, self.terms)
        self.linked = symbols_of([a.formula for a in self.assumptions], Role.SECRET)
        self.probes = self.sampled(binding)

    def sampled(self, binding: Binding) -> Query:
        return next(queries(binding, self.variables, _PROBES, boundaries=False))[1]

    def unbound(self, members: Sequence[Member]) -> list[Function]:
        """The functions of a network that have neither a role nor code from the target."""
        roles = self.binding.roles
        return [
            function
            for function in functions_of(terms_of(*members))
            if function not in roles.functions and function.name not in self.binding.given
            if any(roles.kinds.get(sort) in NETWORK_KINDS for sort in function.parameters)
        ]

    def moves(self) -> Iterator[Move]:
        for symbol in dict.fromkeys((*symbols_of(terms_of(*self.low), Role.SECRET), *self.linked)):
            if symbol in self.defined or Element(var(symbol)) in self.high:
                continue
            if symbol == self.binding.roles.theta:
                yield from symmetries(self.binding)
            yield from replacements(self.binding, symbol)

    @cached_property
    def defined(self) -> dict[Symbol, Term]:
        """The secrets that an assumption works out from others, such as a trained network."""
        formulas = list(subterms(*(a.formula for a in self.assumptions)))
        found = {symbol: definition(self.binding.spec, symbol) for symbol in self.linked}
        return {s: t for s, t in found.items() if t is not None and t.secret and t in formulas}

    @cached_property
    def actual(self) -> Binding:
        world = self.binding
        for symbol, term in self.defined.items():
            world = world.with_names({symbol.name: world.answer(term)[0]})
        return world

    def by_move(self, move: Move) -> Separation | None:
        first, second = (self.actual.with_names(names) for names in (move.first, move.second))
        changed, story = {self.binding.spec.symbols[name] for name in move.second}, move.story
        for symbol, term in self.defined.items():
            if not term.free.isdisjoint(changed):
                second = second.with_names({symbol.name: second.answer(term)[0]})
                story += f" In each world, `{symbol.name}` is worked out from the other secrets."
                changed.add(symbol)
        for member in self.high:
            if isinstance(member, Listed) and member.decoys and not queries_of(member):
                first, second, hidden = _hidden(member, first, second, changed)
                story += f" The decoys `{member.decoys[0].name}` cover the difference." * hidden
                changed |= set(member.decoys if hidden else ())
        found = self.tested(first, second, self.probes, self.slack)
        if found is None or not all(
            confirmed(member, first, second, changed, move, self.valid) for member in self.high
        ):
            return None
        if broken(first, self.assumptions) or broken(second, self.assumptions):
            return None
        if all(term.free.isdisjoint(changed) for term in terms_of(*self.high)):
            reason = "it depends on nothing that was changed"
        elif not queries_of(*(m for m in self.high if any(t.free & changed for t in m.terms))):
            reason = "what the change could touch needs no query, and is the same in both worlds"
        else:
            reason = "the prover confirms that this change keeps its answers"
        used = symbols_of(self.terms, Role.SECRET)
        for each in self.binding.spec.assumptions:
            waived = each not in self.assumptions and _is_training(self.binding, each)
            if waived and each.formula.free & changed and len(each.formula.free & set(used)) > 1:
                story += " Neither oracle names the training function, so it may differ too."
        return replace(found, method=move.name, story=story, reason=reason)

    def by_worlds(self, evidence: Counterexample) -> Separation | None:
        linking = [a.formula for a in self.assumptions if _is_training(self.binding, a)]
        made = Realisation(self.binding, evidence, (*self.terms, *linking))
        first, second = made.worlds()
        changed = {s for s in made.symbols if s.role in HIDDEN}
        if not all(
            made.repeats(member, first)
            or confirmed(member, first, second, changed, None, self.valid)
            for member in self.high
        ):
            return None
        # The refutation's own query, then the same at each slab, then the samples.
        sampled, probes = self.sampled(first), {}
        for variable in self.variables:
            rows = [made.column(value_in(evidence.query, variable), variable.sort)] * (
                len(made.middles) + 1
            )
            if sorts.alike(variable.sort, self.binding.roles.inputs) and made.edges:
                rows[1:] = [x.unsqueeze(0) for x in made.elements(variable.sort)]
            pieces: list[Any] = [*rows, sampled[variable]]
            is_objects = isinstance(pieces[0], list)
            probes[variable] = [v for p in pieces for v in p] if is_objects else torch.cat(pieces)
        found = self.tested(first, second, probes, SLACK)
        if found is None:
            return None
        story = "Both worlds are built from the tables of the refutation."
        if self.binding.roles.forward in made.functions:
            slabs = f"on each of {len(made.middles)} slabs of the input space" * bool(made.edges)
            story += f" Each network's scores are constant {slabs}".rstrip() + "."
        story += " Each training function loads a stored network." * bool(linking)
        reason = "every real query gets the answers of one of the queries that the kernel replayed"
        return replace(found, method="the refutation's worlds", story=story, reason=reason)

    def tested(
        self, first: Binding, second: Binding, probes: Query, slack: float
    ) -> Separation | None:
        """The pair, if Low tells it apart on some probe, by a clear margin, and High on none."""
        for member in self.low:
            rows = _ruled_out(member, first, second, probes, 1e-6 if slack == SLACK else 1e-2)
            if rows.any():
                break
        else:
            return None
        for each in self.high:
            tried = [] if not has_candidates(each) else members_to_try(each, first, second)
            ours, theirs = (world.answer(each, probes) for world in (first, second))
            if not alike(ours, theirs, slack, tried).all():
                return None
        row = int(rows.nonzero()[0])
        query = {variable: select(column, [row]) for variable, column in probes.items()}
        ours, theirs = (select(w.answer(member, probes), [row]) for w in (first, second))
        return Separation(
            "", "", "", first, second, self.high, member, query, (ours, theirs), probes, slack
        )


def members_to_try(member: Member, first: Binding, second: Binding) -> list[Column]:
    """Values on which to compare two `like` sets."""
    if isinstance(member, Listed):
        return []
    return [*elements(first, member.sort), *elements(second, member.sort, 0)]


def _ruled_out(
    member: Member, first: Binding, second: Binding, probes: Query, margin: float
) -> torch.Tensor:
    ours = first.answer(member, probes)
    if error := float(error_of(member)):
        gaps = (ours - second.answer(member, probes)).abs().cpu()
        apart: torch.Tensor = gaps.reshape(len(gaps), -1).amax(1) > 2 * error * (1 + margin)
        return apart
    if not has_candidates(member):
        return ~alike(ours, second.answer(member, probes), margin)
    rows = torch.zeros(height(*probes.values()), dtype=torch.bool)
    for term in truths_of(member):
        truth = second.answer(term, probes)
        rows |= ~(ours.test(truth) | ours.test(truth, margin)).cpu()
    return rows


def _hidden(
    member: Listed, first: Binding, second: Binding, changed: set[Symbol]
) -> tuple[Binding, Binding, bool]:
    """The worlds with the other's true member as a decoy, and whether that was needed."""
    pairs = [(first.answer(t), second.answer(t)) for t in member.truths if t.free & changed]
    differing = [(ours[0], theirs[0]) for ours, theirs in pairs if not alike(ours, theirs).all()]
    if not differing:
        return first, second, False
    many = next((decoy for decoy in member.decoys if decoy.role is Role.DECOYS), None)
    if many is not None:
        names = {many.name: [value for pair in differing for value in pair]}
        return first.with_names(names), second.with_names(names), True
    swaps = list(zip(member.decoys, differing, strict=False))
    first = first.with_names({decoy.name: theirs for decoy, (_, theirs) in swaps})
    return first, second.with_names({decoy.name: ours for decoy, (ours, _) in swaps}), True


def _is_training(binding: Binding, assumption: Assumption) -> bool:
    """Whether this says that the network is what its training function returns."""
    theta = binding.roles.theta
    term = theta and definition(binding.spec, theta)
    fit = binding.roles.function("fit")
    return term is not None and term in assumption.formula.args and bool(fit) and term.ref == fit


def _relevant(binding: Binding, terms: Sequence[Term]) -> tuple[Assumption, ...]:
    """The assumptions that could stand in the way of two worlds for these terms."""
    functions = set(functions_of(terms))
    symbols = set(symbols_of(terms, *HIDDEN, Role.PUBLIC))
    kinds = {binding.roles.kinds.get(symbol.sort) for symbol in symbols}
    # Every network comes out of some training function, and every training function gives one.
    left = [
        each
        for each in binding.spec.assumptions
        if not _is_training(binding, each) or kinds >= {"Trainer", "Params"}
    ]
    found: list[Assumption] = []
    while True:
        new = [
            each
            for each in left
            if each not in found
            for used in [set(functions_of([each.formula]))]
            if each.formula.free & symbols
            or (used and used <= functions)
            or used & (functions - binding.roles.functions.keys())
        ]
        if not new:
            return tuple(found)
        found += new
        symbols |= set(symbols_of([each.formula for each in new], *HIDDEN, Role.PUBLIC))
