"""Low's answers in terms of High's, before it is settled when High is called."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...core.draws import cells_behind, law_of
from ...core.evidence.history import Memory
from ...core.formulas import negate
from ...core.shapes import Element, Member
from ...core.sorts import BOOL, widens
from ...core.terms import Op, Role, Symbol, Term, build, var
from ...core.traversal import is_ground, substitute, symbols_of, with_args
from ...kernel.history.machines import Machine
from ...smt.effort import Effort, Level
from ..reductions.algebra.rewriting import any_value
from ..reductions.queries import Asking
from .sides import Sides, facts_in, mentions

_MOST_GUESSES = 8


class Offer(NamedTuple):
    """What a member of High answers in some of its states. In others it may give `refusal`."""

    machine: int
    position: int
    term: Term
    refusal: Term | None = None


class Source(NamedTuple):
    """An offer, taken at a query."""

    offer: Offer
    query: tuple[tuple[Symbol, Term], ...]


class Outline(NamedTuple):
    """The terms have a symbol for each of `sources`, which come in the order of asking."""

    values: tuple[Term, ...]
    copies: Mapping[Memory, Term]  # of Low's cells, each with its next value
    draws: Mapping[Symbol, tuple[Term, ...]]
    sources: Mapping[Symbol, Source]


def outlines(sides: Sides, index: int, members: Sequence[Member], effort: Effort) -> list[Outline]:
    """For these members of a machine of Low, the plainest first."""
    if not all(isinstance(member, Element) for member in members):
        return []
    terms, low = [member.terms[0] for member in members], sides.lows[index]
    costly, found = range(1, len(sides.highs)), []
    for used in dict.fromkeys((*((0, each) for each in costly), (0, *costly))):
        wholes = [offer for each in used for offer in _wholes(sides.highs[each], each, low)]
        offers = [part for whole in wholes for part in _branches(whole, sides)]
        passing, copying = (_Writer(sides, index, each, effort) for each in (wholes, offers))
        found += [passing.outline(terms, {term: passing.derived(term) for term in terms})]
        for reads in (terms, _reads(terms)):
            guesses = itertools.product(*(copying.signals(read, wholes) for read in reads))
            for guess in itertools.islice(guesses, _MOST_GUESSES):
                found.append(copying.outline(terms, dict(zip(reads, guess, strict=True))))
        found.append(copying.outline(terms, {}))
    return [each for i, each in enumerate(found) if each and each not in found[:i]]


def twins(low: Machine, high: Machine) -> dict[Symbol, Symbol]:
    """For fresh draws of Low, one of High's with the same law: itself, if High has it."""
    fresh = [draw for draw in low.draws if law_of(draw).keys is None]
    found = {draw: draw for draw in fresh if draw in high.draws}
    for draw, other in itertools.product(fresh, high.draws):
        free = draw not in found and other not in found.values()
        if free and (draw.sort, law_of(draw)[:2]) == (other.sort, law_of(other)[:2]):
            found[draw] = other
    return found


def _wholes(high: Machine, index: int, low: Machine) -> Iterator[Offer]:
    names = {theirs: var(own) for own, theirs in twins(low, high).items()}
    for position, member in enumerate(high.members):
        if isinstance(member, Element):
            term = substitute(member.term, names)
            fixed = [t for t in _leaves(term) if not t.secret and not t.hard and not t.free]
            yield Offer(index, position, term, fixed[0] if len(fixed) == 1 else None)


def _leaves(root: Term) -> list[Term]:
    """The branches among which cells choose."""
    found, seen, stack = [], set(), [root]
    while stack:
        if (term := stack.pop()) not in seen:
            seen.add(term)
            if term.op is Op.IF and term.args[0].sort == BOOL and mentions(term, Role.CELL):
                stack += reversed(term.args[1:])
            else:
                found.append(term)
    return found


def _branches(whole: Offer, sides: Sides) -> Iterator[Offer]:
    """What the member tells of the world in each branch, or on a first call."""
    initial = {symbol: cell.initial for symbol, cell in sides.problem.spec.cells.items()}
    for leaf in _leaves(whole.term):
        if facts_in([term := substitute(leaf, initial)]):
            yield whole._replace(term=term)


def _reads(roots: Sequence[Term]) -> list[Term]:
    """The subterms through which answers depend on cells: conditions, or terms of cells alone."""
    found, seen, stack = [], set(), list(roots)
    while stack:
        if (term := stack.pop()) not in seen and mentions(term, Role.CELL):
            seen.add(term)
            if term.op is Op.IF and mentions(term.args[0], Role.CELL):
                found.append(term.args[0])
                stack += term.args[1:]
            elif facts_in([term]):
                stack += term.args
            else:
                found.append(term)
    return list(dict.fromkeys(found))


def _as_secrets(term: Term) -> Term:
    """Within one call, a cell or a draw is just another value that nobody knows."""
    changing = symbols_of([term], Role.CELL, Role.DRAW)
    return substitute(term, {s: var(Symbol(s.name, s.sort, Role.SECRET)) for s in changing})


class _Writer:
    """Rewrites terms of one machine of Low with what is on offer."""

    def __init__(self, sides: Sides, index: int, offers: Sequence[Offer], effort: Effort) -> None:
        self._sides, self._index, self._low = sides, index, sides.lows[index]
        self._offers, self._effort = offers, effort
        self._names: dict[Source, Symbol] = {}

    def _told(self, offer: Offer, query: Mapping[Symbol, Term]) -> Term:
        high = self._sides.highs[offer.machine]
        own = {s: var(s) if s in self._low.queries else self._like(s) for s in high.queries}
        source = Source(offer, tuple((own | dict(query)).items()))
        name = Symbol("told", high.members[offer.position].sort, Role.ANSWER, len(self._names))
        return var(self._names.setdefault(source, name))

    def _like(self, query: Symbol) -> Term:
        same = (var(own) for own in self._low.queries if own.sort == query.sort)
        return next(same, None) or any_value(query.sort)

    def derived(self, term: Term) -> Term | None:
        """By the search for reductions that has no memory."""
        offers = {Element(_as_secrets(each.term)): each for each in reversed(self._offers)}
        wanted = Element(_as_secrets(term))
        if wanted in offers:
            return self._told(offers[wanted], {})
        steps, effort = self._sides.problem.steps, self._effort.aside(Level.STEADY)
        found = steps.plain(wanted, tuple(reversed(offers)), Asking.ANYWHERE, effort)
        if found is None or found.step.unknowns:
            return None
        told: dict[Symbol, Term] = {}
        for answer in found.answers:
            assert isinstance(answer.member, Element)
            query = {symbol: substitute(each, told) for symbol, each in answer.query}
            told[answer.symbol] = self._told(offers[answer.member], query)
        return substitute(found.step.values[0], told)

    def signals(self, read: Term, wholes: Sequence[Offer]) -> list[Term]:
        """What High shows of its own cells, that could stand for this term of Low's."""
        found = []
        for whole in (each for each in wholes if mentions(each.term, Role.CELL)):
            if widens(whole.term.sort, read.sort):
                found.append(self._told(whole, {}))
            if read.sort == BOOL and whole.refusal:
                found.append(build(Op.NE, self._told(whole, {}), whole.refusal))
        return found + [negate(each) for each in found if read.sort == BOOL]

    def outline(self, terms: Sequence[Term], given: Mapping[Term, Term | None]) -> Outline | None:
        """The simulator keeps a copy of each cell, and makes each draw, that is not `given`."""
        done, draws = dict(given), dict[Symbol, tuple[Term, ...]]()
        kept = {c.symbol: replace(c.symbol, copy=-1 - 2 * self._index) for c in self._low.cells}

        def written(term: Term) -> Term | None:
            if term not in done:
                done[term] = rewritten(term) if term.secret or term.hard else term
            return done[term]

        def rewritten(term: Term) -> Term | None:
            steady = is_ground(term) and not mentions(term, Role.CELL)
            if steady and ((found := self.derived(term)) or not mentions(term, Role.DRAW)):
                return found
            if term.op is not Op.SYMBOL:
                args = tuple(filter(None, map(written, term.args)))
                return with_args(term, args) if len(args) == len(term.args) else None
            if term.ref.role is not Role.DRAW:
                return var(kept[term.ref])
            wanted = law_of(term.ref).parameters
            draws[term.ref] = tuple(filter(None, map(written, wanted)))
            return term if len(draws[term.ref]) == len(wanted) else None

        values = tuple(filter(None, map(written, terms)))
        if len(values) < len(terms):
            return None
        copied = [var(symbol) for symbol in kept if done.get(var(symbol)) is var(kept[symbol])]
        copies = {}
        for cell in cells_behind(self._sides.problem.spec.cells, copied):
            if cell.initial.secret or not (new := written(cell.next)):
                return None
            copies[Memory(kept[cell.symbol], cell.keys, cell.initial)] = new
        return Outline(values, copies, draws, self._sources((*values, *copies.values())))

    def _sources(self, terms: Sequence[Term]) -> dict[Symbol, Source]:
        wanted = set(symbols_of(terms, Role.ANSWER))
        for source, name in reversed(self._names.items()):
            if name in wanted:
                wanted.update(symbols_of((term for _, term in source.query), Role.ANSWER))
        return {name: source for source, name in self._names.items() if name in wanted}
