from fractions import Fraction

from ieo_verify.cli.options import sweep
from ieo_verify.cli.sweeps import stretches

ZEROING = """import paper
def p = softmax(forward(theta, x))
oracle Zeroed = [if p >= 0.25 then p else 0, x]
claim "keeps the label": L <= Zeroed
"""


def test_values_are_exact_and_combine():
    assert sweep(["k=1..2", "eps=0.1, 1/3,2.0"]) == [
        {"k": k, "eps": eps} for k in (1, 2) for eps in (Fraction(1, 10), Fraction(1, 3), 2)
    ]
    assert type(sweep(["k=2.0"])[0]["k"]) is int
    assert sweep(None) == [{}]


def test_a_stretch_names_only_values_that_were_tried():
    points = sweep(["fixed=7", "k=1..2", "n=2,3,10"])
    assert stretches(points, "aabbbb") == [
        ("k = 1, n = 2..3", 0),
        ("k = 1, n = 10", 2),
        ("k = 2, n = 2, 3, 10", 3),
    ]


def test_compare_shows_where_the_relation_changes(ieo):
    arguments = ("compare", "LabelAndProb", "Probabilities", "--set", "classes=2..4")
    run = ieo(*arguments)
    assert run.code == 0
    assert run.out.splitlines()[:2] == [
        "classes = 2:    LabelAndProb and Probabilities are equivalent",
        "classes = 3..4: LabelAndProb is strictly below Probabilities",
    ]
    data = ieo(*arguments, "--json").json
    assert [(each["set"], each["relation"]) for each in data["sweep"]] == [
        ({"classes": 2}, "equivalent"),
        ({"classes": 3}, "below"),
        ({"classes": 4}, "below"),
    ]
    assert (data["relation"], data["backward"]["verdict"]) == ("below", "refuted")
    assert data["backward"]["scope"]["constants"] == {"classes": 3}


def test_check_has_one_entry_for_a_claim_and_fails_if_any_value_does(ieo, write):
    file = write(ZEROING)
    run = ieo("check", file, "--set", "classes=3..5", "--json")
    (check,) = run.json["checks"]
    assert (run.code, check["status"], check["set"]) == (1, "fails", {"classes": 5})
    assert [each["status"] for each in check["sweep"]] == ["holds", "holds", "fails"]
    lines = ieo("check", file, "--set", "classes=3..5").out.splitlines()
    assert lines[1:3] == ["  classes = 3..4: holds", "  classes = 5:    fails"]


def test_bad_input_names_the_value_at_which_it_arises(ieo):
    run = ieo("compare", "[forward(theta, x)[2], x]", "S", "--set", "classes=3,2")
    assert (run.code, run.out) == (2, "")
    assert "(at classes = 2)" in run.err
