"""Simulators, run and tested against the true Low."""

import json
from dataclasses import replace

import pytest

from ieo_verify import api
from ieo_verify.core.errors import InputError
from ieo_verify.core.evidence import Proved, Witness
from ieo_verify.core.evidence.chance import Simulation
from ieo_verify.core.terms import Op, build
from ieo_verify.kernel.chance.sources import sources
from ieo_verify.language import parse_side
from ieo_verify.witness.chance import simulators
from ieo_verify.witness.chance.checking import check_simulation
from tests.witness.benches import CASES, Bench

SPEC = CASES / "chance" / "noise.ieo"
BENCH = Bench.of(SPEC)


def lower(text, error=None):
    return parse_side(BENCH.spec, text)[0].within(api.tolerance(None, error)).shape


def simulator(low, high, error=None):
    verdict = BENCH.prover.decide(lower(low, error), BENCH.shape(high))
    assert isinstance(verdict, Proved)
    return verdict.witness


def passes(found, low, high, error=None, runs=4000):
    binding = BENCH.binding.with_names(
        {"shift": lambda x, by: x + 20 * by.view(-1, *[1] * (x.dim() - 1))}
    )
    return check_simulation(found, lower(low, error), BENCH.shape(high), binding, runs).passed


@pytest.mark.parametrize(
    ("low", "high", "wrong"),
    [
        ("Harsh limit 1", "Mild limit 1", "Mild limit 1"),
        ("L", "Dropped", "Harsh"),
        ("Sampled", "[softmax(z), x]", "[other, x]"),
        ("[z + fine, x] limit 1", "[z + coarse, x] limit 4", "[z + coarse, x] limit 1"),
        ("[z + wide, x] limit 1", "[z + narrow, x] limit 1", "[z + narrow, x] limit 1"),
        ("[forward(theta, shift(x, jitter)), x]", "S", "[z + 1, x]"),
    ],
)
def test_a_simulator_has_the_law_of_its_low_and_of_no_other(low, high, wrong, monkeypatch):
    found = simulator(low, high)
    assert passes(found, low, high)
    [other], made = sources(BENCH.shape(wrong)), simulators.LiveSource.__init__
    [mine] = sources(BENCH.shape(low))

    def swapped(self, source, binding, seed):
        made(self, other if source is mine else source, binding, seed)
        self.source = source

    monkeypatch.setattr(simulators.LiveSource, "__init__", swapped)
    assert not passes(found, low, high)


def test_a_wrong_matrix_fails():
    sides = "Harsh limit 1", "Mild limit 1"
    [matrix] = simulator(*sides).strategies
    copying = tuple(tuple(int(entry == max(row)) for entry in row) for row in matrix.rows)
    assert not passes(Simulation((matrix._replace(rows=copying),)), *sides)


def test_a_coupling_whose_witness_doubles_the_answer_fails():
    sides = "[z + fine, x] limit 1", "[z + coarse, x] limit 4"
    [coupling] = simulator(*sides).strategies
    [plan] = coupling.witness.plans
    [step] = plan.steps
    doubled = replace(step, values=(build(Op.ADD, *step.values * 2),))
    wrong = coupling._replace(witness=Witness((replace(plan, steps=(doubled,)),)))
    assert not passes(Simulation((wrong,)), *sides)


def test_the_error_of_a_claim_is_allowed_for():
    sides = "L limit 1", "Harsh limit 1"
    found = simulator(*sides, "1/3")
    assert passes(found, *sides, "1/3")
    assert not passes(found, *sides, "0.1")


def test_answers_that_are_objects_are_refused():
    with pytest.raises(InputError, match="set or an object"):
        passes(simulator("Mild & A", "M"), "Mild & A", "M")


def test_the_command_tests_a_proof_and_refuses_a_refutation(ieo):
    run = ieo("witness", "L limit 1", "Mild limit 3", "--error", "0.05", "--spec", SPEC, "--json")
    data = json.loads(run.out)
    assert (run.code, data["kind"], data["passed"]) == (0, "simulation", True)
    assert [test["error"] for test in data["tests"]] == [0.05] * 4
    assert ieo("witness", "L", "Mild", "--spec", SPEC).code == 2
