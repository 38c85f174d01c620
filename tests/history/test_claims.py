"""Claims about oracles with cells, from the text to a certificate that is checked again."""

import json
from pathlib import Path

import pytest

from ieo_verify import check, load
from ieo_verify.cli import main
from ieo_verify.language import parse
from ieo_verify.prover import Prover

CASES = Path(__file__).parents[1] / "cases" / "history"


def test_a_certificate_is_valid_until_its_evidence_is_changed(tmp_path, capsys):
    pytest.importorskip("cvc5")
    path = tmp_path / "state.json"
    assert (
        main(
            [
                "check",
                str(CASES / "state.ieo"),
                "--json",
                "--evidence",
                "--write-certificate",
                str(path),
            ]
        )
        == 0
    )
    assert main(["recheck", str(path)]) == 0
    data = json.loads(path.read_text())
    decisions = [each for claim in data["runs"][0]["checks"] for each in claim["decisions"]]
    next(each for each in decisions if "stateful" in each)["stateful"]["invariant"] = []
    next(each for each in decisions if "game" in each)["game"]["moves"][0]["then"] = []
    next(each for each in decisions if "bridge" in each)["bridge"]["stand_in"] = "fresh"
    path.write_text(json.dumps(data))
    capsys.readouterr()
    assert main(["recheck", str(path), "--json"]) == 1
    assert capsys.readouterr().out.count('"flaw": "') == 3


def test_other_spellings_and_numbers_hold():
    assert {each.status for each in check(load(CASES / "spellings.ieo"))} == {"holds"}


def test_a_larger_budget_takes_no_more_work():
    def calls(budget):
        counted = f"[if used < {budget} then argmax(forward(theta, x)) else -1, x]"
        cell = "state used: Int = 0 next used = used + 1"
        spec = parse(f"import paper {cell} claim {counted} == L limit {budget}")
        prover = Prover(spec)
        assert prover.check(spec.claims[0]).status == "holds"
        return prover.solver_calls

    assert calls(10**6) == calls(1000) <= 1.5 * calls(2)


def test_a_refutation_is_shown_call_by_call(capsys):
    main(["compare", "Banned", "L", "--spec", str(CASES / "state.ieo")])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    first = lines.index(["Banned", "answers,", "call", "by", "call:"])
    (*_, one, same), (*_, two, refused) = lines[first + 1 : first + 3]
    assert one == same == two and refused == "-1"
