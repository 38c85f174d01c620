"""Every claim of the cases holds, reads as it should, and survives a certificate."""

import copy
import json
from functools import cache
from pathlib import Path

import pytest

import ieo_verify
from ieo_verify.certificate.recheck import recheck
from ieo_verify.core.errors import InputError
from ieo_verify.language import load
from ieo_verify.prover import Prover
from ieo_verify.report.verdicts.data import check_json
from ieo_verify.report.verdicts.text import check_text
from tests.trust.certificates import certified

CASES = Path(__file__).parent.parent / "cases" / "chance"
NOISE, SPELLINGS = (load(CASES / name) for name in ("noise.ieo", "spellings.ieo"))
CLAIMS = {claim.title: claim for spec in (NOISE, SPELLINGS) for claim in spec.claims}


@cache
def prover():
    return Prover(SPELLINGS)  # it imports the other


def said(title):
    return " ".join(check_text(SPELLINGS, prover().check(CLAIMS[title]), True).split())


@pytest.mark.parametrize("title", CLAIMS)
def test_the_claim_holds(title):
    data = check_json(SPELLINGS, prover().check(CLAIMS[title]))
    assert json.loads(json.dumps(data))["status"] == "holds"


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("two rates", "0 (0.75) or 1 (0.125) or 2 (0.125)"),
        ("never exact", "L ⊑ Mild: refuted, for exact simulation only"),
        ("too few votes", "earns 13/15 on average"),
        ("too few votes", "earns at most 23/27"),
        ("retry", "-1 ask again"),
        ("four for one", "average the 4 readings of z"),
        ("Laplace", "add laplace(0, 2) with chance 0.75"),
        ("three calls", "off by 46/1125"),
    ],
)
def test_the_evidence_reads(title, words):
    assert words in said(title)


def test_a_refutation_by_law_is_not_played_down():
    lines = check_text(SPELLINGS, prover().check(CLAIMS["sampled or greedy"]), True).splitlines()
    assert "  Sampled ⊑ L: refuted" in lines


def test_the_headline_points_to_errors():
    found = ieo_verify.compare("Mild", "L", NOISE)
    assert "if no error is allowed: see --error" in str(found).splitlines()[0]


def test_how_many_noisy_calls_give_the_label():
    found = ieo_verify.queries("L", "Mild", NOISE, error=0.041)
    assert (found.at_least, found.at_most) == (3, 3)
    assert found.as_json()["error"] == "0.041"


@pytest.mark.parametrize("given", [{"error": 2}, {"error": "x"}, {"error": 0.1, "within": 0.1}])
def test_a_bad_error_is_refused(given):
    with pytest.raises(InputError, match="`error`"):
        ieo_verify.compare("L", "S", **given)


STORED = """
secret v: Real[2], bit: Bool
random flip: Bool ~ bernoulli(0.1)
random often: Bool ~ bernoulli(0.25)
random fine: Real[2] ~ normal(0, 1)
claim [bit != often] limit 2 <= [bit != flip] limit 2
claim [v + fine] limit 1 <= [v + 2 * fine] limit 4
claim [bit] limit 1 !<= [bit != flip] limit 1 with error 0.09
claim [argmax(v + fine)] !<= [argmax(v)]
"""
EDITS = [
    (0, lambda found: found["simulation"][0].update(rows=[[1, 0], [0, 1]])),
    (0, lambda found: found["simulation"][0].update(runs=1)),
    (1, lambda found: found["simulation"][0]["asks"][0].update(times=3)),
    (1, lambda found: found["simulation"][0].update(source=7)),
    (2, lambda found: found["wager"].update(weights=[1, 1])),
    (2, lambda found: found["wager"].update(probes=[])),
    (3, lambda found: found["divergence"]["event"].update(radius=1000)),
    (3, lambda found: found["divergence"].update(other=found["divergence"]["actual"])),
]


@cache
def stored():
    return certified(STORED)


@pytest.mark.parametrize(("claim", "edit"), [(None, None), *EDITS])
def test_a_certificate_is_valid_until_it_is_changed(tmp_path, claim, edit):
    pytest.importorskip("cvc5", reason="rechecking proofs needs the `cvc5` extra")
    data = copy.deepcopy(stored())
    if edit:
        edit(data["runs"][0]["checks"][claim]["decisions"][0])
    (tmp_path / "c.json").write_text(json.dumps(data))
    [found] = recheck(tmp_path / "c.json").runs
    assert [each.standing == "valid" for each in found.claims] == [n != claim for n in range(4)]
