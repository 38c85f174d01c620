"""Claims in the everyday words: their certificates, their scopes, and their witnesses as text."""

from pathlib import Path

import pytest

import ieo_verify
from ieo_verify.language import show
from ieo_verify.logic.obligations import Truth

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize("name", ["vocabulary", "matrices"])
def test_each_claim_holds_and_is_rechecked(ieo, tmp_path, name):
    stored = tmp_path / "certificate.json"
    assert ieo("check", CASES / f"{name}.ieo", "--write-certificate", stored).code == 0
    run = ieo("recheck", stored)
    assert run.code == 0, run.out


def proof(text):
    spec = ieo_verify.parse(text)
    [check] = ieo_verify.check(spec)
    assert check, text
    return spec, check.decisions[0].verdict


@pytest.mark.parametrize(
    ("declared", "claim", "printed"),
    [
        ("secret w: Real[d], b: Real", "[b] <= [dot(w, x) + b, x]", "fill(0.0, d)"),
        ("secret w: Real[d]", "[w[1] + 1] <= [sum(w * x), x]", "dot(w, "),
        ("secret W: Real[2, d], b: Real[2]", "[b] <= [W @ x + b, x]", "W @ fill(0.0, d)"),
        ("secret b: Real query U: Real[2, d]", "[b] <= [sum(U) + b * b * max(U) + b, U]", "2, d)"),
        ("secret w: Real[d]", "[w] <= [log(1 + exp(w)) * 0 + exp(w)]", "log("),
        ("secret w: Real[d]", "[w] <= [w[0], w[1], w[2]]", "vector(w[0], w[1], w[2])"),
        ("secret w: Real[d]", "[rank(w, 2)] <= [topk(w, 2)]", "topk(w, 2)[1]"),
        ("secret w: Real[d]", "[argmax(w)] <= [onehot(argmax(w), d)]", "argmax(onehot("),
        ("secret b: Real sort In query y: In fn f(In) -> Real", "[b] <= [b + f(y), y]", "any(In)"),
    ],
)
def test_a_witness_can_be_typed_back(declared, claim, printed):
    text = f"const d = 3 query x: Real[d] {declared} claim {claim}"
    spec, verdict = proof(text)
    [plan] = verdict.witness.plans
    [step] = plan.steps
    entry = show(Truth(plan.answers).of(*step.values), spec)
    assert printed in entry
    proof(f"{text} by [{entry}]")


@pytest.mark.parametrize(
    ("claim", "fixed", "every"),
    [
        ("[round(v, n)] <= [floor(1000 * v + 0.5)]", "n", ""),
        ("[mean(v) * 3] <= [sum(v)] by [sum(v)]", "n", ""),
        ("[topk(v, m)] <= [rank(v, 1), rank(v, 2)]", "m", "n"),
        ("[v[topk(v, 2)]] <= [v]", "", "n"),
        ("[W] <= [W[0], W[1]]", "n m", ""),
        ("[dot(onehot(1, n), v)] <= [v[1]]", "", "n"),
    ],
)
def test_a_proof_covers_other_sizes_only_where_it_holds_at_them(claim, fixed, every):
    text = f"const n = 3 const m = 2 secret v: Real[n], W: Real[m, n] claim {claim}"
    scope = proof(text)[1].scope
    assert ([name for name, _ in scope.constants], [*scope.every_size]) == (
        fixed.split(),
        every.split(),
    )
