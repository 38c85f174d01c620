"""The example files, through the command line."""

import re

import pytest


def claim_lines(path):
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), start=1)
    return [number for number, line in lines if line.startswith(("claim", "diagram"))]


@pytest.mark.parametrize(
    ("name", "status", "code"),
    [
        ("paper", "holds", 0),
        ("literal", "holds", 0),
        ("outputs", "holds", 0),
        ("softmax", "holds", 0),
        ("queries", "holds", 0),
        ("budgets", "holds", 0),
        ("approximate", "holds", 0),
        ("false", "fails", 1),
        ("undecided", "unknown", 3),
    ],
)
def test_each_claim_has_its_status_and_its_evidence(ieo, cases, name, status, code):
    path = cases / f"{name}.ieo"
    run = ieo("check", path, "--json", "--evidence")
    assert [(c["file"], c["line"], c["status"]) for c in run.json["checks"]] == [
        (str(path), line, status) for line in claim_lines(path)
    ]
    assert (run.code, run.err) == (code, "")
    keys = {"proved": "witness", "refuted": "counterexample", "unknown": "reason"}
    for check in run.json["checks"]:
        for pair in check["pairs"]:
            assert pair[keys[pair["verdict"]]]
            assert pair["scope"]["reading"] == check["reading"]


@pytest.mark.parametrize("name", ["literal", "queries", "budgets"])
def test_every_verdict_is_printed_with_its_scope(ieo, cases, name):
    out = ieo("check", cases / f"{name}.ieo", "--evidence").out
    verdicts = re.findall(r"(?m)^  \S.* ⊑ .*: (?:proved|refuted)$", out)
    assert len(verdicts) == out.count("scope: ") >= len(claim_lines(cases / f"{name}.ieo"))


@pytest.mark.parametrize(
    "name",
    [
        "contradiction",
        "cycle",
        "ill-typed",
        "misspelt",
        "stray-decoy",
        "truth-outside",
        "twice",
        "unclosed",
    ],
)
def test_bad_input_names_its_place(ieo, cases, name):
    path = cases / "bad" / f"{name}.ieo"
    source = path.read_text(encoding="utf-8").splitlines()
    line = int(re.match(r"# line (\d+)", source[0])[1])
    run = ieo("check", path)
    assert (run.code, run.out) == (2, "")
    first, shown, caret, hint = run.err.splitlines()[:4]
    assert re.match(rf"{re.escape(str(path))}:{line}:\d+: \S", first)
    assert shown.strip() == source[line - 1]
    assert set(caret.strip()) == {"^"}
    assert hint.startswith("hint: ")
