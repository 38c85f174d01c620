"""The way from terms to SMT-LIB keeps their meaning, which is what the kernel says it is."""

import math
from dataclasses import replace
from fractions import Fraction

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ieo_verify.core.formulas import conjoin, equal, forall, implies, negate
from ieo_verify.core.sorts import BOOL, INT, REAL, Vector
from ieo_verify.core.terms import Op, Role, build, literal, subterms, var
from ieo_verify.core.traversal import substitute, symbols_of
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Undecided
from ieo_verify.kernel.evaluate import Valuation, constant
from ieo_verify.kernel.reals import Irrational
from ieo_verify.lemmas.normal import Normaliser
from tests.trust import notation
from tests.trust.random_terms import REALS, SYMBOLS, random_term, random_value, random_values
from tests.trust.solving import is_valid, is_wrongly_shown

randoms = st.randoms(use_true_random=True)

# The normaliser may be given any of these that are true, and learns from them what is positive.
SIGNS = [
    build(op, *sides)
    for symbol in (*SYMBOLS[REAL], *SYMBOLS[INT], *SYMBOLS[REALS])
    for ends in [(Op.MIN, Op.MAX) if symbol.sort == REALS else ()]
    for number in [build(end, var(symbol)) for end in ends] or [var(symbol)]
    for bound in map(literal, (-1, 0, 1))
    for sides in ((number, bound), (bound, number))
    for op in (Op.LT, Op.LE, Op.GT, Op.GE)
]


@given(randoms)
def test_the_normal_form_has_the_same_value(random):
    compared = 0
    for _ in range(10):
        term = random_term(random, depth=random.choice((2, 3, 4)), transcendental=True)
        valuation = Valuation(Structure(), random_values(random))
        normal = Normaliser(filter(valuation.of, random.sample(SIGNS, 40)))
        try:
            pairs = [(valuation.of(t), valuation.of(normal(t))) for t in subterms(term)]
            differing = [pair for pair in pairs if pair[0] != pair[1]]
        except Undecided:
            continue
        assert not differing, (term, valuation.values)
        compared += 1
    assert compared


def pins(values, *terms):
    used = (symbol for symbol in values if any(symbol in term.free for term in terms))
    return [equal(var(symbol), constant(values[symbol], symbol.sort)) for symbol in used]


@given(randoms)
def test_z3_works_out_the_value_that_the_kernel_does(random):
    term, values = random_term(random), random_values(random)
    # The encoding is not complete for the ranks of a ranking.
    ranked = (
        each.args[0] for each in subterms(term) if each.op in (Op.RANK, Op.MAX, Op.MIN, Op.ARGSORT)
    )
    assume(all(each.op is not Op.ARGSORT for each in subterms(*ranked)))
    value = constant(Valuation(Structure(), values).of(term), term.sort)
    assert is_valid(equal(term, value), *pins(values, term)), (term, values)
    assert not is_wrongly_shown(negate(equal(term, value)), *pins(values, term)), (term, values)


@given(randoms)
def test_nothing_that_is_true_under_a_quantifier_is_refuted(random):
    term, values = random_term(random), random_values(random)
    true = equal(term, constant(Valuation(Structure(), values).of(term), term.sort))
    free = symbols_of([term])
    bound = {s: replace(s, role=Role.BOUND) for s in random.sample(free, min(len(free), 2))}
    pinned = implies(conjoin(pins({s: values[s] for s in bound}, term)), true)
    general = forall(bound.values(), substitute(pinned, {s: var(b) for s, b in bound.items()}))
    assert not is_wrongly_shown(negate(general), *pins(values, term)), (term, values)


def true_statements(term, value):
    if isinstance(term.sort, Vector):
        entries = (build(Op.INDEX, term, literal(i)) for i in range(len(value)))
        return [s for pair in zip(entries, value, strict=True) for s in true_statements(*pair)]
    if not isinstance(value, Irrational):
        return [equal(term, constant(value, term.sort))]
    low = Fraction(math.floor(value * 1000), 1000)
    return [build(Op.LE, literal(low), term), build(Op.LT, term, literal(low + Fraction(1, 1000)))]


@given(randoms)
def test_nothing_that_is_true_of_softmax_and_log_is_refuted(random):
    sorts = (BOOL, REAL, Vector(REAL, 3))
    terms = [random_term(random, sort, 2, transcendental=True) for sort in sorts]
    valuation = Valuation(Structure(), random_values(random))
    try:
        facts = [s for term in terms for s in true_statements(term, valuation.of(term))]
    except Undecided:
        assume(False)
    assert not is_wrongly_shown(negate(conjoin(facts + pins(valuation.values, *terms)))), terms


VECTORS = ["z", "y", "z", "y", "z / 2", "-z", "z + y", "z - max(z)"]
READINGS = [
    "softmax({v})[{i}]",
    "softmax({v})[rank({v}, {i} + 1)]",
    "max(softmax({v}))",
    "log(softmax({v})[{i}])",
    "floor(softmax({v})[{i}] * 10)",
    "floor(softmax({v})[{i}] * 4 + 0.5)",
    "rank({v}, {i} + 1)",
    "argsort({v})[n]",
    "({v})[{i}]",
    "sum({v})",
    "min({v})",
    "softmax({v}) == softmax({w})",
    "argsort({v}) == argsort({w})",
    "{v} == {w}",
    "softmax({v})[{i}] <= softmax({w})[n]",
]


@settings(max_examples=settings.default.max_examples // 3)
@given(randoms)
def test_nothing_that_is_true_of_scores_and_ranks_is_refuted(random):
    """The formulas that prediction APIs give rise to, which random terms seldom hit."""
    first = random_value(random, Vector(REAL, 3))
    second = random.choice([first, first[::-1], tuple(e + 1 for e in first), (0, 1, 0)])
    valuation = Valuation(Structure(), notation.world(z=first, y=second, n=random.randrange(3)))
    facts = []
    for reading in random.choices(READINGS, k=4):
        v, w = random.sample(VECTORS, 2)
        term = notation.term(reading.format(v=v, w=w, i=random.randrange(3)))
        facts += true_statements(term, valuation.of(term))
    assert not is_wrongly_shown(negate(conjoin(facts))), facts
    assert not is_wrongly_shown(negate(conjoin(facts)), *pins(valuation.values, *facts)), facts
