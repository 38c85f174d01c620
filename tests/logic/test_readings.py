"""The formulas of the two readings, evaluated in concrete worlds, against brute force."""

from fractions import Fraction
from itertools import product

import pytest

from ieo_verify.core.shapes import Both, Element, Limit, Ordered
from ieo_verify.core.terms import FALSE, TRUE
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.evaluate import evaluate
from ieo_verify.language import show_shape
from ieo_verify.logic import knowledge
from ieo_verify.prover import unfolding
from tests.trust.notation import assuming, member, shape, term, world
from tests.trust.situations import situations
from tests.trust.solving import is_valid


def truth(formula, actual, other, structure=None, query=None):
    twins = {knowledge.twin(symbol): value for symbol, value in other.items()}
    return evaluate(formula, structure or Structure(), actual | twins | (query or {}))


@pytest.mark.parametrize("seed", range(20))
def test_ruling_out_and_being_identical(seed):
    for case in situations(seed):
        worlds = (case.actual, case.other, case.structure)
        compatible, identical = knowledge.compatible(case.member), knowledge.identical(case.member)
        assert [truth(compatible, *worlds, query) for query in case.queries] == case.compatible
        assert [truth(identical, *worlds, query) for query in case.queries] == case.identical
        assert truth(knowledge.indistinguishable(case.member), *worlds) == all(case.compatible)


@pytest.mark.parametrize(
    ("decoys", "room"), [("", 0), (", d", 1), (", d, e", 2), (", ds", 3), (", d, ds", 3)]
)
def test_decoys_make_up_the_rest_of_a_set(decoys, room):
    formula = knowledge.compatible(member(f"{{s, t{decoys}}}"))
    for t, d, s2, t2 in product(range(3), repeat=4):
        answered = {0, t, d} if decoys else {0, t}
        expected = {s2, t2} <= answered and len(answered - {s2, t2}) <= room
        assert truth(formula, world(s=0, t=t, d=d, ds=(d,)), world(s=s2, t=t2)) == expected


@pytest.mark.parametrize("text", ["{s, d}", "{s, ds}", "{v like s | (v == v and bit) == bit}"])
def test_sets_are_identical_only_if_all_that_they_give_is(text):
    formula, plain, fuller = knowledge.identical(member(text)), {}, world(d=1, ds=(1,), bit=True)
    assert truth(formula, fuller, fuller) and truth(formula, plain, plain)
    assert not truth(formula, plain, fuller) and not truth(formula, fuller, plain)


def test_every_member_of_a_compound_shape_counts():
    a, b = member("a"), member("b")
    for whole in (Ordered((a, b)), Both(a, b), Limit(Both(a, b), 1, ())):
        found = [truth(knowledge.compatible(whole), {}, w) for w in ({}, world(a=1), world(b=1))]
        assert found == [True, False, False]


def test_entailment_goes_from_high_to_low():
    assert is_valid(knowledge.entails(shape("[a, b]"), shape("a + b")))
    assert not is_valid(knowledge.entails(shape("a + b"), shape("[a, b]")))
    assert is_valid(knowledge.entails(shape("g(a, x)"), shape("g(a, 1)")))
    assert not is_valid(knowledge.entails(shape("g(a, 1)"), shape("g(a, x)")))


def test_assumptions_hold_in_each_world_at_every_query():
    assumptions = assuming("hue != blue or a > 0").assumptions
    one, two = knowledge.assumed(assumptions), knowledge.assumed(assumptions, 2)
    assert [truth(f, world(a=1), {}) for f in one + two] == [True, True, False]


def test_a_set_of_integers_holds_no_fraction():
    whole, real = member("{v like n | v >= n}"), member("{v like a | v >= a}")
    asked = [(whole, "1.5"), (whole, "4 / 2"), (whole, "-4 / 2"), (real, "1.5")]
    found = [truth(knowledge.contains(like, term(value)), {}, {}) for like, value in asked]
    assert found == [False, True, False, True]


def test_a_member_is_asked_at_a_query():
    query = {symbol: term("2") for symbol in world(x=Fraction(0))}
    for text in ("a * x", "{a * x, lie}", "{v like a * x | v >= a * x}"):
        assert knowledge.asked_at(member(text), query) is member(text.replace("x", "2"))


@pytest.mark.parametrize(
    ("low", "high", "rule", "holds"),
    [
        ("{s, d}", "s", "1b", True),
        ("{s, d}", "t", "1b", False),
        ("{s, t, ds}", "{s, ds}", "1a", True),
        ("{s, ds}", "{s, t, ds}", "1a", False),
        ("{v like a | v >= a}", "{v like n | v >= n and v > a}", "1a", True),
        ("{v like n | v >= n}", "{v like a | v >= a and v > n}", "1a", False),
    ],
)
def test_inclusion(low, high, rule, holds):
    assert unfolding.base_rule(member(low), member(high)) == rule
    assert is_valid(knowledge.inclusion(member(low), member(high))) == holds


def test_inclusion_is_false_across_sorts():
    assert knowledge.inclusion(member("{a}"), member("s")) is FALSE
    assert knowledge.inclusion(member("{a}"), member("a")) is TRUE
    assert unfolding.base_rule(member("a"), member("{a}")) == "1c"


def test_rule_1c_asks_that_high_determine_low():
    assert is_valid(unfolding.determines(high=member("a"), low=member("a * a")))
    assert not is_valid(unfolding.determines(high=member("a * a"), low=member("a")))


class Speller:
    """A judge whose truth values are the text of the rule's premises."""

    def if_ordered(self, shape, then, otherwise):
        return otherwise() if isinstance(shape, Element) else then()

    def every(self, rule, low, high, test):
        return f"{rule} all({', '.join(map(test, low.items))}) of {self.name(low, high)}"

    def some(self, rule, low, high, test):
        return f"{rule} any({', '.join(map(test, high.items))}) of {self.name(low, high)}"

    def below(self, low, high):
        return self.name(low, high)

    def base(self, low, high):
        return "base " + self.name(low, high)

    def name(self, *sides):
        return "<=".join(map(show_shape, sides))


@pytest.mark.parametrize(
    ("low", "high", "unfolded"),
    [
        ("a", "b", "base a<=b"),
        ("a", "[n, m]", "2a any(a<=n, a<=m) of a<=[n, m]"),
        ("[a, b]", "n", "2b all(a<=n, b<=n) of [a, b]<=n"),
        ("[a]", "[n, m]", "2c all(2a any(a<=n, a<=m) of a<=[n, m]) of [a]<=[n, m]"),
    ],
)
def test_each_pair_of_shapes_has_its_rule(low, high, unfolded):
    assert unfolding.unfold(Speller(), shape(low), shape(high)) == unfolded
