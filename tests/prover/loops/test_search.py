"""The same few arguments on many secrets and spellings, with the calls that each should take."""

from functools import cache

import pytest
from hypothesis import settings

from ieo_verify import check, parse
from ieo_verify.core.demands import demands
from ieo_verify.prover import Prover
from ieo_verify.smt.effort import Level

NUMBERS = """
enum Side { lower, higher }
sort Input
secret s, k: Int, p, r: Real
assume -20 <= s and s < 44
assume 0 <= k and k <= 1000000
assume 0 <= p and p <= 1
assume abs(r) <= 100
fn score(Real, Input) -> Real
assume forall a: Real, y: Input. 0 <= score(a, y) and score(a, y) <= 1
query g: Int, t: Real, x: Input
"""
VECTORS = """
const n = 100
const m = 3
secret w, v: Real[n], b: Real, bits: Bool[n], counts: Int[n], W: Real[m, n], c: Real[m]
assume -4 <= v and v <= 4
assume 0 <= counts and counts <= 15
query x: Real[n], u: Int, t: Real
"""
LOGITS = """
const n = 1000
secret z: Real[n]
assume -10 <= z and z <= 10
query bias: Real[n], token: Int, boost: Real
def probs = softmax(z + bias)
def one = z + boost * onehot(clip(token, 0, n - 1), n)
"""
CASES = [
    (NUMBERS, "[s] <= [g > s]", 6),
    (NUMBERS, "[s] <= [if s <= g then lower else higher]", 6),
    (NUMBERS, "[s] <= [if g > s then 1 else if g == s then 0 else -1]", 6),
    (NUMBERS, "[s * s + 1] <= [2 * s + 3 > t]", 6),
    (NUMBERS, "[s, k] <= [s >= g] limit 6 & [k - g >= 5] limit 20", 26),
    (NUMBERS, "[s] <= [g != s + 1]", 63),
    (NUMBERS, "[round(p, 2)] <= [p >= t]", 7),
    (NUMBERS, "[p] <= [p > t] within 0.001", 9),
    (NUMBERS, "[100 * p] <= [p > t] within 0.001", 16),
    (NUMBERS, "[p] <= [round(p + t)] within 0.01", 6),
    (NUMBERS, "[p / 8] <= [p > t] within 0.001", 6),
    (NUMBERS, "[r] <= [sigmoid(r) > t] within 0.1", 10),
    (NUMBERS, "[r] <= [r >= g] within 0.5", 8),
    (NUMBERS, "[r] <= [sigmoid(r - t) > 0.5] within 0.1", 10),
    (NUMBERS, "[r] <= [argmax(vector(t, r))] within 0.1", 10),
    (NUMBERS, "[score(p, x), x] limit 5 <= [score(p, x) > t, x, t] limit 30 within 0.01", 6),
    (VECTORS, "[w] <= [dot(x, w)]", 100),
    (VECTORS, "[w, b] <= [exp(sum(w * x) - b)]", 101),
    (VECTORS, "[dot(w, x) + b > 0, x] <= [sigmoid(dot(w, x) + b), x] limit n + 1", 101),
    (VECTORS, "[w, b] <= [log(sigmoid((dot(w, x) + b) / 2))]", 101),
    (VECTORS, "[w, b] <= [softmax(vector(0, dot(w, x) + b))]", 101),
    (VECTORS, "[w] <= [dot(w - x, w - x)]", 101),
    (VECTORS, "[dot(w, x) + dot(v, x), x] <= [dot(w, x) + dot(v, x), x] limit n", 100),
    (VECTORS, "[W, c] <= [W @ x + c]", 101),
    (VECTORS, "[argmax(W @ x + c), x] <= [log_softmax(W @ x + c), x] limit n + 1", 101),
    (VECTORS, "[max(w)] <= [if 1 <= u and u <= n then w[u - 1] else 0]", 100),
    (VECTORS, "[bits] <= [bits[clip(u, 0, n - 1)]]", 100),
    (VECTORS, "[v] <= [dot(v, x) > t] within 0.5", 300),
    (VECTORS, "[floor(v)] <= [v >= t]", 400),
    (VECTORS, "[counts] <= [counts[clip(u, 0, n - 1)] >= t]", 400),
    (LOGITS, "[softmax(z)] <= [probs[topk(probs, 2)]]", 999),
    (LOGITS, "[softmax(z)] <= [max(probs), argmax(probs)]", 999),
    (LOGITS, "[log_softmax(z)] <= [max(log_softmax(one))]", 999),
    (LOGITS, "[log_softmax(z)] <= [max(log_softmax(z + clip(bias, -100, 100)))]", 999),
    (LOGITS, "[z] <= [max(z - bias)]", 1000),
    (LOGITS, "[z - z[0]] <= [max(log_softmax((z + bias) / 2))]", 999),
    (LOGITS, "[z - z[0]] <= [argmax(z + clip(bias, -100, 100))] within 0.01", 11 * 999),
    (LOGITS, "[log_softmax(z)] <= [argmax(z + bias)] within 0.01", 12 * 999),
]
if settings().max_examples < 1000:  # the long profile has them all
    CASES = CASES[::2]
FALSE = [
    (NUMBERS, "[s] <= [g > s] limit 5"),
    (NUMBERS, "[s] <= [g == s] limit 62"),
    (NUMBERS, "[p] <= [p > t] limit 8 within 0.001"),
    (NUMBERS, "[p] <= [p > t] limit 100"),
    (NUMBERS, "[r] <= [r >= g] within 0.4"),
    (NUMBERS, "[score(p, x), x] limit 5 <= [score(p, x) > t, x, t] limit 29 within 0.01"),
    (VECTORS, "[w, b] <= [dot(w, x) + b] limit n"),
    (VECTORS, "[w] <= [dot(w, x) > t] limit 1000 within 1"),
    (VECTORS, "[W] <= [softmax(W @ x)]"),
    (LOGITS, "[z] <= [max(probs)]"),
]


@cache
def prover_for(head):
    return Prover(parse(head))


def proof(head, claim):
    [demand] = demands(parse(f"{head}claim {claim}").claims[0])
    return prover_for(head).prove(demand.low.shape, demand.high.shape, Level.QUICK)


@pytest.mark.parametrize(("head", "claim", "calls"), CASES, ids=[case[1] for case in CASES])
def test_a_loop_is_found(head, claim, calls):
    witness = proof(head, claim).witness
    assert any(plan.loops for plan in witness.plans)
    assert witness.calls == calls


@pytest.mark.parametrize(("head", "claim"), FALSE, ids=[case[1] for case in FALSE])
def test_a_false_claim_gets_none(head, claim):
    assert proof(head, claim) is None


def test_a_loop_is_shown_as_a_loop():
    [result] = check(parse(VECTORS + "claim [v] <= [dot(v, x) > t] within 0.5"))
    witness = result.as_json()["pairs"][0]["witness"]
    assert (witness["calls"], witness["loops"]) == (300, 1)
    assert [" ".join(line.split()) for line in witness["derivation"][1:-1]] == [
        "for i from 0 to 99:",
        "halve 3 times the interval from -4 to 4, which holds v[i]:",
        "let pivot = its middle",
        "ask reply = dot(v, x) > t at t := pivot, x := onehot(i, n)",
        "keep the lower half if not reply, and else the upper",
        "then point ≈ v[i], within 0.5",
        "set found[i] = point",
        "then found ≈ v, within 0.5",
        "rule 1c v ≈ found",
    ]
    assert result.decisions[0].verdict.scope.every_size == ("n",)
