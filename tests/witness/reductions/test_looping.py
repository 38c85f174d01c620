"""Reductions with loops or a tolerance, run against served oracles and in `ieo witness`."""

from functools import cache

import pytest
import torch

from ieo_verify import InputError, check, parse
from ieo_verify.language import parse_side
from ieo_verify.witness import Refused, bind, reduce, served
from ieo_verify.witness.reductions.exact import Replay

SPEC = """
const n = 5
secret edge: Int, gap: Real, z: Real[n], W: Real[2, n]
assume -3 <= edge and edge <= 9
assume 0 <= gap and gap <= 8
assume max(z) - min(z) <= 50
query t: Real, bias: Real[n]
"""
LOGITS = torch.tensor([3.0, -20.0, 25.5, 3.0, 0.125], dtype=torch.float64)


@cache
def proved(claim):
    [result] = check(parse(f"{SPEC}claim {claim}"))
    [decision] = result.decisions
    return decision.verdict.witness, decision.demand.low.shape, decision.demand.high.shape


def answer(claim, function):
    """Low's one member, and the calls that it took."""
    witness, low, high = proved(claim)
    api = served(high, function)
    [found] = reduce(witness, low, api).ask()
    assert api.ledger.used() == witness.calls
    return found


@pytest.mark.parametrize("edge", range(-3, 10))
def test_each_integer_is_found(edge):
    assert answer("[edge] <= [edge < t] limit 4", lambda t: [edge < t]) == edge
    assert answer("[edge] <= [edge == t] limit 12", lambda t: [edge == t]) == edge


@pytest.mark.parametrize("gap", [0, 0.99, 1, 4, 6.5, 8])
def test_a_real_is_found_within_the_error(gap):
    found = answer("[gap] <= [gap > t] limit 3 within 0.5", lambda t: [gap > t])
    assert abs(found - gap) <= 0.5


def test_the_gaps_between_logits_are_found_from_labels():
    claim = "[z - z[0]] <= [argmax(z + bias)] limit 64 within 0.001"
    found = answer(claim, lambda bias: [(LOGITS + bias).argmax()])
    assert (found - (LOGITS - LOGITS[0])).abs().max() <= 0.001


def test_a_matrix_is_found_column_by_column():
    matrix = torch.arange(10.0, dtype=torch.float64).reshape(2, 5)
    assert torch.equal(answer("[W] <= [W @ bias] limit n", lambda bias: [matrix @ bias]), matrix)


@pytest.mark.parametrize(
    "claim",
    [
        "[edge] <= [edge < t] limit 4",
        "[W] <= [W @ bias] limit n",
        "[log_softmax(z)] <= [max(softmax(z + bias))] limit n - 1",
        "[z - z[0]] <= [argmax(z + bias)] limit 64 within 0.001",
        "[gap] <= [gap > 4] within 2",
    ],
)
def test_exact_arithmetic_follows_the_same_loops(claim):
    [plan] = proved(claim)[0].plans
    [step] = plan.steps
    binding = bind(parse(SPEC)).with_names({"edge": 7, "gap": 5.25})
    assert Replay(binding, {}).is_right(plan, step.member, 0)
    outside = binding.with_names({"edge": 40, "gap": 40, "z": [0, 90, -90, 0, 0]})
    assert Replay(outside, {}).is_right(plan, step.member, 0) == ("W" in claim)


@pytest.mark.parametrize(
    ("low", "high", "within", "calls"),
    [
        ("[log_softmax(z)]", "[max(log_softmax(z + bias))] limit 4", [], 4),
        ("[gap]", "[gap > t] limit 12", ["--within", "0.001"], 12),
        ("[gap]", "[gap > 4]", ["--within", "2"], 0),
    ],
)
def test_the_command_runs_them(ieo, write, low, high, within, calls):
    found = ieo("witness", low, high, "--spec", write(SPEC), *within, "--json").json
    assert (found["mismatches"], found["calls_made"], found["calls_promised"]) == (0, calls, calls)


def test_real_worlds_differ_by_more_than_twice_the_error(ieo, write):
    run = ieo("witness", "[gap]", "[gap > 4]", "--spec", write(SPEC), "--within", "1.9", "--json")
    first, second = run.json["answers"]
    assert (run.code, abs(first - second) > 3.8) == (0, True)


def shape(text):
    return parse_side(parse(SPEC), text)[0].shape


def test_a_served_oracle_keeps_its_budget():
    api = served(shape("[gap > t, t] limit 2"), lambda t: [t < 3])
    assert api.ask([1.0, 5.0])[0].tolist() == [True, False]
    with pytest.raises(Refused, match="budget"):
        api.ask([1.0])


@pytest.mark.parametrize(
    ("text", "function", "complaint"),
    [
        ("[gap + t]", lambda t: 1.0, "must return a list of 1"),
        ("[gap + t]", lambda t: [[1.0, 2.0]], "entry 0 of the function's list must be Real"),
        ("[gap + t]", lambda t: ["one"], "entry 0 of the function's list must be Real"),
        ("[gap + t]", lambda t: 1 / 0, "ZeroDivisionError"),
        ("[gap + t, edge]", print, "a term in all query variables"),
    ],
)
def test_a_served_oracle_names_a_mistake(text, function, complaint):
    with pytest.raises(InputError, match=complaint):
        served(shape(text), function).ask([1.0])
