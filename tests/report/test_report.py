"""How evidence is shown. It is built by hand here, so that no search decides what is tested."""

from dataclasses import replace
from fractions import Fraction
from textwrap import dedent

from ieo_verify.core.evidence import (
    VARIANT,
    Answer,
    Counterexample,
    Family,
    Plan,
    Proved,
    Refuted,
    RuleTree,
    Scope,
    Step,
    Witness,
)
from ieo_verify.core.shapes import NOTHING, available
from ieo_verify.core.spec import Reading, Side
from ieo_verify.core.terms import Op, Role, Symbol, build, literal, var
from ieo_verify.core.worlds import Structure, Table
from ieo_verify.language import parse, parse_side
from ieo_verify.report.verdicts.data import verdict_json
from ieo_verify.report.verdicts.scopes import joint_scope, scope_text
from ieo_verify.report.verdicts.text import evidence_text, verdict_text

SPEC = parse("import paper\nsecret key: Int\nquery guess: Int\noracle Hit = [key == guess]")
SCOPE = Scope(Reading.KNOWLEDGE, (("classes", 3),))
THETA, X, KEY, GUESS = (SPEC.symbols[name] for name in ("theta", "x", "key", "guess"))
FORWARD = SPEC.functions["forward"]


def sides(*texts):
    return [parse_side(SPEC, text)[0] for text in texts]


def member(text):
    return available(sides(text)[0].shape)[0]


def scores_apart(inputs):
    table = Table({(1, inputs - 1): (Fraction(1, 2), 0, 0)})
    structure = Structure({"Params": 2, "Input": inputs}, {FORWARD: table})
    return Counterexample(structure, {THETA: 0}, {THETA: 1}, {X: inputs - 1}, member("S"))


def lines(text):
    return dedent(text).strip("\n").splitlines()


def test_a_derivation_names_the_rules():
    got = Symbol("a", member("S").sort, Role.ANSWER)
    step = Step(member("L"), (build(Op.RANK, var(got), literal(1)),))
    plan = Plan(1, 5, (Answer(got, 1, member("S"), ((X, var(X)),)),), (step,))
    text = evidence_text(SPEC, *sides("L limit 5", "S limit 9"), Proved(Witness((plan,)), SCOPE))
    assert text.splitlines() == lines("""
        A reduction with 1 call to S limit 9 for each answer:
          For 5 answers: 1 call each, from a budget of 9.
            ask       a = forward(theta, x)
            rule 1c   argmax(forward(theta, x)) = argmax(a)
          So every member is accounted for (rule 2c).
    """)


def test_worlds_come_first_then_high_then_low():
    text = verdict_text(SPEC, *sides("S", "L"), Refuted(scores_apart(1), SCOPE))
    assert text.splitlines() == lines("""
        S ⊑ L: refuted
          Two worlds:                   world 1     world 2
            theta                       Params#0    Params#1
          L gives identical answers to every query:
            argmax(forward(theta, x))   0           0
          S tells them apart at x = Input#0:
            forward(theta, x)           [0, 0, 0]   [0.5, 0, 0]
          scope: knowledge reading; classes = 3; exact reals; no assumption used
    """)


def test_few_queries_are_all_listed_and_many_get_an_example():
    few, many = (
        evidence_text(SPEC, *sides("S", "L"), Refuted(scores_apart(n), SCOPE)) for n in (2, 50)
    )
    assert few.splitlines() == lines("""
        Two worlds:                                  world 1     world 2
          theta                                      Params#0    Params#1
        L gives identical answers to every query:
          argmax(forward(theta, x)) at x = Input#0   0           0
          argmax(forward(theta, x)) at x = Input#1   0           0
        S tells them apart at x = Input#1:
          forward(theta, x)                          [0, 0, 0]   [0.5, 0, 0]
        In both worlds:
          Input has 2 elements; Params has 2 elements
          forward(Params#1, Input#1) = [0.5, 0, 0]
          forward(_, _) = [0, 0, 0] elsewhere
    """)
    assert "L gives identical answers to every query, for example" in many
    assert "forward(Params#1, Input#49) = [0.5, 0, 0]" in many


def test_the_json_of_a_counterexample_is_exact():
    data = verdict_json(SPEC, *sides("S", "L"), Refuted(scores_apart(1), SCOPE))["counterexample"]
    query = {"x": "Input#0"}
    assert data["worlds"] == [{"theta": "Params#0"}, {"theta": "Params#1"}]
    assert data["high"] == [
        {"member": "argmax(forward(theta, x))", "query": query, "answers": [0, 0]}
    ]
    assert data["low"][0]["answers"] == [[0, 0, 0], ["0.5", 0, 0]]
    assert data["structure"]["functions"] == {
        "forward": {"rows": [["Params#1", "Input#0", ["0.5", 0, 0]]], "otherwise": "[0, 0, 0]"}
    }


def test_a_family_is_one_pattern_and_its_first_variant():
    each = var(VARIANT)
    family = Family(Structure(), {KEY: -1}, 3, {KEY: each}, {GUESS: each}, (GUESS,), (1,), (1,))
    pair, verdict = sides("Hit limit 3", "Hit limit 2"), Refuted(family, SCOPE)
    assert evidence_text(SPEC, *pair, verdict).splitlines() == lines("""
        A base world and 3 variants, i = 0 to 2:
          Variant i has key = i.
          It changes what Hit limit 2 answers only at guess = i.
          2 queries cannot try every variant; Hit limit 3 has enough.
        For i = 0:       base    variant 0
          key            -1      0
        Hit limit 3 tells them apart at guess = 0:
          key == guess   false   true
    """)
    data = verdict_json(SPEC, *pair, verdict)["counterexample"]
    assert (data["variants"], data["worlds"]) == (3, [{"key": -1}, {"key": 0}])


def test_a_failed_rule_shows_its_countermodel():
    leaf = RuleTree("1c", member("S"), member("L"), False, counterexample=scores_apart(1))
    pair = sides("[forward(theta, x)]", "argmax(forward(theta, x))")
    tree = RuleTree("2b", pair[0].shape, member("L"), False, (leaf,))
    assert evidence_text(SPEC, *pair, Refuted(tree, SCOPE)).splitlines() == lines("""
        rule 2b: [forward(theta, x)] ⋢ argmax(forward(theta, x))
          rule 1c: forward(theta, x) ⋢ argmax(forward(theta, x))
            One higher value goes with two lower ones at x = Input#0:
                                          world 1     world 2
              theta                       Params#0    Params#1
              argmax(forward(theta, x))   0           0
              forward(theta, x)           [0, 0, 0]   [0.5, 0, 0]
    """)


def test_a_tree_of_shared_subtrees_is_not_unfolded():
    tree = RuleTree("2c", NOTHING, NOTHING, True)
    for _ in range(2000):
        tree = replace(tree, children=(tree, tree))
    side, verdict = Side("[]", NOTHING), Proved(tree, SCOPE)
    assert len(evidence_text(SPEC, side, side, verdict).splitlines()) < 100
    rules = verdict_json(SPEC, side, side, verdict)["witness"]["rules"]
    assert (len(rules), rules[0]["children"]) == (2001, [1, 1])


def test_a_scope_says_all_that_a_verdict_rests_on():
    assert scope_text(SCOPE) == "knowledge reading; classes = 3; exact reals; no assumption used"
    scope = Scope(Reading.LITERAL, (), ("classes",), SPEC.assumptions, False, True, True)
    assert scope_text(scope).split("; ") == [
        "literal reading",
        "holds for every size of classes",
        "exact reals",
        f"assumes paper.ieo:{SPEC.assumptions[0].span.line}",
        "the assumptions were NOT shown consistent",
        "trusts the facts about softmax and log",
        "z3 replayed what could not be enumerated",
    ]


def test_a_claim_holds_for_every_size_only_if_all_its_verdicts_do():
    general = Scope(Reading.KNOWLEDGE, every_size=("classes",))
    assert joint_scope([general, general]) == general
    assert joint_scope([general, SCOPE]) == SCOPE
