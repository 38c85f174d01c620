"""Checks a strategy for Low's user, and that the finite game stands for the real one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...core.draws import behind, law_of
from ...core.evidence.history import Move, UserStrategy, Values
from ...core.formulas import conjoin, disjoin, equal, forall
from ...core.shapes import Element, Erring, Shape
from ...core.spec import Spec
from ...core.terms import HIDDEN, Role, Symbol, Term, var
from ...core.traversal import substitute, symbols_of
from ...core.worlds import Structure, World
from ..answers import Setting, identical
from ..errors import require
from ..evaluate import inhabits
from ..replay import admits, at
from ..residual import settle
from ..vocabulary import Place, check_term
from .game import Game
from .machines import Machine, machines


def check_strategy(spec: Spec, low: Shape, high: Shape, strategy: UserStrategy) -> tuple[Term, ...]:
    """Raises Rejected, or returns formulas that must be valid."""
    lows, highs = machines(spec.cells, low, low=True), machines(spec.cells, high, low=False)
    structure, worlds = strategy.structure, strategy.worlds
    require(lows and highs, "a side has no reading as machines")
    require(not isinstance(low, Erring), "a strategy rules out only exact simulation")
    require(len(worlds) > 1, "there are not two worlds")
    require(all(s.role in HIDDEN for world in worlds for s in world), "not a secret")
    left = admits(spec, structure, *worlds)
    for move in every_move(strategy.moves):
        _check_query(move.query, structure)
        require(0 <= move.machine < len(lows), "a move is to no machine of Low")
        require(not lows[move.machine].draws, "a move is to a machine that draws")
    for cell, cap in strategy.caps.items():
        check_term(cap, Place.REDUCTION, cell.sort)
        require(cell in spec.cells and cap.free <= {cell}, "a cap is no term of its cell")
    for index, machine in enumerate(highs):
        if index in strategy.silent:
            left += settle(in_step(machine, worlds), structure, "High tells the worlds apart")
            continue
        require(not machine.draws, "the game has a machine that draws")
        if any(cell.symbol in strategy.caps for cell in machine.cells):
            left += (keeps_to(machine, strategy.caps),)
        if listed := strategy.listed.get(index):
            for query in listed:
                _check_query(query, structure)
            covered = acts_like(machine, worlds, listed)
            left += settle(covered, structure, "a query acts like none of those listed")
    require(Game(lows, highs, strategy).is_won(strategy.moves), "a simulator survives the moves")
    return left


def every_move(moves: Iterable[Move]) -> Iterator[Move]:
    for move in moves:
        yield move
        yield from every_move(move.then)


def in_step(machine: Machine, worlds: Sequence[World]) -> Term:
    """Equal cells are a bisimulation: they start so, give one law of answers, and stay so."""
    first, *others = map(Setting, worlds)
    kept = behind(term for cell in machine.cells for term in cell.terms)
    drawn = (term for draw in machine.draws for term in law_of(draw).parameters)
    told = (*machine.members, *map(Element, (*kept, *drawn)))
    return conjoin(_always(identical(each, first, other)) for each in told for other in others)


def keeps_to(machine: Machine, caps: Mapping[Symbol, Term]) -> Term:
    """Capping the cells changes no answer, and nothing in the capped cells after the call."""
    same = [equal(t, substitute(t, caps)) for member in machine.members for t in member.terms]
    for cell in machine.cells:
        cap = caps.get(cell.symbol, var(cell.symbol))
        new = substitute(cap, {cell.symbol: cell.next})
        same.append(equal(new, substitute(new, caps)))
        if cell.symbol in caps:  # it is capped when it is written, and again when it is read
            same.append(equal(cap, substitute(cap, caps)))
    return conjoin(same)


def acts_like(machine: Machine, worlds: Sequence[World], listed: Iterable[Values]) -> Term:
    """Whatever each world has in its cells, some listed query does all that any query does."""
    require(all(isinstance(each, Element) for each in machine.members), "a set is listed")
    terms = [
        substitute(Setting(world).put(term), own)
        for number, world in enumerate(worlds)
        for own in [{c.symbol: var(replace(c.symbol, copy=number)) for c in machine.cells}]
        for term in machine.terms
    ]
    return _always(disjoin(conjoin(equal(t, at(t, query)) for t in terms) for query in listed))


def _always(formula: Term) -> Term:
    return forall(symbols_of([formula], Role.QUERY, Role.CELL, Role.DRAW), formula)


def _check_query(query: Values, structure: Structure) -> None:
    for symbol, value in query.items():
        fits = symbol.role is Role.QUERY and inhabits(value, symbol.sort, structure)
        require(fits, f"the value of {symbol.name} is no query")
