"""Each way in which a witness can fail to be a reduction, beside the nearest one that is."""

import contextlib
from dataclasses import replace
from fractions import Fraction

import pytest

from ieo_verify.core.evidence import Unsolved
from ieo_verify.core.formulas import conjoin, equal, forall
from ieo_verify.core.sorts import BOOL, INT, Enumeration, Vector
from ieo_verify.core.terms import Function, Op, Role, Symbol, apply, build, literal, make, var
from ieo_verify.kernel.errors import Rejected
from ieo_verify.kernel.form import check_witness
from tests.trust.notation import (
    SPEC,
    answer,
    covers,
    has,
    plan,
    shape,
    step,
    symbol,
    term,
    unknown,
    witness,
)

F, LIKE, SET = "g(a, x)", "{v like a | f(v) == f(a)}", "{a, lies}"
GOT, GOT_SET, GOT_LIKE = answer("got", "a"), answer("got", SET), answer("got", LIKE)
SOME, LISTED = unknown("some", "a"), unknown("some", "a", "got")
HARD = "{v like a | crack(v) == crack(a)}"
THING, HUE = SPEC.sorts["Thing"], SPEC.sorts["Hue"]


def relayed(share, part=1, source=1):
    return plan(answer("got", F, source, x="x"), step(F, "got"), part=part, share=share)


def copying(*values, **options):
    return ("a", "a", GOT, step("a", *values, **options))


def solving(fits, *unknowns):
    return copying("got", unknowns=unknowns or [SOME], fits=fits)


def membership(low=LIKE, *values, variable="w", formula=None, **options):
    test = (variable, formula or has("got", "w"))
    return (low, LIKE, GOT_LIKE, step(low, *values, test=test, **options))


TWICE = (answer("got", F, 1, x="x"), answer("got2", F, 1, x="-x"), step(F, "got"))
MIXED = (answer("got", F, 1, x="0"), answer("got2", F, 1, x="x"), step(F, "got"))
ONCE = (answer("got", F, 1, x="0"), answer("got2", F, 1, x="1"), step("a", "got"))

REDUCTIONS = [
    copying("got"),
    copying("f(got) + p + x"),
    copying("1"),
    ("[]", "a"),
    (F, F, answer("got", F, x="1"), answer("got2", F, x="got"), step(F, "got2")),
    (f"{F} limit 1", f"{F} limit 1", relayed(1)),
    (f"{F} limit 5", f"{F} limit 5", relayed(2), relayed(3)),
    (f"{F} limit 5", F, relayed(None, source=0)),
    (f"{F} limit 3", f"{F} limit 6", plan(*TWICE, part=1, share=3)),
    (f"{F} limit 3", f"{F} limit 4", plan(*MIXED, part=1, share=3)),
    (f"{F} limit 3", f"{F} limit 3 & f(a + x) limit 1", relayed(3)),
    ("a", f"{F} limit 2", *ONCE),
    (f"{F} limit 1 & a", f"{F} limit 1", relayed(1), plan(step("a", "1"))),
    membership(),
    membership(exposed=[None]),
    (HARD, "a", GOT, step(HARD, "got", exposed=["got"])),
    ("f(a)", LIKE, answer("got", LIKE, exposed=0), step("f(a)", "got")),
    solving("some + 1 == f(got)"),
    solving("warm(some_hue)", unknown("some_hue", "s")),
    solving("f(argmax(some_z)) == 0", unknown("some_z", "z")),
    solving("f(if some > 0 then 1 else 2) == 0"),
    copying("f(some)", unknowns=[SOME], fits="some == got"),
    (SET, SET, GOT_SET, step(SET, "f(some)", unknowns=[LISTED], fits=has("got", "some"))),
    (SET, SET, GOT_SET, step(SET, "some", unknowns=[SOME], fits=has("got", "some"))),
    (SET, SET, GOT_SET, step(SET, "1", fits=covers("got", "1", "2"))),
    ("a", LIKE, GOT_LIKE, step("a", "1", fits=has("got", "p"))),
]

FLAWED = [
    ("no part of Low", "a", "a", plan(GOT, step("a", "got"), part=1)),
    ("no part of Low", "a", "a", plan(GOT, step("a", "got"), part=-1)),
    ("answers no query", f"{F} limit 1", f"{F} limit 1", relayed(1), relayed(0)),
    ("not for Low's members", "[a, b]", "a", GOT, step("a", "got")),
    ("get no answer", "a", "a"),
    ("get no answer", F, f"{F} limit 9", relayed(9, part=0)),
    ("get no answer", f"{F} limit 5", f"{F} limit 5", relayed(2), relayed(2)),
    ("get no answer", f"{F} limit 5 & a", F, relayed(None, source=0)),
    ("do not fit", f"{F} limit 5", f"{F} limit 4", relayed(2), relayed(3)),
    ("do not fit", F, f"{F} limit 9", relayed(None, part=0)),
    ("do not fit", f"{F} limit 3", f"{F} limit 5", plan(*TWICE, part=1, share=3)),
    ("do not fit", f"{F} limit 3", f"{F} limit 3", plan(*MIXED, part=1, share=3)),
    ("do not fit", "a", f"{F} limit 1", *ONCE),
    ("needs a new name", "a", "[a, b]", GOT, answer("got", "b"), step("a", "got")),
    ("needs a new name", "a", "a", answer("a", "a"), step("a", "a")),
    ("no part of High", "a", "a", answer("got", "a", 1), step("a", "got")),
    ("no part of High", "a", "a", answer("got", "a", -1), step("a", "got")),
    ("not one of High's", "a", "b", GOT, step("a", "got")),
    ("not one of High's", F, f"{F} limit 1", relayed(None, 0, 0)),
    ("incomplete", F, F, answer("got", F), step(F, "got")),
    ("is no Int", "a", "a + j", answer("got", "a + j", j="0.5"), step("a", "got")),
    ("reads a", F, F, answer("got", F, x="a"), step(F, "got")),
    ("reads got", F, F, answer("got", F, x="got"), step(F, "got")),
    ("no such value", "a", LIKE, answer("got", LIKE, exposed=1), step("a", "got")),
    ("no such value", "a", LIKE, answer("got", LIKE, exposed=-1), step("a", "got")),
    ("no such value", "a", SET, answer("got", SET, exposed=0), step("a", "got")),
    ("answer has the wrong sort", "a", "a", answer("got_int", "a"), step("a", "got_int")),
    ("share a name", *solving("true", SOME, unknown("some", "b"))),
    ("unknown needs a new name", *solving("true", unknown("a", "a"))),
    ("is no Int", *solving("true", unknown("some_int", "a"))),
    ("only a listed set", *solving("true", LISTED)),
    ("only a listed set", "a", LIKE, GOT_LIKE, step("a", "1", unknowns=[LISTED])),
    ("only a listed set", "a", LIKE, GOT_LIKE, step("a", "1", fits=covers("got", "1"))),
    (
        "member has the wrong sort",
        *("a", SET, GOT_SET, step("a", "1", unknowns=[unknown("some_hue", "s", "got")])),
    ),
    ("one value", *copying()),
    ("one value", *copying("got", "got")),
    ("value has the wrong sort", *copying("true")),
    ("reads b", *copying("got + b")),
    ("reads b", *copying("got", fits="b == 0")),
    ("reads b", *membership(exposed=["b"])),
    ("reads b", *membership(formula="w == b")),
    ("reads some", *copying("some")),
    ("something hard", *copying("crack(got)")),
    ("only a like set", *membership(SET)),
    ("only a like set", *membership(LIKE, "1")),
    ("not a test", *membership(variable="a", formula="a == 0")),
    ("not a test", *membership(variable="w_int", formula="w_int == 0")),
    ("other values", *membership(exposed=["1", "1"])),
    ("a hard value", HARD, "a", GOT, step(HARD, "got")),
    ("a hard value", HARD, "a", GOT, step(HARD, "got", exposed=[None])),
    ("other values", *copying("got", exposed=["1"])),
    ("invert a function", *solving("f(some) == got")),
    ("invert a function", *solving("g(got, some + 1) == got")),
    ("invert a function", SET, "a", GOT, step(SET, "f(some)", unknowns=[SOME])),
    ("invert", "a", LIKE, GOT_LIKE, step("a", "some", unknowns=[SOME], fits=has("got", "some"))),
    ("set is used as a value", "a", SET, GOT_SET, step("a", "got")),
    ("set is used as a value", "a", SET, GOT_SET, step("a", "got + 1")),
    ("set is used as a value", "a", SET, GOT_SET, step("a", "1", fits=has("got", "got"))),
    ("value is used as a set", *copying("got", fits=has("got", "1"))),
    ("may not use `cast`", *copying(make(Op.CAST, (term("it"),), INT))),
    ("names an element", *copying("got", fits=equal(term("it"), literal(0, THING)))),
]


@pytest.mark.parametrize("case", REDUCTIONS)
def test_a_reduction_is_accepted(case):
    low, high, *entries = case
    assert check_witness(shape(low), shape(high), witness(*entries)) is None


@pytest.mark.parametrize("case", FLAWED, ids=lambda case: case[0])
def test_a_flaw_is_named(case):
    complaint, low, high, *entries = case
    with pytest.raises(Rejected, match=complaint):
        check_witness(shape(low), shape(high), witness(*entries))


def test_any_value_of_a_sort_may_be_used():
    anything = var(replace(symbol("it"), role=Role.ARBITRARY))
    fits = conjoin([build(Op.NE, anything, term("it")), term("hue == red")])
    low, high, *entries = copying("got", fits=fits)
    assert check_witness(shape(low), shape(high), witness(*entries)) is None


def searching(counts, combine=lambda values: values):
    """A step that calls a function on unknowns of sorts with so many values."""
    sorts = [
        Enumeration("E", tuple(map(str, range(n)))) if n % 2 else Vector(BOOL, n.bit_length() - 1)
        for n in counts
    ]
    symbols = [Symbol("u", sort, Role.UNKNOWN, i) for i, sort in enumerate(sorts)]
    unknowns = [Unsolved(s, var(replace(s, role=Role.SECRET))) for s in symbols]
    args = combine(list(map(var, symbols)))
    call = apply(Function("f", tuple(arg.sort for arg in args), BOOL), *args)
    return unknowns, call


def is_efficient(unknowns, fits):
    try:
        check_witness(
            shape("a"), shape("a"), witness(*copying("got", unknowns=unknowns, fits=fits)[2:])
        )
    except Rejected:
        return False
    return True


def as_number(values):
    return [
        build(
            Op.ADD,
            *(
                build(Op.IF, equal(v, literal(True)), literal(i), literal(0))
                for i, v in enumerate(values)
            ),
        )
    ]


@pytest.mark.parametrize(
    ("search", "efficient"),
    [
        (searching([2**20]), True),
        (searching([2**21]), False),
        (searching([2**256]), False),
        (searching([2**10, 2**10]), True),
        (searching([2**10, 1025]), False),
        (searching([2] * 20, as_number), True),
        (searching([2] * 21, as_number), False),
        (searching([2], lambda values: values * 30), True),
        (searching([2**256], lambda values: [equal(values[0], literal(True))]), True),
    ],
)
def test_a_function_is_tried_at_2_to_the_20_points_at_most(search, efficient):
    assert is_efficient(*search) == efficient


@pytest.mark.parametrize(("bits", "efficient"), [(10, True), (11, False)])
def test_quantifiers_count_towards_that_bound(bits, efficient):
    p, q = Symbol("p", Vector(BOOL, 10), Role.BOUND), Symbol("q", Vector(BOOL, bits), Role.BOUND)
    both = build(Op.AND, *(equal(var(each), literal(True)) for each in (p, q)))
    assert is_efficient([], forall([p, q], both)) == efficient
    unknowns, call = searching([2**bits])
    assert is_efficient(unknowns, forall([p], build(Op.EQ, var(p), call))) == efficient


@pytest.mark.parametrize(("count", "efficient"), [(12, True), (13, False)])
def test_ranks_and_members_of_sets_count_by_their_number(count, efficient):
    def call(values):
        return apply(Function("f", tuple(value.sort for value in values), BOOL), *values)

    ranks = [build(Op.RANK, term("some_z"), literal(k)) for k in range(count)]
    assert is_efficient([unknown("some_z", "z")], call(ranks)) == efficient
    three, members = "{a, b, lie}", [replace(symbol("some"), copy=i) for i in range(count)]
    unknowns = [Unsolved(each, term("a"), symbol("got")) for each in members]
    found = witness(
        answer("got", three), step("a", "0", unknowns=unknowns, fits=call(list(map(var, members))))
    )
    with contextlib.nullcontext() if efficient else pytest.raises(Rejected, match="invert"):
        check_witness(shape("a"), shape(three), found)


def meaning(value):
    return copying("got", unknowns=[unknown("some_hue" if value.sort == HUE else "some", value)])


@pytest.mark.parametrize(
    ("complaint", "case"),
    [
        ("may not use `cast`", meaning(make(Op.CAST, (literal(7),), HUE))),
        ("a constant is no Hue", meaning(literal(3, HUE))),
        ("a constant is no Int", copying(make(Op.VALUE, (), INT, Fraction(1, 2)))),
        ("names an element", meaning(apply(SPEC.functions["weight"], literal(1, THING)))),
        ("may not use `covers`", meaning(build(Op.IF, covers("got", "a"), term("a"), term("b")))),
        ("no term of the spec", meaning(term("a + got"))),
        ("ill-sorted", copying(make(Op.NEG, (term("got"),), INT))),
        ("no formula", copying("got", fits="1")),
        ("not a test", (LIKE, "a", GOT, step(LIKE, test=("w", "w")))),
        ("wrong sort", (LIKE, "a", GOT, step(LIKE, "got", exposed=["true"]))),
    ],
)
def test_every_term_passes_the_allow_list(complaint, case):
    low, high, *entries = case
    with pytest.raises(Rejected, match=complaint):
        check_witness(shape(low), shape(high), witness(*entries))


def test_a_meaning_may_depend_on_the_query_and_on_public_values():
    low, high, *entries = meaning(term("g(a, x) + p"))
    assert check_witness(shape(low), shape(high), witness(*entries)) is None
