"""A counterexample for one spec, proposed for the same spec with longer vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from ...core.evidence import Counterexample
from ...core.runs import Entries, extremes, from_runs, runs_of
from ...core.shapes import Member
from ...core.sorts import REAL, Sort, Vector
from ...core.spec import Spec
from ...core.terms import Function, Op, Role, Symbol, Term, make
from ...core.worlds import Structure, Table, Value
from ...kernel.errors import Undecided
from ...kernel.evaluate import constant, evaluate

_NEGLIGIBLE = 12  # a logit this far under the greatest has a probability below 0.00001

Filler = Callable[[Entries], Value]

# No new entry outranks an old one. The first two follow a shift of the vector, and the last is
# the same in both worlds.
_FILLERS: tuple[Filler, ...] = (
    lambda vector: min(extremes(vector)),
    lambda vector: min(max(extremes(vector)) - _NEGLIGIBLE, *extremes(vector)),
    lambda vector: min(-_NEGLIGIBLE, *extremes(vector)),
)


def padded(found: Counterexample, member: Member, spec: Spec) -> Iterator[Counterexample]:
    """`member` is what `found.member` is in `spec`."""
    for filler in _FILLERS:
        with suppress(Undecided):
            yield _Padding(spec, filler).counterexample(found, member)


class _Padding:
    def __init__(self, spec: Spec, filler: Filler) -> None:
        self._spec, self._filler = spec, filler

    def counterexample(self, found: Counterexample, member: Member) -> Counterexample:
        old, functions = found.structure, self._spec.functions
        tables = {
            functions[function.name]: self._table(table, functions[function.name], old)
            for function, table in old.tables.items()
        }
        return replace(
            found,
            structure=replace(old, tables=tables, publics=self._values(old.publics)),
            actual=self._values(found.actual),
            other=self._values(found.other),
            query=self._values(found.query),
            member=member,
        )

    def _values(self, values: Mapping[Symbol, Value]) -> dict[Symbol, Value]:
        return {
            new: tuple(self._value(each, new.sort) for each in value)
            if new.role is Role.DECOYS
            else self._value(value, new.sort)
            for old, value in values.items()
            if (new := self._spec.symbols.get(old.name))  # a search may leave symbols of its own
        }

    def _value(self, value: Value, sort: Sort) -> Value:
        if not isinstance(sort, Vector) or len(value) >= sort.length:
            return value
        filler = self._filler(value) if sort.item == REAL else value[-1]
        return from_runs([*runs_of(value), (filler, sort.length - len(value))])

    def _table(self, table: Table, function: Function, structure: Structure) -> Table:
        rows = {
            tuple(map(self._value, row, function.parameters)): self._value(value, function.result)
            for row, value in table.rows.items()
        }
        return Table(
            rows, table.otherwise and self._term(table.otherwise, function.result, structure)
        )

    def _term(self, term: Term, sort: Sort, structure: Structure) -> Term:
        """Cases of constants are padded. The gate refuses any other vector, by its length."""
        if not isinstance(sort, Vector):
            return term
        if not term.free:
            return constant(self._value(evaluate(term, structure, {}), sort), sort)
        if term.op is Op.IF:
            condition, *branches = term.args
            return make(
                Op.IF, (condition, *(self._term(b, sort, structure) for b in branches)), sort
            )
        return term
