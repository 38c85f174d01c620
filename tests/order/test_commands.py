import csv
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ieo_verify.cli import progress

HARD = "sort T secret s: T hard fn h(T) -> T oracle Key = [s] oracle Hard = [h(s)]"
FIGURE_1 = ["L", "S", "A", "SPA", "L & SPA", "S & SPA", "L & A", "S & A", "M"]


@pytest.fixture
def spec(tmp_path):
    def write(text):
        (tmp_path / "spec.ieo").write_text(text, "utf-8")
        return tmp_path / "spec.ieo"

    return write


def test_hasse_json(ieo, spec):
    run = ieo("hasse", "--spec", spec("import paper"), "S", "L", "S & L", "--json")
    assert (run.code, run.err) == (0, "")
    assert isinstance(run.json["solver_calls"], int)
    expected = {"classes": [["S", "S & L"], ["L"]], "edges": [["L", "S"]], "unknown": []}
    assert expected.items() < run.json.items()


def test_hasse_orders_the_whole_spec_and_shows_what_is_undecided(ieo, spec):
    run = ieo("hasse", "--spec", spec(HARD), "--json", "--evidence")
    assert (run.code, run.json["unknown"]) == (3, [["Hard", "Key"]])
    assert [each["reason"] for each in run.json["evidence"]] == ["no-efficient-witness"]
    assert "Hard ⊑ Key ?" in ieo("hasse", "--spec", spec(HARD)).out


def test_hasse_shows_where_a_sweep_changes_the_order(ieo, spec):
    file = spec("import paper oracle Order = [argsort(forward(theta, x)), x]")
    run = ieo("hasse", "--spec", file, "L", "Order", "--set", "classes=2..4")
    assert run.out.splitlines()[:2] == ["classes = 2:    L = Order", "classes = 3..4: L < Order"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Nobody"], "Nobody"),
        (["-o", "order.jpg"], "not a format"),
        (["-o", "order.svg", "--set", "classes=2..3"], "not a sweep"),
    ],
)
def test_hasse_refuses(ieo, spec, arguments, cause):
    run = ieo("hasse", "--spec", spec("import paper"), *arguments)
    assert run.code == 2
    assert cause in run.err


def test_hasse_needs_an_oracle(ieo, spec):
    assert ieo("hasse", "--spec", spec("sort T")).code == 2


def test_the_figure_in_the_docs_is_what_the_tool_draws(ieo, spec, tmp_path):
    def content(path):
        groups = list(ElementTree.parse(path).iterfind(".//*[@class]"))
        labels = ["".join(g.itertext()).strip() for g in groups if g.get("class") == "node"]
        return sorted(labels), sum(group.get("class") == "edge" for group in groups)

    run = ieo("hasse", "--spec", spec("import paper"), *FIGURE_1, "-o", tmp_path / "figure.svg")
    assert run.code == 0
    shown = Path(__file__).parents[2] / "docs" / "figures" / "figure1.svg"
    assert content(shown) == content(tmp_path / "figure.svg") == (sorted(FIGURE_1), 11)


def test_the_output_does_not_depend_on_the_hash_seed(spec):
    file = spec("import paper oracle New = [{rank(forward(theta, x), 2), 0}] & S limit 3 & SPA")
    outputs = {
        subprocess.run(
            [sys.executable, "-m", "ieo_verify", "hasse", "--spec", file, "--json"],
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
        ).stdout
        for seed in "123"
    }
    assert len(outputs) == 1
    assert b"solver_calls" in outputs.pop()


def test_place_json_and_picture(ieo, spec, tmp_path):
    file = spec("import paper oracle θ' = [2 * forward(theta, x), x]")
    run = ieo("place", file, "--json", "-o", tmp_path / "near.mmd")
    (found,) = run.json["oracles"]
    assert run.code == 0
    assert (found["name"], found["equivalent"]) == ("θ'", ["S"])
    assert (found["just_below"], found["just_above"]) == (["L"], ["M"])
    assert [warning["kind"] for warning in found["warnings"]] == ["repeats"]
    assert "S = θ'" in (tmp_path / "near.mmd").read_text("utf-8")


def test_a_table_has_each_oracle_its_definition_and_its_neighbours(ieo, tmp_path):
    (tmp_path / "a.ieo").write_text(
        "import paper\n# =1+1 | <b>*sure*</b>\noracle My_L = [argmax(forward(theta, x)), x]\n"
    )
    for name in ("t.md", "t.csv"):
        sides = ("L", "My_L", "S", "S limit 5 & A")
        assert ieo("hasse", *sides, "--spec", tmp_path / "a.ieo", "-o", tmp_path / name).code == 0
    lines = (tmp_path / "t.md").read_text("utf-8").splitlines()
    assert lines[3].startswith("| `My_L` | `[argmax(forward(theta, x)), x]` | =1+1 ")
    assert lines[3].endswith(r"\| \<b\>\*sure\*\</b\> | `L` |  | `S` |")
    assert lines[-1].endswith("at classes = 3.")
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1]["Description"].startswith("'=1+1")
    assert (rows[2]["Is just above"], rows[2]["Is just below"]) == ("L, My_L", "")
    assert rows[3]["Definition"] == "S = [forward(theta, x), x]; A = [arch(theta), x]"


def test_a_table_of_a_placing_starts_with_the_new_oracle_and_owns_up_to_doubts(ieo, tmp_path):
    (tmp_path / "a.ieo").write_text(
        "secret a: Int\nhard fn f(Int) -> Int\noracle A = [a]\noracle Odd = [f(a)]\n"
    )
    assert ieo("place", tmp_path / "a.ieo", "Odd", "-o", tmp_path / "t.csv").code == 3
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [(r["Oracle"], r["Undecided"]) for r in rows] == [("Odd", "Odd ⊑ A"), ("A", "Odd ⊑ A")]


def test_place_takes_names_and_expressions(ieo, spec):
    run = ieo("place", spec("import paper oracle One = D oracle Two = E"), "Two", "S & A", "--json")
    assert [each["name"] for each in run.json["oracles"]] == ["Two", "S & A"]


def test_place_gives_evidence_and_reports_what_is_undecided(ieo, spec):
    run = ieo("place", spec(HARD), "Hard", "--evidence")
    assert run.code == 3
    assert "Hard ⊑ Key: unknown (no-efficient-witness)" in run.out
    assert "Key ⊑ Hard: refuted" in run.out


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal_only(monkeypatch):
    with progress.progress_bar("Ordering") as report:
        assert report is None
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_DELAY", 0)
    screen, device = os.openpty()
    with open(screen, "rb", buffering=0) as reader, open(device, "w") as terminal:
        monkeypatch.setattr(sys, "stderr", terminal)
        with progress.progress_bar("Ordering") as report:
            report(1, 2)
            shown = b""
            while b"50%" not in shown:
                shown += reader.read(4096)
    assert b"Ordering" in shown


def test_a_file_in_place_of_an_oracle_gets_a_hint(ieo):
    run = ieo("hasse", "mine.ieo")
    assert run.code == 2
    assert "`ieo hasse --spec mine.ieo`" in run.err
