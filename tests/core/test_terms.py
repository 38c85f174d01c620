"""Terms and sorts. Each test builds its own, since a term that exists is never made again."""

import copy
from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from ieo_verify.core import formulas, traversal
from ieo_verify.core import terms as t
from ieo_verify.core.formulas import forall
from ieo_verify.core.operations import ARITHMETIC, CONNECTIVES
from ieo_verify.core.sorts import (
    BOOL,
    INT,
    REAL,
    Enumeration,
    Size,
    Uninterpreted,
    Vector,
    alike,
    as_written,
    count_of,
    is_finite,
    is_numeric,
    item_of,
    join,
    widens,
)
from ieo_verify.core.terms import FALSE, TRUE, Function, Op, Role, Symbol, build, var

N = Size("n", ("n",))


def named(names, sort=REAL, role=Role.PUBLIC):
    return [var(Symbol(name, sort, role)) for name in names.split()]


def test_what_each_sort_is():
    thing, hue = Uninterpreted("Thing"), Enumeration("Hue", ("r", "g", "b"))
    sorts = [BOOL, INT, REAL, thing, hue, Vector(BOOL, 4), Vector(INT, 2), Vector(REAL, 3, N)]
    assert [item_of(s) for s in sorts] == [BOOL, INT, REAL, thing, hue, BOOL, INT, REAL]
    assert [s for s in sorts if is_numeric(s)] == [INT, REAL, *sorts[-2:]]
    assert [count_of(s) for s in sorts if is_finite(s)] == [2, 3, 16]
    assert " ".join(map(as_written, sorts)) == "Bool Int Real Thing Hue Bool[4] Int[2] Real[n]"
    assert Vector(REAL, 3, N).of(INT) is Vector(INT, 3, N) is not Vector(INT, 3)
    assert all(copy.deepcopy(s) is s for s in sorts)


def test_only_int_widens_and_only_to_real():
    others = [BOOL, Uninterpreted("Thing"), Vector(BOOL, 2), Vector(REAL, 3)]
    steps = [(INT, REAL), (Vector(INT, 2), Vector(REAL, 2))]
    for one, two in product([*others, *steps[0], *steps[1]], repeat=2):
        up, down = one is two or (one, two) in steps, (two, one) in steps
        assert join(one, two) is (two if up else one if down else None)
        assert (widens(one, two), alike(one, two)) == (up, one is two)
    assert join(Vector(REAL, 2), Vector(INT, 2, N)) is Vector(REAL, 2, N)
    assert alike(Vector(REAL, 2), Vector(REAL, 2, N))
    assert not any(alike(*pair) for pair in [(None, INT), (INT, None), (None, None)])


def test_literals(monkeypatch):
    monkeypatch.setattr(t, "_TERMS", {})
    found = [t.literal(v) for v in (True, False, 71, Fraction(72), Fraction(1, 73))]
    found += [t.literal(1, BOOL), t.literal(74, REAL)]
    assert [(each.sort.name, repr(each.ref)) for each in found] == [
        *[("Bool", "True"), ("Bool", "False"), ("Int", "71"), ("Real", "72")],
        *[("Real", "Fraction(1, 73)"), ("Bool", "True"), ("Real", "74")],
    ]
    assert (t.TRUE.ref, t.FALSE.ref) == (True, False)


def test_a_term_knows_its_symbols_secrets_hardness_and_depth():
    random = Random(0)
    symbols = [Symbol(role.value, REAL, role) for role in Role]
    for _ in range(200):
        chosen = random.sample(symbols, 3)
        hard = [random.random() < 0.3 for _ in range(3)]
        f, g, h = (Function("f", (REAL, REAL), REAL, each) for each in hard)
        a, b, c = map(var, chosen)
        term = t.apply(f, *random.sample([t.apply(g, a, t.apply(h, b, b)), c], 2))
        assert (term.free, term.hard, term.depth, term.cases) == (set(chosen), any(hard), 4, 1)
        unforeseen = {"secret", "decoy", "decoys", "random", "state"}
        assert term.secret == any(s.name in unforeseen for s in chosen)
    assert not t.apply(Function("easy", (), REAL)).hard
    assert Symbol("s", REAL, Role.BOUND).copy == 0


@pytest.mark.parametrize("role", [Role.SECRET, Role.PUBLIC])
def test_a_quantifier_hides_its_variable_alone(role):
    [k], [a, b] = named("k", role=Role.BOUND), named("a", role=role) + named("b")
    closed = forall([k.ref], build(Op.LT, k, build(Op.ADD, a, b)))
    assert (closed.free, closed.secret) == ({a.ref, b.ref}, role is Role.SECRET)
    assert traversal.is_ground(closed) and not traversal.is_ground(closed.args[0])
    assert not forall([a.ref], build(Op.LT, a, b)).secret


def test_a_search_is_hard_if_it_is_long_or_endless():
    def search(sort, inner=TRUE, through=None):
        [k], [p] = named("k", sort, Role.BOUND), named("p", sort)
        test = through(k) if through else build(Op.EQ, k, p)
        return forall([k.ref], build(Op.OR, inner, test))

    def applied(k):
        return build(Op.NOT, t.apply(Function("f", (k.sort,), BOOL), k))

    def member(k):
        return build(Op.HAS, *named("set", k.sort, Role.ANSWER), k)

    assert [search(Vector(BOOL, n)).hard for n in (20, 21, 256)] == [False, True, True]
    assert [search(Vector(BOOL, n)).cases for n in (3, 256)] == [8, 2**20 + 1]
    inner = search(Vector(BOOL, 10))
    assert [search(Vector(BOOL, n), inner).hard for n in (10, 11)] == [False, True]
    assert search(Vector(BOOL, 11), search(INT, inner)).hard
    assert build(Op.AND, search(BOOL), inner, search(BOOL)).cases == 1024
    assert not search(REAL).hard and not search(BOOL, through=applied).hard
    assert search(Uninterpreted("Thing")).hard
    assert search(REAL, through=applied).hard and search(INT, through=member).hard
    assert not search(REAL, applied(*named("q"))).hard
    assert search(BOOL, t.apply(Function("h", (), BOOL, hard=True))).hard


def test_connectives_simplify_only_what_is_certain():
    p, q = named("p q", BOOL)
    assert (formulas.equal(p, p), formulas.equal(p, q)) == (TRUE, build(Op.EQ, p, q))
    no = build(Op.NOT, p)
    assert [formulas.negate(each) for each in (TRUE, FALSE, p, no)] == [FALSE, TRUE, no, p]
    for connect, op, unit, zero in (
        (formulas.conjoin, Op.AND, TRUE, FALSE),
        (formulas.disjoin, Op.OR, FALSE, TRUE),
    ):
        lists = ([], [unit], [p, unit, p], [p, zero], [p, q, unit])
        assert list(map(connect, lists)) == [unit, unit, p, zero, build(op, p, q)]
    pairs = [(FALSE, p), (p, TRUE), (p, p), (TRUE, p), (p, q), (p, FALSE)]
    kept = [build(Op.IMPLIES, *pair) for pair in pairs[-2:]]
    assert [formulas.implies(*pair) for pair in pairs] == [TRUE, TRUE, TRUE, p, *kept]
    either = build(Op.OR, build(Op.AND, no, p), q)
    assert formulas.conjuncts(build(Op.AND, build(Op.AND, p, q), either)) == (p, q, either)


def test_forall_binds_in_order_what_occurs():
    j, k, unused = named("j k unused", role=Role.BOUND)
    body = build(Op.LT, j, k)
    found = forall([j.ref, unused.ref, k.ref], body)
    assert (found.ref, found.args[0].ref, found.args[0].args) == (j.ref, k.ref, (body,))


def test_walks():
    a, b, c = named("a b c")
    f = Function("f", (REAL,), REAL)
    inner = t.apply(f, a)
    root = build(Op.ADD, inner, b, inner)
    assert list(t.subterms(root, c, a)) == [a, inner, b, root, c]
    assert list(t.subterms(root, enter=lambda term: term is root)) == [inner, b, root]
    assert traversal.functions_of([root, inner]) == (f,)
    changed = traversal.transform(root, lambda term: c if term is a else term)
    assert changed is build(Op.ADD, t.apply(f, c), b, t.apply(f, c))
    [v] = named("v", Vector(REAL, 2, N), Role.QUERY)
    assert traversal.symbols_of([v, root]) == (a.ref, b.ref, v.ref)
    assert traversal.symbols_of([v, root], Role.QUERY) == (v.ref,)
    assert t.is_vector(v) and not t.is_vector(a)
    assert t.fill(TRUE, v.sort).sort is Vector(BOOL, 2, N)


def test_substitution_is_simultaneous_and_captures_nothing():
    (a, b), [k] = named("a b"), named("k", role=Role.BOUND)
    k1, k2 = (var(replace(k.ref, copy=n)) for n in (1, 2))

    def below(bound, *others):
        return forall([bound.ref], build(Op.LT, bound, build(Op.ADD, *others)))

    assert traversal.substitute(below(k, a, b), {a.ref: b, b.ref: a}) is below(k, b, a)
    assert traversal.substitute(below(k, a, b), {k.ref: a}) is below(k, a, b)
    assert traversal.substitute(below(k, a, b), {k.ref: a, a.ref: b}) is below(k, b, b)
    assert traversal.substitute(below(k, a, b), {a.ref: k}) is below(k1, k, b)
    assert traversal.substitute(below(k, a, k1), {a.ref: k}) is below(k2, k, k1)
    both = build(Op.AND, build(Op.LT, k, b), below(k, a, b))
    assert traversal.substitute(both, {k.ref: a}) is build(
        Op.AND, build(Op.LT, a, b), below(k, a, b)
    )


def test_connected_follows_symbols_and_functions():
    a, b, c, d, e = named("a b c d e")
    f = Function("f", (REAL,), REAL)
    pairs = [(t.apply(f, d), d), (b, t.apply(f, c)), (e, e), (a, b)]
    far, near, apart, first = facts = [build(Op.LT, *pair) for pair in pairs]
    assert formulas.connected([*facts, FALSE], [a]) == [far, near, first, FALSE]
    assert formulas.connected(facts, [e]) == [apart]


def test_repr():
    twin = var(Symbol("a", REAL, Role.SECRET, 2))
    term = t.apply(Function("f", (REAL, REAL), REAL), twin, t.literal(1))
    assert repr(term) == "f(a'', 1)"
    for _ in range(6):
        term = build(Op.NEG, term)
    assert "f(" in repr(term) and repr(build(Op.NEG, term)) == "neg(...)"


def test_the_kinds_of_operation():
    kinds = [" ".join(sorted(each)) for each in (CONNECTIVES, ARITHMETIC)]
    assert kinds == ["and implies not or", "* + - / abs exp floor log neg"]
    assert {build(op, TRUE, TRUE).sort for op in CONNECTIVES - {Op.NOT}} == {BOOL}
