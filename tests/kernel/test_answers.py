"""The kernel's answers and comparisons of worlds, against brute force on finite specs."""

from fractions import Fraction

import pytest

from ieo_verify.closure.effects import Effects
from ieo_verify.core.evidence import Counterexample
from ieo_verify.core.terms import var
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.answers import Setting, answer, identical, rules_out
from ieo_verify.kernel.evaluate import evaluate
from ieo_verify.kernel.replay import effect
from tests.trust.notation import counterexample, member, symbol, term, world
from tests.trust.situations import situations


@pytest.mark.parametrize("seed", range(20))
def test_members_answer_and_rule_out_as_brute_force_says(seed):
    for case in situations(seed):
        for query, answered in zip(case.queries, case.answers, strict=True):
            assert answer(case.member, case.structure, case.actual, query) == answered
        evidence = Counterexample(case.structure, case.actual, case.other, {}, case.member)
        assert effect(evidence, case.member) == (all(case.identical), not all(case.compatible))
        assert Effects(evidence).on(case.member) == effect(evidence, case.member)


@pytest.mark.parametrize(
    ("listed", "actual", "other", "expected"),
    [
        ("{s, t, d}", {"s": 0, "t": 1, "d": 2}, {"s": 0, "t": 0}, True),  # one decoy, two left over
        ("{s, t, d}", {"s": 0, "t": 1, "d": 1}, {"s": 0, "t": 0}, False),
        ("{s, t, d}", {"s": 0, "t": 1, "d": 2}, {"s": 2, "t": 0}, False),
        ("{s, t, d, e}", {"s": 0, "t": 1, "d": 2}, {"s": 0, "t": 0}, False),
        ("{s, t, ds}", {"s": 0, "t": 1, "ds": (2,)}, {"s": 0, "t": 0}, False),
        ("{s, t}", {"s": 0, "t": 1}, {"s": 0, "t": 0}, True),
        ("{s, t}", {"s": 0, "t": 1}, {"s": 1, "t": 0}, False),
        ("{s, ds}", {"s": 0, "ds": (1,)}, {"s": 2}, True),
        ("{d, e}", {"d": 0, "e": 1}, {"d": 2}, False),
        ("{d}", {"d": 0}, {"d": 1}, False),
    ],
)
def test_decoys_must_make_up_the_rest_of_the_set(listed, actual, other, expected):
    formula = rules_out(member(listed), Setting(world(**actual)), Setting(world(**other)))
    assert evaluate(formula, Structure(), {}) is expected


def test_equal_sets_differ_if_the_values_handed_over_do():
    like = member("{v like s | (v == v and bit) == bit}")
    formula = identical(like, Setting(world(bit=True)), Setting(world(bit=False)))
    assert evaluate(formula, Structure(), {}) is False


def test_a_world_may_mention_the_variable_of_a_like_set():
    like = member("{v like s | v == s or v == t}")
    moving = Setting({}, ((symbol("t"), var(like.variable)),))
    for one, two in ((moving, Setting({})), (Setting({}), moving)):
        assert evaluate(identical(like, one, two), Structure(), {like.variable: 0}) is True


def test_a_set_of_integers_holds_no_fraction():
    like, setting = member("{v like n | v >= n}"), Setting(world(n=1))
    inside = [
        evaluate(setting.holds(like, term(t)), Structure(), {}) for t in ("1.5", "4 / 2", "0.0")
    ]
    assert inside == [False, True, False]
    reals = member("{v like a | v >= a}")
    assert evaluate(setting.holds(reals, term("1.5")), Structure(), {}) is True


def test_a_like_set_of_reals_is_not_listed():
    assert answer(member("{v like a | v >= a}"), Structure(), {}, {}) is None


def test_an_effect_is_certain_or_left_out():
    evidence = counterexample("a * x", {"a": 1}, {"a": 2}, {"x": Fraction(1, 2)})
    assert effect(evidence, member("a * x")) == (False, True)
    assert effect(evidence, member("b * x")) == (True, False)
    assert effect(evidence, member("a * (2 * x - 1)")) == (False, False)
    assert effect(evidence, member("forall v: Real. a * v == v")) == (False, False)
