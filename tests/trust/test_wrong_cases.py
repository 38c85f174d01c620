"""Specs that are built to draw a wrong verdict, through the command line."""

import json
from itertools import permutations
from pathlib import Path

import pytest

from ieo_verify import check, compare, hasse, load, parse

WRONG = Path(__file__).parents[1] / "cases" / "wrong"


@pytest.mark.parametrize(
    "name",
    [
        "cast_meaning",
        "floor_capture",
        "hasse_other_cluster",
        "hasse_unread_member",
        "recheck_unchecked",
        "size_bool_one",
        "size_two_consts",
    ],
)
def test_each_claim_holds_and_its_certificate_is_valid(ieo, tmp_path, name):
    pytest.importorskip("cvc5")
    assert ieo("check", WRONG / f"{name}.ieo", "--write-certificate", tmp_path / "c.json").code == 0
    assert ieo("recheck", tmp_path / "c.json").code == 0


def test_a_forged_meaning_is_rejected(ieo):
    run = ieo("recheck", WRONG / "cast_meaning.json")
    assert run.code == 1 and "REJECTED: a meaning may not use `cast`" in run.out


def test_a_search_is_efficient_only_if_it_is_small_and_then_not_for_every_size():
    def verdicts(bits):
        return [
            c.decisions[0].verdict for c in check(load(WRONG / "hash_inverted.ieo", {"bits": bits}))
        ]

    assert [verdict.reason for verdict in verdicts(256)] == ["no-efficient-witness"] * 2
    assert [(v.verdict, v.scope.constants) for v in verdicts(3)] == [("proved", (("bits", 3),))] * 2


def test_a_set_must_rule_out_all_that_the_full_one_does():
    [result] = check(WRONG / "subset_refuted.ieo")
    assert result.decisions[0].verdict.verdict == "refuted"


@pytest.mark.parametrize("name", ["hasse_unread_member", "hasse_other_cluster"])
def test_the_order_agrees_with_each_comparison_however_the_oracles_are_listed(ieo, name):
    spec = load(WRONG / f"{name}.ieo")
    known = {"proved": True, "refuted": False, "unknown": None}
    pairs = list(permutations(spec.oracles, 2))
    expected = [known[compare(*pair, spec).forward.verdict] for pair in pairs]
    for names in list(permutations(spec.oracles))[::3]:
        order = hasse(*names, spec=spec)
        assert [order.below(*pair) for pair in pairs] == expected, names
    assert ieo("place", WRONG / f"{name}.ieo").code == (3 if None in expected else 0)


HEAD = "const n = 3  const m = 3  secret a, c: Real  secret u, v: Real[n]  secret w: Real[m]\n"


@pytest.mark.parametrize(
    ("text", "every_size"),
    [
        ("claim [sum(u), max(w)] <= [u, w]", "n m"),
        ("claim [argmax(u), w[2]] <= [softmax(u), w + 1]", "n m"),
        ("secret y: Real[3]  claim [argmax(u), y] <= [2 * u, y]", "n"),
        ("secret y: Real[n + 1]  claim [argmax(y)] <= [softmax(y)]", "n"),
        ("claim [if a > 0 then u[2] else 0] <= [a, 2 * u]", "n"),
        ("claim [a] <= [if u[2] <= max(u) then a else 0]", "n"),
        ("claim [a] <= [if a != a then u[1] else if max(softmax(u)) < 1 then a else 0]", ""),
        ("assume u == c and w == c  claim [a] <= [a + sum(u) - sum(w)]", ""),
        ("secret y: Real[3]  assume u == c and y == c  claim [a] <= [a + sum(u) - sum(y)]", ""),
        ("def total(t: Real[n]) = sum(t)  claim [a, w] <= [a + total(c) - 3 * c, w]", "m"),
        ("claim [u + w] <= [u, w]", ""),
        ("const k = n  claim [a, u] <= [a + (k - 3) * c, u]", ""),
        ("query q: Real[m]  fn f(Real[n], Real) -> Real  claim [f(0, a)] <= [f(q, a), q]", ""),
    ],
)
def test_a_proof_is_for_every_size_only_of_lengths_that_it_never_uses(text, every_size):
    [result] = check(parse(HEAD + text))
    assert result, str(result)
    assert result.decisions[0].verdict.scope.every_size == tuple(every_size.split())


def test_a_certificate_states_the_sizes_and_a_false_statement_is_rejected(ieo, tmp_path):
    pytest.importorskip("cvc5")
    spec, path = tmp_path / "s.ieo", tmp_path / "c.json"
    claims = "assume u == c and w == c  claim [a] <= [a + sum(u) - sum(w)]  claim [max(v)] <= [-v]"
    spec.write_text(HEAD + claims)
    ieo("check", spec, "--write-certificate", path)
    checks = ieo("recheck", path, "--json").json["runs"][0]["checks"]
    assert [each["parts"][0]["every_size"] for each in checks] == [[], ["n"]]
    assert "for every size of n" in ieo("recheck", path).out
    data = json.loads(path.read_text(encoding="utf-8"))
    data["runs"][0]["checks"][0]["decisions"][0]["every_size"] = ["m"]
    path.write_text(json.dumps(data))
    run = ieo("recheck", path)
    assert run.code == 1 and "REJECTED: nothing shows that it holds for every size of m" in run.out
