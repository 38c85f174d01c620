"""Edits that make a certificate false are rejected, and no edit makes `recheck` crash."""

import copy
import json
import random
from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ieo_verify.certificate import recheck as rechecking
from ieo_verify.certificate.solver import Cvc5
from ieo_verify.logic.axioms import SCHEMAS
from ieo_verify.report.recheck import recheck_json, recheck_text
from tests.trust import brute_force as brute
from tests.trust.certificates import certified, places, stored
from tests.trust.finite_specs import VALUES, finite_spec, replaced

pytest.importorskip("cvc5", reason="rechecking proofs needs the `cvc5` extra")

NAMES = [check["name"] for check in stored()["runs"][0]["checks"]]
OPPOSITE = {"proved": "refuted", "refuted": "proved", "holds": "fails", "fails": "holds"}


@pytest.fixture(scope="module")
def recheck(tmp_path_factory):
    """Rechecks JSON data. One solver serves all, since it remembers its answers."""
    path, solver = tmp_path_factory.mktemp("tampering") / "c.json", Cvc5(2)

    def run(data):
        path.write_text(json.dumps(data))
        return rechecking.recheck(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rechecking, "Cvc5", lambda timeout: solver)
        yield run


def flaws(result):
    return "\n".join(f.flaw for run in result.runs for f in run.findings() if f.flaw)


def decisions(data):
    return [decision for check in data["runs"][0]["checks"] for decision in check["decisions"]]


def evidence(decision):
    return {key: value for key, value in decision.items() if key not in ("low", "high")}


def give(decision, what):
    sides = {"low": decision["low"], "high": decision["high"]}
    decision.clear()
    decision.update(sides | copy.deepcopy(what))


def with_any_status(recheck, data):
    """The standings of a certificate of one claim, whichever status it states."""
    for status in ("holds", "fails", "unknown"):
        data["runs"][0]["checks"][0]["status"] = status
        yield recheck(data).standing


# ---- Verdicts


@pytest.mark.parametrize("name", NAMES)
def test_a_changed_status_is_rejected(recheck, name):
    data = stored(name)
    true = data["runs"][0]["checks"][0]["status"]
    expected = ["valid" if s == true else "invalid" for s in ("holds", "fails", "unknown")]
    assert list(with_any_status(recheck, data)) == expected


@pytest.mark.parametrize("name", NAMES)
def test_a_reversed_verdict_is_rejected_whatever_evidence_it_borrows(recheck, name):
    borrowed = decisions(stored("a term and two worlds", "rules", "a family", name))
    for position, decision in enumerate(decisions(stored(name))[:2]):
        false = OPPOSITE.get(decision["verdict"], "proved")
        forgeries = [evidence(decision) | {"verdict": false}]
        forgeries += [evidence(each) for each in borrowed if each["verdict"] == false]
        for forgery in forgeries:
            data = stored(name)
            give(decisions(data)[position], forgery)
            [check] = data["runs"][0]["checks"]
            check["status"] = OPPOSITE.get(check["status"], "holds")
            result = recheck(data)
            assert result.standing == "invalid" and ".status" not in flaws(result)


def test_a_tree_turned_over_at_every_rule_is_rejected(recheck):
    for position in (0, 1):
        data = stored("rules")
        decision = decisions(data)[position]
        rules = [rule | {"holds": not rule["holds"]} for rule in decision["rules"]]
        false = OPPOSITE[decision["verdict"]]
        give(
            decision, {"verdict": false, "rules": rules} | ({"assumptions": []} if position else {})
        )
        assert set(with_any_status(recheck, data)) == {"invalid"}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda run: run["checks"].pop(), "1 checks for 2 claims"),
        (lambda run: run["checks"].reverse(), "the spec gives `sets`"),
        (lambda run: run["checks"][0]["decisions"].pop(), "expected 2 entries"),
        (lambda run: run["checks"][0]["decisions"].reverse(), "the spec gives `Candidates`"),
        (lambda run: run["checks"][0]["decisions"][0].update(high="S"), "the spec gives `A`"),
        (lambda run: run["checks"][0].update(reading="literal"), "the spec gives `knowledge`"),
        (lambda run: run["checks"][0].update(every_size=True), "exactly the keys"),
        (lambda run: run["checks"][1]["decisions"][0].update(assumptions=[]), "does not follow"),
        (lambda run: run["checks"][1]["decisions"][0].update(assumptions=[9]), "no assumption"),
        (lambda run: run.update(reading="literal"), "the spec gives `literal`"),
        (lambda run: run.update(set={"classes": 0.5}), "expected an integer"),
        (lambda run: run.update(set={"other": 4}), "does not load"),
        (lambda run: run.update(file="other.ieo"), "not among the recorded files"),
        (lambda run: run["sources"].update({"b.ieo": "claim [] < []"}), "does not import"),
        (lambda run: run["world"]["structure"].update(publics={}), "breaks the assumption"),
    ],
)
def test_each_statement_is_checked(recheck, edit, cause):
    data = stored("sets", "a divisor")
    edit(data["runs"][0])
    assert cause in flaws(recheck(data))


# ---- The spec


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a term and two worlds", "L < S", "S < L"),
        ("a term and two worlds", "L < S", "L == S"),
        ("a term and two worlds", "oracle L = [argmax(z), x]", "oracle L = [z, x]"),
        ("a term and two worlds", "oracle S = [z, x]", "oracle S = [z * z, x]"),
        ("a term and two worlds", "secret theta", "public theta"),
        ("a term and two worlds", "\ndef z", "\nassume forall p: Params. p == theta\ndef z"),
        ("sets", "{arch(theta), others}", "{arch(theta)}"),
        ("a like set", "fn width", "hard fn width"),
        ("a like set", "width(a) == width(arch(theta))", "a == arch(theta)"),
        ("solving", "w * u + b", "w * u + b * u"),
        ("solving", "query u", "public u"),
        ("a divisor", "scale * scale > 1", "scale * scale >= 0"),
        ("every real query", "u * u < 0", "u * u <= 0"),
        ("members of a set", "{w, b}", "{w, -b}"),
        ("budgets", "fn flip", "hard fn flip"),
        ("budgets", "S limit 4", "S limit 3"),
        ("budgets", "Vote limit 2", "Vote limit 3"),
        ("a family", "S limit 2", "S limit 3"),
        ("rules", "oracle A = [arch(theta)]", "oracle A = [theta]"),
        ("this one is unknown", "\ndef z", "\nassume w < w\ndef z"),
        ("this one is unknown", "\ndef z", "\noracle Bad = [1 / w]\ndef z"),
        ("this one is unknown", "\ndef z", "\noracle Bad = [{v like w | v > b}]\ndef z"),
        ("this one is unknown", "\ndef z", "\nclaim [w] <= []\ndef z"),
    ],
)
def test_a_spec_changed_so_that_the_claim_is_false_is_rejected(recheck, name, old, new):
    data = stored(name)
    [run] = data["runs"]
    assert old in run["sources"][run["file"]]
    run["sources"][run["file"]] = run["sources"][run["file"]].replace(old, new)
    for decision in decisions(data):  # a careful forger changes the texts of the sides as well
        decision.update({side: decision[side].replace(old, new) for side in ("low", "high")})
    assert recheck(data).standing == "invalid"


def test_evidence_for_one_size_does_not_pass_for_another(recheck):
    data = stored("a term and two worlds")
    data["runs"][0]["set"] = {"classes": 1}
    assert recheck(data).standing == "invalid"


def test_contradictory_assumptions_are_rejected_even_with_no_world_to_break(recheck):
    data = stored("solving")
    [run] = data["runs"]
    run["sources"][run["file"]] += "\nassume w < b and b < w"
    run["world"] = None
    assert "contradict each other" in flaws(recheck(data))


@settings(max_examples=settings.default.max_examples // 12)
@given(st.randoms(use_true_random=True))
def test_evidence_passes_for_a_changed_finite_spec_only_where_it_is_still_true(recheck, draw):
    finite = finite_spec(draw)
    assume(brute.Truth(finite).consistent)
    pairs = list(permutations(range(3), 2))
    claims = [(i, j, reading) for i, j in pairs for reading in ("knowledge", "literal")]
    text = "".join(f"claim O{i} <= O{j} under {reading}\n" for i, j, reading in claims)
    data = certified(finite.text + text)
    names = [*finite.having("secret", "query", "public"), *VALUES["Hue"], *VALUES["Bool"]]
    swaps = [(a, b) for a, b in permutations(names, 2) if brute.sort_of(a) == brute.sort_of(b)]
    for old, new in draw.sample([*swaps, ("and", "or"), ("or", "and"), (2, 1)], 5):
        oracles = list(finite.oracles)
        position = draw.randrange(3)
        oracles[position] = replaced(oracles[position], old, new)
        changed = replace(finite, oracles=tuple(oracles))
        data["runs"][0]["sources"]["spec.ieo"] = changed.text + text
        [run] = recheck(data).runs
        if any(finding.standing != "valid" for finding in run.groundwork):
            continue
        truth = brute.Truth(changed)
        for (i, j, reading), claim in zip(claims, run.claims, strict=True):
            if claim.standing == "valid" and claim.status != "unknown":
                holds = truth.literal(oracles[i], oracles[j])
                if reading == "knowledge":
                    holds = truth.knowledge(oracles[i], oracles[j]) == "dominated"
                assert holds == (claim.status == "holds"), changed.text


# ---- Worlds


WORLDS = """enum Hue { red, green, blue } secret s, t: Hue decoy d: Hue query x: Hue
assume d != s
claim [s == x, x] !<= [{s, d}, t]"""


def test_every_pair_of_worlds_is_accepted_exactly_if_it_refutes(recheck):
    data = certified(WORLDS)
    found, hues = decisions(data)[0]["counterexample"], VALUES["Hue"]
    actual = {"s": "red", "d": "green", "t": "red"}
    for other in brute.assignments(["s", "d", "t"]):
        for x in hues:
            found.update(actual=actual, other=other, query={"x": x})
            refutes = other == {"s": "green", "d": "red", "t": "red"} and x != "blue"
            assert (recheck(data).standing == "valid") == refutes, (other, x)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda c: c.update(other=c["actual"]), "does not rule"),
        (lambda c: c["structure"]["functions"].pop("forward"), "does not rule"),
        (lambda c: c["structure"]["functions"]["forward"].update(rows=[[0, 0, [0, 0, 1]]]), "High"),
        (lambda c: c["structure"]["functions"].pop("digest"), "breaks the assumption"),
        (lambda c: c["structure"]["functions"].update(other={}), "no function `other`"),
        (lambda c: c["structure"]["functions"]["digest"].update(rows=[[0, 1]] * 2), "earlier row"),
        (lambda c: c["structure"]["functions"]["digest"].update(rows=[[0, "1/2"]]), "an integer"),
        (lambda c: c["structure"]["functions"]["digest"].update(rows=[[0.5, 1]]), "a fraction"),
        (lambda c: c["structure"]["functions"]["forward"].update(rows=[[0, 0, [1]]]), "3 entries"),
        (lambda c: c["structure"]["sizes"].update(Params=1), "numbered from 0 to 0"),
        (lambda c: c["structure"]["sizes"].update(Arch=0), "no sort is empty"),
        (lambda c: c["structure"]["sizes"].update(Optimizer=1), "no uninterpreted sort"),
        (lambda c: c["structure"]["publics"].update(theta=0), "no public"),
        (lambda c: c["other"].update(scale=3), "of this name"),
        (lambda c: c["other"].update(optimizer="lion"), "no member of Optimizer"),
        (lambda c: c["other"].update(w={"term": 0}), "a term of sort Real"),
        (lambda c: c.update(member=1), "not one of Low's"),
        (lambda c: c.update(outsider=1), "only rules 1a and 1b"),
    ],
)
def test_a_damaged_counterexample_is_rejected(recheck, edit, cause):
    data = stored("this one fails")
    edit(decisions(data)[0]["counterexample"])
    assert cause in flaws(recheck(data))


# ---- Witnesses


def test_every_change_to_a_term_of_a_witness_is_rejected(recheck):
    original = certified("secret a, b: Real claim [a - 2 * b] <= [a + b, b] by [(a + b) - 3 * b]")
    [step] = decisions(original)[0]["witness"][0]["steps"]
    rows, swaps, changes = original["runs"][0]["terms"], {"-": "+", "*": "+"}, 0
    for position, (op, sort, args, detail) in enumerate(rows[: max(step["values"]) + 1]):
        edits = [[swaps[op], sort, args, detail]] if op in swaps else []
        edits += [[op, sort, args[:1] * 2, detail]] * (len(args) == 2)
        edits += [[op, sort, args, 1 - detail]] if op == "symbol" else []
        edits += [[op, sort, args, False if detail is True else 7]] if op == "value" else []
        for edit in edits:
            data = copy.deepcopy(original)
            data["runs"][0]["terms"][position] = edit
            assert recheck(data).standing == "invalid", edit
            changes += 1
    assert changes >= 7 and step["values"]


def test_a_false_lemma_is_rejected_even_if_the_claim_is_true(recheck):
    data = certified("secret a, b: Real claim [a] <= [a + b, b]")
    assert recheck(data).standing == "valid"
    [last] = data["runs"][0]["proofs"]
    data["runs"][0]["lemmas"][last][1] = []
    assert flaws(recheck(data)) == "the solver does not confirm a lemma"


def test_no_edit_of_the_lemmas_crashes_the_reader_or_proves_a_false_claim(recheck):
    true = "const n = 2 secret z: Real[n] claim [argmax(z), floor(2 * z[0])] <= [2 * z + 1]"
    original = certified(true)
    [run] = original["runs"]
    run["sources"]["spec.ieo"] = true.replace("claim", 'claim "c":').replace("z + 1", "z + 1.5")
    run["checks"][0]["name"] = "c"
    decisions(original)[0]["high"] = "[2 * z + 1.5]"
    rules, chooser = [*SCHEMAS, "premise", "rewrite", "substitute", "solve"], random.Random(0)
    for _ in range(settings.default.max_examples):
        data = copy.deepcopy(original)
        row = chooser.choice(data["runs"][0]["lemmas"])
        row[0] = chooser.choice(rules)
        row[2] = chooser.choices(range(len(run["terms"])), k=chooser.randrange(4))
        assert recheck(data).standing == "invalid"


def declared(name, role, sort="Real"):
    return {"name": name, "sort": sort, "role": role, "copy": 0}


@pytest.mark.parametrize(
    ("symbol", "rows", "cause"),
    [
        ("a", [], "reads a"),
        (declared("a", "secret"), [], "only the spec may declare"),
        (declared("a", "public"), [], "only the spec may declare"),
        (declared("a", "arbitrary"), [], "does not follow"),
        (declared("a", "answer"), [], "reads a"),
        (declared("a", "bound"), [], "reads a"),
        (declared("a", "arbitrary", "Real[9999999]"), [], "at most"),
        ("nothing", [], "no symbol `nothing`"),
        ("ds", [], "not one value"),
        ("ds", [["neg", "Real", [-1], None]], "does not take"),
        ("a", [["apply", "Real", [-1], "unknown"]], "no function"),
        ("a", [["apply", "Real", [-1, -1], "f"]], "does not take"),
        ("a", [["floor", "Real", [-1], None]], "does not take"),
        ("a", [["neg", "Int", [-1], None]], "does not take"),
        ("a", [["not", "Bool", [-1], None]], "does not take"),
        ("a", [["max", "Real", [-1], None]], "does not take"),
        ("a", [["cast", "Real", [-1], None]], "does not take"),
        ("a", [["has", "Bool", [-1, -1], None]], "does not take"),
        ("a", [["forall", "Bool", [-1], 1]], "has the role secret"),
        ("a", [["named", "Real", [-1], "size"]], "gives this constant the value 3"),
        ("a", [["neg", "Real", [0], None]], "no earlier term"),
        ("a", [["value", "Int", [], "1/2"]], "expected an integer"),
    ],
)
def test_a_witness_cannot_smuggle_a_secret_or_an_ill_sorted_term_in(recheck, symbol, rows, cause):
    """Forges a proof of [a] ⊑ [b]. The arguments in `rows` count from the row's own place."""
    text = "const size = 3 secret a, b: Real decoys ds: Real fn f(Real) -> Real "
    data = certified(text + "oracle Low = [b] claim Low <= [b]")
    [run] = data["runs"]
    run["sources"]["spec.ieo"] = run["sources"]["spec.ieo"].replace("Low = [b]", "Low = [a]")
    run["symbols"].append(symbol)
    run["terms"].append(["symbol", "Real", [], len(run["symbols"]) - 1])
    for op, sort, args, detail in rows:
        run["terms"].append([op, sort, [len(run["terms"]) + arg for arg in args], detail])
    decisions(data)[0]["witness"][0]["steps"][0]["values"] = [len(run["terms"]) - 1]
    assert cause in flaws(recheck(data))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda plans: plans.clear(), "get no answer"),
        (lambda plans: plans[0].update(share=1), "get no answer"),
        (lambda plans: plans[0].update(share=None), "do not fit"),
        (lambda plans: plans[0]["answers"].pop(), "not told"),
        (lambda plans: plans[0]["answers"][0].update(part=0), "not one of High's"),
        (lambda plans: plans[0]["answers"][0].update(plans[0]["answers"][1]), "new name"),
        (
            lambda plans: plans[0]["answers"][0].update(query=plans[0]["answers"][1]["query"]),
            "cvc5",
        ),
        (lambda plans: plans[0]["steps"].clear(), "not for Low's members"),
    ],
)
def test_a_damaged_plan_is_rejected(recheck, edit, cause):
    data = stored("budgets")
    edit(decisions(data)[0]["witness"])
    assert cause in flaws(recheck(data))


# ---- Anything at all

JUNK = [None, True, False, -1, 0, 1, 2, 10**30, 0.5, "", "1/0", "\ud800", "Real", [], {}, [0], [[]]]


@settings(max_examples=settings.default.max_examples * 4)
@given(st.integers(0, 2**32))
def test_no_edit_crashes_the_reader_or_makes_a_false_verdict_valid(recheck, seed):
    draw = random.Random(seed)
    name = draw.choice(NAMES)
    data = stored(name)
    [run] = data["runs"]
    true = run["checks"][0]["status"]
    for _ in range(draw.choice((1, 1, 2, 3))):
        spots = list(places(draw.choice([run["checks"]] * 3 + [run["terms"], run["symbols"], run])))
        if not spots:
            break
        container, key = draw.choice(spots)
        alike = [c[k] for c, k in spots if type(c[k]) is type(container[key])]
        if draw.random() < 0.1:
            del container[key]
        else:
            container[key] = copy.deepcopy(draw.choice(draw.choice((JUNK, alike, alike))))
        if not all(key in run for key in ("checks", "terms", "symbols")):
            break
    result = recheck(data)
    assert recheck_text(result).encode() and json.dumps(recheck_json(result))
    if result.standing == "valid":
        assert result.runs[0].claims[0].status in (true, "unknown")
