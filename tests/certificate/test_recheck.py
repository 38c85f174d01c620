"""What `recheck` concludes, and what it makes of each answer that a solver can give."""

import copy
import importlib.util
import json
from functools import cache
from types import SimpleNamespace

import pytest

from ieo_verify.certificate import recheck as rechecking
from ieo_verify.certificate import solver
from ieo_verify.certificate.findings import ClaimFindings, Finding, Recheck, RunFindings
from ieo_verify.certificate.solver import Cvc5
from ieo_verify.language import Sources, load
from ieo_verify.language.reading.sources import PRELOADED
from ieo_verify.logic.flatten import TooLarge
from ieo_verify.logic.lemmas import Checker
from tests.trust.certificates import certified, stored
from tests.trust.solving import cvc5_answer

pytest.importorskip("cvc5", reason="rechecking proofs needs the `cvc5` extra")

SUM = "secret a, b: Real claim [a] <= [a + b, b]"
SIZED = "const n = 2 secret z: Real[n] claim [argmax(z)] <= [2 * z]"
FIXED = "const n = 2 secret z: Real[n] claim [sum(z)] <= [z[0], z[1]]"
ASSUMING = "secret a: Real public p: Real assume p * p > 1 claim [a] <= [a / p]"
_written = cache(certified)


def written(text):
    data = copy.deepcopy(_written(text))
    [run] = data["runs"]
    return data, run, run["checks"][0]["decisions"][0]


@cache
def _answer(script):
    return cvc5_answer(script, {"tlimit-per": "2000"})


@pytest.fixture
def recheck(tmp_path, monkeypatch):
    """With cvc5 in this process, or a solver that always `says` one thing."""

    def run(data, says=None):
        monkeypatch.setattr(Cvc5, "_ask", lambda self, script, *_: says or _answer(script))
        (tmp_path / "c.json").write_text(json.dumps(data))
        return rechecking.recheck(tmp_path / "c.json")

    return run


def flaws(result):
    return "\n".join(f.flaw for run in result.runs for f in run.findings() if f.flaw)


def test_the_worst_finding_decides():
    valid, unchecked, invalid = Finding(""), Finding("", (), ("u",)), Finding("", (), ("u",), "!")
    for findings, standing in [
        ((), "valid"),
        ((valid, unchecked), "unchecked"),
        ((unchecked, invalid, valid), "invalid"),
    ]:
        claim = ClaimFindings("", 1, "", "", findings)
        runs = [RunFindings("", findings), RunFindings("", (), (claim,))]
        assert {claim.standing, *(Recheck((run,), None).standing for run in runs)} == {standing}
    assert not RunFindings("", ()).consistent


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("sets", "holds"),
        ("a family", "holds"),
        ("rules", "holds"),
        ("this one fails", "fails"),
        ("this one is unknown", "unknown"),
    ],
)
def test_the_status_is_worked_out(recheck, name, status):
    data = stored(name)
    result = recheck(data)
    [run] = result.runs
    assert (result.standing, run.claims[0].status, run.consistent) == ("valid", status, True)
    assert bool(run.claims[0].findings) == (status != "unknown")
    data["runs"][0]["checks"][0]["status"] = "fails" if status == "holds" else "holds"
    assert "the evidence gives" in flaws(recheck(data))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda run, _: run["checks"].clear(), "0 checks for 1 claims"),
        (lambda run, _: run["checks"][0].update(name="other"), "says `other`"),
        (lambda run, _: run["checks"][0].update(reading="literal"), "gives `knowledge`"),
        (lambda run, _: run.update(file="other"), "does not load"),
        (lambda run, _: run.pop("lemmas"), "exactly the keys"),
        (lambda run, _: run["world"]["structure"].update(publics={}), "breaks the assumption"),
        (lambda run, _: run["lemmas"][run["proofs"][0]][1].clear(), "does not confirm a lemma"),
        (lambda run, _: run["proofs"].append(0), "no contradiction"),
        (lambda _, pair: pair.update(low="[]"), "gives `[a]`"),
        (lambda _, pair: pair.update(high="[]"), "gives `[a / p]`"),
        (lambda _, pair: pair.update(verdict="true"), "expected a verdict"),
        (lambda _, pair: pair.pop("verdict"), "expected a verdict"),
        (lambda _, pair: pair.update(verdict="unknown"), "exactly the keys"),
        (lambda _, pair: pair.update(assumptions=[]), "does not follow"),
        (lambda _, pair: pair["witness"].clear(), "get no answer"),
    ],
)
def test_each_statement_is_checked(recheck, edit, cause):
    data, run, decision = written(ASSUMING)
    edit(run, decision)
    assert cause in flaws(recheck(data))


def test_a_tree_must_give_the_stated_verdict(recheck):
    data = stored("rules")
    [check] = data["runs"][0]["checks"]
    check["status"] = "fails"
    check["decisions"][1].update(verdict="proved", assumptions=[])
    assert flaws(recheck(data)) == "the evidence contradicts the verdict"


def test_a_condition_of_the_spec_is_checked(recheck):
    data, run, _ = written(SUM)
    run["sources"]["spec.ieo"] += " oracle O = 1 / a"
    assert "does not follow" in flaws(recheck(data))


@pytest.mark.parametrize(
    ("more", "standing", "consistent"),
    [("", "valid", True), ("assume a < b", "valid", False), ("assume a < a", "invalid", False)],
)
def test_with_no_stored_world(recheck, more, standing, consistent):
    data, run, _ = written(SUM)
    run["sources"]["spec.ieo"] += " " + more
    run["world"] = None
    result = recheck(data)
    assert (result.standing, result.runs[0].consistent) == (standing, consistent)


def test_a_damaged_world_shows_no_consistency(recheck):
    data, run, _ = written(SUM)
    run["world"] = {}
    assert not recheck(data).runs[0].consistent


def test_every_size_is_confirmed_or_refused(recheck):
    [finding] = recheck(written(SIZED)[0]).runs[0].claims[0].findings
    assert (finding.standing, finding.every_size) == ("valid", ("n",))
    data, _, decision = written(FIXED)
    decision["every_size"] = ["n"]
    [finding] = recheck(data).runs[0].claims[0].findings
    assert (finding.flaw, finding.every_size) == (
        "nothing shows that it holds for every size of n",
        (),
    )


def test_after_a_doubt_every_size_is_left_unchecked(recheck, monkeypatch):
    def doubting(self, script):
        self.doubts += 1
        return True

    data, _, decision = written(FIXED)
    decision["every_size"] = ["n"]
    monkeypatch.setattr(Cvc5, "is_unsat", doubting)
    monkeypatch.setattr(rechecking._Judge, "stored_proofs", lambda self: None)
    [finding] = recheck(data).runs[0].claims[0].findings
    assert finding.unchecked == ("it holds for every size of n",)


@pytest.mark.parametrize(
    ("says", "standing"),
    [(None, "valid"), ("sat", "invalid"), ("unknown", "unchecked"), ("error", "unchecked")],
)
def test_only_unsat_confirms_a_proof(recheck, says, standing):
    assert recheck(written(SUM)[0], says).standing == standing


def test_a_stored_proof_needs_no_search_and_a_lost_one_is_found_again(recheck, monkeypatch):
    data, run, _ = written(SUM)
    with monkeypatch.context() as patch:
        patch.setattr(Cvc5, "proofs", lambda self, obligation: ())
        assert recheck(data).standing == "valid"
    run["proofs"].clear()
    assert recheck(data).standing == "valid"


def test_without_cvc5_no_solver_is_asked(recheck, monkeypatch):
    assert solver.cvc5_version()
    with monkeypatch.context() as patch:
        patch.setattr(importlib, "import_module", lambda name: __import__("no such module"))
        assert solver.cvc5_version() is None
    monkeypatch.setattr(rechecking, "cvc5_version", lambda: None)
    assert recheck(written(SUM)[0], "sat").standing == "unchecked"


def test_a_changed_library_is_noted(recheck):
    data, run, _ = written("claim [] <= []")
    sources = Sources()
    load(None, sources=sources)
    imports = "".join(f" import {name}" for name in PRELOADED)
    run["sources"] = {**sources.texts, "spec.ieo": "claim [] <= []" + imports}
    assert recheck(data).runs[0].notes == ()
    run["sources"] = {name: text + "\n#" for name, text in run["sources"].items()}
    assert len(recheck(data).runs[0].notes) == len(PRELOADED)


def scripted(monkeypatch, *answers):
    """A solver that gives these answers and then `unknown`, with what it was asked."""
    left, asked, found = iter(answers), [], Cvc5(2)

    def ask(*question):
        asked.append(question)
        return next(left, "unknown")

    monkeypatch.setattr(found, "_ask", ask)
    return found, asked


@pytest.mark.parametrize(
    ("answers", "unsat", "doubts"),
    [(["unsat"], True, 0), (["sat", "unsat"], False, 0), (["", "unsat"], True, 0), ([], False, 2)],
)
def test_the_first_firm_answer_stands(monkeypatch, answers, unsat, doubts):
    cvc5, asked = scripted(monkeypatch, *answers)
    assert [cvc5.is_unsat("script") for _ in range(2)] == [unsat] * 2
    assert cvc5.doubts == doubts
    assert asked == [("script", {}, 0.5), ("script", {}, 2)][: len(asked)]


@pytest.mark.parametrize(
    ("rough", "answers", "proofs", "denied"),
    [
        ([False], ["sat"], [], True),
        ([True], ["sat"], [], False),
        ([False], [], [], False),
        ([True, False], ["unknown", "sat", "sat"], [], True),
        ([False], ["unknown", "unsat", "unsat"], ["0 True", "0 False"], False),
        ([False], ["unsat", "sat"], ["0 True"], False),
    ],
)
def test_an_obligation_is_denied_only_by_a_model_of_its_strongest_attempt(
    monkeypatch, rough, answers, proofs, denied
):
    def attempts(obligation, rewriting):
        for number, each in enumerate(rough):
            name = f"{number} {rewriting}"
            yield SimpleNamespace(rough=each, script=name, proof=name)

    monkeypatch.setattr(solver, "attempts", attempts)
    cvc5, _ = scripted(monkeypatch, *answers)
    assert (list(cvc5.proofs("goal")), "goal" in cvc5.denied) == (proofs, denied)


def test_a_stored_proof_that_is_too_large_to_check_is_a_flaw(recheck, monkeypatch):
    def too_large(self, lemma):
        raise TooLarge

    data, _, _ = written(SUM)
    monkeypatch.setattr(Checker, "conclusion", too_large)
    assert "it is too large" in flaws(recheck(data))
