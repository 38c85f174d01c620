"""Refutations that z3 cannot find, each of another kind, at a small effort and any length."""

import json
import re
import time
from functools import cache

import pytest

from ieo_verify import parse
from ieo_verify.kernel.replay import effect
from ieo_verify.language import parse_side
from ieo_verify.prover import Level, Prover

SPEC = """import catalog
secret theta2: Params, scale: Real, w: Real[classes], W: Real[2, 3]
secret floor_price, markup: Real, sure: Bool
assume scale > 0 and floor_price > 0
assume markup > floor_price
query t: Real, y: Real[3]
fn guard(Real[classes]) -> Real[classes]
fn net(Params, Real[3]) -> Real[2]
fn noise(Seed, Real) -> Real
def entropy = -sum(probs * log(probs))
def other = forward(theta2, x)
"""

FALSE = {
    "a shift": ("[max(logits) > 0, x]", "ConfidenceOnly"),
    "a permutation": ("L", "[entropy, x]"),
    "a scaling, at every query": ("[W @ y, y]", "[argmax(W @ y), y]"),
    "a shift, at every bias": ("[sum(logits), x]", "BiasedLabel"),
    "rational weights": ("[entropy, x]", "LabelAndProb"),
    "weights at a temperature": ("[min(probs), x]", "[max(softmax(logits / 3)), x]"),
    "a root": ("ConfidenceOnly", "[entropy, x]"),
    "two temperatures": ("LabelAndMargin", "[max(probs) + max(softmax(logits / 2)), x]"),
    "a mix of logits and probabilities": ("[logits[0], x]", "[logits[0] + probs[1], x]"),
    "an edge inside a narrow cell": ("[probs >= 0.1, x]", "RoundedProbs"),
    "a set of reals": ("[probs[0], x]", "[{probs[0], probs[1]}, x]"),
    "two models": ("[argmax(probs + softmax(other)), x]", "L & [argmax(other), x]"),
    "a second secret": ("Probabilities", "[softmax(logits / scale), x]"),
    "the other branch": ("[scale]", "[log(scale) * log(scale)]"),
    "a function of numbers": ("Probabilities", "[guard(probs), x]"),
    "a function of the query": ("[exp(scale)]", "[exp(scale) + noise(defense_seed, t), t]"),
    "a range that follows from others": ("[markup]", "[markup * log(markup)]"),
    "a secret switch": ("[sure]", "[if sure then exp(scale) else exp(markup) + 1]"),
    "inputs that are numbers": (
        "[argmax(net(theta, y)), y]",
        "[softmax(net(theta, y)) + softmax(net(theta2, y)), y]",
    ),
    "far out in a tail": ("Probabilities", "[max(log(probs), -10), x]"),
    "a second input": ("InputGradients", "[entropy, x]"),
}


@cache
def prover(classes):
    return Prover(parse(SPEC, overrides={"classes": classes}))


def refuted(low, high, classes):
    sides = (parse_side(prover(classes).spec, text)[0].shape for text in (low, high))
    return prover(classes).refute(*sides, Level.STEADY)


@pytest.mark.parametrize("classes", [3, 50_257])
@pytest.mark.parametrize("name", FALSE)
def test_it_is_refuted(name, classes):
    assert refuted(*FALSE[name], classes)


SELDOM_DRAWN = {
    "exactly on Low's threshold": ("[probs[0] > 0.2, x]", "TruncatedProbs"),
    "on a kink of High's": ("TruncatedProbs", "[clip(probs, 0.01, 0.99), x]"),
    "on either side of it": ("[max(logits - sum(logits) / classes) > 1, x]", "ThresholdedProbs"),
    "in High's rare branch": (
        "CoarseLabel",
        "[if softmax(logits / 4)[true_class] >= 0.05 then argmax(logits) else -1, max(probs), x]",
    ),
    "a query between the two worlds": ("[max(probs) >= t, x, t]", "LabelAndMargin"),
}


@pytest.mark.parametrize("name", SELDOM_DRAWN)
def test_worlds_that_chance_would_miss_need_no_more_than_a_quick_search(name):
    fresh = Prover(prover(3).spec)
    low, high = (parse_side(fresh.spec, text)[0].shape for text in SELDOM_DRAWN[name])
    assert fresh.refute(low, high, Level.QUICK)


def test_one_pair_of_worlds_differs_in_every_secret_that_high_leaves_alone():
    spec = prover(3).spec
    lows = [spec.oracles[name].shape.items[0] for name in ("Train", "FA", "DefenseSeed", "L")]
    found = prover(3).refute_together(lows, spec.oracles["S"].shape).counterexample
    assert [effect(found, low)[1] for low in lows] == [True, True, True, False]


def test_what_a_caller_may_compare_with_anything_is_held_equal():
    assert refuted("[min(probs), x]", "[max(probs) >= t, x, t]", 3)


def test_a_winner_is_shown_without_a_tie_where_none_is_needed(ieo):
    out = ieo("compare", "L", "S").out
    vectors = [json.loads(each) for each in re.findall(r"\[[-\d., ]+\]", out)]
    assert len(vectors) == 2 and all(each.count(max(each)) == 1 for each in vectors)


def test_a_query_that_must_be_aimed_is_found_at_once():
    sides = (prover(3).spec.oracles[name].shape for name in ("BiasedLabel", "ThresholdedProbs"))
    assert prover(3).refute(*sides, Level.QUICK)


def test_four_leaders_among_ten_are_drawn():
    assert refuted("BucketedProbs", "TopThreeProbs", 10)


def test_several_equations_are_met_at_once():
    assert refuted("[min(probs), x]", "[entropy, sum(probs * probs), x]", 5)


def test_a_root_is_shown_stored_and_rechecked(ieo, write):
    spec = write("secret p: Real assume p > 0 claim [p] !<= [p * p - log(p)]")
    run = ieo("check", spec, "--evidence", "--write-certificate", "c.json")
    assert (run.code, ieo("recheck", "c.json").code) == (0, 0)
    assert "≈" in run.out
    with open("c.json", encoding="utf-8") as file:
        data = json.load(file)
    [root] = [row[3] for row in data["runs"][0]["terms"] if row[0] == "root"]
    root["near"] = ["3"]
    assert ieo("recheck", write(json.dumps(data), "c.json")).code == 1


def test_a_clock_that_runs_fast_changes_nothing(ieo, write, monkeypatch):
    arguments = "compare", "[-sum(probs * log(probs)), x]", "ConfidenceOnly", "--json"
    expected = ieo(*arguments).json
    for name in ("time", "monotonic", "perf_counter", "process_time"):
        real = getattr(time, name)
        monkeypatch.setattr(time, name, lambda real=real: real() * 10**6)
    assert ieo(*arguments).json == expected
    assert "unknown" not in json.dumps(expected)
