"""Refutations that stand, and the nearest ones that do not."""

from dataclasses import replace
from fractions import Fraction

import pytest

from ieo_verify.core.evidence import Family
from ieo_verify.core.sorts import INT
from ieo_verify.core.terms import Op, build, literal, make, var
from ieo_verify.core.worlds import Structure, Table, parameters_of
from ieo_verify.kernel.errors import Rejected
from ieo_verify.kernel.reals import exp
from ieo_verify.kernel.replay import admits, changed, replay
from tests.trust.notation import SPEC, assuming, counterexample, shape, symbol, term, world
from tests.trust.solving import is_valid

F = SPEC.functions["f"]
APART = counterexample("a", {"a": 1, "b": 5}, {"a": 2, "b": 5})


def tabled(*table):
    return replace(APART, structure=Structure(tables={F: Table(*table)}))


def stands(low, high, evidence, spec=SPEC):
    return all(map(is_valid, replay(spec, shape(low), shape(high), evidence)))


def test_a_counterexample_without_queries_needs_no_solver():
    assert replay(assuming("b > a"), shape("[b, a]"), shape("[b, a > 0]"), APART) == ()
    assert replay(SPEC, shape("a"), shape("a * x limit 0"), APART) == ()


@pytest.mark.parametrize(
    ("complaint", "low", "high", "evidence", "assumed"),
    [
        ("not one of Low's", "b", "[]", APART, []),
        ("not one of Low's", "a * x limit 0", "[]", counterexample("a * x", {}, {}), []),
        ("does not rule", "b", "[]", counterexample("b", {"a": 1}, {"a": 2}), []),
        ("does not rule", "a * x", "[]", counterexample("a * x", {"a": 1}, {"a": 2}), []),
        ("does not rule", "{s, d}", "[]", counterexample("{s, d}", {"d": 1}, {"s": 1, "d": 1}), []),
        ("High tells", "a", "[b, a]", APART, []),
        ("High tells", "a", "hue == blue and a > 1", APART, []),
        ("High tells", "a", "{s, d}", counterexample("a", {"a": 1}, {"d": 1}), []),
        ("High tells", "a", "{s, d}", counterexample("a", {"d": 1}, {"a": 1}), []),
        ("breaks the assumption a > 1", "a", "b", APART, ["a > 1"]),
        ("breaks the assumption a < 2", "a", "b", APART, ["a < 2"]),
        ("breaks the assumption", "a", "b", APART, ["hue != blue"]),
        ("no Int", "a", "b", counterexample("a", {"a": 1, "n": Fraction(1, 2)}, {}), []),
        ("no Hue", "a", "b", counterexample("a", {"a": 1}, {"ds": (0, 3)}), []),
        ("no Hue", "a", "b", counterexample("a", {"a": 1}, {"ds": 0}), []),
        ("no Thing", "a", "b", replace(APART, query=world(it=1)), []),
        ("no Int", "a", "b", replace(APART, structure=Structure(publics=world(k=0.5))), []),
        ("empty sort", "a", "b", replace(APART, structure=Structure({"Thing": 0})), []),
        ("ill-sorted", "a", "b", tabled({(1,): True}), []),
        ("ill-sorted", "a", "b", tabled({(1, 2): 3}), []),
        ("has a variable", "a", "b", tabled({}, term("a")), []),
        ("may not use", "a", "b", tabled({}, term("f(1)")), []),
        ("is no Real", "a", "b", tabled({}, term("true")), []),
    ],
)
def test_a_flawed_counterexample_is_rejected(complaint, low, high, evidence, assumed):
    with pytest.raises(Rejected, match=complaint):
        replay(assuming(*assumed), shape(low), shape(high), evidence)


def test_a_sort_may_have_one_element():
    assert stands("a", "thing", replace(APART, structure=Structure({"Thing": 1})))


def test_a_set_rules_out_from_the_actual_world():
    evidence = counterexample("{s, d}", {"s": 1, "d": 1}, {"d": 1})
    assert stands("{s, d}", "[]", evidence)


def test_what_cannot_be_enumerated_is_left_for_a_solver():
    assert stands("a", "if x * x < 0 then a else 0", APART)
    assert not stands("a", "if x == 7 then a else 0", APART)
    assert stands("a", "b", APART, assuming("x * x + a >= 1"))
    assert not stands("a", "b", APART, assuming("x * x + a >= 2"))
    assert stands("a", "{v like b | v + a >= b + a}", APART)
    assert not stands("a", "{v like b | v + a >= b}", APART)
    unsure = counterexample("forall v: Real. v * a == v * a", {"a": 1}, {"a": 2})
    assert not stands("[forall v: Real. v * a == v * a]", "b", unsure)


def holds(text, structure):
    try:
        return all(map(is_valid, admits(assuming(text), structure, {})))
    except Rejected:
        return False


def test_tables_are_written_into_what_is_left():
    doubled = build(Op.MUL, var(parameters_of(F)[0]), literal(2))
    g = SPEC.functions["g"]
    tables = {F: Table({(1,): 5, (2,): 7}, doubled), g: Table({(1, 2): 3})}
    structure = Structure(tables=tables, publics=world(p=2))
    assert holds("f(x) == (if x == 1 then 5 else if x == 2 then 7 else p * x)", structure)
    assert not holds("f(x) == p * x", structure)
    assert holds("g(x, u) == (if x == 1 and u == 2 then 3 else 0)", structure)
    assert holds("g(2, u) == 0 and (g(1, u) == 3) == (u == 2)", structure)
    assert holds("(z + x >= x and z + x <= x) == true", structure)
    assert holds("(z + x >= x and x * x >= 0) == true", structure)
    assert holds("not (z + x > 0 and p > 5)[0]", structure)
    assert holds("x < 1 or x >= 1 or false", structure)
    assert not holds("x < 1 or x > 1", structure)


@pytest.mark.parametrize("size", [2, 100, 5000])
def test_a_sort_keeps_its_size_in_what_is_left(size):
    weight, successor = SPEC.functions["weight"], SPEC.functions["next"]
    number = make(Op.CAST, (var(parameters_of(weight)[0]),), INT)

    def structure(step):
        moved = make(Op.CAST, (build(Op.ADD, number, literal(step)),), SPEC.sorts["Thing"])
        return Structure({"Thing": size}, {weight: Table({}, number), successor: Table({}, moved)})

    last, up, down = size - 1, structure(1), structure(-1)
    assert holds(f"x * x + weight(it) >= 0 and weight(it) - x * x <= {last}", up)
    assert not holds("x * x + weight(it) > 0", up)
    assert not holds(f"weight(it) - x * x < {last}", up)
    moved = "weight(next(it)) + x == x + weight(it) + (if weight(it) == {} then 0 else {})"
    assert holds(moved.format(last, 1), up) and holds(moved.format(0, -1), down)


def test_a_connective_that_one_side_settles_leaves_nothing():
    assert admits(assuming("x > 0 or p == 0"), Structure(), {}) == ()
    with pytest.raises(Rejected):
        admits(assuming("x > 0 and p == 1"), Structure(), {})


def test_a_sort_may_have_an_element_for_every_integer():
    weight = SPEC.functions["weight"]
    table = Table({}, make(Op.CAST, (var(parameters_of(weight)[0]),), INT))
    assert not holds("weight(it) >= 0", Structure({"Thing": None}, {weight: table}))
    assert holds("weight(it) != 0.5", Structure({"Thing": None}, {weight: table}))


GUESS = "j == n"


def family(count=3, variant=None, query=None, key=("j",), touched=(1,), asking=(1,), base=-1):
    """The secret is i in variant i, and only the guess i shows it."""
    variant, query = (
        {symbol(name): term(text) for name, text in each.items()}
        for each in (variant or {"n": "i"}, query or {"j": "i"})
    )
    key = tuple(map(symbol, key))
    return Family(Structure(), world(n=base), count, variant, query, key, touched, asking)


def guesses(low, high):
    return f"{GUESS} limit {low}", f"({GUESS} and n != -1) limit {high}"


def test_more_variants_than_queries_refute():
    assert stands(*guesses(3, 2), family(), assuming("n < 3", "p == 0"))
    assert stands(GUESS, guesses(3, 2)[1] + " & m", family(asking=(0,)))
    assert stands(*guesses(10**6, 10**6 - 1), family(10**6))
    two = f"{GUESS} limit 2 & j + 1 == n + 1 limit 1"
    assert stands(two, guesses(3, 2)[1], family(asking=(1, 2)))
    assert stands(f"[{GUESS}, m + j] limit 3", guesses(3, 2)[1], family())
    assert stands(f"(if {GUESS} then x + 1 else 0) limit 3", guesses(3, 2)[1], family())


@pytest.mark.parametrize(
    ("complaint", "sides", "evidence", "assumed"),
    [
        ("High can probe", guesses(3, 3), family(), []),
        ("High can probe", (GUESS, guesses(3, 2)[1]), family(touched=(0,), asking=(0,)), []),
        ("Low cannot probe", guesses(2, 2), family(), []),
        ("counted twice", guesses(2, 2), family(asking=(1, 1)), []),
        ("no such part", guesses(3, 2), family(asking=(2,)), []),
        ("no such part", guesses(3, 2), family(asking=(-1,)), []),
        ("not a secret", guesses(3, 2), family(variant={"n": "i", "k": "i"}), []),
        ("not a query", guesses(3, 2), family(query={"j": "i", "k": "i"}), []),
        ("key is not part", guesses(3, 2), family(key=("j", "x")), []),
        ("has a variable", guesses(3, 2), family(variant={"n": "j"}), []),
        ("is no Int", guesses(3, 2), family(query={"j": "i / 2"}), []),
        ("a world breaks", guesses(3, 2), family(), ["n >= 0"]),
        ("a variant breaks", guesses(3, 2), family(), ["n < 2"]),
        ("share a query", guesses(3, 2), family(variant={"n": "0"}, query={"j": "0"}), []),
        ("share a query", guesses(3, 2), family(key=()), []),
        ("changes High", (guesses(3, 2)[0], guesses(3, 2)[1] + " & [m, n]"), family(), []),
        (
            "changes High",
            (guesses(3, 2)[0], guesses(3, 2)[1] + " & (hue == blue and n > 0)"),
            family(),
            [],
        ),
        ("does not rule", ("j + 1 == n limit 3", guesses(3, 2)[1]), family(base=-5), []),
    ],
)
def test_a_flawed_family_is_rejected(complaint, sides, evidence, assumed):
    with pytest.raises(Rejected, match=complaint):
        replay(assuming(*assumed), *map(shape, sides), evidence)


def test_a_flaw_in_a_family_may_be_left_for_a_solver():
    high = guesses(3, 2)[1]
    assert not stands(*guesses(3, 2), family(touched=()))
    assert not stands(f"{GUESS} limit 3", "[j <= n, j + m] limit 2", family())
    assert not stands(f"{GUESS} limit 3", "j <= n limit 2", family())
    assert not stands(f"{GUESS} limit 3", high, family(), assuming("x * x > n - 2"))
    assert not stands(f"{GUESS} limit 3", high, family(), assuming("x * x + n >= 0"))
    both = family(query={"j": "i", "x": "0"}, key=("j", "x"))
    assert not stands(f"{GUESS} limit 3", high, both)
    many = 10**6
    halves = family(many, {"n": "floor(i / 2)"}, {"j": "floor(i / 2)"})
    assert not stands(*guesses(many, many - 1), halves)
    assert not stands(f"({GUESS} and n != 7) limit {many}", high, family(many))


def test_the_symbols_that_may_differ_between_the_worlds():
    found = counterexample("a", {"a": 1, "b": 2, "m": 0}, {"b": 2, "n": 3})
    assert changed(found) == {symbol("a"), symbol("n")}
    assert changed(family(variant={"n": "i"})) == {symbol("n")}
    # Numbers that the kernel cannot compare may differ.
    near = {"a": exp(Fraction(1, 10**400)), "b": 1}
    assert changed(counterexample("a", near, {"a": 1, "b": 1})) == {symbol("a"), symbol("b")}
