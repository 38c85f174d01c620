"""Live oracles with draws. Each row of a batch is a call of its own."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...core.draws import behind, draws_in, has_draws, law_of
from ...core.errors import InputError
from ...core.shapes import (
    Both,
    Element,
    Limit,
    Member,
    Ordered,
    Part,
    Shape,
    children,
    is_public,
    members,
    operands_of,
    parts,
    queries_of,
    subshapes,
    terms_of,
)
from ...core.terms import Role, Symbol, Term, var
from ...core.traversal import substitute, symbols_of
from ...kernel.chance.sources import with_term
from ...kernel.history.machines import CALLS
from ..loading.bounds import Bounds
from ..reductions.ledger import Ledger, Payers, Samples
from ..reductions.oracles import Direct, LiveOracle, domain_of
from ..targets.binding import Binding
from ..tensors.columns import spread
from ..tensors.compiler import Program, Query, compile_terms
from ..tensors.sets import fingerprint
from .sampling import Dice

_MOST_SIDES = 256


class Origin(NamedTuple):
    """A member as it was written, and the side of `&` whose draws it has."""

    member: Member
    side: int


def apart(root: Shape) -> tuple[Shape, dict[Member, Origin]]:
    """The shape with draws of their own for the sides of each `&`, and where its members began."""
    sides, origins = itertools.count(1), dict[Member, Origin]()

    def renamed(shape: Shape, side: int) -> Shape:
        if side > _MOST_SIDES:
            raise InputError("an oracle with draws cannot be run if it has so many operands")
        if not has_draws(shape):
            return shape
        match shape:
            case Element(term):
                member = with_term(shape, _copied(term, side))
                origins[member] = Origin(shape, side)
                return member
            case Both(left, right):
                return Both(renamed(left, next(sides)), renamed(right, next(sides)))
            case Limit(inner):
                return Limit(renamed(inner, side), shape.queries, ())
        return Ordered(tuple(renamed(each, side) for each in children(shape)))

    return renamed(root, 0), origins


def _copied(term: Term, side: int) -> Term:
    new: dict[Symbol, Term] = {}
    for draw in draws_in([term]):
        law = law_of(draw)
        parameters = tuple(substitute(each, new) for each in law.parameters)
        new[draw] = var(replace(draw, copy=side, law=law._replace(parameters=parameters)))
    return substitute(term, new)


def exact(shape: Shape) -> Shape:
    """What the oracle tells without a draw, under the same budgets."""
    if not has_draws(shape):
        return shape
    match shape:
        case Both(left, right):
            return Both(exact(left), exact(right))
        case Limit(inner):
            return Limit(exact(inner), shape.queries, ())
        case Element():
            return Ordered(())
    return Ordered(tuple(map(exact, children(shape))))


def _parts(shape: Shape) -> tuple[Part, ...]:
    """As `parts`, but under `limit` no member with a draw is free. The draws are `apart`."""
    if not has_draws(shape):
        return parts(shape)
    plain: list[Shape] = [Ordered(())]
    free, limited = list[Member](), []
    for operand, count in operands_of(shape).items():
        told = [member for member in members(operand) if not is_public(member)]
        if not has_draws(operand):
            plain += [operand] * count
        elif isinstance(operand, Limit):
            paid = tuple(member for member in told if queries_of(member) or has_draws(member))
            free += (member for member in told if member not in paid)
            limited += [Part(paid, operand.queries)] * bool(operand.queries)
        else:
            free += told
    first, *others = parts(reduce(Both, plain))
    return Part(tuple(dict.fromkeys((*free, *first.members))), None), *limited, *others


class _Drawing(LiveOracle):
    """A member with a draw costs a call, and asks for the queries that its laws mention too."""

    def _take(self, shape: Shape) -> None:
        self.shape, self._parts = shape, _parts(shape)
        self.ledger = Ledger(part.budget for part in self._parts)
        self._variables = symbols_of(behind(terms_of(shape)), Role.QUERY)
        self._asked = {
            member: symbols_of(behind(member.terms), Role.QUERY) or (CALLS,) * has_draws(member)
            for member in members(shape)
        }

    def ask(self, query: Any = None, samples: Samples = None) -> list[Any]:
        """As for any oracle. One without query variables answers one call."""
        is_call = query is None and not self._variables
        return super().ask({} if is_call else query, samples)


class NoisyOracle(_Drawing, Direct):
    """All samples meet the same fixed draws, unless they are `independent` runs."""

    def __init__(
        self,
        shape: Shape,
        binding: Binding,
        bounds: Bounds | None = None,
        seed: int = 0,
        *,
        independent: bool = False,
    ) -> None:
        super().__init__(Ordered(()), binding, domain_of(binding, bounds))
        self.written, (renamed, self._origins) = shape, apart(shape)
        self._take(renamed)
        self._dice, self._independent = Dice(seed, self.interpretation), independent
        self._laws: dict[Symbol, Program] = {}
        self._fixed: dict[Hashable, Tensor] = {}

    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        values = dict(query)
        for draw in draws_in(terms_of(*wanted)):
            values[draw] = self._drawn(draw, values, paying)
        return super()._work_out(part, wanted, values, paying)

    def _drawn(self, draw: Symbol, values: Query, paying: Payers) -> Tensor:
        law, rows = law_of(draw), len(paying)
        if draw not in self._laws:
            program = compile_terms((*law.parameters, *(law.keys or ())), self.interpretation)
            self._laws[draw] = program.given(self._binding.columns(program.symbols))
        found, count = self._laws[draw].run(values), len(law.parameters)
        fresh = self._dice.column(draw, found[:count], rows)
        if law.keys is None or not rows:
            return fresh
        keys = [spread(list(map(fingerprint, column)), rows) for column in found[count:]]
        runs = paying if self._independent else [None] * rows
        places = zip([draw] * rows, runs, *keys, strict=True)
        return torch.stack(list(map(self._fixed.setdefault, places, fresh)))

    def passed_on(self, wanted: tuple[Member, ...], query: Query, paying: Payers) -> list[Any]:
        """Columns for members as they were written, from the first operand that has room."""
        ways = list(_ways(self._parts, self._origins, wanted))
        roomy = (way for way in ways if not self.ledger.refusal(way[0], Counter(paying)))
        return self.answer(*next(roomy, ways[-1]), query, paying)


def _ways(
    among: tuple[Part, ...], origins: dict[Member, Origin], wanted: tuple[Member, ...]
) -> Iterator[tuple[int, tuple[Member, ...]]]:
    """Each part that answers the members with shared draws, and its own names for them."""
    for position, part in enumerate(among):
        held = (*part.members, *(m for m in among[0].members if m not in origins))
        named = {origins.get(member, Origin(member, -1)): member for member in held}
        sides = dict.fromkeys(origin.side for origin in named) if has_draws(*wanted) else [-1]
        for side in sides:
            own = [named.get(Origin(m, side if has_draws(m) else -1)) for m in wanted]
            if None not in own:
                yield position, tuple(member for member in own if member is not None)


def budgets_for(shape: Shape, excerpt: Shape) -> list[int | None]:
    """The budget of each operand of the shape of which the excerpt is a part, as it is written."""
    if any(isinstance(each, Both) for each in subshapes(excerpt)):
        return []
    renamed, origins = apart(shape)
    among, wanted = _parts(renamed), tuple(m for m in members(excerpt) if not is_public(m))
    return [among[position].budget for position in dict(_ways(among, origins, wanted))]


def budgets_of(shape: Shape) -> list[int]:
    return [part.budget for part in _parts(apart(shape)[0]) if part.budget]


class Excerpt(_Drawing):
    """Some members of a noisy oracle. It passes calls on, and has no secret of its own."""

    def __init__(self, shape: Shape, source: NoisyOracle) -> None:
        super().__init__(Ordered(()), source.interpretation, source.domain)
        self._take(shape)
        self._source = source

    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        return self._source.passed_on(wanted, query, paying)
