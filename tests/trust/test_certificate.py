"""Writing a certificate and rechecking it, through the command line."""

import json
import subprocess
import sys

import pytest
import z3
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ieo_verify.certificate import Run, solver
from ieo_verify.certificate.recheck import recheck
from ieo_verify.certificate.write import certificate
from ieo_verify.core.demands import Check, Decision, demands
from ieo_verify.core.errors import InputError
from ieo_verify.core.evidence import Counterexample, Refuted, Scope
from ieo_verify.core.spec import Reading
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.reals import exp
from ieo_verify.language import Sources, load
from tests.trust.certificates import HERE, certified, stored
from tests.trust.finite_specs import finite_spec
from tests.trust.solving import cvc5_answer

pytest.importorskip("cvc5", reason="rechecking proofs needs the `cvc5` extra")

EVERY_KIND, VERSION_1 = HERE / "every_kind.ieo", HERE / "certificate-v1.json"


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, content):
    with open(name, "w", encoding="utf-8") as file:
        file.write(content if isinstance(content, str) else json.dumps(content))
    return name


def statuses(checks):
    return [(check["name"], check["status"]) for check in checks]


def without(module, *arguments):
    """Runs `ieo` in a process that cannot import the module; the last line lists what it loaded."""
    code = (
        f"import sys; sys.modules[{module!r}] = None; from ieo_verify.cli import main; "
        "code = main(); print(*sys.modules); sys.exit(code)"
    )
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_every_kind_of_evidence_is_written_and_rechecked(ieo):
    checked = ieo("check", EVERY_KIND, "--write-certificate", "c.json", "--json")
    rechecked = ieo("recheck", "c.json", "--json")
    assert (checked.code, rechecked.code, rechecked.json["valid"]) == (1, 0, True)
    assert statuses(rechecked.json["runs"][0]["checks"]) == statuses(checked.json["checks"])


def test_a_certificate_of_version_1_is_valid_without_z3_or_the_prover():
    done = without("z3", "recheck", VERSION_1)
    *report, modules = done.stdout.splitlines()
    assert done.returncode == 0 and "The certificate is valid" in report[-2]
    assert "ieo_verify.kernel.replay" in modules and "ieo_verify.prover" not in modules


def test_the_report_says_what_rested_on_a_solver(ieo):
    data = stored("solving", "every real query", "a family", "this one is unknown")
    [run] = ieo("recheck", written("c.json", data), "--json").json["runs"]
    solved = {c["name"]: [bool(part["by_solver"]) for part in c["parts"]] for c in run["checks"]}
    assert solved == {
        "solving": [True],
        "every real query": [True],
        "a family": [False],
        "this one is unknown": [],
    }
    text = ieo("recheck", "c.json").out
    assert "S limit 3 ⊑ S limit 2 is refuted  [kernel alone]" in text
    assert "[kernel; cvc5: what the kernel could not enumerate]" in text


def test_without_cvc5_proofs_are_left_unchecked():
    done = without("cvc5", "recheck", VERSION_1)
    assert done.returncode == 1 and "NOT CHECKED: the reduction gives Low's answer" in done.stdout
    assert "pip install" in done.stdout and "is valid" not in done.stdout


def test_without_cvc5_a_refutation_is_still_replayed():
    assert without("cvc5", "recheck", written("c.json", stored("a family"))).returncode == 0


def test_files_imports_sweeps_and_the_reading_are_stored(ieo, tmp_path):
    (tmp_path / "parts").mkdir()
    written("parts/base.ieo", "import paper\noracle Second = [forward(theta, x)[classes - 1], x]")
    written("a.ieo", 'import "parts/base.ieo"\nimport "./parts/base.ieo"\nclaim Second <= S')
    written("b.ieo", "import paper\nclaim SPA <= M\nclaim SPA <= M under knowledge")
    flags = ["--set", "classes=2..3", "--reading", "literal", "--write-certificate", "c.json"]
    assert ieo("check", tmp_path / "a.ieo", "b.ieo", *flags).code == 1
    for name in ("a.ieo", "b.ieo", "parts/base.ieo"):
        (tmp_path / name).unlink()
    result = ieo("recheck", "c.json", "--json")
    found = [
        (run["file"], run["constants"]["classes"], [check["status"] for check in run["checks"]])
        for run in result.json["runs"]
    ]
    assert result.code == 0 and sorted(found) == [
        *(("a.ieo", size, ["holds"]) for size in "23"),
        *(("b.ieo", size, ["fails", "holds"]) for size in "23"),
    ]
    assert str(tmp_path) not in (tmp_path / "c.json").read_text(encoding="utf-8")


def test_a_changed_copy_of_a_bundled_library_is_pointed_out(ieo):
    ieo("check", written("a.ieo", "import paper\nclaim L < S"), "--write-certificate", "c.json")
    assert "note" not in ieo("recheck", "c.json").out
    with open("c.json", encoding="utf-8") as file:
        changed = file.read().replace("oracle M = [theta, x]", "oracle M = [x]")
    assert "library `paper` is not the one" in ieo("recheck", written("c.json", changed)).out


def test_assumptions_with_no_stored_world_are_pointed_out(ieo):
    data = stored("solving")
    data["runs"][0]["world"] = None
    result = ieo("recheck", written("c.json", data))
    assert result.code == 0 and "not shown to admit a world" in result.out


def test_an_irrational_value_is_stored_exactly():
    sources = Sources({"e.ieo": "secret w: Real claim [w > 0 and log(w) == 1] !<= []"})
    spec = load("e.ieo", sources=sources)
    [claim], reading = spec.claims, Reading.KNOWLEDGE
    found = Counterexample(
        Structure(), {spec.symbols["w"]: exp(1)}, {}, {}, *claim.left.shape.items
    )
    check = Check(claim, reading, (Decision(*demands(claim), Refuted(found, Scope(reading))),))
    data = certificate([Run("e.ieo", {}, reading, sources, spec, (check,), None, {})])
    [run] = data["runs"]
    assert run["checks"][0]["decisions"][0]["counterexample"]["actual"] == {"w": {"term": 1}}
    assert run["terms"] == [["value", "Real", [], 1], ["exp", "Real", [0], None]]
    assert recheck(written("c.json", data)).standing == "valid"
    run["terms"][1][0] = "abs"
    assert recheck(written("c.json", data)).standing == "invalid"


def test_shared_terms_are_stored_once():
    defs = "".join(f"def d{i + 1} = f(d{i}, d{i})\n" for i in range(80))
    data = certified(f"secret d0: Real fn f(Real, Real) -> Real {defs} claim [d80] < [d0]")
    assert len(data["runs"][0]["terms"]) < 200
    assert recheck(written("c.json", data)).standing == "valid"


@settings(max_examples=settings.default.max_examples // 5)
@given(st.randoms(use_true_random=True))
def test_certificates_of_random_specs_are_valid(tmp_path_factory, random):
    claims = "claim O0 || O1\nclaim O1 == O2\nclaim O0 < O2 under literal"
    text = finite_spec(random).text + claims
    try:
        data = certified(text)
    except InputError:
        assume(False)
    assert recheck(written(tmp_path_factory.mktemp("c") / "c.json", data)).standing == "valid", text


def test_a_solver_that_overruns_its_limit_confirms_nothing(ieo, monkeypatch):
    monkeypatch.setattr(solver.child, "ask", lambda *_: ("timeout", ""))
    result = ieo("recheck", written("c.json", stored("solving")), "--timeout", "0.001")
    assert result.code == 1 and "NOT CONFIRMED" in result.out and "--timeout" in result.out


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "c.json:1:1: not JSON"),
        ('{"format": "ieo-certificate",\n "version"', "c.json:2:11: not JSON"),
        ("[]", "not a certificate"),
        ('{"format": "ieo-game", "version": 1}', "not a certificate"),
        ('{"format": "ieo-certificate", "version": 3, "runs": []}', "version 3"),
        ('{"format": "ieo-certificate", "version": true, "runs": []}', "version True"),
        ('{"format": "ieo-certificate", "version": 1, "runs": []}', "nothing to check"),
        ('{"format": "ieo-certificate", "version": 1}', "expected exactly the keys"),
        ('{"format": 1, "format": "ieo-certificate"}', "same key twice"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("1" * 10_000, "too many digits", id="long"),
    ],
)
def test_what_is_no_certificate_is_bad_input(ieo, content, cause):
    result = ieo("recheck", written("c.json", content))
    assert (result.code, result.out) == (2, "") and cause in result.err


def test_what_cannot_be_read_is_bad_input(ieo, tmp_path):
    (tmp_path / "binary").write_bytes(b"\x80\x81")
    for name, cause in [("missing", "No such"), (".", "not a regular"), ("binary", "not Unicode")]:
        result = ieo("recheck", name)
        assert result.code == 2 and cause in result.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_certificate_may_be_saved_again_by_an_editor(ieo, tmp_path, encoding):
    text = json.dumps(stored("a family"), indent="\t").replace("\n", "\r\n")
    (tmp_path / "c.json").write_bytes(text.encode(encoding))
    assert ieo("recheck", "c.json").code == 0


def test_each_emitted_script_is_unsat_for_both_solvers(ieo, tmp_path):
    ieo("check", EVERY_KIND, "--emit-smt", "out/smt")
    scripts = [path.read_text(encoding="ascii") for path in (tmp_path / "out/smt").iterdir()]
    assert sum("(declare-fun" in script for script in scripts) >= 3
    for script in scripts:
        other = z3.Solver()
        other.from_string(script)
        assert (str(other.check()), cvc5_answer(script, {"strict-parsing": "true"})) == (
            "unsat",
        ) * 2


def test_emitting_again_replaces_only_earlier_scripts(ieo, tmp_path):
    for name in ("old", "new"):
        ieo("check", written(f"{name}.ieo", "import paper claim L <= S"), "--emit-smt", ".")
        written("0009-mine-line-1.smt2", "(check-sat)")
    names = sorted(path.name for path in tmp_path.glob("*.smt2"))
    assert names == ["0001-new-line-1.smt2", "0009-mine-line-1.smt2"]
    result = ieo("check", "new.ieo", "--emit-smt", "new.ieo")
    assert result.code == 2 and "cannot write" in result.err
