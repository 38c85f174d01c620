"""The stored form of the evidence about random answers. What is read is for the kernel to judge."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Protocol

from ..core.evidence import ChanceProof, ChanceRefutation, Query, Witness
from ..core.evidence.chance import (
    Ask,
    Batch,
    Coupling,
    Divergence,
    Event,
    Match,
    Matrix,
    Measure,
    Probe,
    Simulation,
    Strategy,
    Wager,
)
from ..core.shapes import Shape
from ..core.sorts import BOOL, REAL, Sort
from ..core.terms import Role, Symbol, Term
from ..core.worlds import Structure, Value
from ..kernel.chance.couplings import coupled
from ..kernel.chance.probes import as_variables
from ..kernel.chance.sources import source_at, sources
from .fields import Field
from .read_evidence import EvidenceReader, read_structure, read_world
from .read_terms import Vocabulary

Json = dict[str, Any]


class Writer(Protocol):
    def symbol(self, symbol: Symbol) -> int: ...
    def term(self, root: Term) -> int: ...
    def value(self, value: Value, sort: Sort) -> Any: ...
    def values(self, values: Mapping[Symbol, Value]) -> Json: ...
    def patterns(self, terms: Mapping[Symbol, Term]) -> Json: ...
    def structure(self, structure: Structure) -> Json: ...
    def witness(self, witness: Witness, low: Shape, high: Shape) -> list[Json]: ...


def written(out: Writer, low: Shape, high: Shape, found: ChanceProof | ChanceRefutation) -> Json:
    """Under the key that names its kind."""
    if isinstance(found, Simulation):
        return {"simulation": [_strategy(out, low, high, each) for each in found.strategies]}
    assert isinstance(found, Divergence | Wager)
    data: Json = {
        "structure": out.structure(found.structure),
        "probes": [[p.source, out.values(p.query), p.times] for p in found.probes],
        "blind": list(found.blind),
    }
    if isinstance(found, Wager):
        data["worlds"] = list(map(out.values, found.worlds))
        data["weights"], *data["gains"] = _numbers(out, (found.weights, *found.gains))
        return {"wager": data}
    data |= {"actual": out.values(found.actual), "other": out.values(found.other)}
    data["measure"] = str(found.measure)
    if event := found.event:
        draws = _drawn(low, found.probes[0], event.member)
        data["event"] = {
            "member": event.member,
            "answer": out.symbol(event.answer),
            "test": out.term(event.test),
            "centre": [
                out.value(v, draw.sort) for v, draw in zip(event.centre, draws, strict=True)
            ],
            "radius": out.value(event.radius, REAL),
        }
    return {"divergence": data}


def _drawn(low: Shape, probe: Probe, member: int) -> list[Symbol]:
    own = source_at(sources(low), probe.source).members[member : member + 1]
    return list(as_variables([term for each in own for term in each.terms]))


def _numbers(out: Writer, rows: tuple[tuple[Value, ...], ...]) -> list[list[Any]]:
    return [[out.value(entry, REAL) for entry in row] for row in rows]


def _strategy(out: Writer, low: Shape, high: Shape, found: Strategy) -> Json:
    if isinstance(found, Matrix):
        sorts = [signal.sort for signal in found.signals]
        return {
            "serves": list(map(list, found.serves)),
            "runs": found.runs,
            "asks": list(map(list, found.asks)),
            "signals": list(map(out.term, found.signals)),
            "situations": [list(map(out.value, each, sorts)) for each in found.situations],
            "rows": _numbers(out, found.rows),
        }
    pair = coupled(sources(low)[found.source], sources(high), found.asks, found.matches)
    return {
        "source": found.source,
        "runs": found.runs,
        "asks": [
            {
                "source": ask.source,
                "times": ask.times,
                "query": out.patterns(dict(ask.query)),
                "scales": [[member, out.value(scale, REAL)] for member, scale in ask.scales],
            }
            for ask in found.asks
        ],
        "matches": list(map(list, found.matches)),
        "witness": out.witness(found.witness, pair.low, pair.high),
    }


class ChanceReader:
    def __init__(self, words: Vocabulary, low: Shape, high: Shape) -> None:
        self._words, self._low, self._high = words, low, high

    def simulation(self, field: Field) -> Simulation:
        return Simulation(field.each(self._strategy))

    def _strategy(self, field: Field) -> Strategy:
        return self._matrix(field) if "rows" in field.entries() else self._coupling(field)

    def _matrix(self, field: Field) -> Matrix:
        keys = ("serves", "runs", "asks", "signals", "situations", "rows")
        serves, runs, asks, signals, situations, rows = field.record(*keys)
        terms, value = signals.each(self._words.term), self._words.value

        def situation(row: Field) -> tuple[Value, ...]:
            pairs = zip(row.items(len(terms)), terms, strict=True)
            return tuple(value(entry, term.sort, {}) for entry, term in pairs)

        return Matrix(
            serves.each(lambda each: Batch(*_naturals(each, 2))),
            runs.optional(Field.natural),
            asks.each(lambda each: Batch(*_naturals(each, 2))),
            terms,
            situations.each(situation),
            rows.each(lambda row: row.each(lambda entry: value(entry, REAL, {}))),
        )

    def _coupling(self, field: Field) -> Coupling:
        keys = ("source", "runs", "asks", "matches", "witness")
        source, runs, listed, matched, witness = field.record(*keys)
        asks, matches = listed.each(self._ask), matched.each(lambda m: Match(*_naturals(m, 3)))
        low = source.entry_of(sources(self._low), "source of the lower side")
        pair = coupled(low, sources(self._high), asks, matches)
        plain = EvidenceReader(self._words, pair.low, pair.high).witness(witness)
        return Coupling(source.natural(), runs.optional(Field.natural), asks, matches, plain)

    def _ask(self, field: Field) -> Ask:
        source, times, query, scales = field.record("source", "times", "query", "scales")
        asked: Query = tuple(
            (variable, self._words.term(entry, variable.sort))
            for name, entry in sorted(query.entries().items())
            for variable in [self._words.own(name, entry, Role.QUERY)]
        )
        pairs = (each.items(2) for each in scales.items())
        scaled = tuple((member.natural(), _fraction(scale)) for member, scale in pairs)
        return Ask(source.natural(), times.natural(), asked, scaled)

    def divergence(self, field: Field) -> Divergence:
        keys = ("structure", "probes", "blind", "actual", "other", "measure")
        shared, listed, blind, actual, other, measure, event = field.record_with(*keys, event=None)
        structure = read_structure(self._words, shared)
        probes = self._probes(listed, structure)
        return Divergence(
            structure,
            read_world(self._words, actual, structure),
            read_world(self._words, other, structure),
            measure.member_of(Measure),
            probes,
            blind.each(Field.natural),
            event.optional(lambda each: self._event(each, probes[0])),
        )

    def _event(self, field: Field, probe: Probe) -> Event:
        keys = ("member", "answer", "test", "centre", "radius")
        member, answer, test, centre, radius = field.record(*keys)
        words, draws = self._words, _drawn(self._low, probe, member.natural())
        entries = zip(centre.items(len(draws)), draws, strict=True)
        return Event(
            member.natural(),
            words.symbol(answer, Role.ANSWER),
            words.term(test, BOOL),
            tuple(words.value(entry, draw.sort, {}) for entry, draw in entries),
            _fraction(radius),
        )

    def wager(self, field: Field) -> Wager:
        keys = ("structure", "probes", "blind", "worlds", "weights", "gains")
        shared, probes, blind, worlds, weights, gains = field.record(*keys)
        structure = read_structure(self._words, shared)
        return Wager(
            structure,
            worlds.each(lambda each: read_world(self._words, each, structure)),
            self._probes(probes, structure),
            weights.each(_fraction),
            gains.each(lambda row: row.each(_fraction)),
            blind.each(Field.natural),
        )

    def _probes(self, field: Field, structure: Structure) -> tuple[Probe, ...]:
        def probe(entry: Field) -> Probe:
            source, query, times = entry.items(3)
            asked = {
                variable: self._words.value(value, variable.sort, structure.sizes)
                for name, value in query.entries().items()
                for variable in [self._words.own(name, value, Role.QUERY)]
            }
            return Probe(source.natural(), asked, times.optional(Field.natural))

        if not field.items():
            field.refuse("expected at least one call to the lower side")
        return field.each(probe)


def _naturals(field: Field, count: int) -> list[int]:
    return list(map(Field.natural, field.items(count)))


def _fraction(field: Field) -> Fraction:
    return Fraction(field.number())
