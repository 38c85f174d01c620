"""Trees of the rules of Definition 8 that follow them, and the nearest ones that do not."""

from dataclasses import replace
from fractions import Fraction

import pytest

from ieo_verify.core.evidence import RuleTree
from ieo_verify.core.shapes import Both, Limit, Ordered
from ieo_verify.kernel.errors import Rejected
from ieo_verify.kernel.rules import check_tree, nodes
from tests.trust.notation import SPEC, answer, assuming, counterexample, member, step, witness
from tests.trust.solving import is_valid

A, B, F = member("a"), member("b"), "g(a, x)"


def rule(name, low, high, holds, *children, **evidence):
    low, high = (Ordered(tuple(s)) if isinstance(s, list) else s for s in (low, high))
    return RuleTree(name, low, high, holds, children, **evidence)


def fails(name, low, high, actual, other=None, **options):
    found = counterexample(low, actual, actual if other is None else other, **options)
    return rule(name, member(low), member(high), False, counterexample=found)


def relays(at):
    relay = witness(answer("got", F, x=at), step(F, "got"))
    return rule("1c", member(F), member(F), True, witness=relay)


A_A = rule("1c", A, A, True, witness=witness(answer("got", "a"), step("a", "got")))
B_B = rule("1c", B, B, True, witness=witness(answer("got", "b"), step("b", "got")))
A_B, B_A = fails("1c", "a", "b", {"a": 1}, {}), fails("1c", "b", "a", {"b": 1}, {})
NESTED = Ordered((A,))

SOUND = [
    A_A,
    A_B,
    relays("x"),
    replace(relays("x"), low=Limit(member(F), 5, ()), high=member(F)),
    replace(relays("x"), low=Limit(member(F), 5, ()), high=Limit(member(F), 1, ())),
    rule("2a", A, [B, A], True, A_A),
    rule("2a", A, Both(B, A), True, A_A),
    rule("2a", A, Limit(NESTED, 0, ()), True, A_A),
    rule("2a", A, [B], False, A_B),
    rule("2a", A, [], False),
    rule("2b", [A], A, True, A_A),
    rule("2b", [], A, True),
    rule("2b", [A, B], A, False, B_A),
    rule("2c", [A, B], [B, A], True, *(rule("2a", n.low, [B, A], True, n) for n in (A_A, B_B))),
    rule("2c", [NESTED], [A], True, rule("2a", NESTED, [A], True, rule("2b", [A], A, True, A_A))),
    rule("1a", member("{s, d}"), member("{s}"), True),
    rule("1b", member("{a}"), member("s"), False),
    fails("1b", "{a}", "b", {"b": 1}, outsider=1),
    fails("1a", "{s}", "{s, d}", {"d": 2}, outsider=2),
    fails("1a", "{n}", "{a}", {"a": Fraction(1, 2)}, outsider=Fraction(1, 2)),
    fails("1a", "{v like n | v >= n}", "{a}", {"a": Fraction(1, 2)}, outsider=Fraction(1, 2)),
    fails("1c", "a * x", "a * (x - 1)", {"a": 1}, {}, query={"x": 1}),
]

FLAWED = [
    ("left open", replace(A_A, holds=None)),
    ("left open", rule("2a", A, [B], True, A_B)),
    ("where 2a applies", rule("2b", A, [A], True, A_A)),
    ("where 2b applies", rule("2c", [A], A, True, A_A)),
    ("where 2c applies", rule("2a", [A], [A], True, rule("2b", [A], A, True, A_A))),
    ("does not follow", rule("2a", A, [B], True)),
    ("does not follow", rule("2a", A, [B], True, A_A)),
    ("does not follow", rule("2a", A, [B, A], False, A_B)),
    ("does not follow", rule("2b", [A, B], A, True, A_A)),
    ("does not follow", rule("2b", [A], A, False)),
    ("does not follow", rule("2b", [A], A, False, B_A)),
    ("1c applies", replace(A_A, rule="1a")),
    ("1c applies", replace(A_A, children=(A_A,))),
    ("across sorts", rule("1b", member("{a}"), member("s"), True)),
    ("no function", replace(A_A, witness=None)),
    ("not one of High's", replace(A_A, high=B)),
    ("another query", relays("-x")),
    ("without a countermodel", replace(A_B, counterexample=None)),
    ("without a countermodel", rule("1c", A, member("s"), False)),
    ("is none", fails("1c", "a", "b", {"a": 1, "b": 1}, {})),
    ("is none", fails("1c", "a", "b", {}, {})),
    ("is none", fails("1b", "{a}", "b", {"b": 1}, outsider=2)),
    ("is none", fails("1b", "{a}", "b", {}, outsider=0)),
    ("is none", fails("1b", "{a}", "b", {"a": 1, "b": 1}, {"b": 1}, outsider=1)),
    ("is none", fails("1b", "{a}", "b", {}, {"b": 1}, outsider=1)),
    ("no such value", fails("1a", "{s}", "{s, d}", {"d": 2}, outsider=3)),
]


@pytest.mark.parametrize("tree", SOUND)
def test_a_tree_that_follows_the_rules_is_accepted(tree):
    assert check_tree(SPEC, tree.low, tree.high, tree) == ()


@pytest.mark.parametrize(("complaint", "tree"), FLAWED)
def test_a_flaw_is_named(complaint, tree):
    with pytest.raises(Rejected, match=complaint):
        check_tree(SPEC, tree.low, tree.high, tree)


def test_a_tree_is_about_the_oracles_asked():
    with pytest.raises(Rejected, match="other oracles"):
        check_tree(SPEC, A, B, A_A)


def test_a_countermodel_meets_the_assumptions():
    with pytest.raises(Rejected, match="breaks the assumption"):
        check_tree(assuming("a == b"), A, B, A_B)
    assert not all(map(is_valid, check_tree(assuming("x * x >= a"), A, B, A_B)))


def test_a_countermodel_may_leave_work_for_a_solver():
    tree = fails("1c", "a", "{v like a | v >= a}", {"a": 1}, {})
    assert not all(map(is_valid, check_tree(SPEC, tree.low, tree.high, tree)))


def test_shared_subtrees_are_visited_once_in_order():
    tree = rule("2b", [A, B], A, True, A_A, B_B)
    assert [node for node, _ in nodes(tree)] == [tree, A_A, B_B]
    for _ in range(12):
        tree = rule("2b", [tree.low, tree.low], A, True, tree, tree)
    assert sum(1 for _ in nodes(tree)) == 15
