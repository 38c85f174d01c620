"""Witnesses of the right form: the obligations hold of those that give the right answers only."""

from dataclasses import replace

import pytest

from ieo_verify.core.errors import Diagnostic
from ieo_verify.core.evidence import RuleTree
from ieo_verify.core.formulas import conjoin
from ieo_verify.core.spec import Condition
from ieo_verify.kernel.errors import Rejected
from ieo_verify.logic.obligations import Truth, obligations, of_condition, of_entailment
from tests.trust.notation import (
    SPEC,
    answer,
    assuming,
    counterexample,
    covers,
    has,
    member,
    shape,
    step,
    term,
    unknown,
    witness,
)
from tests.trust.solving import gate_for, is_shown

F, LIKE, SET, PAIR = "g(a, x)", "{v like a | f(v) == f(a)}", "{a, lies}", "{a, b}"
WIDE = "{v like a | v >= a}"
GOT, SOME, LISTED = answer("got", "a"), unknown("some", "a"), unknown("some", "a", "got")
BOTH = (GOT, answer("got2", "b"))


def failing(low, high, evidence, spec=SPEC):
    found = obligations(spec, shape(low), shape(high), evidence)
    return [obligation.label for obligation in found if not is_shown(obligation)]


def from_set(low, high, *values, **options):
    return (low, high, answer("got", high), step(low, *values, **options))


def solves(fits, value="some", meaning="a"):
    solution = step("a", value, unknowns=[unknown("some", meaning)], fits=fits)
    return ("a", "2 * a", answer("got", "2 * a"), solution)


RIGHT = [
    ("a + 1", "a", GOT, step("a + 1", "1 + got")),
    ("g(a, -x)", F, answer("got", F, x="-x"), step("g(a, -x)", "got")),
    (
        *("g(a, g(a, 1))", F, answer("got", F, x="1"), answer("got2", F, x="got")),
        step("g(a, g(a, 1))", "got2"),
    ),
    (PAIR, "[a, b]", *BOTH, step(PAIR, "got2", "got")),
    ("{a, b, lie}", "[a, b]", *BOTH, step("{a, b, lie}", "got2", "got")),
    (SET, "a", GOT, step(SET, "got")),
    (LIKE, "a", GOT, step(LIKE, test=("w", "f(w) == f(got)"), exposed=["f(got)"])),
    (LIKE, "a", GOT, step(LIKE, "got", exposed=[None])),
    ("f(a)", LIKE, answer("got", LIKE, exposed=0), step("f(a)", "got")),
    from_set(LIKE, LIKE, test=("w", has("got", "w"))),
    from_set("{a, lies, lie}", SET, "some", unknowns=[LISTED]),
    from_set(
        "{a, b, lies}",
        "{a, b, lies}",
        "some",
        "some2",
        unknowns=[LISTED, unknown("some2", "b", "got")],
    ),
    from_set(
        *("a + b", PAIR, "some + some2"),
        unknowns=[LISTED, unknown("some2", "b", "got")],
        fits=covers("got", "some", "some2"),
    ),
    solves("2 * some == got"),
]

ANSWER, FIT, ENTAILS = "the reduction gives", "the true values fit", "High entails Low"
AT_X = "{g(a, x), lies}"
WRONG = [
    (ANSWER, "a + 1", "a", GOT, step("a + 1", "got")),
    (ANSWER, "g(a, -x)", F, answer("got", F, x="x"), step("g(a, -x)", "got")),
    (ANSWER, PAIR, "[a, b]", *BOTH, step(PAIR, "got")),
    (ANSWER, PAIR, "[a, b]", *BOTH, step(PAIR, "got", "got2", "0")),
    (ANSWER, SET, "a", GOT, step(SET, "got", "0")),
    (FIT, SET, "a", GOT, step(SET)),
    (FIT, "{a, b, lies}", "a", GOT, step("{a, b, lies}", "got")),
    (ANSWER, LIKE, "a", GOT, step(LIKE, test=("w", "true"))),
    (ANSWER, LIKE, "a", GOT, step(LIKE, test=("w", "false"))),
    (ANSWER, LIKE, "a", GOT, step(LIKE, "got", exposed=["got"])),
    (ANSWER, "a", LIKE, answer("got", LIKE, exposed=0), step("a", "got")),
    (ANSWER, *from_set("a", SET, "some", unknowns=[LISTED])),
    (
        ANSWER,
        *from_set("a + b", PAIR, "some + some2", unknowns=[LISTED, unknown("some2", "b", "got")]),
    ),
    (
        ANSWER,
        AT_X,
        AT_X,
        answer("got", AT_X, x="0"),
        step(AT_X, "some", unknowns=[unknown("some", "g(a, 0)", "got")]),
    ),
    (FIT, *from_set(SET, SET, "some", unknowns=[unknown("some", "b", "got")])),
    (ANSWER, *solves("some <= got / 2")),
    (FIT, *solves("false")),
    (FIT, *solves("2 * some == got", meaning="b")),
    # These give right answers, from a set's make-up, which the knowledge reading does not count.
    (ENTAILS, *from_set("a", WIDE, "1", fits="false")),
    (ENTAILS, *from_set("a < 0", WIDE, has("got", "0"))),
    (
        ENTAILS,
        "{a, b, lie}",
        "{a, b, lie, lies}",
        answer("got", "{a, b, lie, lies}"),
        step("{a, b, lie}", "1"),
    ),
]


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_witness_meets_its_obligations(case):
    low, high, *entries = case
    assert failing(low, high, witness(*entries)) == []


@pytest.mark.parametrize("case", WRONG, ids=lambda case: case[0])
def test_a_wrong_witness_fails_one(case):
    label, low, high, *entries = case
    assert any(label in each for each in failing(low, high, witness(*entries)))


def test_right_answers_are_not_enough_without_entailment():
    """`a <= 0` can be read off the set of all v >= a, but a larger a is not ruled out."""
    low, high, *entries = from_set("a <= 0", WIDE, has("got", "0"))
    assert failing(low, high, witness(*entries)) == [ENTAILS]
    tree = RuleTree("1c", member(low), member(high), True, witness=witness(*entries))
    assert failing(low, high, tree) == []


def test_a_set_that_shows_how_many_members_are_true_needs_entailment():
    """{red, green} is always a right answer, but {red, green, blue} rules out s == t."""
    spec = assuming("s == red", "t == green and d == blue or t == red and d == green")
    evidence = witness(step("{s, t, d}", "red", "green"))
    assert failing("{s, t, d}", "[]", evidence, spec) == [ENTAILS]


@pytest.mark.parametrize(
    ("low", "asked", "needed"),
    [
        ("{a, b, lie}", ["a"], True),
        ("a", ["a", SET], True),
        ("a", [PAIR], False),
        ("{a, lie}", ["a"], False),
        ("{a, b, lies}", ["a"], False),
        (PAIR, ["a"], False),
        (LIKE, ["a"], False),
    ],
)
def test_entailment_is_asked_for_only_where_right_answers_do_not_give_it(low, asked, needed):
    answers = [answer(name, of) for name, of in zip(("got", "got2"), asked, strict=False)]
    assert bool(list(of_entailment(SPEC, answers, step(low, "0")))) == needed


def test_obligations_may_use_the_assumptions():
    evidence = witness(answer("got", "b"), step("a", "got"))
    assert failing("a", "b", evidence) and not failing("a", "b", evidence, assuming("a == b"))
    high = "{v like b | v == b}"
    evidence = witness(answer("got", high, exposed=0), step("a", "got"))
    assert not failing("a", high, evidence, assuming("a == b"))
    condition = Condition(term("a != 0"), Diagnostic("the divisor may be zero"))
    shown = [is_shown(of_condition(spec, condition)) for spec in (SPEC, assuming("a > 0"))]
    assert shown == [False, True]


def test_decoys_that_a_meaning_mentions_are_left_as_they_are():
    truth, mixed = Truth([answer("got", SET)]), conjoin([has("got", "0"), has("lies", "1")])
    assert truth.of(mixed) is conjoin([truth.of(has("got", "0")), has("lies", "1")])


def test_the_members_of_an_open_set_cannot_be_counted():
    low, high, *entries = from_set("a", SET, "0", fits=covers("got", "1"))
    with pytest.raises(Rejected, match="cannot be counted"):
        failing(low, high, witness(*entries))


def test_each_leaf_of_a_tree_that_holds_has_its_obligation():
    wrong = RuleTree(
        "1c", member("a"), member("b"), True, witness=witness(answer("got", "b"), step("a", "got"))
    )
    assert failing("a", "b", wrong)
    for low, high, rule, expected in [
        ("{a, lie}", "a", "1b", []),
        ("{a, lie}", "b", "1b", ["rule 1b"]),
        ("{a}", "{a, lie}", "1a", ["rule 1a"]),
    ]:
        leaf = RuleTree(rule, member(low), member(high), True)
        tree = RuleTree("2a", member(low), shape(f"[{high}]"), True, (leaf,))
        assert failing(low, f"[{high}]", tree) == expected


def test_what_a_replay_leaves_becomes_an_obligation():
    apart = counterexample("a", {"a": 1}, {"a": 2})
    assert failing("a", "a * x", apart)
    assert not failing("a", "[x * x < 0 and a > 1]", apart)
    tree = RuleTree("1c", member("a"), member(WIDE), False, counterexample=apart)
    assert failing("a", WIDE, tree)
    outside = counterexample("{a}", {"b": 1}, {"b": 1}, outsider=1)
    tree = RuleTree("1b", member("{a}"), member("b"), False, counterexample=outside)
    assert not failing("{a}", "b", tree)


COPY = witness(GOT, step("a", "got"))
TREE = RuleTree("1c", member("a"), member("a"), True, witness=COPY)


@pytest.mark.parametrize(
    ("complaint", "evidence", "reading"),
    [
        ("other reading", COPY, "literal"),
        ("other reading", TREE, "knowledge"),
        ("reads a", witness(step("a", "a")), "knowledge"),
        ("no function", replace(TREE, witness=None), "literal"),
    ],
)
def test_evidence_must_suit_its_reading(complaint, evidence, reading):
    with pytest.raises(Rejected, match=complaint):
        gate_for(SPEC).certify(shape("a"), shape("a"), evidence, reading)
