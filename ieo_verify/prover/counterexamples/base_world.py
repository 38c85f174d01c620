"""A world that meets the assumptions. It fills in the parts of a spec that a claim leaves alone."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...core.errors import Diagnostic, InputError
from ...core.formulas import conjoin, negate
from ...core.sorts import BOOL, Uninterpreted, join
from ...core.spec import Assumption, Spec
from ...core.terms import HIDDEN, TRUE, Function, Op, Role, Term, subterms, var
from ...core.traversal import functions_of, is_ground
from ...core.worlds import Structure, Table, World, parameters_of
from ...kernel.errors import Rejected
from ...kernel.evaluate import constant
from ...kernel.replay import admits
from ...logic.knowledge import assumed, twin
from ...logic.obligations import Obligation, of_residual
from ...smt.effort import Effort
from ...smt.models import LADDER, Pins, models
from ...smt.read_model import Model
from ...smt.validity import Validity

Background = tuple[Structure, World]


def accepted(validity: Validity, effort: Effort, check: Callable[[], Iterable[Term]]) -> bool:
    """Whether a check of the kernel passes, and what it leaves for the solver holds."""
    try:
        return validity.holds(map(of_residual, check()), effort)
    except Rejected:
        return False


def find_background(validity: Validity) -> Background | None:
    """A world that the kernel admits, or None. Raises InputError if there can be none."""
    spec = validity.spec
    formulas = assumed(spec.assumptions)

    def admitted(model: Model) -> Background | None:
        structure, world = split(model, None)
        passed = accepted(validity, Effort(), lambda: admits(spec, structure, world))
        return (structure, world) if passed else None

    agreeable = {f: Table({}, TRUE) for f in functions_of(formulas) if f.result == BOOL}
    plain = (Model({}, {}, {}), Model({}, agreeable, {}))
    ladder = [(1, 1), (2, 2)]
    small = (
        m
        for pins in templates(formulas)
        for m in models(validity.solver, Effort(), formulas, pins, ladder)
    )
    if found := next(filter(None, map(admitted, itertools.chain(plain, small))), None):
        return found
    if _clash(validity, spec.assumptions):
        raise InputError(_contradiction(validity, spec))
    for pins in templates(formulas):
        larger = models(validity.solver, Effort(), formulas, pins, LADDER[2:])
        if found := next(filter(None, map(admitted, larger)), None):
            return found
    return None


def templates(formulas: Sequence[Term]) -> Iterator[Pins]:
    """The identity for functions of numbers that something is said of everywhere; then no pins.

    z3 cannot find an injective or an increasing function by itself.
    """
    tables = {}
    for term in subterms(*formulas):
        if term.op is Op.APPLY and not isinstance(term.sort, Uninterpreted) and term.sort != BOOL:
            pairs = zip(term.args, parameters_of(term.ref), strict=True)
            same = [
                s for arg, s in pairs if not is_ground(arg) and join(s.sort, term.sort) == term.sort
            ]
            if same:
                tables[term.ref] = Table({}, var(same[0]))
    if tables:
        yield Pins(tables=tables)
    yield Pins()


def _clash(validity: Validity, assumptions: Sequence[Assumption]) -> bool:
    formulas = assumed(assumptions)
    # An obligation sees the premises that are connected to its goal, so deny them all there.
    return validity.holds([Obligation("a contradiction", (), negate(conjoin(formulas)))], Effort())


def _contradiction(validity: Validity, spec: Spec) -> Diagnostic:
    """Names a few assumptions that clash, none of which can be left out."""
    core, size = list(spec.assumptions), len(spec.assumptions)
    while size := size // 2 if size > 1 else 0:
        start = len(core)
        while start > 0:
            start = max(0, start - size)
            rest = core[:start] + core[start + size :]
            if _clash(validity, rest):
                core = rest
    *others, last = core
    places = ", ".join(
        f"line {a.span.line}" if a.span.file == last.span.file else f"{a.span.file}:{a.span.line}"
        for a in others
    )
    company = f"together with {places}, " if others else ""
    return Diagnostic(
        f"{company}this assumption admits no world, so every domination would hold",
        last.span,
        "remove or weaken " + " or ".join(f"`{a.text}` (line {a.span.line})" for a in core),
    )


def split(model: Model, background: Background | None, world: int = 0) -> Background:
    """The model's structure and one of its worlds, with the background for what it leaves out."""
    structure, values = background or (Structure(), {})
    tables = {function: _extended(table, function) for function, table in structure.tables.items()}
    sizes = {**structure.sizes, **model.sizes}
    own = {s: v for s, v in model.values.items() if s.role is Role.PUBLIC}
    hidden = {
        twin(s, 0): v for s, v in model.values.items() if s.role in HIDDEN and s.copy == world
    }
    return Structure(sizes, {**tables, **model.tables}, {**structure.publics, **own}), {
        **values,
        **hidden,
    }


def _extended(table: Table, function: Function) -> Table:
    """A constant table stays constant when its sorts grow."""
    values = list(table.rows.values())
    if table.otherwise is None and values and all(value == values[0] for value in values):
        return Table({}, constant(values[0], function.result))
    return table
