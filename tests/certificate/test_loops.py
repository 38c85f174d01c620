"""Loops and tolerances in a certificate: rechecked by cvc5, and refused once they are changed."""

import copy
import json
from functools import cache

import pytest

from ieo_verify.certificate.recheck import recheck
from tests.trust.certificates import certified

pytest.importorskip("cvc5", reason="rechecking proofs needs the `cvc5` extra")

SPEC = """
const n = 40
secret v: Real[n], W: Real[2, n], edge: Int, gap: Real
assume 0 <= v and v <= 8
assume 1 <= edge and edge <= 8
assume 0 <= gap and gap <= 8
query x: Real[n], t: Real
claim [v] <= [dot(v, x) > t] limit 3 * n within 0.5
claim [W] <= [W @ x] limit n
claim [edge] <= [edge <= t] limit 3
claim [gap] <= [gap > 4] within 2
"""


@cache
def _certificate():
    return certified(SPEC)


@pytest.fixture
def standings(tmp_path):
    def of(change):
        data = copy.deepcopy(_certificate())
        [run] = data["runs"]
        change([check["decisions"][0]["witness"][0] for check in run["checks"]], run["sources"])
        (tmp_path / "c.json").write_text(json.dumps(data))
        [found] = recheck(tmp_path / "c.json").runs
        return [str(claim.standing) for claim in found.claims]

    return of


def test_they_are_valid_as_written(standings):
    assert standings(lambda plans, sources: None) == ["valid"] * 4


def test_a_weaker_loop_or_step_is_not_valid(standings):
    def change(plans, sources):
        plans[0]["loops"][0]["halvings"][0]["rounds"] = 2
        plans[1]["loops"][0]["skips_first"] = True
        plans[2]["loops"][0]["most"] = 7
        del plans[3]["steps"][0]["middle"]

    assert "valid" not in standings(change)


def test_a_malformed_loop_is_invalid(standings):
    def change(plans, sources):
        plans[0]["loops"][0]["over"] = "Real"
        plans[1]["loops"][0]["unrolled"] = True
        plans[2]["loops"][0]["rounds"] = -1
        plans[3]["loops"] = [7]

    assert standings(change) == ["invalid"] * 4
