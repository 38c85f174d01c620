"""The scope that the gate works out for evidence that is written by hand."""

from dataclasses import replace

import pytest

from ieo_verify.core.evidence import (
    Answer,
    Counterexample,
    Lemma,
    Plan,
    RuleTree,
    Step,
    Unsolved,
    Witness,
)
from ieo_verify.core.shapes import members, queries_of
from ieo_verify.core.terms import Op, Role, Symbol, build, literal, var
from ieo_verify.core.traversal import substitute
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Rejected
from ieo_verify.language import parse, parse_side
from ieo_verify.logic.certify import Gate, Unshown
from ieo_verify.logic.sizes import fixed_sizes
from tests.trust.solving import gate_for, is_unsat, proofs

HEAD = """const n = 3  const m = 3  const k = n  const idle = 5
secret a, b: Real  secret u, v: Real[n]  secret w: Real[m]  secret key: Bool[n]  query x: Real
query q: Real[n]  fn f(Bool[n]) -> Real  fn g(Real[n]) -> Real  fn h(Real) -> Real
decoys others: Real[n]
public got, some: Real  public got_n, some_n: Real[n]  public got_m, some_m: Real[m]
public some_key: Bool[n]  public bound_m: Real[m]
"""
ROLES = {"got": Role.ANSWER, "some": Role.UNKNOWN, "bound": Role.BOUND}
SPEC = parse(HEAD)


def shape(text):
    return parse_side(SPEC, text)[0].shape


def term(text):
    found = members(shape(f"[{text}]"))[0].term
    roles = {s: ROLES.get(s.name.split("_")[0], s.role) for s in found.free}
    return substitute(found, {s: var(replace(s, role=role)) for s, role in roles.items()})


def reduction(low, value, high, name="got", query=None, **options):
    [asked], [wanted] = members(shape(f"[{high}]")), members(shape(f"[{low}]"))
    at = tuple((symbol, term(query or symbol.name)) for symbol in queries_of(asked))
    step = Step(wanted, (term(value),) if value else (), **options)
    return Plan(0, None, (Answer(term(name).ref, 0, asked, at),), (step,))


def scope(low, value, high, name="got", assumed="", **options):
    gate, found = gate_for(parse(HEAD + assumed)), reduction(low, value, high, name)
    return gate.certify(shape(f"[{low}]"), shape(f"[{high}]"), Witness((found,)), **options).scope


@pytest.mark.parametrize(
    ("arguments", "constants", "every_size"),
    [
        (("a", "got", "a"), "", ""),
        (("sum(u)", "sum(got_n)", "u", "got_n"), "", "n"),
        (("sum(u) + m", "sum(got_n) + 3", "u", "got_n"), "m", "n"),
        (("sum(u) + 3", "sum(got_n) + n", "u", "got_n"), "n", ""),
        (("sum(u) + k", "sum(got_n) + 3", "u", "got_n"), "n k", ""),
        (("sum(u + 1)", "sum(got_n) + 3", "u", "got_n"), "n", ""),
        (("sum(u)", "got_n[0] + got_n[1] + got_n[2]", "u", "got_n"), "n", ""),
        (("a", "got", "if u[2] <= max(u) then a else 0"), "", "n"),
        (("a", "got", "if rank(u, 3) != argmax(u) then a else 0"), "", "n"),
        (("a", "got", "if a != a or u[2] <= max(u) then a else 0"), "n", ""),
        (("a", "got", "if u[1] <= max(u) and u[2] <= max(u) then a else 0"), "n", ""),
        (("a", "got", "if rank(u, 2) >= 0 and u[2] <= max(u) then a else 0"), "n", ""),
        (("a", "got", "if u[0] <= max(u) and u[1] <= max(u) then a else 0"), "n", ""),
        (("a", "got", "if a == a then a + (u[0] - max(u)) * 0 + w[0] * 0 else 0"), "", "n m"),
    ],
)
def test_a_proof_depends_on_the_constants_that_it_uses(arguments, constants, every_size):
    found = scope(*arguments)
    assert [name for name, _ in found.constants] == constants.split()
    assert list(found.every_size) == every_size.split()


def solving(symbol, meaning, fits="true", among=None):
    unknown = Unsolved(term(symbol).ref, term(meaning), among and term(among).ref)
    return {"unknowns": (unknown,), "fits": term(fits)}


LIKE = "{t like u | t == u}"
TEST = term("bound_m").ref, term("true")


@pytest.mark.parametrize(
    ("stated", "plan", "fixed"),
    [
        ("g(u) + sum(w)", reduction("u", "got_n", "u", "got_n"), ""),
        ("sum(u + w)", None, "m n"),
        ("g(w)", None, "m n"),
        ("(forall t: Bool[n]. f(t) > 0)", None, "n"),
        ("(forall t: Bool[n]. f(t) > a)", None, ""),
        ("(forall t: Real[n]. sum(t) > 0)", None, ""),
        ("a", reduction("a", "if (forall t: Bool[n]. f(t) > got) then 0 else 1", "a"), "n"),
        ("a", reduction("a", "0", "u", "got_m"), "m n"),
        ("a", reduction("a", "0", "g(q + u)", query="got_m"), "m n"),
        ("a", reduction("a", "0", "g(q + u)", query="got_n"), ""),
        ("a", reduction("u", "got_m", "a"), "m n"),
        ("a", reduction(LIKE, None, "a", test=TEST), "m n"),
        ("a", reduction("a", "0", "a", **solving("some_m", "u")), "m n"),
        (
            "a",
            reduction("a", "0", "{u, v}", "got_n", **solving("some_m", "w", among="got_n")),
            "m n",
        ),
        ("a", reduction("a", "0", "a", **solving("some_key", "key", "f(some_key) == got")), "n"),
        (
            "a",
            reduction("a", "f(some_key)", "a", **solving("some_key", "key", "some_key == true")),
            "",
        ),
        ("a", reduction("a", "0", "u", "got_n", **solving("some", "a", "g(got_n) == some")), ""),
    ],
)
def test_lengths_that_evidence_ties_or_searches_are_fixed(stated, plan, fixed):
    found = fixed_sizes([term(stated)], [plan] * bool(plan), [], {})
    assert sorted(size.text for size in found) == fixed.split()


def test_a_value_that_a_set_hands_over_has_its_own_size():
    plan = reduction("a", "0", "{t like u | w + sum(t) == w + sum(u)}", "got_m")
    [told] = plan.answers
    assert not fixed_sizes([], [replace(plan, answers=(replace(told, exposed=0),))], [], {})


WRITTEN = replace(build(Op.VECTOR, *[literal(0)] * 3), sort=term("floor(u)").sort)
ANY = var(Symbol("any", term("u").sort, Role.BOUND))


@pytest.mark.parametrize(
    ("rule", "terms", "formula", "fixed"),
    [
        ("solve", [], term("u == w"), "m n"),
        ("solve", [], WRITTEN, "n"),
        ("instance", [term("(forall t: Real[n]. g(t) > 0)"), term("w")], term("true"), "m n"),
        ("instance", [term("(forall t: Real[n]. g(t) > 0)"), term("v")], term("true"), ""),
        ("substitute", [ANY, term("w")], term("true"), "m n"),
        ("substitute", [ANY, term("u"), term("bound_m"), term("w")], term("true"), ""),
        ("length", [term("w")], term("true"), "m"),
        ("at least", [term("w"), literal(1)], term("true"), ""),
        ("at least", [term("w"), literal(2)], term("true"), "m"),
    ],
)
def test_lengths_that_a_lemma_uses_are_fixed(rule, terms, formula, fixed):
    lemma = Lemma(rule, (), tuple(terms))
    found = fixed_sizes([], [], [lemma], {lemma: formula})
    assert sorted(size.text for size in found) == fixed.split()


def test_a_proof_names_the_assumptions_that_it_cites_and_may_be_held_to_some():
    assumed = "assume a == b  assume sum(w) > 0"
    first, second = parse(HEAD + assumed).assumptions
    found = scope("a", "got", "b", assumed=assumed)
    assert (found.assumptions, found.every_size, found.softmax) == ((first,), (), False)
    assert scope("a", "got", "b", assumed=assumed, assuming=(first,)) == found
    with pytest.raises(Unshown, match="gives Low's answer") as error:
        scope("a", "got", "b", assumed=assumed, assuming=(second,))
    assert (error.value.shown, len(error.value.left)) == ((), 1)
    assert scope("a", "got", "b", assumed="assume a == b + sum(w) * 0").every_size == ("m",)
    assert scope("argmax(u)", "argmax(got_n)", "softmax(u)", "got_n").softmax


def test_a_refutation_is_at_these_constants_and_under_all_related_assumptions():
    spec = parse(HEAD + "assume a <= 1 + w[0]  assume sum(v) == 0")
    gate, [low] = gate_for(spec), members(shape("[a]"))
    worlds = Counterexample(Structure(), {spec.symbols["a"]: 1}, {}, {}, low)
    verdict = gate.certify(low, shape("[b * x] limit idle"), worlds)
    assert (verdict.verdict, verdict.sides[0], verdict.counterexample) == ("refuted", low, worlds)
    assert (verdict.scope.constants, verdict.scope.every_size) == ((("m", 3), ("idle", 5)), ())
    assert verdict.scope.assumptions == spec.assumptions[:1]
    assert verdict.sides[1] is shape("[b * x] limit idle") and not verdict.scope.consistent
    assert not gate.certify(low, shape("[b]"), worlds).scope.solver_replayed
    assert gate.certify(low, shape("[a * x * x < 0]"), worlds).scope.solver_replayed
    with pytest.raises(Rejected, match="breaks the assumption"):
        gate.certify(low, shape("[]"), replace(worlds, actual={spec.symbols["a"]: 2}), assuming=())


def test_a_tree_proves_or_refutes_as_its_root_says():
    low, high = (members(shape(text))[0] for text in ("[sum(u + 1)]", "[u]"))
    found = Witness((reduction("sum(u + 1)", "sum(got_n + n - 2)", "u", "got_n"),))
    verdict = gate_for(SPEC).certify(
        low, high, RuleTree("1c", low, high, True, witness=found), "literal"
    )
    assert (verdict.verdict, verdict.scope.constants, verdict.sides) == (
        "proved",
        (("n", 3),),
        (low, high),
    )
    other = members(shape("{key}"))[0]
    assert (
        gate_for(SPEC).certify(other, low, RuleTree("1b", other, low, False), "literal").verdict
        == "refuted"
    )


def test_only_a_world_that_meets_the_assumptions_makes_them_consistent():
    gate = gate_for(parse(HEAD + "assume forall t: Real. t * t >= a"))
    with pytest.raises(Unshown):
        gate.admit(Structure(), {SPEC.symbols["a"]: 1})
    assert not gate.consistent
    assert [label for label, _ in gate.admit(Structure(), {})] == ["the world meets an assumption"]
    assert gate.scope(shape("[a]"), shape("[]"), "knowledge").consistent


def test_a_proposal_that_fails_makes_way_for_the_next_and_none_is_asked_for_twice():
    asked = []

    def propose(obligation):
        asked.append(obligation)
        yield from (Lemma("guess", (), ()), Lemma("solve", (), (term("false"),)))
        yield from proofs(obligation)

    gate, found = Gate(SPEC, propose, is_unsat), Witness((reduction("a", "got - 1", "a + 1"),))
    for _ in range(2):
        assert gate.certify(shape("[a]"), shape("[a + 1]"), found).proofs
    assert len(asked) == 1


@pytest.mark.parametrize("swapped", [False, True])
def test_the_constants_of_both_sides_count(swapped):
    sides = [shape("[a + k]"), shape("[x * b + sum(w)] limit idle")][:: -1 if swapped else 1]
    found = gate_for(SPEC).scope(*sides, "knowledge")
    assert [name for name, _ in found.constants] == ["m", "k", "idle"]


def test_a_proof_depends_on_the_constants_of_members_that_it_does_not_read():
    found = Witness((reduction("a", "got", "a"),))
    verdict = gate_for(SPEC).certify(
        shape("[a, m] limit n"), shape("[a] & [x * b + k] limit idle"), found
    )
    assert [name for name, _ in verdict.scope.constants] == ["n", "m", "k", "idle"]


@pytest.mark.parametrize(("stated", "fixed"), [("a + u[2]", ""), ("u[argmax(v)]", "n")])
def test_only_a_numeral_with_no_guard_bounds_a_length(stated, fixed):
    lemma = Lemma("at least", (), (term("u"), literal(3)))
    found = fixed_sizes([term(stated)], [], [lemma], {lemma: term("true")})
    assert [size.text for size in found] == fixed.split()


def test_the_ties_of_each_value_of_a_substitution_and_of_a_whole_set_count():
    lemma = Lemma("substitute", (), (term("a"), term("b"), ANY, term("w")))
    assert len(fixed_sizes([], [], [lemma], {lemma: term("true")})) == 2
    assert len(fixed_sizes([], [reduction("a", "0", LIKE, "got_m")], [], {})) == 2
