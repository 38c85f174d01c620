"""Each trusted layer gives a vector of runs the meaning that the kernel gives a plain tuple."""

from random import Random

import pytest

from ieo_verify.core import runs
from ieo_verify.core.formulas import equal, negate
from ieo_verify.core.runs import from_runs, has_entries
from ieo_verify.core.sorts import BOOL, INT, REAL, Size, Vector
from ieo_verify.core.terms import Op, build, in_runs, is_vector, literal, make, subterms
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Rejected, Undecided
from ieo_verify.kernel.evaluate import constant, evaluate, inhabits
from ieo_verify.kernel.vocabulary import Place, check_term
from ieo_verify.lemmas.normal import Normaliser
from ieo_verify.logic.flatten import Flattening, TooLarge
from ieo_verify.logic.sizes import fixed_sizes
from ieo_verify.logic.smtlib import Script
from tests.trust.random_terms import random_term, random_value
from tests.trust.solving import is_unsat

LENGTH = runs.SHORT + 2
MILLION = Vector(REAL, 10**6)


def lengths_of(random, length, count):
    cuts = sorted(random.sample(range(1, length), count - 1))
    return [end - start for start, end in zip([0, *cuts], [*cuts, length], strict=True)]


def stretched(random, root):
    """A random term over vectors of three entries, as a closed one over long vectors."""
    done = {}
    for term in subterms(root):
        sort, args = term.sort, tuple(done[arg] for arg in term.args)
        if is_vector(term):
            sort = Vector(sort.item, LENGTH if sort.length == 3 else LENGTH**2)
        if term.op is Op.SYMBOL and is_vector(term):
            steps = (0, 0, 0, 1, -1) if sort.item == INT else (0,)
            lengths = lengths_of(random, sort.length, random.randint(1, 4))
            value = from_runs(
                (random_value(random, sort.item), n, random.choice(steps)) for n in lengths
            )
            done[term] = constant(value, sort)
        elif term.op is Op.SYMBOL:
            done[term] = constant(random_value(random, sort), sort)
        elif term.op is Op.VECTOR:
            done[term] = in_runs(args, [(n, 0) for n in lengths_of(random, LENGTH, 3)], sort)
        elif term.op is Op.VALUE and sort == INT:
            done[term] = literal(term.ref * random.choice((1, 1, 5)))
        else:
            done[term] = make(term.op, args, sort, term.ref)
    return done[root]


def value_of(term):
    value = evaluate(term, Structure(), {})
    return tuple(value) if has_entries(value) else value


def samples(count, **options):
    """Terms, each with the value that it has when every vector is a tuple."""
    random = Random(2)
    for _ in range(count):
        term = stretched(random, random_term(random, depth=random.choice((1, 2, 3)), **options))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(runs, "SHORT", 10**6)
            try:
                value = value_of(term)
            except Undecided:  # the exp of a quotient of irrational numbers
                continue
        yield term, value


def scalars(count):
    random = Random(3)
    for term, value in samples(count):
        place = random.randrange(LENGTH)
        if is_vector(term):
            term, value = build(Op.INDEX, term, literal(place)), value[place]
        yield term, value


def test_the_kernel_and_the_normal_form_agree_with_tuples():
    for term, value in samples(400, transcendental=True):
        check_term(term, Place.LEMMA)
        assert value_of(term) == value, term
    for term, value in samples(200):
        assert value_of(Normaliser()(term)) == value, term


@pytest.mark.parametrize("written", [False, True])
def test_flattening_keeps_the_value(written):
    for term, value in scalars(300):
        flat = Flattening(written=written)(term)
        check_term(flat, Place.LEMMA)
        assert value_of(flat) == value, term


def test_each_rank_and_each_pair_of_rankings_is_written_by_runs():
    random = Random(4)

    def vector():
        lengths = lengths_of(random, LENGTH, 3)
        firsts = [literal(random.randrange(3)) for _ in lengths]
        return in_runs(firsts, [(n, 0) for n in lengths], Vector(INT, LENGTH))

    for _ in range(60):
        u, v = vector(), vector()
        terms = [build(Op.RANK, u, literal(k)) for k in range(-1, LENGTH + 2)]
        terms += (
            build(Op.EQ, build(Op.ARGSORT, u), build(Op.ARGSORT, w))
            for w in (v, build(Op.ADD, u, u))
        )
        for term in terms:
            flat = Flattening(written=True)(term)
            assert not any(map(is_vector, subterms(flat)))
            assert value_of(flat) == value_of(term)


def test_a_solver_finds_the_value_at_a_million_entries():
    u = constant(from_runs([(1, 10), (7, 1), (-1, 10**6 - 11)]), MILLION)
    for term, value in [
        (build(Op.SUM, u), 28 - 10**6),
        (build(Op.RANK, u, literal(12)), 11),
        (build(Op.RANK, u, literal(3)), 1),
        (build(Op.MIN, build(Op.MUL, u, u)), 1),
    ]:
        flat = Flattening(written=True)(term)
        assert value_of(term) == value
        assert is_unsat(Script([negate(equal(flat, literal(value)))]).text)
        assert not is_unsat(Script([equal(flat, literal(value))]).text)


def test_sorted_entries_cost_what_their_runs_do():
    sort = Vector(INT, 10**12)
    u = constant(from_runs([(0, 5), (7, 1), (0, sort.length - 6)]), sort)
    ordered = evaluate(build(Op.GATHER, u, build(Op.ARGSORT, u)), Structure(), {})
    assert ordered == from_runs([(7, 1), (0, sort.length - 1)])


def test_entries_that_are_too_many_are_not_written():
    ramp = constant(from_runs([(0, 10**6, 1)]), MILLION)
    with pytest.raises(TooLarge):
        Flattening(written=True)(build(Op.SUM, ramp))


@pytest.mark.parametrize(
    ("firsts", "shape", "item"),
    [
        ([0, 1], [(10, 0), (9, 0)], INT),
        ([0, 1], [(10, 0), (11, 0)], INT),
        ([0, 1], [(21, 0), (-1, 0)], INT),
        ([0, 1], [(20, 0), (0, 0)], INT),
        ([0, 1], [(19, 0), (True, 0)], INT),
        ([0, 1], [(10, 0), (10, 0.5)], INT),
        ([0, 1], [(20, 0)], INT),
        ([], [], INT),
        ([0, True], [(10, 0), (10, 0)], INT),
        ([False, True], [(10, 0), (10, 1)], BOOL),
    ],
)
def test_forged_runs_are_no_term(firsts, shape, item):
    with pytest.raises(Rejected, match="ill-sorted"):
        check_term(in_runs(list(map(literal, firsts)), shape, Vector(item, 20)), Place.LEMMA)


def test_runs_are_a_value_only_of_their_length_and_sort():
    vector = from_runs([(0, 19), (1, 1)])
    sorts = [Vector(INT, 20), Vector(REAL, 20), Vector(INT, 21), Vector(BOOL, 20), INT]
    assert [inhabits(vector, sort, Structure()) for sort in sorts] == [True] * 2 + [False] * 3


def test_runs_tie_a_proof_to_the_present_length_and_stay_out_of_reductions():
    size = Size("n", ("n",))
    term = constant(from_runs([(0, 19), (1, 1)]), Vector(INT, 20, size))
    assert fixed_sizes([term], [], [], {}) == {size}
    with pytest.raises(Rejected, match="may not use"):
        check_term(term, Place.REDUCTION)
