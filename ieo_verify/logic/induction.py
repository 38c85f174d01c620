"""One step of induction for a simulator, as formulas with no quantifier of their own.

Before the step each cell holds an unknown value for each key at which it is read. The invariant
is assumed at the queries that the step asks, and shown afterwards at any query.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..core.draws import in_range, law_of
from ..core.evidence import StatefulSimulator
from ..core.evidence.history import Memory, Routine, reply
from ..core.formulas import conjoin, disjoin, equal, implies, negate
from ..core.shapes import Element
from ..core.spec import Cell
from ..core.terms import FALSE, TRUE, Op, Role, Symbol, Term, make, var
from ..core.tolerance import close, error_of
from ..core.traversal import substitute, symbols_of
from ..kernel.history.form import served
from ..kernel.history.machines import Machine, has_drawn

Terms = Mapping[Symbol, Term]


class Store:
    """Cells as terms. With `fresh` they start from their initial values, and else from any."""

    def __init__(self, cells: Mapping[Symbol, Cell | Memory], *, fresh: bool = False) -> None:
        self._cells, self._fresh = cells, fresh
        self._unknown: dict[Symbol, dict[tuple[Term, ...], Term]] = {name: {} for name in cells}
        self._writes: dict[Symbol, list[tuple[Term, tuple[Term, ...], Term]]] = {
            name: [] for name in cells
        }
        self._count = itertools.count()
        self.facts: list[Term] = []  # what holds of the unknown values

    def unknown(self, like: Symbol) -> Term:
        return var(Symbol(like.name, like.sort, Role.CHOSEN, next(self._count)))

    def _key(self, name: Symbol, query: Terms) -> tuple[Term, ...]:
        return tuple(substitute(term, query) for term in self._cells[name].keys)

    def before(self, name: Symbol, query: Terms) -> Term:
        if self._fresh:
            return self._cells[name].initial
        key, others = self._key(name, query), self._unknown[name]
        if key not in others:
            value = self.unknown(name)
            self.facts += (implies(_same(key, k), equal(value, v)) for k, v in others.items())
            others[key] = value
        return others[key]

    def now(self, name: Symbol, query: Terms) -> Term:
        key, value = self._key(name, query), self.before(name, query)
        for guard, place, new in self._writes[name]:
            value = _choice(conjoin([guard, _same(key, place)]), new, value, name)
        return value

    def write(self, name: Symbol, query: Terms, value: Term, guard: Term = TRUE) -> None:
        self._writes[name].append((guard, self._key(name, query), value))

    def call(self, machine: Machine, query: Terms, drawn: Terms, guard: Term = TRUE) -> Terms:
        """Run the machine, if `guard`. Returns what its terms are evaluated under."""
        during = {**query, **{c.symbol: self.now(machine.own(c), query) for c in machine.cells}}
        during |= {draw: drawn.get(draw) or self.unknown(draw) for draw in machine.draws}
        own = (draw for draw in machine.draws if draw not in drawn)
        self.facts += (substitute(in_range(draw), during) for draw in own)
        for cell in machine.cells:
            self.write(machine.own(cell), query, substitute(cell.next, during), guard)
        return during


def _same(one: Sequence[Term], two: Sequence[Term]) -> Term:
    return conjoin(map(equal, one, two))


def _choice(condition: Term, then: Term, otherwise: Term, like: Symbol) -> Term:
    return then if condition is TRUE else make(Op.IF, (condition, then, otherwise), like.sort)


class Induction(NamedTuple):
    """The premises must imply all the rest. `kept` has each formula of the invariant."""

    premises: tuple[Term, ...]
    affordable: Term
    right: Term
    kept: tuple[Term, ...]


def cells_of(machines: Sequence[Machine], memory: Sequence[Memory]) -> dict[Symbol, Cell | Memory]:
    """By the names that an invariant has for them."""
    theirs = {machine.own(cell): cell for machine in machines for cell in machine.cells}
    return {**theirs, **{each.symbol: each for each in memory}}


def at_the_start(machines: Sequence[Machine], simulator: StatefulSimulator) -> tuple[Term, ...]:
    initial = {name: cell.initial for name, cell in cells_of(machines, simulator.memory).items()}
    return tuple(substitute(formula, initial) for formula in simulator.invariant)


def induction(
    lows: Sequence[Machine],
    highs: Sequence[Machine],
    simulator: StatefulSimulator,
    routine: Routine,
) -> Induction:
    cells, low = cells_of((*lows, *highs), simulator.memory), lows[routine.machine]
    store = Store(cells)
    known = {memory.symbol: store.now(memory.symbol, {}) for memory in simulator.memory}
    spare = {draw: store.unknown(draw) for draw in low.draws}  # for where no call is coupled
    drawn = {draw: spare[draw] for draw in routine.draws}
    known |= drawn
    laws = [(TRUE, d, [substitute(t, known) for t in ts]) for d, ts in routine.draws.items()]
    right: list[Term] = []
    coupling = FALSE  # whether a call has been coupled
    queries: list[Terms] = [{}]
    affordable = []
    for number, request in enumerate(routine.requests):
        high, guard = highs[request.machine], substitute(request.guard, known)
        queries.append({s: substitute(term, known) for s, term in request.query.items()})
        during = store.call(high, queries[-1], {}, guard)
        affordable.append(implies(guard, substitute(high.is_open, during)))
        for position, member in enumerate(high.members):
            if isinstance(member, Element):
                name, told = reply(number, position, member), substitute(member.term, during)
                known[name] = _choice(guard, told, store.unknown(name), name)
        for lower, higher in request.coupled.items():
            drawn[lower] = _choice(guard, during[higher], drawn.get(lower, spare[lower]), lower)
            laws.append((guard, lower, [substitute(t, during) for t in law_of(higher).parameters]))
            # Only a draw that nobody has seen is independent of all that went before.
            right.append(implies(guard, negate(during.get(has_drawn(higher).symbol, FALSE))))
        if request.coupled:
            right.append(implies(guard, negate(coupling)))
            coupling = disjoin([coupling, guard])
    during = store.call(low, {}, spare | drawn)
    store.facts += (substitute(in_range(d), {**during, d: spare[d]}) for d in low.draws)
    right += [
        close(substitute(value, known), substitute(member.terms[0], during), error_of(member))
        for member, value in zip(served(low, simulator.direct), routine.values, strict=True)
    ]
    for guard, draw, parameters in laws:
        real = [substitute(term, during) for term in law_of(draw).parameters]
        right.append(implies(guard, _same(parameters, real)))
    for memory, value in zip(simulator.memory, routine.updates, strict=True):
        store.write(memory.symbol, {}, substitute(value, known))

    keys = (key for cell in cells.values() for key in cell.keys)
    anywhere = {s: store.unknown(s) for s in symbols_of((*simulator.invariant, *keys), Role.QUERY)}

    def instances(query: Terms, *, after: bool) -> Iterator[Term]:
        read = store.now if after else store.before
        for formula in simulator.invariant:
            values = {name: read(name, query) for name in symbols_of([formula], Role.CELL)}
            yield substitute(formula, {**query, **values})

    kept = tuple(instances(anywhere, after=True))
    assumed = [each for query in (*queries, anywhere) for each in instances(query, after=False)]
    premises = dict.fromkeys((*assumed, *store.facts, substitute(low.is_open, during)))
    return Induction(tuple(premises), conjoin(affordable), conjoin(right), kept)
