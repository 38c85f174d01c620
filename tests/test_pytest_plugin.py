"""The pytest plugin, as its entry point brings it to a project that has no configuration."""

import subprocess
import sys

import pytest

CLAIMS = """import paper
hard fn crack(Params) -> Arch
claim "Lemma 2": L < S
claim "backwards": S <= L
claim "undecided": [crack(theta)] <= M
diagram "chain" { L < S < M }
"""


@pytest.fixture
def run_pytest(write):
    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-v", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    return run


def outcomes(done):
    lines = (line.rpartition(" [")[0].rstrip().rpartition(" ") for line in done.stdout.splitlines())
    return {name: word for name, _, word in lines if word in ("PASSED", "FAILED")}


def test_each_claim_is_a_test_and_unknown_never_passes(write, run_pytest):
    write(CLAIMS, "api.ieo")
    write("import paper", "library.ieo")
    done = run_pytest()
    assert done.returncode == 1
    assert outcomes(done) == {
        "api.ieo::Lemma 2": "PASSED",
        "api.ieo::backwards": "FAILED",
        "api.ieo::undecided": "FAILED",
        "api.ieo::chain": "PASSED",
    }
    assert "L gives identical answers to every query" in done.stdout
    assert "no-efficient-witness" in done.stdout
    assert "pytest_items.py" not in done.stdout


def test_a_claim_can_be_chosen_by_its_node_id(write, run_pytest):
    write('import paper claim "a::b": L < S claim [theta] <= M claim [theta] <= M')
    done = run_pytest("spec.ieo::a: :b", "spec.ieo::[theta] <= M #2")
    assert outcomes(done) == {"spec.ieo::a: :b": "PASSED", "spec.ieo::[theta] <= M #2": "PASSED"}


def test_options_set_the_constants_and_the_reading(write, run_pytest):
    write('import paper claim "L": [] < L under knowledge claim SPA <= M')
    write("secret a: Bool claim [] < [a]", "plain.ieo")
    assert outcomes(run_pytest("--ieo-set", "classes=1..2", "--ieo-reading", "literal")) == {
        "plain.ieo::[] < [a]": "PASSED",
        "spec.ieo::L [classes = 1]": "FAILED",
        "spec.ieo::L [classes = 2]": "PASSED",
        "spec.ieo::SPA <= M [classes = 1]": "FAILED",
        "spec.ieo::SPA <= M [classes = 2]": "FAILED",
    }


def test_a_constant_that_no_file_has_is_a_usage_error(write, run_pytest):
    write("import paper claim L < S")
    done = run_pytest("--ieo-set", "clases=10")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "clases" in done.stderr


def test_bad_files_are_reported_by_place(run_pytest, cases, write):
    for name in ("misspelt.ieo", "contradiction.ieo"):
        write((cases / "bad" / name).read_text(), name)
    done = run_pytest("--continue-on-collection-errors")
    assert "1 failed, 1 error" in done.stdout
    assert "misspelt.ieo:4:7: " in done.stdout
    assert "contradiction.ieo:4:" in done.stdout
    assert "Traceback" not in done.stdout + done.stderr


def test_a_timeout_of_zero_is_a_usage_error(run_pytest):
    done = run_pytest("--ieo-timeout", "0")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "`0` is not a number of seconds above 0" in done.stderr


def test_a_claim_past_the_deadline_fails_as_unknown(write, run_pytest):
    write('import paper claim "Lemma 2": L < S')
    done = run_pytest("--ieo-deadline", "1e-9")
    assert outcomes(done) == {"spec.ieo::Lemma 2": "FAILED"}
    assert "unknown (timeout)" in done.stdout
