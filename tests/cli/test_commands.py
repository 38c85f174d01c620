"""`list`, `compare` and `check`: their JSON, their exit codes and their options."""

import pytest

UNDECIDED = """
sort Params, Digest
secret theta: Params
hard fn crack(Params) -> Digest
oracle Cracked = [crack(theta)]
oracle M = [theta]
"""


def test_list_gives_definitions_as_written(ieo, write):
    file = write("secret a: Real\n# Twice the secret.\noracle Double = [a * 2]")
    (oracle,) = ieo("list", "--spec", file, "--json").json["oracles"]
    assert (oracle["name"], oracle["definition"]) == ("Double", "[a * 2]")
    out = ieo("list", "--spec", file).out
    assert "Double   [a * 2]" in out
    assert "# Twice the secret." in out


def test_list_defaults_to_both_libraries(ieo):
    names = {oracle["name"] for oracle in ieo("list", "--json").json["oracles"]}
    assert {"M", "D'", "SPD", "Probabilities"} <= names


@pytest.mark.parametrize(
    ("low", "high", "relation", "forward", "backward"),
    [
        ("L", "S", "below", "proved", "refuted"),
        ("M", "S & A", "above", "refuted", "proved"),
        ("S & L", "S", "equivalent", "proved", "proved"),
        ("D", "D'", "incomparable", "refuted", "refuted"),
    ],
)
def test_compare_exits_0_whatever_the_order(ieo, low, high, relation, forward, backward):
    run = ieo("compare", low, high, "--json")
    data = run.json
    assert (run.code, data["relation"]) == (0, relation)
    assert (data["forward"]["verdict"], data["backward"]["verdict"]) == (forward, backward)


def test_compare_counts_calls(ieo, cases):
    run = ieo("compare", "Vote", "S", "--spec", cases / "queries.ieo", "--json")
    assert run.json["forward"]["witness"]["calls"] == 2


def test_compare_exits_3_with_a_reason_and_a_hint(ieo, write):
    run = ieo("compare", "Cracked", "M", "--spec", write(UNDECIDED), "--json")
    assert (run.code, run.json["relation"]) == (3, "unknown")
    assert run.json["forward"]["reason"] == "no-efficient-witness"
    out = ieo("compare", "Cracked", "M", "--spec", "spec.ieo").out
    assert "Cracked ⊑ M: unknown (no-efficient-witness)" in out
    assert "hint: " in out


def test_compare_refuses_an_expression_that_is_not_well_defined(ieo):
    run = ieo("compare", "[1 / max(forward(theta, x))]", "S")
    assert (run.code, run.out) == (2, "")
    assert "zero" in run.err


def test_under_overrides_the_reading(ieo, write):
    file = write("import paper\nclaim SPA <= M\nclaim SPA <= M under knowledge")
    checks = ieo("check", file, "--reading", "literal", "--json").json["checks"]
    assert [check["status"] for check in checks] == ["fails", "holds"]
    literal = ieo("compare", "SPA", "A", "--reading", "literal", "--json").json
    assert literal["forward"]["witness"]["calls"] == 1


def test_a_failure_outranks_an_unknown_across_files(ieo, write):
    unknown = write(UNDECIDED + "claim Cracked <= M", "unknown.ieo")
    false = write('import paper\nclaim "wrong": S <= L', "false.ieo")
    run = ieo("check", unknown, false, "--json")
    assert run.code == 1
    assert [(c["file"], c["name"], c["status"]) for c in run.json["checks"]] == [
        ("unknown.ieo", "Cracked <= M", "unknown"),
        ("false.ieo", "wrong", "fails"),
    ]
    assert ieo("check", unknown, false).out.endswith("0 hold, 1 fails, 1 unknown.\n")


def test_no_claim_at_all_is_bad_input(ieo, write):
    library = write("import paper", "library.ieo")
    run = ieo("check", library)
    assert run.code == 2
    assert run.err.startswith("library.ieo:1:1: there is no claim")
    assert ieo("check", library, write("import paper claim L < S")).code == 0


def test_the_faults_of_all_files_come_together_before_any_verdict(ieo, write):
    good = write("import paper claim L < S")
    run = ieo("check", good, write("claim A <= A", "one.ieo"), "missing.ieo")
    assert (run.code, run.out) == (2, "")
    assert "one.ieo:1:7" in run.err
    assert "missing.ieo" in run.err


def test_a_setting_reaches_the_files_that_have_the_constant(ieo, write):
    sized = write("import paper claim [] < L", "sized.ieo")
    plain = write("secret a: Bool claim [] < [a]", "plain.ieo")
    checks = ieo("check", sized, plain, "--set", "classes=1", "--json").json["checks"]
    assert [check["status"] for check in checks] == ["fails", "holds"]
    assert ieo("check", sized, plain, "--set", "clases=1").code == 2


def test_an_edge_that_does_not_cover_gets_a_note(ieo, write):
    file = write("import paper diagram { L < S < M, L < M }")
    (check,) = ieo("check", file, "--json").json["checks"]
    assert check["status"] == "holds"
    (note,) = check["notes"]
    assert note in " ".join(ieo("check", file).out.split())


def test_a_certificate_is_written_even_if_a_claim_fails(ieo, write, tmp_path):
    pytest.importorskip("cvc5")
    file = write("import paper claim L < S claim S <= L")
    run = ieo(
        "check",
        file,
        "--set",
        "classes=2..3",
        "--write-certificate",
        "c.json",
        "--emit-smt",
        "smt",
        "--json",
    )
    assert (run.code, len(run.json["checks"])) == (1, 2)
    assert ieo("recheck", "c.json").code == 0
    scripts = list((tmp_path / "smt").glob("*.smt2"))
    assert scripts
    assert all("(check-sat)" in script.read_text() for script in scripts)


def test_a_certificate_never_replaces_a_spec(ieo, write, tmp_path):
    text = "import paper claim L < S"
    run = ieo("check", "--write-certificate", write(text, "first.ieo"), write(text))
    assert run.code == 2
    assert (tmp_path / "first.ieo").read_text() == text
