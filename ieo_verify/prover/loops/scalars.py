"""Loops that find one secret number: by halving its interval, or by trying each value."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

from ...core.evidence import Collected, ForEach, Halving
from ...core.shapes import terms_of
from ...core.sorts import INT, REAL, Vector, is_numeric
from ...core.terms import (
    MOST_EVALUATIONS,
    Op,
    Term,
    build,
    is_vector,
    literal,
    onehot,
    subterms,
    var,
)
from ...core.tolerance import tolerance_of
from ...core.traversal import transform
from ...kernel.form import MOST_ROUNDS
from ...lemmas.normal import Normaliser
from ...lemmas.polynomials import Polynomial, add, constant_of, scale, written
from ...logic.axioms import rank
from ...logic.flatten import ONE, ZERO
from ...logic.knowledge import assumed
from ...logic.obligations import Truth, of_loop
from .bounds import interval
from .probes import turning, without_first
from .rounds import INDEX, Finding, Probe, Round, Source, named, read_by
from .thresholds import Threshold, tests, thresholds


def findings(start: Round, source: Source) -> Iterator[Finding]:
    for probe in turning(start, source):
        for threshold in thresholds(start, source, probe):
            loop = None
            for loop in halvings(start, source, probe, threshold):
                yield Finding(loop, {loop.meaning: var(loop.symbol)})
            if loop is None and threshold.secret.sort == INT:
                yield from itertools.islice(_scans(start, source, probe, threshold), 1)


def halvings(within: Round, source: Source, probe: Probe, at: Threshold) -> Iterator[Halving]:
    """One for each number that the threshold lets a loop narrow down. A real gets no round yet."""
    given = (*assumed(within.problem.spec.assumptions), *within.given)
    for meaning, places in _cuts(within, at.secret).items():
        if not (ends := interval(within, meaning)):
            continue
        least, most = ends
        rounds = int(most - least).bit_length() if meaning.sort == INT else 0
        symbol, pivot = named("point", meaning.sort), named("pivot", meaning.sort)
        asked = (source.asked(at.probe(probe, place, within.normal)) for place in places)
        loops = (
            Halving(symbol, meaning, least, most, rounds, pivot, read_by([test], answers), test)
            for answers in (asked if rounds <= MOST_ROUNDS else ())
            for test in tests(within, answers)
        )
        right = (loop for loop in loops if within.shows(list(of_loop(loop, Truth(), given))))
        yield from itertools.islice(right, 1)


def _cuts(within: Round, secret: Term) -> dict[Term, list[Polynomial]]:
    """Numbers to halve. Each passes the pivot where the secret passes one of some values."""
    normal, low = within.normal, within.problem.low
    whole, real = (var(named("pivot", sort)) for sort in (INT, REAL))
    after = build(Op.ADD, whole, ONE)
    cuts: dict[Term, list[Term]] = {}
    # The secret itself, or a term of Low's that it is a function of.
    numbers = (t for t in subterms(*terms_of(low)) if t.secret and is_numeric(t.sort))
    inner = [normal(within.entries(term)[0]) if is_vector(term) else term for term in numbers]
    for term in (secret, *inner):
        pivots = [whole, after] if term.sort == INT else [real] * bool(tolerance_of(low))
        places = [_replaced(secret, normal(term), pivot, normal) for pivot in pivots]
        if places and not places[0].secret:
            cuts.setdefault(term, places)
    if secret.sort == REAL:
        for floor in (term for term in inner if term.op is Op.FLOOR):
            if place := _solved(floor.args[0], after, secret, normal):
                cuts[floor] = [place]
        if tolerance_of(low):  # in case High takes only integers
            cuts.setdefault(build(Op.FLOOR, secret), [after])
            cuts[build(Op.NEG, build(Op.FLOOR, build(Op.NEG, secret)))] = [whole]
    return {term: [normal.polynomial(normal(t)) for t in places] for term, places in cuts.items()}


def _replaced(root: Term, form: Term, new: Term, normal: Normaliser) -> Term:
    return transform(normal(root), lambda term: new if term is form else term)


def _solved(affine: Term, value: Term, secret: Term, normal: Normaliser) -> Term | None:
    """The secret at which a term has this value, if it is a multiple of the secret and a number."""
    own, theirs = (normal.polynomial(normal(term)) for term in (secret, affine))
    lead = next(iter(own))
    slope = Fraction(theirs.get(lead, 0)) / own[lead]
    offset = constant_of(add([theirs, scale(own, -slope)]))
    if not slope or offset is None:
        return None
    return build(Op.DIV, build(Op.SUB, value, literal(offset)), literal(slope))


def _scans(start: Round, source: Source, probe: Probe, at: Threshold) -> Iterator[Finding]:
    """Try each value but the least, which is the one if no other is."""
    least, most = interval(start, at.secret) or (0, 0)
    if not 0 < most - least < MOST_EVALUATIONS:
        return
    over, given = Vector(INT, int(most - least) + 1), assumed(start.problem.spec.assumptions)
    hits = var(named("hits", over))
    meaning = without_first(onehot(written(add([{(at.secret,): 1}, {(): -least}])), over))
    value = written(add([{(rank(hits, ONE),): 1}, {(): least}]))
    answers = source.asked(at.probe(probe, add([{(INDEX,): 1}, {(): least}]), start.normal))
    for test in tests(start, answers):
        result = Collected(hits.ref, build(Op.IF, test, ONE, ZERO), meaning)
        loop = ForEach(INDEX.ref, over, True, read_by([test], answers), (), (result,))
        if start.shows(list(of_loop(loop, Truth(), given))):
            yield Finding(loop, {at.secret: value})
