"""The inputs of benchmarks/new_oracles.py stay specs of today's language."""

from pathlib import Path

from benchmarks.replies import generated
from ieo_verify import load, parse

WRITTEN = Path(__file__).resolve().parents[2] / "benchmarks" / "new_oracles.ieo"


def own(spec):
    return [oracle.shape for oracle in spec.oracles.values() if oracle.span.file == spec.file]


def test_the_written_oracles_are_fifty_and_none_is_in_the_catalog():
    known = {oracle.shape for oracle in load(None).oracles.values()}
    assert len(set(own(load(WRITTEN))) - known) == 50


def test_a_seed_gives_the_same_oracles_every_time():
    assert generated(200, seed=1).startswith(generated(20, seed=1))
    assert generated(20, seed=1) != generated(20, seed=2)
    assert len(own(parse(generated(200, seed=1)))) == 200
