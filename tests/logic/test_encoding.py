"""Flattening and SMT-LIB keep the meaning that the kernel gives a term. No search is involved."""

import contextlib
from fractions import Fraction
from itertools import combinations
from random import Random

import pytest
import z3

from ieo_verify.core.formulas import conjoin, equal, forall, implies, negate
from ieo_verify.core.sorts import BOOL, INT, REAL, Vector
from ieo_verify.core.terms import (
    TRUE,
    Function,
    Op,
    Role,
    Symbol,
    apply,
    build,
    is_vector,
    literal,
    make,
    subterms,
    var,
)
from ieo_verify.core.traversal import substitute, transform
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Undecided
from ieo_verify.kernel.evaluate import Valuation, constant
from ieo_verify.logic.flatten import Flattening, TooLarge, normaliser
from ieo_verify.logic.lemmas import script_of
from ieo_verify.logic.smtlib import Script
from tests.trust.notation import has, symbol, term
from tests.trust.random_terms import random_term, random_values
from tests.trust.solving import cvc5_answer, is_unsat

WRITTEN = {"written": True, "quantified": True}


def samples(count, **options):
    random = Random(1)
    for _ in range(count):
        found = random_term(random, depth=random.choice((1, 2, 3)), **options)
        if is_vector(found):
            found = build(Op.INDEX, found, random_term(random, INT, 0))
        yield found, random_values(random)


@pytest.mark.parametrize("how", [{}, {"written": True}], ids=["open", "written"])
def test_flattening_keeps_the_value(how):
    for found, values in samples(300, transcendental=True):
        valuation = Valuation(Structure(), values)
        with contextlib.suppress(Undecided):  # the exp of a quotient of irrational numbers
            assert valuation.of(Flattening(**how)(found)) == valuation.of(found), found


def test_under_a_quantifier_it_keeps_the_value_and_leaves_nothing_opaque():
    for found, values in samples(300):
        bound = {s: Symbol(s.name, s.sort, Role.BOUND) for s in values}
        general = substitute(found, {s: var(b) for s, b in bound.items()})
        flat = Flattening(**WRITTEN)(general)
        valuation = Valuation(Structure(), {bound[s]: value for s, value in values.items()})
        assert valuation.of(flat) == valuation.of(general), found
        inside = subterms(flat, enter=lambda t: not is_vector(t))
        assert not any(t.op in (Op.RANK, Op.SUM, Op.MAX) and t.free for t in inside), flat


def test_a_solver_finds_the_value_that_the_kernel_does():
    for found, values in samples(150):
        valuation, flat = Valuation(Structure(), values), Flattening(written=True)(found)
        opaque = (t for t in subterms(flat) if t.op in (Op.SYMBOL, Op.INDEX, Op.RANK))
        pins = [equal(t, constant(valuation.of(t), t.sort)) for t in opaque if not is_vector(t)]
        true = build(Op.EQ, flat, constant(valuation.of(found), found.sort))
        assert is_unsat(Script([*pins, negate(true)]).text), found
        assert not is_unsat(Script([*pins, true]).text), found


def is_valid(formula, **how):
    script = script_of([], Flattening(**how)(term(formula)), how.get("quantified", False))
    return is_unsat(script, rlimit=100_000)


def long_sum(name):
    return "(" + " + ".join(f"{n} * f({name} + {n})" for n in range(30)) + ")"


@pytest.mark.parametrize(
    ("valid", "old", "new", "how"),
    [
        ("a == b implies f(a) == f(b)", "a == b", "a >= b", {}),
        ("a == n implies g(a, n) == g(n, a)", "a == n", "a == m", {}),
        ("n == m implies z[n] == z[m]", "z[m]", "y[m]", {}),
        ("n == m implies rank(z, n) == rank(z, m)", "z, m", "y, m", {}),
        ("sum(z + a) == sum(z + a) + 0", "a) + 0", "b) + 0", {}),
        ("(z != y) == (not z == y)", "not z == y", "not z == a", {}),
        ("max(z) == z[argmax(z)] and min(z) == z[argmax(-z)]", "(-z)", "(z)", {}),
        ("argsort(z)[1] == rank(z, 2) and argsort(z)[n] == rank(z, n + 1)", "n + 1", "n", {}),
        ("log(a) == log(a + 0)", "a + 0", "b", {}),
        ("a / 0 == 0 and (b == 0 or a / b * b == a)", "b == 0 or", "", {}),
        ("n == -3 implies floor(n / 2) == -2 and floor(n / m) <= n / m", "== -2", "== -1", {}),
        ("n == 3 implies floor(n / 0) == 0 and floor(n / 1) == floor(n)", "== 0", "== 3", {}),
        ("thing == it implies weight(thing) == weight(it)", "weight(it)", "weight(next(it))", {}),
        ("(forall v: Real. v > a) or not (forall v: Real. v > a)", "not (forall v: Real. v > a)", "not (forall v: Real. v > b)", {}),
        ("z == y implies sum(z) == sum(y)", "z == y", "z[0] == y[0]", {"written": True}),
        ("(forall v: Real. f(v) > 0) implies f(a) > 0", "v: Real", "v: Int", WRITTEN),
        ("forall v: Real[3], r: Real. v == r implies sum(v) == 3 * r", "3 * r", "r", WRITTEN),
        ("forall v: Real. (forall v: Real. v * 0 == 0) and abs(v) >= v", ">=", ">", WRITTEN),
        ("forall v: Int. v >= 2 implies z[v] == z[2]", ">= 2", ">= 1", WRITTEN),
        ("forall v: Real[3]. v[1] > v[0] and v[1] >= v[2] implies argmax(v) == 1", "> v[0]", ">= v[0]", WRITTEN),
        ("forall v: Int. v >= 3 and z == 0 implies rank(z, v) == 2", ">= 3", ">= 2", WRITTEN),
        ("forall v: Real. z == y implies softmax(z + v)[0] == softmax(y + v)[0]", "y + v", "y", WRITTEN),
        ("not (forall v: Real. sum(z * v) > sum(z * v) + 0)", "> sum(z * v) + 0", "> 0", {"quantified": True}),
        (f"forall v: Real. {long_sum('v')} + {long_sum('a')} <= {long_sum('a')} + {long_sum('v')}", "<=", "<", WRITTEN),
    ],
)  # fmt: skip
def test_a_solver_sees_what_is_valid_and_not_its_neighbour(valid, old, new, how):
    assert is_valid(unchecked(valid), **how)
    assert not is_valid(unchecked(valid.replace(old, new)), **how)


def unchecked(text):
    """The language refuses a division by the numeral 0."""
    seven = literal(777)
    found = term(text.replace("/ 0", "/ 777"))
    return transform(found, lambda t: literal(0) if t is seven else t)


def test_what_is_opaque_under_a_quantifier_depends_on_its_variable():
    # Were sum(z + v) one number for all v, the premise would be false.
    premise = term("forall v: Real. sum(z + v) == 3 * v")
    assert not is_unsat(script_of([premise], term("false"), True))
    assert is_unsat(script_of([premise], negate(term("forall v: Real. sum(z + v) == v")), True))


def test_two_sets_are_two_functions():
    assert is_valid(implies(term("a == b"), equal(has("lies", "a"), has("lies", "b"))))
    other = var(Symbol("lies", REAL, Role.DECOYS, 1))
    assert not is_valid(equal(has("lies", "a"), build(Op.HAS, other, term("a"))))
    vectors = var(Symbol("many", Vector(REAL, 3), Role.DECOYS))
    inside = [build(Op.HAS, vectors, term(each)) for each in "zy"]
    assert is_valid(implies(term("z == y"), equal(*inside)), written=True)
    assert Flattening(written=True)(inside[0]).args[0] is vectors


def test_terms_that_only_a_program_writes():
    negative = build(Op.FLOOR, build(Op.DIV, term("n"), literal(-2)))
    assert is_valid(implies(term("n == 3"), equal(negative, literal(-2))))
    assert is_valid(equal(build(Op.MUL, literal(Fraction(-1, 3)), literal(3)), literal(-1)))
    assert is_valid(equal(build(Op.AND, term("bit")), build(Op.OR, term("bit"))))
    assert is_valid(equal(make(Op.NAMED, (literal(2),), REAL, "c"), literal(2)))
    exp, log = (build(op, term("a")) for op in (Op.EXP, Op.LOG))
    assert not is_valid(equal(exp, log))
    assert Flattening(written=True)(normaliser(term("z"))) is normaliser(term("z"))
    wide = make(Op.SUM, (term("floor(z)"),), REAL)
    assert Flattening()(equal(wide, term("sum(floor(z))"))).args[0].sort == INT


@pytest.mark.parametrize("text", ["forall v: Hue. warm(v)", "forall v: Real[3], r: Real. v[0] > r"])
def test_a_variable_of_a_sort_that_a_solver_lacks_is_refused(text):
    with pytest.raises(TooLarge):
        script_of([], term(text), True)


def test_too_many_entries_are_refused():
    def bound(length):
        return var(Symbol("v", Vector(REAL, length), Role.BOUND))

    Flattening(written=True)(build(Op.MAX, bound(8)))
    with pytest.raises(TooLarge):
        Flattening(written=True)(build(Op.MAX, bound(65)))


def test_a_script_grows_with_the_terms_and_not_with_their_trees():
    for start in (term("a"), var(symbol("w"))):
        doubled = start
        for _ in range(16):
            doubled = build(Op.ADD, doubled, doubled)
        formula = forall([symbol("w")], build(Op.LT, doubled, literal(0)))
        assert len(Script([formula], quantified=True).text) < 2000


def test_names_that_look_alike_stay_apart_and_elements_can_be_numbers():
    odd = [var(Symbol(name, BOOL, Role.PUBLIC)) for name in ("θ", "φ", "and", "a b", "a_b")]
    solver = z3.Solver()
    solver.from_string(Script([conjoin([*odd[::2], *map(negate, odd[1::2]), TRUE])]).text)
    assert solver.check() == z3.sat
    script = Script([], [term("next(thing)")], numbered=True)
    assert "declare-sort" not in script.text and script.show(term("thing")) in script.text
    assert script.functions[term("next(thing)").ref] in script.show(term("next(thing)"))


def test_a_vector_that_is_written_out_is_read_at_the_nearest_index():
    for entries in [(5, 6, 7, 8), (5, 5, 7, 5), (5, 6, 5, 5)]:
        flat = Flattening()(build(Op.INDEX, build(Op.VECTOR, *map(literal, entries)), term("n")))
        found = [Valuation(Structure(), {symbol("n"): n}).of(flat) for n in range(-1, 5)]
        assert found == [entries[0], *entries, entries[-1]]


@pytest.mark.parametrize(
    "text", ["z == y", "z[w_int]", "rank(z, w_int)", "sum(z)", "(forall v: Real. (z + v)[0] > 0)"]
)
def test_entries_are_written_out_only_on_request(text):
    """Otherwise a proof would use a length without saying so."""
    assert Flattening()(term(text)) is term(text)


def test_a_function_is_given_its_vectors_whole_unless_they_are_written_out():
    call = apply(Function("h", (Vector(REAL, 3),), REAL), term("z"))
    assert Flattening()(call) is call
    assert Flattening(written=True)(call).args[0].args == tuple(map(term, ["z[0]", "z[1]", "z[2]"]))
    assert Flattening(written=True)(term("a == z")) is term("a == z[0] and a == z[1] and a == z[2]")


def test_every_logarithm_but_that_of_a_softmax_is_looked_into():
    assert Flattening(written=True)(term("log(sum(z))")).args[0].op is Op.ADD
    assert Flattening().entries(term("(z + 1)[0]")) == [(term("z[0] + 1"), 1)]


def test_a_script_is_standard_smt_lib():
    """z3 takes an Int for a Real, and -1 for a numeral. A strict reader does neither."""
    pytest.importorskip("cvc5")
    mixed = [
        make(Op.NEG, (term("n"),), REAL),
        term("n + a"),
        term("f(n) + n / 2"),
        term("floor(a / n)"),
    ]
    compared = [build(Op.LT, each, literal(-1, REAL)) for each in mixed]
    compared += [term("n > a"), build(Op.AND, term("bit")), build(Op.OR, term("bit"))]
    text = Script([*compared, var(Symbol("θ", BOOL, Role.PUBLIC))]).text
    assert cvc5_answer(text, {"strict-parsing": "true", "finite-model-find": "true"}) == "sat"
    assert "(- (to_real n.0))" in text and "(+ (to_real n.0) a" in text and " (- 1.0))" in text
    assert "(> (to_real n.0) a" in text and "(to_real a" not in text and "(and " not in text
    assert "(or " not in text and "(declare-fun v." in text


def test_a_quotient_by_a_variable_is_total_and_one_by_a_numeral_is_linear():
    assert is_valid("b != 0 or a / b == 0")
    assert "ite" not in Script([term("a / 2 > 0")]).text
    assert "(div n.0 2)" in Script([term("floor(n / 2) > 0")]).text
    assert is_valid("a == 3.5 implies floor(a / 2) == 1")
    assert "div" not in Script([term("floor(a / 2) > floor(n / 2.5)")]).text


def test_three_sets_of_truths_may_all_differ():
    sets = [var(Symbol("set", BOOL, Role.DECOYS, i)) for i in range(3)]
    members = [[build(Op.HAS, each, literal(v)) for v in (False, True)] for each in sets]
    differ = [negate(conjoin(map(equal, *pair))) for pair in combinations(members, 2)]
    assert not is_unsat(Script(differ).text)


def test_an_entry_of_a_call_depends_on_its_scalars_alone():
    scores = Function("scores", (REAL,), Vector(REAL, 3))
    one, two = (build(Op.INDEX, apply(scores, term(name)), literal(0)) for name in "ab")
    assert is_valid(implies(term("a == b"), equal(one, two))) and not is_valid(equal(one, two))
    script = Script([], [one])
    assert script.show(one).startswith(f"({script.functions[scores]} ")
    assert is_valid(build(Op.EQ, *[build(Op.SUM, apply(scores, term("a")))] * 2))
