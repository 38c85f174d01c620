"""Loops that find a secret vector, an entry in each round: from one call, or by a halving."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...core.evidence import Answer, Collected, ForEach
from ...core.operations import ENTRYWISE
from ...core.shapes import Element, queries_of, terms_of
from ...core.sorts import INT, REAL, Vector, axes_of, is_numeric, item_of
from ...core.terms import Op, Role, Term, build, is_vector, literal, onehot, subterms, var
from ...core.tolerance import tolerance_of
from ...core.traversal import is_ground, symbols_of, transform
from ...lemmas.polynomials import written
from ...logic.axioms import at
from ...logic.flatten import ONE, ZERO, count_entries, is_normaliser, less
from ...logic.obligations import entry_of
from ..reductions.algebra.rewriting import Derivation
from ..reductions.queries import Asking
from .probes import at_rest, lift_for, pointing, pointing_and_turning, without_first
from .rounds import INDEX, Finding, Probe, Round, Source, actual, named
from .scalars import halvings
from .thresholds import knobs_in, thresholds

MOST_LISTED = 64  # entries of a reply, or rows of a matrix, that are taken one by one


def findings(start: Round, source: Source) -> Iterator[Finding]:
    for over in _lengths(source):
        for number, probe in enumerate(pointing(start, source, over)):
            yield from _by_calls(start, source, over, probe, number)
        for probe in pointing_and_turning(start, source, over) if _can_halve(start, source) else ():
            yield from _by_halving(start, source, over, probe)


def _can_halve(start: Round, source: Source) -> bool:
    """No halving finds a real number exactly."""
    low = start.problem.low
    terms = subterms(*terms_of(low), *source.terms)
    whole = (t for t in terms if t.op in (Op.SYMBOL, Op.APPLY, Op.FLOOR) and item_of(t.sort) == INT)
    return bool(tolerance_of(low)) or any(term.secret for term in whole)


def _lengths(source: Source) -> list[Vector]:
    """Of the secret vectors in High, and of the rows of its secret matrices."""
    leaves = (t for t in subterms(*source.terms) if t.op in (Op.SYMBOL, Op.APPLY) and t.secret)
    sorts = ((axes_of(term.sort) or [term.sort])[-1] for term in leaves)
    return list(dict.fromkeys(sort.of(INT) for sort in sorts if isinstance(sort, Vector)))


def _rounds(start: Round, over: Vector, probe: Probe) -> Iterator[tuple[ForEach, Round]]:
    """An empty loop and any one round of it: without the first index, and then with it.

    A probe that sets the first entry against the round's own has no round for the first.
    """
    against_first = onehot(ZERO, over) in subterms(*probe.values())
    for skips_first in [True] if against_first else [True, False]:
        loop = ForEach(INDEX.ref, over, skips_first, (), (), ())
        if loop.indices:
            yield loop, start.of(loop)


def _by_calls(
    start: Round, source: Source, over: Vector, probe: Probe, number: int
) -> Iterator[Finding]:
    answers, before = source.asked(probe), source.asked(at_rest(probe), "base", number)
    if all(map(_names_a_winner, answers)):
        return
    heard = [pair for answer in (*before, *answers) for pair in _readings(answer, over)]
    for empty, within in _rounds(start, over, probe):
        forms = [within.settled(term)[0] for term, _ in heard]
        derivation = Derivation(start.normal, ())
        for form, (_, reading) in zip(forms, heard, strict=True):
            derivation.learn(form, reading)
        results, known = list[Collected](), dict[Term, Term]()
        for vector in _meanings(start, source, over, forms):
            if value := derivation.term(within.settled(entry_of(vector, over, INDEX))[0]):
                found = var(named("found", vector.sort, len(results)))
                whole = _completed(start, vector, found) if empty.skips_first else (vector, found)
                if whole:
                    meaning, known[vector] = whole
                    results.append(Collected(found.ref, value, meaning))
        if results:
            known |= _products(start, known) | _numbers(source, derivation, before)
            known |= {_with_sums_tidied(start, actual(a)): var(a.symbol) for a in before}
            yield Finding(replace(empty, answers=answers, results=tuple(results)), known, before)


def _names_a_winner(answer: Answer) -> bool:
    """Whether it only ranks what the round has moved. That is an entry of no one vector."""
    term = actual(answer)
    return not term.secret or (term.op is Op.RANK and INDEX.ref in term.args[0].free)


def _by_halving(start: Round, source: Source, over: Vector, probe: Probe) -> Iterator[Finding]:
    lift = lift_for(start, source, over)
    # High may clip what it is asked.
    modest = [less(build(Op.ABS, knob), lift) for knob in knobs_in(probe) if lift]
    for empty, within in _rounds(start, over, probe):
        for threshold in thresholds(within.assuming(*modest), source, probe):
            indexed = _unindexed(threshold.secret, over)
            if indexed and (not empty.skips_first or _starts_at_0(start, indexed)):
                for halving in halvings(within, source, probe, threshold):
                    if vector := _unindexed(halving.meaning, over):
                        result = Collected(named("found", vector.sort), var(halving.symbol), vector)
                        loop = replace(empty, halvings=(halving,), results=(result,))
                        yield Finding(loop, {vector: var(result.symbol)})


def _readings(answer: Answer, over: Vector) -> Iterator[tuple[Term, Term]]:
    """Terms of the spec, each with how the answer gives it."""
    pairs = [(actual(answer), var(answer.symbol))]
    if count := is_vector(pairs[0][0]) and count_entries(pairs[0][0]):
        places = [INDEX, ZERO] if count == over.length else []
        places += map(literal, range(count if count <= MOST_LISTED else 0))
        pairs += ((at(pairs[0][0], place), at(pairs[0][1], place)) for place in places)
    for term, reading in pairs:
        yield term, reading
        # Moving one logit is affine in the inverse of its probability.
        if term.sort == REAL and any(t.op in (Op.SOFTMAX, Op.EXP) for t in subterms(term)):
            yield build(Op.DIV, ONE, term), build(Op.DIV, ONE, reading)
            yield _odds_against(term), _odds_against(reading)


def _odds_against(log_probability: Term) -> Term:
    """In a form that floating point gets right next to probability 1."""
    return build(Op.SUB, build(Op.EXP, build(Op.NEG, log_probability)), ONE)


def _meanings(start: Round, source: Source, over: Vector, forms: Iterable[Term]) -> list[Term]:
    """Vectors that the loop may find, the plainest first."""
    found: list[Term] = []
    for term in subterms(*terms_of(start.problem.low), *source.terms):
        if term.secret and is_ground(term) and isinstance(term.sort, Vector):
            if (axes := term.sort.axes) and axes[1].length == over.length:
                found += (term, *row_differences(term))
            elif term.sort.length == over.length:
                found.append(term)
                if is_numeric(term.sort) and term.op in (Op.SYMBOL, Op.APPLY):
                    found += (build(Op.SUB, term, at(term, ZERO)), build(Op.SOFTMAX, term))
    for form in subterms(*forms):
        if is_normaliser(form) and INDEX.ref not in form.free:
            logits = form.args[0].args[0].args[0]
            found += [build(Op.SOFTMAX, logits)] * (count_entries(logits) == over.length)
        if form.op is Op.ADD and not is_vector(form):
            monomials = start.normal.polynomial(form).items()
            moving = {m: c for m, c in monomials if any(INDEX.ref in f.free for f in m)}
            found += filter(None, [_unindexed(written(moving), over)])
    return [vector for vector in dict.fromkeys(found) if vector.secret]


def row_differences(matrix: Term) -> list[Term]:
    """Each later row less the first, which is all that a softmax shows of them."""
    axes = axes_of(matrix.sort)
    if not axes or axes[0].length > MOST_LISTED:
        return []
    first, *rest = (build(Op.ROW, matrix, literal(k), like=axes[1]) for k in range(axes[0].length))
    return [build(Op.SUB, row, first) for row in rest]


def _unindexed(root: Term, over: Vector) -> Term | None:
    """The vector whose entry at the index is this term."""
    done: dict[Term, Term] = {}
    for term in subterms(root, enter=lambda t: INDEX.ref in t.free and t.op in ENTRYWISE):
        if INDEX.ref not in term.free:
            done[term] = term
        elif term.op in ENTRYWISE:
            done[term] = build(term.op, *(done[arg] for arg in term.args))
        elif term.op is Op.INDEX and term.args[1] is INDEX and INDEX.ref not in term.args[0].free:
            done[term] = term.args[0]
        else:
            return None
    lengths = {count_entries(term) for term in done.values() if is_vector(term)}
    return done[root] if lengths == {over.length} else None


def _starts_at_0(start: Round, vector: Term) -> bool:
    return start.normal(at(vector, ZERO)) is ZERO


def _completed(start: Round, vector: Term, found: Term) -> tuple[Term, Term] | None:
    """If the first entry need not be asked for: what the loop finds, and the vector from that."""
    assert isinstance(vector.sort, Vector)
    if vector.sort.axes or not is_numeric(vector.sort):
        return None
    if _starts_at_0(start, vector):
        return vector, found
    total = Element(build(Op.SUM, vector))
    given = start.problem.steps.plain(total, (), Asking.IN_PLACE, start.effort)
    if given is None:
        return None
    rest = build(Op.SUB, given.step.values[0], build(Op.SUM, found))
    whole = build(Op.ADD, found, build(Op.MUL, rest, onehot(ZERO, vector.sort)))
    return without_first(vector), whole


def _numbers(source: Source, derivation: Derivation, before: Sequence[Answer]) -> dict[Term, Term]:
    """The secret numbers that the calls before the loop give."""
    told = {answer.symbol for answer in before}
    leaves = (t for t in subterms(*source.terms) if t.op in (Op.SYMBOL, Op.APPLY) and t.secret)
    values = ((leaf, derivation.term(leaf)) for leaf in leaves if leaf.sort in (INT, REAL))
    return {
        t: value for t, value in values if value and told >= {*symbols_of([value], Role.ANSWER)}
    }


def _products(start: Round, known: Mapping[Term, Term]) -> dict[Term, Term]:
    """Those of a sum of vectors with Low's query, since Low may have them term by term."""
    return {
        build(Op.SUM, build(Op.MUL, vector, x)): build(Op.SUM, build(Op.MUL, found, x))
        for x in map(var, queries_of(start.problem.low))
        for vector, found in known.items()
        if vector.op is Op.ADD and is_numeric(x.sort) and count_entries(x) == count_entries(vector)
    }


def _with_sums_tidied(start: Round, term: Term) -> Term:
    return transform(term, lambda each: start.normal(each) if each.op is Op.ADD else each)
