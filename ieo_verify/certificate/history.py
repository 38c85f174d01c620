"""The stored forms of simulators and strategies. Whether they show anything is for the gate."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ..core.evidence import StatefulSimulator, Witness
from ..core.evidence.history import Memory, Move, Request, Routine, UserStrategy, Values
from ..core.shapes import Ordered, Shape, members
from ..core.spec import Spec
from ..core.terms import Role, Symbol, Term
from ..core.worlds import Structure
from ..kernel.history.machines import machines
from .fields import Field
from .read_evidence import EvidenceReader, read_structure, read_values, read_world
from .read_terms import Vocabulary

Json = dict[str, Any]
T = TypeVar("T")


class Writer(Protocol):
    def symbol(self, symbol: Symbol) -> int: ...
    def term(self, root: Term) -> int: ...
    def patterns(self, terms: Mapping[Symbol, Term]) -> Json: ...
    def values(self, values: Values) -> Json: ...
    def structure(self, structure: Structure) -> Json: ...
    def witness(self, witness: Witness, low: Shape, high: Shape) -> list[Json]: ...


def _free(spec: Spec, high: Shape) -> Shape:
    """What a simulator's `witness` reads."""
    found = machines(spec.cells, high, low=False)
    return Ordered(found[0].members if found else ())


def simulator_data(
    write: Writer, spec: Spec, found: StatefulSimulator, low: Shape, high: Shape
) -> Json:
    def terms(each: tuple[Term, ...]) -> list[int]:
        return list(map(write.term, each))

    def request(made: Request) -> Json:
        return {
            "machine": made.machine,
            "guard": write.term(made.guard),
            "query": write.patterns(made.query),
            "coupled": {own.name: theirs.name for own, theirs in made.coupled.items()},
        }

    return {
        "direct": list(map(members(low).index, found.direct)),
        "witness": write.witness(found.witness, Ordered(found.direct), _free(spec, high)),
        "memory": [
            {"symbol": write.symbol(symbol), "keys": terms(keys), "initial": write.term(initial)}
            for symbol, keys, initial in found.memory
        ],
        "routines": [
            {
                "machine": routine.machine,
                "draws": {draw.name: terms(given) for draw, given in routine.draws.items()},
                "requests": list(map(request, routine.requests)),
                "values": terms(routine.values),
                "updates": terms(routine.updates),
            }
            for routine in found.routines
        ],
        "invariant": terms(found.invariant),
    }


def strategy_data(write: Writer, found: UserStrategy) -> Json:
    def move(made: Move) -> Json:
        query, then = write.values(made.query), list(map(move, made.then))
        return {"machine": made.machine, "query": query, "times": made.times, "then": then}

    return {
        "structure": write.structure(found.structure),
        "worlds": list(map(write.values, found.worlds)),
        "moves": list(map(move, found.moves)),
        "silent": list(found.silent),
        "listed": [
            {"machine": index, "queries": list(map(write.values, queries))}
            for index, queries in found.listed.items()
        ],
        "caps": write.patterns(found.caps),
    }


@dataclass(frozen=True)
class HistoryReader:
    words: Vocabulary
    low: Shape
    high: Shape

    def _named(self, field: Field, role: Role, read: Callable[[Field], T]) -> dict[Symbol, T]:
        return {self.words.own(name, at, role): read(at) for name, at in field.entries().items()}

    def _terms(self, field: Field) -> tuple[Term, ...]:
        return field.each(self.words.term)

    def simulator(self, field: Field) -> StatefulSimulator:
        keys = ("direct", "witness", "memory", "routines", "invariant")
        numbers, witness, memory, routines, invariant = field.record(*keys)
        own = members(self.low)
        direct = numbers.each(lambda each: each.entry_of(own, "member of the lower side"))
        plain = EvidenceReader(self.words, Ordered(direct), _free(self.words.spec, self.high))
        return StatefulSimulator(
            direct,
            plain.witness(witness),
            memory.each(self._memory),
            routines.each(self._routine),
            self._terms(invariant),
        )

    def _memory(self, field: Field) -> Memory:
        symbol, keys, initial = field.record("symbol", "keys", "initial")
        return Memory(self.words.symbol(symbol), self._terms(keys), self.words.term(initial))

    def _routine(self, field: Field) -> Routine:
        keys = ("machine", "draws", "requests", "values", "updates")
        machine, draws, requests, values, updates = field.record(*keys)
        return Routine(
            machine.natural(),
            self._named(draws, Role.DRAW, self._terms),
            requests.each(self._request),
            self._terms(values),
            self._terms(updates),
        )

    def _request(self, field: Field) -> Request:
        machine, guard, query, coupled = field.record("machine", "guard", "query", "coupled")
        high = machine.entry_of(machines(self.words.spec.cells, self.high, low=False), "machine")
        theirs = {draw.name: draw for draw in high.draws}
        return Request(
            machine.natural(),
            self.words.term(guard),
            self._named(query, Role.QUERY, self.words.term),
            self._named(coupled, Role.DRAW, lambda at: at.named_in(theirs, "draw of the call")),
        )

    def strategy(self, field: Field) -> UserStrategy:
        keys = ("structure", "worlds", "moves", "silent", "listed", "caps")
        shared, worlds, moves, silent, listed, caps = field.record(*keys)
        structure = read_structure(self.words, shared)

        def query(at: Field) -> Values:
            return read_values(self.words, at, structure.sizes, Role.QUERY)

        def move(at: Field) -> Move:
            machine, asked, times, then = at.record("machine", "query", "times", "then")
            return Move(machine.natural(), query(asked), times.natural(), then.each(move))

        lists = (each.record("machine", "queries") for each in listed.items())
        return UserStrategy(
            structure,
            worlds.each(lambda each: read_world(self.words, each, structure)),
            moves.each(move),
            silent.each(Field.natural),
            {machine.natural(): queries.each(query) for machine, queries in lists},
            self._named(caps, Role.CELL, self.words.term),
        )
