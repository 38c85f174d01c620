"""The queries that a loop may make: they point at its index, or have a knob to turn, or both."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping

from ...core.shapes import queries_of
from ...core.sorts import INT, REAL, Vector, is_numeric, item_of
from ...core.terms import Op, Symbol, Term, build, is_vector, literal, onehot, subterms, var
from ...logic.axioms import at
from ...logic.flatten import ONE, ZERO, less
from ..reductions.algebra.rewriting import any_value
from .bounds import greatest
from .rounds import INDEX, Probe, Round, Source
from .thresholds import knob_for, knobs_in

_MOST_PROBES = 24  # of one kind


def turning(start: Round, source: Source) -> Iterator[Probe]:
    """With the knob for one number."""
    for knob in (variable for variable in source.variables if variable.sort in (INT, REAL)):
        yield from filter(knobs_in, _probes(start, source, {knob: [knob_for(knob.sort)]}))


def pointing(start: Round, source: Source, over: Vector) -> Iterator[Probe]:
    """At the index: as a number, as a unit vector, or by lifting its entry above the others."""
    own, first = onehot(INDEX, over), onehot(ZERO, over)
    lift = lift_for(start, source, over)

    def values(variable: Symbol) -> list[Term]:
        if variable.sort == REAL:
            return [lift, ONE, ZERO] if lift else [ONE, ZERO]
        if not _is_like(variable, over):
            return _as_number(variable)
        if not is_numeric(variable.sort):
            return [less(ZERO, own)]
        if lift is None:
            return [own]
        # Second place, behind entry 0; the same with no entry beyond ±lift; and first place.
        behind = _plus(_times(literal(2 * lift.ref), first), _times(lift, own))
        seconds = [behind, build(Op.SUB, behind, lift)] if _looks_past_first(source) else []
        return [_upwards(start, source, variable, t) for t in (*seconds, _times(lift, own), own)]

    return (
        probe
        for probe in _probes(start, source, {v: values(v) for v in source.variables})
        if _points(probe)
    )


def pointing_and_turning(start: Round, source: Source, over: Vector) -> Iterator[Probe]:
    own, first = onehot(INDEX, over), onehot(ZERO, over)
    lift, knob = lift_for(start, source, over), knob_for(REAL)

    def values(variable: Symbol) -> list[Term]:
        if variable.sort == REAL:
            return [knob, ONE, ZERO]
        if not _is_like(variable, over) or not is_numeric(variable.sort):
            return _as_number(variable) + [knob_for(INT)] * (variable.sort == INT)
        if item_of(variable.sort) == INT:
            return [own]
        if lift is None:
            return [own, _times(knob, own)]
        # Entry 0 wins ties, so it needs no more than the spread to be ahead of the rest.
        spread = literal(lift.ref - 1)
        against = _plus(_times(spread, first), _times(_plus(spread, knob), own))
        return [_upwards(start, source, variable, against), _times(knob, own)]

    probes = _probes(start, source, {v: values(v) for v in source.variables})
    # An answer with an entry for each index needs no pointing.
    whole = any(_is_like(term, over) for term in source.terms)
    return (probe for probe in probes if (whole or _points(probe)) and len(knobs_in(probe)) == 1)


def at_rest(probe: Probe) -> Probe:
    """The same query, pointing nowhere."""
    return {
        variable: any_value(variable.sort) if INDEX.ref in term.free else term
        for variable, term in probe.items()
    }


def without_first(vector: Term) -> Term:
    """With 0 for its first entry."""
    assert isinstance(vector.sort, Vector)
    return build(Op.SUB, vector, _times(at(vector, ZERO), onehot(ZERO, vector.sort)))


def _probes(start: Round, source: Source, values: Mapping[Symbol, list[Term]]) -> Iterator[Probe]:
    """A variable that gets no values is Low's own, or else as plain as can be."""
    own = queries_of(start.problem.low)

    def options(variable: Symbol) -> list[Term]:
        found = values.get(variable)
        plain = [any_value(variable.sort), *[ONE] * (variable.sort in (INT, REAL))]
        mine = [var(variable)] * (variable in own)
        if found:
            return [*found, *mine]
        return [*mine, *plain] if is_numeric(variable.sort) or not mine else mine

    choices = itertools.product(*map(options, source.variables))
    for choice in itertools.islice(choices, _MOST_PROBES):
        yield dict(zip(source.variables, choice, strict=True))


def lift_for(start: Round, source: Source, over: Vector) -> Term | None:
    """If High ranks what a query moves: a whole number above the spread of the secret entries."""
    moving = {variable for variable in source.variables if is_numeric(variable.sort)}
    ranked = [t for t in subterms(*source.terms) if t.op in (Op.RANK, Op.MAX, Op.MIN, Op.ARGSORT)]
    moved = (term for term in subterms(*ranked) if term.free & moving and is_vector(term))
    still = (arg for term in moved for arg in term.args if arg.secret and not arg.free & moving)
    spreads = [
        greatest(start, build(Op.SUB, build(Op.MAX, vector), build(Op.MIN, vector)))
        for vector in dict.fromkeys(still)
        if _is_like(vector, over) and is_numeric(vector.sort)
    ]
    if not spreads or None in spreads:
        return None
    return literal(math.ceil(sum(filter(None, spreads))) + 1)


def _upwards(start: Round, source: Source, variable: Symbol, bias: Term) -> Term:
    """The opposite of the bias, if High subtracts it."""
    sums = (t for t in subterms(*source.terms) if t.op in (Op.ADD, Op.SUB) and t.secret)
    slopes = (start.normal.polynomial(start.normal(t)).get((var(variable),)) for t in sums)
    return build(Op.NEG, bias) if next(filter(None, slopes), 1) < 0 else bias


def _looks_past_first(source: Source) -> bool:
    terms = subterms(*source.terms)
    return any(t.op is Op.ARGSORT or (t.op is Op.RANK and t.args[1] is not ONE) for t in terms)


def _as_number(variable: Symbol) -> list[Term]:
    """Counted from 0 or from 1."""
    return [INDEX, _plus(INDEX, ONE)] if variable.sort == INT else []


def _is_like(thing: Symbol | Term, over: Vector) -> bool:
    return isinstance(thing.sort, Vector) and thing.sort.length == over.length


def _points(probe: Probe) -> bool:
    return any(INDEX.ref in term.free for term in probe.values())


def _plus(left: Term, right: Term) -> Term:
    return build(Op.ADD, left, right)


def _times(left: Term, right: Term) -> Term:
    return build(Op.MUL, left, right)
