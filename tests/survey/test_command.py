"""`ieo survey`, through the command line."""

import json
import subprocess
from pathlib import Path

import pytest

from ieo_verify.report.survey.text import survey_text

GAME = Path(__file__).parents[1] / "game" / "fixtures" / "game-v1.json"
MARKUP = """\
attack,threat_model,metric
"=1+1 <b>|_{x}$ 100% #~^ \\bye",S limit 10 & D',l2
[θ] A³,∅,linf
"""


def kinds(answer):
    return {flag["kind"] for flag in answer["flags"]}


def extra(answer, side):
    return {category: words for category, words in answer["extra"][side].items() if words}


def test_the_survey_as_json(ieo):
    run = ieo("survey", "--json")
    assert run.code == 0
    assert [len(run.json[key]) for key in ("attacks", "results", "discrepancies")] == [36, 65, 9]
    assert (95.56, 98.56) in [(d["printed"], d["recomputed"]) for d in run.json["discrepancies"]]
    assert "Fenaux" in run.json["credit"]


def test_tables_4_and_10_are_rebuilt(ieo):
    lines = [" ".join(line.split()) for line in ieo("survey").out.splitlines()]
    assert "SSAH (A) Parameters Same Distribution ∅ 98.56 0.915 N/A N/A" in lines
    assert "LGV (B) Parameters ∅ ∅ 97.10 0.885* N/A N/A" in lines
    assert any(line.endswith("Optimizer 92.62 0.848 42.52 0.167") for line in lines)


def test_a_baseline_with_the_same_knowledge(ieo):
    answer = ieo("survey", "--compare", "lgv a", "BIA (B)", "--json").json
    assert answer["relation"] == "equivalent"
    assert extra(answer, "first") == extra(answer, "second") == {}
    assert [each["target"] for each in answer["shared"]] == ["ResNet-152", "VGG-19", "Inception-v3"]
    assert kinds(answer) == {"borrowed-benign"}


def test_means_are_over_shared_targets_only(ieo):
    out = ieo("survey", "--compare", "LGV (A)", "BIA (B)").out
    (mean,) = (line.split() for line in out.splitlines() if "Mean" in line)
    assert mean == ["Mean", "72.40", "0.497*", "91.94", "0.783"]


@pytest.mark.parametrize(
    ("first", "second", "relation", "extras"),
    [
        ("MASSA", "Pixle", "below", ({}, {"model": ["Scores"]})),
        ("A³", "ACG", "above", ({"data": ["Same Distribution"]}, {})),
        ("AEG (B)", "BIA (B)", "below", ({}, {"train": ["Training Function"]})),
        (
            "BIA (A)",
            "LGV (B)",
            "incomparable",
            ({"data": ["Other Data"], "train": ["Training Function"]}, {"model": ["Parameters"]}),
        ),
    ],
)
def test_extra_knowledge_is_what_the_other_side_cannot_derive(ieo, first, second, relation, extras):
    answer = ieo("survey", "--compare", first, second, "--json").json
    assert answer["relation"] == relation
    assert (extra(answer, "first"), extra(answer, "second")) == extras


@pytest.mark.parametrize(
    ("first", "second", "flags"),
    [
        ("MASSA", "Pixle", {"norm", "borrowed-benign"}),
        ("SSAH (A)", "A3", set()),
        ("SSAH (A)", "BIA (B)", {"different-benign"}),
        ("ATA (A)", "SSAH (B)", {"norm", "missing-benign", "conflict"}),
        ("SSAH (B)", "BIA (B)", {"conflict"}),
        ("ODI", "GA", {"goal"}),
    ],
)
def test_flags(ieo, first, second, flags):
    assert kinds(ieo("survey", "--compare", first, second, "--json").json) == flags


def test_another_budget_is_flagged_and_a_targeted_result_is_not_shared(ieo, write):
    file = write(
        "attack,model,metric,goal,dataset,target,eps,benign_esr,esr\n"
        "Mine,Labels,linf,untargeted,ImageNet,ResNet-50,8/255,24.39,90\n"
        "Mine,Labels,linf,targeted,ImageNet,VGG-19,8/255,0%,40\n"
    )
    answer = ieo("survey", file, "--compare", "Mine", "BIA (B)", "--json").json
    assert kinds(answer) == {"eps"}
    assert [each["target"] for each in answer["shared"]] == ["ResNet-50"]


def test_standings_on_the_papers_results(ieo):
    _, defended = ieo("survey", "--dataset", "cifar10", "--json").json["standings"]
    assert {each["attack"] for each in defended["unbeaten"]} == {"AEG (B)", "SSAH (A)", "ACG", "A3"}
    assert defended["more_knowledge_did_worse"] == []


def test_standings_need_a_shared_target_and_no_more_knowledge(ieo, write):
    file = write(
        "attack,threat_model,dataset,target,esr\n"
        "Label,L,Toy,one,60\nScore,S,Toy,one,50\nTwin,Probabilities & S,Toy,one,40\n"
        "Tie,L,Toy,one,60\nWhite,M,Toy,one,99\nApart,M,Toy,two,5\nData,D,Toy,one,10\n"
    )
    (toy,) = ieo("survey", file, "--dataset", "Toy", "--json").json["standings"]
    unbeaten = {each["attack"]: each["rivals"] for each in toy["unbeaten"]}
    assert set(unbeaten) == {"Label", "Tie", "White", "Apart", "Data"}
    assert (unbeaten["Label"], unbeaten["Apart"]) == (["Tie"], [])
    worse = {(each["better"], each["worse"]) for each in toy["more_knowledge_did_worse"]}
    assert worse == {(less, more) for less in ("Label", "Tie") for more in ("Score", "Twin")}
    assert [each["worse"] for each in toy["same_knowledge_did_worse"]] == ["Twin"]
    assert "does not make a given attack stronger" in ieo("survey", file, "--dataset", "Toy").out


def test_an_undecided_order_is_not_passed_off_as_a_result(ieo, write):
    spec = write(
        "import paper\nhard fn crack(Params) -> Int\noracle Cracked = [crack(theta)]", "own.ieo"
    )
    file = write("attack,threat_model,dataset,target,esr\nA,Cracked,Toy,t,90\nB,M,Toy,t,50")
    compared = ieo("survey", file, "--spec", spec, "--compare", "A", "B", "--json")
    assert (compared.code, compared.json["relation"]) == (3, "unknown")
    assert compared.json["undecided"]["first"]["model"] == ["Cracked"]
    ranked = ieo("survey", file, "--spec", spec, "--dataset", "Toy", "--json")
    (toy,) = ranked.json["standings"]
    assert (ranked.code, len(toy["undecided"]), toy["more_knowledge_did_worse"]) == (3, 1, [])
    assert [each["attack"] for each in toy["unbeaten"]] == ["A"]


def test_saved_games_are_added(ieo, write):
    game = json.loads(GAME.read_text())
    wider = write(json.dumps(game | {"eps": 2 * game["eps"]}), "wider.json")
    data = ieo("survey", GAME, wider, "--json").json
    assert len(data["attacks"]) == 38
    assert data["attacks"][-1]["threat_model"] == game["threat_model"]
    assert data["results"][-1]["esr"] == pytest.approx(100 * game["esr"])
    assert data["results"][-1]["score"] == pytest.approx(game["score"])
    assert not data["results"][-1]["borrowed"]


def test_a_csv_export_reads_back_and_runs_no_formula(ieo, write):
    before = ieo("survey", write(MARKUP), "--json").json["attacks"]
    assert ieo("survey", "mine.csv", "-o", "out.csv").code == 0
    assert "\n'=1+1" in Path("out.csv").read_text(encoding="utf-8-sig")
    after = ieo("survey", "out.csv", "--json").json["attacks"]
    assert [a | {"source": ""} for a in after] == [a | {"source": ""} for a in before]


def test_a_markdown_export_keeps_names_as_text(ieo, write):
    out = ieo("survey", write(MARKUP), "--attack", "=1+1", "--export", "markdown").out
    assert out.splitlines()[2] == (
        r"| =1+1 \<b\>\|\_{x}\$ 100% \#\~^ \\bye | Scores limit 10 | Same Distribution | ∅ "
        "| untargeted | l2 |"
    )


@pytest.mark.parametrize("options", [(), ("--dataset", "ImageNet")])
def test_a_latex_export_compiles(ieo, write, program, options):
    assert ieo("survey", write(MARKUP), *options, "-o", "table.tex").code == 0
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    write(preamble + r"\begin{document}\input{table}Text.\end{document}", "paper.tex")
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--compare", "LGV", "ACG"), '"LGV (A)" or "LGV (B)"'),
        (("--dataset", "MNIST"), "ImageNet, CIFAR-10"),
        (("--dataset", "ImageNet", "--attack", "GA"), "none of these attacks"),
        (("-o", "table.docx"), "unknown format"),
        (("mine.csv", "-o", "mine.csv"), "also an input"),
        (("absent.csv",), "cannot read"),
        (("--export", "csv", "--json"), "both print"),
        (("--spec", "own.ieo"), "import paper"),
    ],
)
def test_bad_input(ieo, write, arguments, said):
    write(MARKUP)
    write("secret s: Int", "own.ieo")
    run = ieo("survey", *arguments)
    assert (run.code, said in run.err) == (2, True), run.err


def test_a_narrow_terminal_gets_oracles_and_a_key(paper):
    lines = survey_text(paper, paper.attacks, 100).splitlines()
    assert max(map(len, lines)) <= 100
    assert ["MASSA", "L", "∅", "∅", "∅", "untargeted", "l2"] in [line.split() for line in lines]
    assert "L = Labels" in " ".join(lines)
