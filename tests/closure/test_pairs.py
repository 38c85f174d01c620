"""What verdicts and tables imply for an order, and what they do not."""

from itertools import combinations, pairwise, permutations, product

import pytest

from ieo_verify.closure.pairs import Closure, budgets
from ieo_verify.core.evidence import Family, RuleTree
from ieo_verify.core.shapes import parts, terms_of
from ieo_verify.core.terms import Role
from ieo_verify.core.traversal import symbols_of
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Rejected
from ieo_verify.language import parse, parse_side
from tests.trust.notation import (
    SPEC,
    answer,
    counterexample,
    has,
    member,
    plan,
    shape,
    step,
    symbol,
    term,
    witness,
)
from tests.trust.solving import gate_for

GATE = gate_for(SPEC)


def proof(low, value, *high):
    answers = (answer(name, of) for name, of in zip(("got", "got2"), high, strict=False))
    sides = shape(f"[{low}]"), shape(f"[{', '.join(high)}]")
    return GATE.certify(*sides, witness(*answers, step(low, value)))


def apart(low, high, actual, other, **more):
    return GATE.certify(shape(f"[{low}]"), shape(high), counterexample(low, actual, other, **more))


def table(closure):
    """A row for each oracle: < where it is below, x where it is not, and . where that is open."""
    count = len(closure.parts)
    return " ".join(
        "".join("<" if yes >> j & 1 else "x" if no >> j & 1 else "." for j in range(count))
        for yes, no in zip(*closure.rows(), strict=True)
    )


def closed(oracles, *verdicts):
    closure = Closure(GATE, list(map(shape, oracles.split("; "))))
    for verdict in verdicts:
        closure.add(verdict)
    return closure


SUM, DOUBLE = proof("a + b", "got + got2", "a", "b"), proof("2 * (a + b)", "2 * got", "a + b")
SET, OPEN = "{a, lies}", "{v like a | v >= a}"
WIDEN = proof(SET, "got", "a")
F = "[g(a, x), x]"


@pytest.mark.parametrize("verdicts", [(SUM, DOUBLE), (DOUBLE, SUM)])
def test_proofs_chain_in_any_order(verdicts):
    found = closed("[a] & [b]; [a]; [a + b]; [2 * (a + b), a]; []", *verdicts)
    assert table(found) == "<.... <<.<. <.<.. <..<. <<<<<"


def test_a_member_under_a_budget_gives_nothing_and_a_proof_within_one_is_no_rule():
    copy = plan(answer("got", "g(a, x)", 1, x="x"), step("g(a, x)", "got"), part=1, share=1)
    within = GATE.certify(shape(f"{F} limit 1"), shape(f"{F} limit 2"), witness(copy))
    assert table(closed(f"{F}; {F} limit 1; {F} limit 2", within)) == "<.. <<. <.<"


def test_a_set_of_candidates_is_a_premise_only_where_it_is_owned():
    low = "{v like a | v == a or v > 0 or v <= 0}"
    passed = witness(answer("got", SET), step(low, test=("w", has("got", "w"))))
    onward = GATE.certify(shape(low), shape(SET), passed)
    assert table(closed(f"[a]; {SET}; {low}", WIDEN, onward)) == "<.. <<. .<<"


def test_two_worlds_part_every_pair_that_they_apply_to():
    found = closed("[a]; [b]; [a > 0]; [a * a, b]; [a, b]", apart("a", "[]", {"a": 1}, {"a": 2}))
    assert table(found) == "<xx.< .<.<< ..<.. .xx<. .xx.<"


ALL_X = "a * x > 0"  # the kernel cannot try it at every x


def test_what_the_kernel_cannot_evaluate_is_known_only_from_the_verdict_or_a_rule():
    worlds = {"a": 1}, {"a": 2}
    oracles = f"[a]; [{ALL_X}]; [not {ALL_X}]; [b * x]"
    assert table(closed(oracles, apart("a", "[]", *worlds))) == "<..x .<.. ..<. ...<"
    blind = apart("a", f"[{ALL_X}]", *worlds)
    assert table(closed(oracles, blind)) == "<x.x .<.. ..<. ...<"
    turned = witness(answer("got_bit", ALL_X, x="x"), step(f"not {ALL_X}", "not got_bit"))
    rule = GATE.certify(shape(f"[not {ALL_X}]"), shape(f"[{ALL_X}]"), turned)
    for verdicts in ((blind, rule), (rule, blind)):
        assert table(closed(oracles, *verdicts)) == "<xxx .<.. .<<. ...<"


def test_a_rule_runs_backwards_only_to_its_one_doubtful_premise():
    at_one = answer("got", "a * x", x="1")
    alone = GATE.certify(shape("[a]"), shape("[a * x]"), witness(at_one, step("a", "got")))
    both = witness(at_one, step("a", "got"))
    with_more = GATE.certify(shape("[a]"), shape("[a * x, a * u]"), both)
    worlds = apart("a", "[]", {"a": 1}, {"a": 2})
    for verdicts in ((alone, worlds), (worlds, alone)):
        found = closed("[a]; [a * x]; [a * u]; []", *verdicts)
        assert found.lacks[member("a * x")] == 0b1000 and not found.lacks[member("a * u")]
    found = closed("[a]; [a * x]; [a * u]; []; [a * x, a * u]", with_more, worlds)
    assert table(found) == "<..x< .<..< ..<.< <<<<< ...x<"
    unrelated = apart("b", "[]", {"a": 1, "b": 1}, {"a": 1, "b": 2})
    assert table(closed("[a]; [a * x]; [b]", alone, unrelated)) == "<<. .<. xx<"


def test_a_set_that_rules_nothing_out_may_still_differ():
    worlds = apart("b", "[a]", {"b": 1, "lies": (5,)}, {"b": 2})
    assert table(closed(f"[a]; {SET}; [b]", WIDEN, worlds)) == "<.. <<. x.<"


def test_a_set_may_rule_out_in_one_direction_only():
    for worlds in (({"a": 1}, {"a": 2}), ({"a": 2}, {"a": 1})):
        assert table(closed(f"[a]; {OPEN}; []", apart("a", "[]", *worlds))) == "<.x .<x <<<"
    wide = {"lies": (1, 2)}
    assert (
        table(closed(f"[a]; {SET}; []", apart("a", "[]", {"a": 1, **wide}, {"a": 2, "lies": (1,)})))
        == "<xx .<. <<<"
    )


def test_a_verdict_of_the_other_reading_is_refused():
    copy = witness(answer("got", "a"), step("a", "got"))
    tree = RuleTree("1c", member("a"), member("a"), True, witness=copy)
    with pytest.raises(Rejected, match="other reading"):
        closed("[a]", GATE.certify(member("a"), member("a"), tree, "literal"))


HIT = "[n == j and j >= 0, j]"
COPY = GATE.certify(
    shape(f"{HIT} limit 2"),
    shape(f"{HIT} limit 3"),
    witness(
        plan(
            answer("got_bit", "n == j and j >= 0", 1, j="j"),
            step("n == j and j >= 0", "got_bit"),
            part=1,
            share=2,
        )
    ),
)
MISS = GATE.certify(
    shape(f"{HIT} limit 3"),
    shape(f"{HIT} limit 2"),
    Family(
        Structure(),
        {symbol("n"): -1},
        3,
        {symbol("n"): term("i")},
        {symbol("j"): term("i")},
        (symbol("j"),),
        (1,),
        (1,),
    ),
)


@pytest.mark.parametrize(
    ("verdict", "low", "high", "extends"),
    [
        (COPY, "H limit 2", "H limit 3", True),
        (COPY, "H limit 2 & [a]", "[a, b] & [n == j and j >= 0, a * j] limit 1 & H limit 2", True),
        (COPY, "H limit 2 & [a]", "H limit 3", False),
        (COPY, "H limit 4", "H limit 3", False),
        (COPY, "H", "H limit 3", False),
        (COPY, "H limit 2", "H limit 1", False),
        (MISS, "H limit 3 & [a, n]", "H limit 2 & [a] & [b * j] limit 5", True),
        (MISS, "H limit 3", "H limit 2 & [n > 0]", False),
        (MISS, "H limit 3", "H limit 2 & [n == j and j >= 0, a * j] limit 1", False),
        (MISS, "H limit 2", "H limit 2", False),
        (apart("a", "[a > 0]", {"a": 1}, {"a": 2}), "[a]", "[a > 0, b]", True),
        (apart("a", "[a > 0]", {"a": 1}, {"a": 2}), "[a]", "[a > 0, -a]", False),
    ],
)
def test_a_verdict_extends_only_over_idle_members(verdict, low, high, extends):
    found = closed(f"{low}; {high}".replace("H", HIT))
    assert found.extend(0, 1, verdict) == extends
    assert table(found)[1] == ("." if not extends else "<" if verdict is COPY else "x")


def test_a_refutation_spreads_up_from_low_and_down_from_high_through_exact_answers():
    oracles = f"H limit 3; H limit 2; H; []; H & {SET}; {SET}; H limit 2 & {SET}"
    found = closed(oracles.replace("H", HIT))
    with pytest.raises(Rejected, match="not refuted"):
        found.spread(0, 6)
    assert found.extend(0, 6, MISS) and found.spread(0, 6) == (0b101, 0b1001000)
    assert [row[3] + row[5:] for row in table(found).split()[:5]] == [
        "x.x",
        "...",
        "x.x",
        "<<<",
        "...",
    ]


FINITE = """enum Hue { red, green, blue }  secret p, q, r: Bool  secret h: Hue  secret a: Real
query g: Hue  public c: Bool  decoy d: Bool  fn f(Bool) -> Bool  secret many: Bool[10]  query far: Bool[7]
sort Thing  secret this, that: Thing  secret more: Bool[11]
"""


def tabulated(oracles, assumed="", secrets=None, admitted=True):
    spec = parse(FINITE + assumed)
    gate, shapes = gate_for(spec), [parse_side(spec, text)[0].shape for text in oracles]
    gate.consistent = admitted
    found = Closure(gate, shapes)
    chosen = {spec.symbols[name] for name in secrets} if secrets else None
    found.add_table(chosen or set(symbols_of(terms_of(*shapes), Role.SECRET)), lambda *_: None)
    return table(found)


def test_a_table_decides_as_a_direct_listing_does():
    members = {
        "p": lambda p, q, h: p,
        "p == q": lambda p, q, h: p == q,
        "{p, q}": lambda p, q, h: frozenset((p, q)),
        "h == g": lambda p, q, h: h,
        "if q then h else red": lambda p, q, h: h * q,
        "(forall v: Bool. v implies q)": lambda p, q, h: q,
    }
    oracles = [each for count in (1, 2) for each in combinations(members, count)]
    worlds = [w for w in product((0, 1), (0, 1), range(3)) if w[0] or w[2] != 1]

    def views(names):
        return len({tuple(members[name](*world) for name in names) for world in worlds})

    rows = (
        "".join("x<"[views((*low, *high)) == views(high)] for high in oracles) for low in oracles
    )
    found = tabulated(
        [f"[{', '.join(each)}]" for each in oracles], "assume p or h != g or g != green"
    )
    assert found == " ".join(rows)


def test_a_table_decides_nothing_through_a_budget_and_ignores_other_secrets():
    assert tabulated(["[h]", "[h == g] limit 1", "[a]"], "assume a > 0", "h") == "<.x <<x ..<"


@pytest.mark.parametrize(
    ("second", "options"),
    [
        ("[not p]", {"admitted": False}),
        ("[not p]", {"secrets": "r"}),
        ("[p == q]", {"secrets": "p"}),
        ("[q]", {"assumed": "assume p == r and r == q", "secrets": "pq"}),
        ("[p == c]", {}),
        ("[f(p)]", {}),
        ("[{p, d}]", {}),
        ("[{v like p | v == p}]", {}),
        ("[p == (a > 0)]", {}),
        ("[log(if p then 2 else 3)]", {}),
        ("[(forall v: Real. v > 0 or p)]", {}),
        ("[(forall v: Bool[11]. v == p)]", {}),
        ("[many == (p or q or r)]", {}),
        ("[far == p]", {}),
        ("[(forall v, w: Thing. v == w or p)]", {}),
        ("[p and this == that]", {}),
        ("[more == p]", {}),
    ],
)
def test_nothing_is_tabulated_that_depends_on_more_than_a_few_worlds(second, options):
    assert tabulated(["[p]", second], **options) == "<. .<"


def test_a_proof_that_spends_a_budget_gives_no_member():
    asked = plan(answer("got", "a * x", 1, x="1"), step("a", "got"))
    once = GATE.certify(shape("[a]"), shape("[a * x] limit 1"), witness(asked))
    assert table(closed("[a]; [a * x]; []", once, MISS)) == "<.. .<. <<<"


def test_a_rule_about_members_that_no_oracle_has_gives_nothing():
    assert table(closed("[a]; [2 * (a + b)]", SUM, DOUBLE)) == "<. .<"
    assert table(closed("[bit]; [a, b]; [2 * (a + b)]", SUM, DOUBLE)) == "<.. .<. .<<"


def test_a_rule_runs_backwards_only_from_a_conclusion_that_rules_out():
    blind = apart("a", "[]", {"a": 1}, {"a": 2})
    turned = witness(answer("got_bit", ALL_X, x="x"), step(f"not {ALL_X}", "not got_bit"))
    rule = GATE.certify(shape(f"[not {ALL_X}]"), shape(f"[{ALL_X}]"), turned)
    assert table(closed(f"[{ALL_X}]; [not {ALL_X}]; []", rule, blind)) == "<.. <<. <<<"


def test_rules_that_come_first_or_last_are_followed_to_their_end():
    links = [ALL_X, f"not {ALL_X}", f"{ALL_X} and true"]
    rules = [
        GATE.certify(
            shape(f"[{low}]"),
            shape(f"[{high}]"),
            witness(answer("got_bit", high, x="x"), step(low, "not got_bit")),
        )
        for high, low in pairwise(links)
    ]
    blind = apart("a", f"[{ALL_X}]", {"a": 1}, {"a": 2})
    for verdicts in permutations([*rules, blind]):
        assert (
            table(closed("; ".join(f"[{each}]" for each in ["a", *links]), *verdicts))[:4] == "<xxx"
        )


def test_parts_that_come_to_have_the_same_members_share_their_budgets():
    kept = {member("a * x"), member("a")}
    found = budgets(parts(shape("[a, b] & [a * x, b * x] limit 2 & [a * x] limit 3")), kept)
    assert found == {(frozenset({member("a")}), False): 0, (frozenset({member("a * x")}), True): 5}


def test_verdicts_that_contradict_each_other_give_no_order():
    found = closed("[a]; [a, b]; [b]")
    found.lacks[member("a")] = 0b10
    with pytest.raises(Rejected, match="both proved and refuted"):
        found.rows()


def test_an_assumption_about_a_query_holds_at_each():
    assert tabulated(["[p]", "[]"], "assume p or g == red") == "<< <<"
