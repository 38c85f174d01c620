"""Verdicts on random finite channels agree with an independent exact linear program."""

from random import Random

import pytest

import ieo_verify
from ieo_verify.language import parse
from tests.chance.finite_channels import outcomes


def verdicts(text):
    return [check.decisions[0].verdict.verdict for check in ieo_verify.check(parse(text))]


@pytest.mark.parametrize("seed", range(3))
def test_each_claim_gets_its_true_verdict(seed):
    found = outcomes(Random(seed), 10, verdicts)
    assert {true for _, true, _ in found} == {True, False}
    for case, true, verdict in found:
        assert verdict == ("proved" if true else "refuted"), case
