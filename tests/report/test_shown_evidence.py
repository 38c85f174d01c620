"""What is shown of the prover's own evidence must bear the verdict out."""

import json
import random
from itertools import permutations

import pytest

from ieo_verify import InputError, compare, parse
from ieo_verify.core.spec import Reading, Side
from ieo_verify.prover import Prover
from ieo_verify.report.verdicts.data import verdict_json
from ieo_verify.report.verdicts.text import verdict_text
from tests.trust.finite_specs import finite_spec


def shown_verdicts(seed):
    spec = parse(finite_spec(random.Random(seed)).text)
    try:
        prover = Prover(spec)
    except InputError:  # its assumptions admit no world
        return
    sides = [Side(name, oracle.shape) for name, oracle in spec.oracles.items()]
    for low, high in permutations(sides[:3], 2):
        for reading in Reading:
            verdict = prover.decide(low.shape, high.shape, reading)
            data = json.loads(json.dumps(verdict_json(spec, low, high, verdict)))
            yield verdict_text(spec, low, high, verdict), data


@pytest.mark.parametrize("seeds", [range(4), range(4, 8)], ids=str)
def test_high_is_shown_alike_and_low_apart(seeds):
    separations = 0
    for text, data in (shown for seed in seeds for shown in shown_verdicts(seed)):
        assert text.startswith(f"{data['low']} ⊑ {data['high']}: {data['verdict']}")
        assert "scope: " in text
        evidence = data.get("counterexample", {})
        if evidence.get("kind") in ("worlds", "family"):
            separations += 1
            (low,) = evidence["low"]
            assert low["answers"][0] != low["answers"][1], text
        if evidence.get("kind") == "worlds":
            assert all(row["answers"][0] == row["answers"][1] for row in evidence["high"]), text
    assert separations


def test_a_set_that_cannot_be_listed_is_described():
    spec = parse("secret a: Real oracle Near = [{t like a | abs(t - a) <= 1}]")
    result = compare("Near", "[]", spec)
    evidence = result.as_json()["forward"]["counterexample"]
    assert all(each["set"].startswith("{t | abs(t - ") for each in evidence["low"][0]["answers"])
    assert "World 2's value of a is not in world 1's set." in str(result)


def test_a_secret_is_shown_only_where_it_bears_on_the_pair():
    scores = compare("S", "L")
    shown = scores.as_json()["forward"]["counterexample"]
    assert "training_seed" not in str(scores)
    assert list(shown["worlds"][0]) == ["theta"]
    assert shown["incidental"][0] != shown["incidental"][1]
    # Here the seed is why the same data and training give other parameters.
    assert "training_seed" in str(compare("M", "D & Train"))
