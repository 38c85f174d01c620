"""Shapes, the calls of a plan, what claims demand, defaults, and sets of positions."""

from itertools import product
from random import Random

import pytest

from ieo_verify.core import bitsets, demands
from ieo_verify.core import shapes as s
from ieo_verify.core.demands import Check, Comparison, Decision, Demand
from ieo_verify.core.evidence import (
    Answer,
    Plan,
    Proved,
    Refuted,
    Step,
    Unknown,
    Unsolved,
    Witness,
    calls_for,
)
from ieo_verify.core.formulas import forall
from ieo_verify.core.shapes import Both, Element, Like, Limit, Listed, Ordered, Part
from ieo_verify.core.sorts import BOOL, INT, REAL, Vector
from ieo_verify.core.spec import Claim, Diagram, Relation, Side
from ieo_verify.core.terms import TRUE, Function, Op, Role, Symbol, apply, build, var
from ieo_verify.core.worlds import default, parameters_of, value_in


def named(names, role, sort=REAL):
    return [var(Symbol(name, sort, role)) for name in names.split()]


def test_members():
    [a, b], [k] = named("a b", Role.SECRET), named("k", Role.BOUND)
    [i], [d], [ds] = named("i", Role.SECRET, INT), named("d", Role.DECOY), named("ds", Role.DECOYS)
    conjuncts = [(Op.EQ, k, a), (Op.EQ, a, i), (Op.LT, k, i), (Op.EQ, b, k), (Op.EQ, k, k)]
    condition = build(Op.AND, *(build(*each) for each in conjuncts))
    like = Like(k.ref, a, condition)
    found = [Element(i), Listed((i, a, i), ()), Listed((i,), (d.ref,)), Listed((), (d.ref, ds.ref))]
    found.append(like)
    assert [each.sort for each in found] == [INT, REAL, REAL, REAL, REAL]
    assert list(map(s.has_candidates, found)) == [False, False, True, True, True]
    assert list(map(s.truths_of, found)) == [(i,), (i, a, i), (i,), (), (a,)]
    assert [each.is_open for each in found[1:4]] == [False, False, True]
    assert s.terms_of(found[2], like) == (i, d, a, forall([k.ref], condition))
    assert like.exposed == (a, b) and like.holds(b).free == {a.ref, b.ref, i.ref}
    assert Element(i) is found[0] is not Element(a)


def test_walks_go_from_left_to_right():
    a, b, c = map(Element, named("a b c", Role.QUERY))
    row = Ordered((a, b, a))
    limit = Limit(row, 1, ())
    root = Both(limit, c)
    assert list(s.subshapes(root)) == [root, limit, row, a, b, c]
    assert s.members(root) == (a, b, c)
    assert s.queries_of(c, a) == (a.term.ref, c.term.ref)


def test_parts_add_up_budgets_and_leave_out_what_is_public():
    [a, b], [x] = named("a b", Role.SECRET), named("x", Role.QUERY)
    f, g = (Element(build(Op.ADD, each, x)) for each in (a, b))
    hard, plain = Element(apply(Function("h", (), REAL, hard=True))), Element(a)

    def limit(count, *items):
        return Limit(Ordered(items), count, ())

    assert s.parts(Ordered((f, Element(x), hard))) == (Part((f, hard), None),)
    assert not s.is_public(Listed((x, a), ()))
    assert s.parts(Both(limit(0, f, plain), limit(2, hard))) == (Part((plain, hard), None),)
    twice = Both(limit(5, f, g), limit(5, f, g))
    root = Both(Both(twice, limit(1, f)), Both(Both(limit(7, g, f, plain), twice), g))
    assert s.parts(root) == (Part((plain, g), None), Part((f, g), 27), Part((f,), 1))
    assert s.available(root) == (plain, g, f)


def test_answers_share_a_call_only_where_one_query_gives_both():
    [x, y], [p, q] = named("x y", Role.QUERY), named("p q", Role.PUBLIC)
    a, b, c, d = named("a b c d", Role.ANSWER)

    def got(name, part=1, **query):
        asked = tuple(({"x": x, "y": y}[k].ref, term) for k, term in query.items())
        return Answer(name.ref, part, None, asked)

    def calls(*answers):
        found = calls_for(answers)
        return [("".join(each.symbol.name for each in call.answers), call.once) for call in found]

    assert calls(got(a), got(b, x=p), got(c, x=p), got(d, x=a)) == [("bc", True), ("d", True)]
    assert calls(got(a), got(b, y=p), got(c, x=a)) == [("bc", True)]
    assert calls(got(a, x=p), got(b, 2, x=p)) == [("a", True), ("b", True)]
    assert calls(got(a, x=p), got(b, y=y)) == [("a", True), ("b", False)]
    assert calls(got(a, x=p, y=p), got(b, x=p, y=q)) == [("a", True), ("b", True)]
    assert calls(got(a, x=x), got(b, y=a), got(c, x=a)) == [("a", False), ("bc", False)]
    assert calls(got(a, x=TRUE), got(b, y=TRUE)) == [("ab", True)]
    late = got(d, y=build(Op.ADD, a, b))
    assert calls(got(a, x=p), got(b, x=q), late) == [("a", True), ("b", True), ("d", True)]
    [merged] = calls_for([got(a, y=p), got(b, x=q)])
    assert (merged.part, merged.query) == (1, ((x.ref, q), (y.ref, p)))

    def cost(*plans):
        return Witness(tuple(Plan(part, None, answers, ()) for part, *answers in plans)).calls

    one, two = got(a, x=p), got(b, x=q)
    assert cost((0, one, two), (0, one), (1, two)) == 3
    assert cost((0, one, two), (1, one, two)) == 2
    assert [cost((0,)), cost((0,), (1, got(a)))] == [0, 1]


def test_a_plan_lists_every_term_that_it_evaluates():
    a, b, c, d, e = named("a b c d e", Role.PUBLIC)
    steps = (Step(None, (b,), (a.ref, c), (), d, (None, e)), Step(None))
    assert Plan(0, None, (Answer(a.ref, 0, None, ((b.ref, a),)),), steps).terms == (
        *(a, b, c, d, e),
        TRUE,
    )
    tried, solved = Unsolved(a.ref, b, c.ref), Unsolved(a.ref, b)
    lists = [(), (tried,), (tried, solved)]
    assert [Step(None, unknowns=each).solves for each in lists] == [False, False, True]


@pytest.mark.parametrize(
    ("relation", "wanted"),
    [
        ("<=", ["ab yes"]),
        ("<", ["ab yes", "ba no"]),
        ("==", ["ab yes", "ba yes"]),
        (">=", ["ba yes"]),
        (">", ["ab no", "ba yes"]),
        ("!<=", ["ab no"]),
        ("||", ["ab no", "ba no"]),
    ],
)
def test_what_a_claim_demands(relation, wanted):
    found = demands.demands(Claim(None, A, Relation(relation), B, None, None, None))
    assert [f"{d.low.text}{d.high.text} {'yes' if d.dominated else 'no'}" for d in found] == wanted


def test_a_diagram_demands_its_paths_and_denies_every_other_pair():
    found = demands.demands(Diagram(None, "abcd", ((0, 1), (1, 2), (2, 1)), None, None))
    assert [d.low + d.high for d in found if d.dominated] == ["ab", "ac", "bc", "cb"]
    assert len({(d.low, d.high) for d in found if d.low != d.high}) == len(found) == 12


A, B = (Side(name, Element(*named(name, Role.SECRET))) for name in "ab")


def like_a_verdict(kind, sides=None):
    """No verdict is made here: this has the class of one and its sides, and nothing else."""
    found = object.__new__(kind)
    object.__setattr__(found, "sides", sides)
    return found


def test_a_verdict_stays_with_its_pair():
    up, down = (
        like_a_verdict(Proved, (A.shape, B.shape)),
        like_a_verdict(Refuted, (B.shape, A.shape)),
    )
    assert Comparison(A, B, up, down).relation == "below"
    assert Decision(Demand(A, B, True), up).status == "holds"
    assert Decision(Demand(A, B, True), object.__new__(Unknown)).status == "unknown"
    for pair in [(up, up), (down, down)]:
        with pytest.raises(AssertionError, match="another pair"):
            Comparison(A, B, *pair)
    with pytest.raises(AssertionError, match="a ⊑ b is on another pair"):
        Decision(Demand(A, B, True), down)


def test_what_verdicts_add_up_to():
    proved, refuted, unknown = verdicts = list(map(like_a_verdict, (Proved, Refuted, Unknown)))
    decisions = [Decision(Demand(A, B, way), v) for way in (True, False) for v in verdicts]
    assert " ".join(each.status for each in decisions) == "holds fails unknown fails holds unknown"
    lists = [(), (0, 4), (0, 2), (2, 1, 0)]
    checks = [Check(None, None, tuple(decisions[i] for i in each)) for each in lists]
    assert [each.status for each in checks] == ["holds", "holds", "unknown", "fails"]
    pairs = product((proved, refuted), repeat=2)
    found = [Comparison(A, B, *pair).relation for pair in pairs]
    assert found == ["equivalent", "below", "above", "incomparable"]
    for pair in [(proved, unknown), (unknown, refuted)]:
        assert Comparison(A, B, *pair).relation == "unknown"


def test_what_a_world_leaves_out():
    sorts = [BOOL, INT, Vector(BOOL, 2), Vector(REAL, 3)]
    assert repr(list(map(default, sorts))) == "[False, 0, (False, False), (0, 0, 0)]"
    a, b, ds = (each.ref for each in named("a b", Role.SECRET) + named("ds", Role.DECOYS))
    assert [value_in({a: 5}, each) for each in (a, b, ds)] == [5, 0, ()]
    assert parameters_of(Function("f", (INT, REAL), BOOL)) == (
        Symbol("argument 1", INT, Role.BOUND),
        Symbol("argument 2", REAL, Role.BOUND),
    )


def test_bitsets_agree_with_sets():
    random = Random(0)
    for _ in range(50):
        first, *rest = sets = [set(random.sample(range(8), random.randint(1, 7))) for _ in range(4)]
        bits = list(map(bitsets.bitset, sets))
        assert bits[0] == sum(2**i for i in first)
        assert (list(bitsets.ones(bits[0])), bitsets.lowest(bits[0])) == (sorted(first), min(first))
        assert bitsets.union(bits) == bitsets.bitset(first.union(*rest))
        assert bitsets.intersection(bits[1:], bits[0]) == bitsets.bitset(first.intersection(*rest))
        groups = [[i for i in first if sum(i in each for each in rest) == n] for n in (3, 2, 1, 0)]
        assert bitsets.by_count(bits[0], bits[1:]) == [bitsets.bitset(g) for g in groups if g]
