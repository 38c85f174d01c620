"""Where High's answer turns on how a secret number compares with a number in the query."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ...core.evidence import Answer
from ...core.formulas import equal, negate
from ...core.sorts import BOOL, INT, REAL, Sort, is_numeric, join
from ...core.terms import Op, Role, Term, build, is_vector, subterms, var
from ...core.traversal import is_ground, substitute, symbols_of, transform
from ...lemmas.normal import Normaliser
from ...lemmas.polynomials import Polynomial, add, scale, written
from ...logic.axioms import at
from ...logic.flatten import ONE, ZERO, less
from ..reductions.algebra.rewriting import as_sort
from .rounds import INDEX, Probe, Round, Source, actual, named


def knob_for(sort: Sort) -> Term:
    """The number in a probe that a loop is free to choose."""
    return var(named("knob", sort))


def knobs_in(probe: Probe) -> list[Term]:
    return [var(s) for s in symbols_of(probe.values(), Role.ANSWER) if var(s) is not INDEX]


class Threshold(NamedTuple):
    """An answer may change where the knob is `slope * secret + offset`."""

    knob: Term
    secret: Term
    slope: Fraction
    offset: Polynomial

    def probe(self, probe: Probe, value: Polynomial, normal: Normaliser) -> Probe:
        """With the knob where it would be if the secret had this value."""
        place = add([scale(value, self.slope), self.offset])
        turned = {self.knob: as_sort(written(place), self.knob.sort) or self.knob}
        for term in subterms(*probe.values()):
            if term.op is Op.ADD and self.knob in term.args and not is_vector(term):
                others = (normal.polynomial(normal(t)) for t in term.args if t is not self.knob)
                tidy = written(add([*others, place]))
                turned[build(Op.ADD, *(turned.get(t, t) for t in term.args))] = tidy
        return {v: transform(term, lambda t: turned.get(t, t)) for v, term in probe.items()}


def thresholds(within: Round, source: Source, probe: Probe) -> list[Threshold]:
    normal, [knob] = within.normal, knobs_in(probe)
    forms = [normal(t) for answer in source.asked(probe) for t in within.entries(actual(answer))]
    turning = (t for t in subterms(*forms) if knob.ref in t.free and is_ground(t) and t.secret)
    gaps = (within.settled(gap)[0] for term in turning for gap in _gaps(term, knob, normal))
    found = filter(None, (_threshold(normal.polynomial(gap), knob) for gap in gaps))
    return list({(each.secret, each.slope): each for each in found}.values())


def _gaps(term: Term, knob: Term, normal: Normaliser) -> Iterator[Term]:
    """Numbers on whose sign the term may turn."""
    match term.op, term.args:
        case Op.LT | Op.LE | Op.EQ, [a, b] if a.sort in (INT, REAL) and b.sort in (INT, REAL):
            yield build(Op.SUB, a, b)
        case Op.ADD, _ if not is_vector(term):
            yield term
        case Op.RANK, [vector, _] if INDEX.ref in vector.free:
            yield build(Op.SUB, at(vector, INDEX), at(vector, ZERO))
            unmoved = normal(substitute(vector, {knob.ref: ZERO}))
            if INDEX.ref not in unmoved.free:
                yield build(Op.SUB, at(vector, INDEX), build(Op.MAX, unmoved))
        case Op.RANK, [vector, _]:
            yield build(Op.SUB, at(vector, ONE), at(vector, ZERO))


def _threshold(gap: Polynomial, knob: Term) -> Threshold | None:
    rest = {monomial: c for monomial, c in gap.items() if monomial != (knob,)}
    hidden = {m: c for m, c in rest.items() if any(factor.secret for factor in m)}
    if rest == gap or not hidden or any(knob.ref in factor.free for m in rest for factor in m):
        return None
    lead = max(hidden, key=lambda monomial: any(INDEX.ref in f.free for f in monomial))
    size, step = Fraction(hidden[lead]), Fraction(gap[knob,])
    offset = scale({m: c for m, c in rest.items() if m not in hidden}, -1 / step)
    return Threshold(knob, written(scale(hidden, 1 / size)), -size / step, offset)


def tests(within: Round, answers: Sequence[Answer]) -> Iterator[Term]:
    """Yes-or-no questions about the answers."""
    for answer in answers:
        terms = list(subterms(*answer.member.terms))
        branches = [b for term in terms if term.op is Op.IF for b in term.args[1:] if not b.free]
        values = dict.fromkeys([*[INDEX] * bool(within.over), *branches, ZERO])
        for reply in within.entries(var(answer.symbol)):
            questions = [reply]
            if reply.sort != BOOL:
                questions = [
                    equal(reply, value) for value in values if join(value.sort, reply.sort)
                ]
            if is_numeric(reply.sort) and any(term.op is Op.FLOOR for term in terms):
                questions.append(less(reply, ZERO))
            yield from itertools.chain(questions, map(negate, questions))
