"""What terms mean, on examples worked out from the manual."""

import math
from fractions import Fraction as F

import pytest

from ieo_verify.core.sorts import BOOL, INT, REAL, Enumeration, Uninterpreted, Vector
from ieo_verify.core.terms import Function, Op, Role, Symbol, apply, build, fill, literal, make, var
from ieo_verify.core.worlds import Structure, Table, parameters_of
from ieo_verify.kernel import reals
from ieo_verify.kernel.errors import Undecided
from ieo_verify.kernel.evaluate import MOST_CASES, constant, domain, evaluate, inhabits

THING, HUE = Uninterpreted("Thing"), Enumeration("Hue", ("red", "green", "blue"))


def term(value):
    return build(Op.VECTOR, *map(literal, value)) if isinstance(value, tuple) else literal(value)


def things(size):
    return Structure({"Thing": size})


@pytest.mark.parametrize(
    ("op", "arguments", "expected"),
    [
        (Op.NOT, [True], False),
        (Op.AND, [True, False, True], False),
        (Op.OR, [False, True], True),
        (Op.IMPLIES, [(False, False, True, True), (False, True) * 2], (True, True, False, True)),
        (Op.IF, [(True, False), (1, 2), 7], (1, 7)),
        (Op.LT, [(1, 2, 3), 2], (True, False, False)),
        (Op.LE, [(1, 2, 3), 2], (True, True, False)),
        (Op.GT, [(1, 2, 3), 2], (False, False, True)),
        (Op.GE, [2, (1, 2, 3)], (True, True, False)),
        (Op.EQ, [(1, 2), (1, 3)], False),
        (Op.EQ, [(2, 2), 2], True),
        (Op.NE, [(1, 2), (1, 3)], True),
        (Op.NE, [1, 1], False),
        (Op.ADD, [1, F(1, 2), (0, 1)], (F(3, 2), F(5, 2))),
        (Op.SUB, [1, 3], -2),
        (Op.MUL, [3, F(1, 2)], F(3, 2)),
        (Op.DIV, [1, (3, 0)], (F(1, 3), 0)),
        (Op.NEG, [2], -2),
        (Op.ABS, [(-2, 2)], (2, 2)),
        (Op.FLOOR, [(F(-1, 2), F(1, 2))], (-1, 0)),
        (Op.LOG, [(1, 0, -1)], (0, 0, 0)),
        (Op.MAX, [(1, 3, 2)], 3),
        (Op.MIN, [(2, 1, 3)], 1),
        (Op.SUM, [(2, 1, 3)], 6),
        (Op.RANK, [(1, 5, 5), 1], 1),
        (Op.RANK, [(1, 5, 5), 2], 2),
        (Op.RANK, [(1, 5, 5), 9], 0),
        (Op.ARGSORT, [(1, 5, 0, 5)], (1, 3, 0, 2)),
        (Op.INDEX, [(4, 5, 6), 1], 5),
        (Op.INDEX, [(4, 5, 6), -1], 4),
        (Op.INDEX, [(4, 5, 6), 3], 6),
        (Op.SOFTMAX, [(7, 7, 7, 7)], (F(1, 4),) * 4),
    ],
)
def test_operation(op, arguments, expected):
    assert evaluate(build(op, *map(term, arguments)), Structure(), {}) == expected


def test_softmax_ignores_a_shift_and_keeps_the_odds():
    def softmax(*vector):
        return evaluate(build(Op.SOFTMAX, term(vector)), Structure(), {})

    assert softmax(0, 1, 1) == softmax(10**6, 10**6 + 1, 10**6 + 1) != softmax(0, 1, 2)
    assert softmax(0, 10**6)[1] > F(99, 100)
    assert float(softmax(0, 1, 1)[0]) == pytest.approx(1 / (1 + 2 * math.e))


def test_elements_are_numbered_within_their_sort():
    def cast(number, size):
        return evaluate(make(Op.CAST, (literal(number),), THING), things(size), {})

    assert [cast(n, 3) for n in (-1, 0, 2, 3)] == [0, 0, 2, 2]
    assert cast(-5, None) == -5
    assert evaluate(literal(7, THING), Structure(), {}) == 0


def test_publics_come_from_the_structure_and_secrets_from_the_world():
    public, secret = Symbol("p", INT, Role.PUBLIC), Symbol("s", INT, Role.SECRET)
    structure = Structure(publics={public: 1, secret: 20})
    assert evaluate(build(Op.ADD, var(public), var(secret)), structure, {public: 5, secret: 2}) == 3


def test_a_function_has_its_rows_then_its_formula_then_the_default():
    f = Function("f", (INT,), INT)
    doubled = build(Op.MUL, var(parameters_of(f)[0]), literal(2))

    def values(table):
        return [evaluate(apply(f, literal(n)), Structure({}, {f: table}), {}) for n in (1, 2)]

    assert values(Table({(1,): 9}, doubled)) == [9, 4]
    assert values(Table({(1,): 9})) == [9, 0]


def test_sets_are_seen_through_membership_and_cover():
    answer = Symbol("set", INT, Role.ANSWER)

    def asked(op, *numbers):
        return evaluate(
            build(op, var(answer), *map(literal, numbers)), Structure(), {answer: {1, 2}}
        )

    assert (asked(Op.HAS, 1), asked(Op.HAS, 3)) == (True, False)
    assert (asked(Op.COVERS, 2, 1, 5), asked(Op.COVERS, 1, 5)) == (True, False)


def test_quantifiers_are_enumerated_up_to_a_limit():
    i, j = (Symbol(name, THING, Role.BOUND) for name in "ij")
    same = make(Op.FORALL, (make(Op.FORALL, (build(Op.EQ, var(i), var(j)),), BOOL, j),), BOOL, i)
    side = math.isqrt(MOST_CASES)
    assert [evaluate(same, things(size), {}) for size in (1, 2, side)] == [True, False, False]
    for size in (side + 1, None):
        with pytest.raises(Undecided):
            evaluate(same, things(size), {})


def test_a_vector_of_one_entry_is_a_constant():
    assert evaluate(constant((4,), Vector(INT, 1)), Structure(), {}) == (4,)


def test_a_formula_of_a_table_gets_the_whole_allowance_of_cases():
    f, i = Function("f", (), BOOL), Symbol("i", THING, Role.BOUND)
    table = Table({}, make(Op.FORALL, (build(Op.EQ, var(i), literal(0, THING)),), BOOL, i))
    assert evaluate(apply(f), Structure({"Thing": MOST_CASES}, {f: table}), {}) is False


def test_an_operation_with_no_meaning_has_no_value():
    with pytest.raises(Undecided):
        evaluate(make(Op.FILL, (literal(1),), INT), Structure(), {})


def test_domains():
    assert list(domain(HUE, Structure())) == [0, 1, 2]
    assert list(domain(THING, Structure())) == [0]
    assert list(domain(BOOL, Structure())) == [False, True]
    assert set(domain(Vector(BOOL, 2), Structure())) == {(a, b) for a in (0, 1) for b in (0, 1)}
    bits = MOST_CASES.bit_length() - 1
    assert len(domain(Vector(BOOL, bits), Structure())) == 2**bits
    assert len(domain(THING, things(MOST_CASES))) == MOST_CASES
    endless = [INT, REAL, Vector(INT, 1), Vector(BOOL, bits + 1), THING]
    assert [domain(sort, things(MOST_CASES + 1)) for sort in endless] == [None] * 5


@pytest.mark.parametrize(
    ("sort", "inside", "outside"),
    [
        (BOOL, [True], [1, None]),
        (INT, [-3], [True, F(1, 2), 1.0]),
        (REAL, [1, F(1, 2), reals.exp(1)], [0.5, True]),
        (HUE, [0, 2], [-1, 3]),
        (Vector(INT, 2), [(1, 2)], [(1,), (1, 2, 3), [1, 2], (1, F(1, 2)), 1]),
    ],
)
def test_which_values_a_sort_has(sort, inside, outside):
    assert all(inhabits(value, sort, Structure()) for value in inside)
    assert not any(inhabits(value, sort, Structure()) for value in outside)


@pytest.mark.parametrize("value", [(1, 1), (1, F(1, 2)), (reals.log(2), 0)])
def test_a_constant_has_its_value(value):
    assert evaluate(constant(value, Vector(REAL, 2)), Structure(), {}) == value


def test_a_uniform_vector_is_one_small_term():
    assert constant((1,) * 1000, Vector(INT, 1000)) is fill(literal(1), Vector(INT, 1000))


@pytest.mark.parametrize("op", [Op.MUL, Op.DIV])
def test_repeated_squaring_is_given_up(op):
    number = literal(3)
    for _ in range(80):
        number = build(op, number, number if op is Op.MUL else build(op, literal(1), number))
    with pytest.raises(Undecided):
        evaluate(number, Structure(), {})
