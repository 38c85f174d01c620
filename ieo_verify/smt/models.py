"""Small models of formulas, from z3. They are proposals, for the kernel to replay."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

from ..core.formulas import conjoin, conjuncts, disjoin, equal, forall, implies
from ..core.runs import aligned, has_entries
from ..core.sorts import BOOL, INT, Sort, Uninterpreted
from ..core.terms import (
    FALSE,
    Function,
    Op,
    Role,
    Symbol,
    Term,
    build,
    literal,
    make,
    subterms,
    var,
)
from ..core.traversal import substitute, symbols_of, transform
from ..core.worlds import Structure, Table, Value, default, parameters_of
from ..kernel.errors import Undecided
from ..kernel.evaluate import constant, evaluate
from ..lemmas.attempts import flatten, softmaxed
from ..lemmas.facts import premise
from ..lemmas.instances import expand, finite_instances, finite_values, skolemise
from ..lemmas.layouts import Layout, layouts
from ..lemmas.normal import Normaliser
from ..logic.axioms import within
from ..logic.flatten import TooLarge
from ..logic.lemmas import for_all_values
from ..logic.smtlib import Script
from .effort import Effort, Level
from .read_model import Extraction, Model
from .solver import Outcome, Solver

LADDER = ((1, 2), (2, 2), (2, 3), (3, 5), (6, 10))
"""The most elements to try, in a sort that queries range over and in any other."""

_MOST_WRITTEN = {Level.STEADY: 64, Level.FULL: 256}
"""The longest vectors whose entries are all left free, once a few stretches have not served."""


@dataclass(frozen=True)
class Pins:
    """What a model is to have, whatever else it has. `sizes` are exact."""

    sizes: Mapping[str, int] = field(default_factory=dict)
    tables: Mapping[Function, Table] = field(default_factory=dict)
    values: Mapping[Symbol, Value] = field(default_factory=dict)


def models(
    solver: Solver,
    effort: Effort,
    formulas: Sequence[Term],
    pins: Pins = Pins(),
    ladder: Iterable[tuple[int, int]] = LADDER,
    queries: Container[str] = (),
) -> Iterator[Model]:
    """Models of the formulas, smallest first: a few for each rung of the ladder that has any.

    `queries` names the query variables, bound or not.
    """
    stand_ins = StandIns()
    pinned = skolemise(_with_pins(formula, pins, stand_ins) for formula in formulas)
    asked = {t.sort for t in subterms(*formulas) if t.op is Op.SYMBOL and t.ref.name in queries}
    seen: set[tuple[Term, ...]] = set()
    for few, many in ladder:
        scope = _Scope(pins.sizes, asked, few, many)
        finite = scope.restrict(pinned)
        if finite is None or finite in seen:
            continue
        seen.add(finite)
        if FALSE in finite:
            continue
        for layout in layouts(finite, _MOST_WRITTEN.get(effort.level, 0)):
            for by_shares in (True, False) if softmaxed(finite) else (False,):
                outcome, found = _solved(solver, effort, finite, layout, by_shares, stand_ins)
                with suppress(Undecided):
                    yield from (scope.completed(model, pins) for model in found)
                if outcome is Outcome.TIMEOUT:
                    return
                if outcome is Outcome.UNSAT:
                    break


def _solved(
    solver: Solver,
    effort: Effort,
    formulas: Sequence[Term],
    layout: Layout,
    by_shares: bool,
    stand_ins: StandIns,
) -> tuple[Outcome, Iterable[Model]]:
    quantified = any(term.op is Op.FORALL for term in subterms(*formulas))
    flattening = layout.flattening(quantified=quantified)
    try:
        extraction = Extraction(formulas, layout, flattening, stand_ins.exact)
        wanted = premise(layout.restricted(conjoin([*formulas, *extraction.probes])))
        flat = conjuncts(flatten(wanted, flattening, by_shares=by_shares).formula)
        stated = list(map(for_all_values, flat))
        script = Script(stated, extraction.terms, quantified=quantified, numbered=True)
    except (TooLarge, Undecided):
        return Outcome.UNKNOWN, ()
    outcome, reply = solver.check(script.text, effort, extraction.questions(script))
    return outcome, extraction.models(script, reply) if outcome is Outcome.SAT else ()


def table_term(
    table: Table, function: Function, args: Sequence[Term], write: Callable[[Value, Sort], Term]
) -> Term:
    """The function's value at the arguments, by cases."""
    result = write(default(function.result), function.result)
    if table.otherwise is not None:
        result = substitute(table.otherwise, dict(zip(parameters_of(function), args, strict=True)))
    for row, value in reversed(list(table.rows.items())):
        entries = map(write, row, function.parameters)
        matches = conjoin(equal(arg, entry) for arg, entry in zip(args, entries, strict=True))
        result = make(Op.IF, (matches, write(value, function.result), result), function.result)
    return result


class StandIns:
    """Writes values as terms, with a close rational for each irrational, which z3 cannot take."""

    def __init__(self) -> None:
        self.exact: dict[Value, Value] = {}

    def write(self, value: Value, sort: Sort) -> Term:
        return self.rational(constant(value, sort))

    def rational(self, term: Term) -> Term:
        def round_logs(node: Term) -> Term:
            if node.op not in (Op.LOG, Op.EXP, Op.ROOT) or node.free:
                return node
            return literal(Fraction(round(float(evaluate(node, Structure(), {})) * 2**30), 2**30))

        rounded = transform(term, round_logs)
        if rounded is not term and not term.free:
            pairs = (evaluate(each, Structure(), {}) for each in (rounded, term))
            vectors = [value if has_entries(value) else (value,) for value in pairs]
            self.exact.update((near.value, exact.value) for near, exact in aligned(vectors))
        return rounded


def _with_pins(formula: Term, pins: Pins, stand_ins: StandIns) -> Term:
    def look_up(term: Term) -> Term:
        if term.op is not Op.APPLY or term.ref not in pins.tables:
            return term
        table = pins.tables[term.ref]
        table = Table(table.rows, table.otherwise and stand_ins.rational(table.otherwise))
        return table_term(table, term.ref, term.args, stand_ins.write)

    single = (s for s in formula.free if s in pins.values and s.role is not Role.DECOYS)
    formula = substitute(formula, {s: stand_ins.write(pins.values[s], s.sort) for s in single})
    return transform(formula, look_up) if pins.tables else formula


class _Scope:
    """A bound on each uninterpreted sort and each set of decoys. z3 picks the sizes within it."""

    def __init__(self, exact: Mapping[str, int], asked: set[Sort], few: int, many: int) -> None:
        self._exact = exact
        self._asked = asked
        self._few = few
        self._many = many
        self._slots: dict[Symbol, list[tuple[Term, Term]]] = {}
        self._sorts: dict[Uninterpreted, None] = {}

    def restrict(self, formulas: Sequence[Term]) -> tuple[Term, ...] | None:
        """The formulas in normal form, with no quantifier over those sorts; None if too long."""
        normal = Normaliser()
        finite = [normal(expand(transform(f, self._listed), self._instances)) for f in formulas]
        ranges: list[Term] = []
        for term in subterms(*finite):
            if term.op is Op.FORALL and isinstance(term.ref.sort, Uninterpreted):
                return None
            if isinstance(term.sort, Uninterpreted) and term.op is Op.VALUE:
                ranges.append(build(Op.LT, literal(term.ref), self._size(term.sort)))
            elif isinstance(term.sort, Uninterpreted) and term.op in (Op.SYMBOL, Op.APPLY):
                inside = within(make(Op.CAST, (term,), INT), self._size(term.sort))
                ranges.append(forall(symbols_of([term], Role.BOUND), inside))
        for sort in self._sorts:
            size = self._size(sort)
            ranges += (
                build(Op.LE, literal(1), size),
                build(Op.LE, size, literal(self._most(sort))),
            )
        return conjuncts(conjoin([*finite, *map(normal, ranges)]))

    def _most(self, sort: Uninterpreted) -> int:
        return self._exact.get(sort.name) or (self._few if sort in self._asked else self._many)

    def _size(self, sort: Uninterpreted) -> Term:
        self._sorts[sort] = None
        if sort.name in self._exact or self._most(sort) == 1:
            return literal(self._most(sort))
        return var(Symbol(f"size of {sort.name}", INT, Role.ARBITRARY))

    def _instances(self, bound: Symbol, body: Term) -> Iterable[Term] | None:
        sort = bound.sort
        if not isinstance(sort, Uninterpreted):
            return finite_instances(bound, body)
        return (
            implies(
                build(Op.LT, literal(e), self._size(sort)),
                substitute(body, {bound: literal(e, sort)}),
            )
            for e in range(self._most(sort))
        )

    def _listed(self, term: Term) -> Term:
        """Membership in `decoys`, through slots that are each filled or not."""
        if term.op is not Op.HAS:
            return term
        decoys = term.args[0].ref
        if decoys not in self._slots:

            def slot(kind: str, number: int, sort: Sort) -> Term:
                return var(
                    Symbol(f"{kind} {number} of {decoys.name}", sort, Role.ARBITRARY, decoys.copy)
                )

            values = finite_values(decoys.sort) or [
                slot("value", i, decoys.sort) for i in range(self._many)
            ]
            self._slots[decoys] = [(slot("has", i, BOOL), value) for i, value in enumerate(values)]
        return disjoin(
            conjoin([used, equal(term.args[1], value)]) for used, value in self._slots[decoys]
        )

    def completed(self, model: Model, pins: Pins) -> Model:
        def value(term: Term) -> Value:
            return evaluate(term, Structure(), model.values)

        decoys = {
            symbol: tuple(dict.fromkeys(value(member) for used, member in slots if value(used)))
            for symbol, slots in self._slots.items()
        }
        sizes = {sort.name: value(self._size(sort)) for sort in self._sorts}
        tables = {**model.tables, **pins.tables}
        return Model({**sizes, **pins.sizes}, tables, {**model.values, **decoys, **pins.values})
