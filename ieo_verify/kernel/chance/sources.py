"""An oracle as independent sources of answers, with its draws in a normal form.

A continuous draw becomes its mean plus its scale times a standard draw, which has no parameters.
The winner of scores with Gumbel noise becomes a categorical draw.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from ...core.draws import behind, draws_in, has_cells, has_draws, law_of
from ...core.shapes import (
    Both,
    Element,
    Erring,
    Limit,
    Member,
    Ordered,
    Shape,
    children,
    is_public,
    members,
    operands_of,
    queries_of,
    terms_of,
)
from ...core.sorts import INT
from ...core.terms import Law, Op, Role, Symbol, Term, build, literal, subterms, var
from ...core.traversal import substitute, symbols_of
from ..errors import Undecided, require
from .additive import additive, is_continuous, rational, replaced, scaled

_MOST_COPIES = 64


@dataclass(frozen=True)
class Source:
    """Members that one call answers together. Two sources share no draw, whatever their names."""

    members: tuple[Member, ...]
    budget: int | None
    written: Shape = field(compare=False)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return terms_of(*self.members)

    @cached_property
    def draws(self) -> tuple[Symbol, ...]:
        return draws_in(self.terms)

    @cached_property
    def queries(self) -> tuple[Symbol, ...]:
        return symbols_of(behind(self.terms), Role.QUERY)

    @cached_property
    def secrets(self) -> frozenset[Symbol]:
        return frozenset(symbols_of(behind(self.terms), Role.SECRET, Role.DECOY))

    @property
    def is_fresh(self) -> bool:
        """Whether its calls are independent."""
        return all(law_of(draw).keys is None for draw in self.draws)

    @property
    def is_keyed(self) -> bool:
        """Whether one query always gets one answer, and different queries independent ones."""
        whole = set(map(var, self.queries))
        keys = (law_of(draw).keys for draw in self.draws)
        return all(own is not None and whole.issubset(own) for own in keys)

    @property
    def demand(self) -> int | None:
        """The most calls that can get an answer which is no repeat."""
        return 1 if self.is_keyed and not self.queries else self.budget


@lru_cache(maxsize=1024)
def sources(shape: Shape) -> tuple[Source, ...]:
    """One for each operand of `&`, and one for each member that is free and has no draw."""
    require(not has_cells(shape), "this evidence knows nothing of cells")
    found: list[Source] = []
    for operand, count in operands_of(shape.shape if isinstance(shape, Erring) else shape).items():
        budget = operand.queries if isinstance(operand, Limit) else None
        own = [member for member in _members(operand) if not is_public(member)]
        paid = [m for m in own if has_draws(m) or (budget is not None and queries_of(m))]
        for member in own:
            if member not in paid:
                _add(found, Source((member,), None, member), 1)
        if paid and budget != 0:
            written = operand.shape if isinstance(operand, Limit) else operand
            _add(found, Source(_without_gumbel(paid), budget, written), count)
    return tuple(found)


def _add(found: list[Source], source: Source, count: int) -> None:
    """Copies of a source pool their budgets, unless each has fixed draws of its own."""
    if not source.is_fresh:
        if count > _MOST_COPIES:
            raise Undecided("an oracle has too many operands")
        found += [source] * count
        return
    budget = source.budget and source.budget * count
    for position, earlier in enumerate(found):
        if set(earlier.members) == set(source.members):
            found[position] = replace(
                earlier, budget=earlier.budget and budget and earlier.budget + budget
            )
            return
    found.append(replace(source, budget=budget))


def _members(root: Shape) -> list[Member]:
    """Each side of an inner `&` gets draws of its own."""
    found: dict[Member, None] = {}
    copies, seen, stack = itertools.count(1), set(), [(root, 0)]
    while stack:
        shape, copy = place = stack.pop()
        if copy > _MOST_COPIES:
            raise Undecided("an oracle has too many operands")
        if not has_draws(shape):
            found.update(dict.fromkeys(members(shape)))
        elif isinstance(shape, Element):
            found[with_term(shape, _standard(shape.term, f"#{copy}" * bool(copy)))] = None
        elif place not in seen:
            seen.add(place)
            apart = isinstance(shape, Both)
            stack += reversed([(each, next(copies) if apart else copy) for each in children(shape)])
    return list(found)


def _standard(term: Term, suffix: str) -> Term:
    new: dict[Symbol, Term] = {}
    for draw in draws_in([term]):
        law = law_of(draw)
        parameters = tuple(substitute(each, new) for each in law.parameters)
        kept = () if is_continuous(draw) else parameters
        value = var(replace(draw, name=draw.name + suffix, law=law._replace(parameters=kept)))
        if is_continuous(draw):
            mean, scale = parameters
            value = value if rational(scale) == 1 else build(Op.MUL, scale, value)
            value = value if rational(mean) == 0 else build(Op.ADD, mean, value)
        new[draw] = value
    return substitute(term, new)


def _without_gumbel(own: list[Member]) -> tuple[Member, ...]:
    drawn = [member for member in own if isinstance(member, Element) and has_draws(member)]
    terms = terms_of(Ordered(tuple(drawn)))
    for term in list(subterms(*terms)):
        is_winner = term.op is Op.RANK and term.args[1] is literal(1)
        if is_winner and (scores := additive(term.args[0])) and scores.law == "gumbel":
            [(draw, scale)] = scores.noise.items()
            keys, asked = law_of(draw).keys, symbols_of([scores.signal], Role.QUERY)
            weights = build(Op.SOFTMAX, scaled(1 / scale, scores.signal))
            winner = Symbol(draw.name, INT, Role.DRAW, law=Law("categorical", (weights,), keys))
            without = replaced(terms, term, var(winner))
            one_law = keys is None or set(map(var, asked)).issubset(keys)
            if scale > 0 and one_law and draw not in draws_in(without):
                terms = without
    new = dict(zip(drawn, terms, strict=True))
    return tuple(with_term(m, new[m]) if isinstance(m, Element) and m in new else m for m in own)


def with_term(member: Element, term: Term) -> Element:
    _, *rest = vars(member).values()
    return type(member)(term, *rest)


def source_at(among: tuple[Source, ...], position: int) -> Source:
    require(0 <= position < len(among), "no such source")
    return among[position]
