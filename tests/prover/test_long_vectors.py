"""Claims at a million entries. Work that followed the length would not end in a test's time."""

import json
from functools import cache

import pytest

from ieo_verify import check, parse
from ieo_verify.cli import main
from ieo_verify.core.formulas import equal
from ieo_verify.core.runs import total
from ieo_verify.core.terms import Op, build, literal, var
from ieo_verify.lemmas.layouts import layouts
from ieo_verify.smt.effort import Effort
from ieo_verify.smt.models import models
from ieo_verify.smt.solver import Solver

SPEC = """
const n = 1000000
secret z: Real[n]
query bias: Real[n]
query i: Int
def p = softmax(z)
def asked = if 0 <= i and i < n then i else 0
def count = sum(if z > 0 then 1 else 0)
"""
CLAIMS = [
    "[argsort(z)] < [p]",
    "[max(p)] || [max(z)]",
    "[topk(z, 3)] < [argsort(z)]",
    "[z] !<= [argmax(z + bias), bias]",
    "[z] !<= [p[asked], i]",
    "[z[n - 1]] !<= [z[argsort(z)]]",
    "[max(z) > 0] < [count]",
    "[max(z) >= mean(z)] <= []",
    "[min(z)] == [z[rank(z, n)]]",
]


@cache
def statuses():
    spec = parse(SPEC + "".join(f"claim {claim}\n" for claim in CLAIMS))
    return dict(zip(CLAIMS, (result.status for result in check(spec)), strict=True))


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_claim_holds_at_a_million_entries(claim):
    assert statuses()[claim] == "holds"


def test_a_model_can_have_any_count_of_entries():
    votes = parse("secret votes: Bool[1000]").symbols["votes"]
    ayes = build(Op.SUM, build(Op.IF, var(votes), literal(1), literal(0)))
    found = next(models(Solver(10), Effort(), [equal(ayes, literal(617))]))
    assert (len(found.values[votes]), total(found.values[votes])) == (1000, 617)


def test_a_layout_frees_the_entries_that_are_named_and_at_last_all():
    z = parse("secret z: Real[40]").symbols["z"]
    formula = equal(build(Op.INDEX, var(z), literal(30)), literal(1))
    found = [list(layout.places(z.sort)) for layout in layouts([formula], written=40)]
    assert found == [[0, 1, 2, 3, 4, 30, 31], list(range(40))]


def test_a_certificate_is_small_and_each_of_its_runs_counts(write, capsys):
    pytest.importorskip("cvc5", reason="rechecking proofs needs the `cvc5` extra")
    spec = write(SPEC + "claim [z] !<= [argmax(z + bias), bias]\nclaim [max(z)] !<= [count]")
    assert main(["check", spec, "--write-certificate", "proof.json"]) == 0
    with open("proof.json", encoding="utf-8") as file:
        text = file.read()
    assert len(text) < 50_000
    assert main(["recheck", "proof.json"]) == 0

    def outcome(runs):
        data = json.loads(text)
        worlds = data["runs"][0]["checks"][1]["decisions"][0]["counterexample"]
        worlds["actual"]["z"] = {"runs": [[1, 1, 0], [0, 999_999, 0]]}
        worlds["other"]["z"] = {"runs": runs}
        capsys.readouterr()
        return main(["recheck", write(json.dumps(data), "forged.json")]), capsys.readouterr().out

    assert outcome([[0, 999_999, 0], [2, 1, 0]])[0] == 0
    for runs, cause in [
        ([[0, 999_998, 0], [2, 2, 0]], "High tells the two worlds apart"),
        ([[0, 999_999, 0], [2, 1, 0], [0, 1, 0]], "do not add up"),
        ([[0, 999_999, 0], [1, 1, 0], [2, 0, 0]], "no run is empty"),
    ]:
        code, out = outcome(runs)
        assert (code, cause in out) == (1, True)
