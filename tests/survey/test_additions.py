"""Users' CSV files."""

import os
from fractions import Fraction

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ieo_verify.core.errors import InputError
from ieo_verify.survey.additions import extended
from ieo_verify.survey.knowledge import knowledge_row

CLEAN = """\
attack,model,data,train,metric,dataset,target,benign_esr,esr
Größe,Possible Architectures,Training Data & Same Distribution,,linf,ImageNet,ResNet-50,24.39,91.5
Größe,Possible Architectures,Training Data & Same Distribution,,linf,ImageNet,VGG-16,,80.25
"""
RESULT = "attack,model,dataset,target,{}\nMine,Labels,ImageNet,ResNet-50,{}\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)

SAVED = {
    "semicolons and decimal commas": SEMICOLONS,
    "quoted decimal commas": CLEAN.replace("91.5", '"91,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "end-of-file mark": CLEAN + "\x1a",
    "accuracies": CLEAN.replace("benign_esr,esr", "Standard accuracy,Robust accuracy (%)")
    .replace("24.39,91.5", "75.61%,8.5")
    .replace("80.25", "19.75"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Our attack, 2026;;;\n;;;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "upper case": CLEAN.upper().replace("GRÖSSE", "Größe"),
    "lower case": CLEAN.lower().replace("größe", "Größe"),
    "per cent": CLEAN.replace("91.5", "91.5%").replace("24.39", "24.39 %"),
    "∅ and N/A": CLEAN.replace(",,l", ",∅,l").replace("16,,", "16,N/A,"),
    "dashes": CLEAN.replace(",,", ",-,"),
    "headings": "Attack,Model Information,Data,Training,Norm,Data set,Target,Benign ESR,ASR (%)\n"
    + BODY,
    "other spellings": CLEAN.replace("linf", "L∞").replace("ResNet-50", "resnet50"),
    "knowledge on one row": CLEAN.replace(
        "Possible Architectures,Training Data & Same Distribution,,linf", ",,,", 1
    ),
    "expressions": CLEAN.replace("Possible Architectures", "SPA").replace("Training Data", "D"),
    "and": CLEAN.replace("&", "and"),
    "total": CLEAN + "Total,,,,,,,24.39,171.75\n",
    "stray period": CLEAN.replace("ImageNet,VGG-16", "ImageNet.,VGG-16"),
    "average": CLEAN + "Größe,,,,,ImageNet,Average,24.39,85.875\n",
    "a row of units": HEADER + "\n,,,,-,,,%,%\n" + BODY,
    "header again": CLEAN + HEADER,
    "comment": CLEAN + "# from the lab book\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_spreadsheets_save_it_reads_like_a_clean_one(read, content):
    survey = read(content)
    assert survey == read(CLEAN)
    attack = survey.attack("Größe")
    assert (attack.threat_model.text, attack.metric) == ("SPA & D & D'", "l∞")
    assert [(r.target, r.benign_esr, r.esr) for r in survey.results_of(attack)] == [
        ("ResNet-50", Fraction("24.39"), Fraction("91.5")),
        ("VGG-16", None, Fraction("80.25")),
    ]


@pytest.mark.parametrize(
    ("heading", "cell", "rate"),
    [
        ("esr", "0.9%", "0.9"),
        ("esr (%)", "0.9", "0.9"),
        ("esr_fraction", "0.9", "90"),
        ("esr (fraction)", "90%", "90"),
        ("esr", "0", "0"),
        ("esr", "1.5", "1.5"),
        ("esr", "9.5E+01", "95"),
    ],
)
def test_a_rate_with_one_meaning(read, heading, cell, rate):
    assert read(RESULT.format(heading, cell)).results[-1].esr == Fraction(rate)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (RESULT.format("esr", "0.9"), "mine.csv:2:5: row 2, column 'esr': 0.9 is ambiguous"),
        ("Title\n\n" + RESULT.format("esr", "1"), "row 4, column 'esr': 1 is ambiguous"),
        (RESULT.format("esr", "101"), "not between 0% and 100%"),
        (RESULT.format("esr", "-3"), "not between 0% and 100%"),
        (RESULT.format("esr (fraction)", "90"), "not between 0 and 1"),
        (RESULT.format("esr", "90 ± 2"), "is not a number"),
        (RESULT.format("esr", "91,5"), "row 2, column 6: '5' has no heading"),
        (RESULT.format("esr,asr", "90,90"), "`esr` column already"),
        (RESULT.format("esr,eps", "90,8/0"), "no bound on a change"),
        (RESULT.format("esr,eps", '90,"1,024"'), "1024 or 1.024"),
        (RESULT.format("esr,defended", "90,partly"), "neither yes nor no"),
        (RESULT.format("esr,score", "90,75"), "is no score"),
        (RESULT.format("score", "0.5"), "needs its `esr`"),
        (RESULT.format("esr,bening_esr", "90,20"), "did you mean `benign_esr`"),
        (RESULT.format("esr", "90") + "Mine,,ImageNet,resnet50,80", "ESR of 90% in mine.csv"),
        (RESULT.format("esr", "90") + ",,ImageNet,VGG-16,80", "row 3, column 'attack'"),
        (RESULT.format("esr", "90") + "Source: us", "nothing but 'Source: us'"),
        ("attack,model,esr\nMine,Labels,90", "needs its dataset"),
        ("attack,dataset,target,esr\nMine,ImageNet,VGG-16,90", "not in the survey yet"),
        ("attack,model\nMine,Parameterz", 'did you mean "Parameters"'),
        ("attack,model\nMine,Training Data", "move it to the data column"),
        ("attack,model\nMine,Scores &", "both sides"),
        ("attack,threat_model\nMine,[thetta]", "row 2, column 'threat_model'"),
        ("attack,model\nPixle,Labels", "Table 3 already, with the knowledge S, not L"),
        ("attack,metric\nPixle,l2", "with the metric l0, not l2"),
        ("attack,model,metric\nMine,Labels,l?", "lost a character"),
        ("attack,model,goal\nMine,Labels,win", "is no goal"),
        ('attack,model,data\n"Mine,Labels,\nYours,Labels,\n', "a quote is never closed"),
        (RESULT.format("fooled,kept", "90,76.1"), "figures under 'fooled', 'kept' are lost"),
        (RESULT.format("esr,fooled", "N/A,90"), "figures under 'fooled' are lost"),
        (RESULT.format("clean accuracy", "76"), "figures under 'clean accuracy' are lost"),
        ("attack,model,ResNet,year\nMine,Labels,91.5,2024", "figures under 'ResNet' are lost"),
        (RESULT.format("robust acc", "0.4"), "column 'robust acc': 0.4 is ambiguous"),
        (RESULT.format("robust acc,goal", "40,targeted"), "how often a targeted attack"),
        (RESULT.format("robust acuracy", "40"), "did you mean `robust_accuracy`"),
        ("attack,model\n", "no rows"),
        ("", "no header row"),
        (b"PK\x03\x04", "not a text file"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, said):
    with pytest.raises(InputError) as caught:
        read(content)
    assert said in str(caught.value)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["我们的方法", "对抗攻击", "迁移攻击(改进)"]),
        ("cp1251", ["Атака", "Наш метод", "Чёрный ящик"]),
        ("cp1252", ["café", "Señor", "Ångström", "B³", "“Mine”", "Ação", "8×8", "Ø"]),
        ("utf-8", ["é", "攻", "Я"]),
    ],
)
def test_a_name_survives_its_code_page(spec, paper, write, encoding, names):
    for name in names:
        file = write(RESULT.format("esr", 90).replace("Mine", name).encode(encoding))
        survey, notes = extended(paper, spec, [file])
        assert survey.attacks[-1].name == name
        assert ["is read as" in note for note in notes] == [True] * (encoding != "utf-8")


def test_an_encoding_is_not_settled_by_the_start_of_a_file(read):
    content = RESULT.format("esr", 90) + "# padding\n" * 30_000 + "Größe,Labels,ImageNet,VGG-16,80"
    assert read(content).attacks[-1].name == "Größe"


@pytest.mark.parametrize(
    ("headings", "values", "rates"),
    [
        ("clean_acc (fraction),autoattack_acc (fraction)", "0.9,0.25", (10, 75)),
        ("benign accuracy,esr", "90,60", (10, 60)),
        ("esr,robust accuracy,accuracy,benign,clean accuracy", "60,0.3,0.5,20,0.9", (20, 60)),
        ("clean accuracy,esr,goal", "90,60,targeted", (None, 60)),
    ],
)
def test_an_accuracy_stands_in_only_for_a_rate_that_it_implies(read, headings, values, rates):
    result = read(RESULT.format(headings, values)).results[-1]
    assert (result.benign_esr, result.esr) == rates


def test_a_table_of_knowledge_may_have_years_and_references(read):
    assert read("attack,model,year,ref\nMine,Labels,2024,12").attacks[-1].name == "Mine"


@pytest.mark.parametrize("name", ["pipe.csv", "pipe.json", os.devnull])
def test_what_may_never_end_is_refused_without_reading(spec, paper, write, name):
    if name != os.devnull:
        os.mkfifo(name)
    with pytest.raises(InputError, match="a device, pipe or socket"):
        extended(paper, spec, [name])


def test_several_faults_are_reported_at_once(read):
    with pytest.raises(InputError) as caught:
        read("attack,model\nOne,Lables\nTwo,Labels\nThree,Scroes")
    assert [d.message.split(":")[1] for d in caught.value.diagnostics] == ["2", "4"]


def test_results_may_come_before_the_file_that_describes_the_attack(spec, paper, write):
    results = write("attack,variant,dataset,target,esr,seed\nmine,a,ImageNet,VGG-16,90,1", "r.csv")
    attacks = write("attack,threat_model\nMine (A),D & Scores limit 10", "a.csv")
    survey, notes = extended(paper, spec, [results, attacks])
    attack = survey.attack("MINE A")
    assert (attack.name, attack.threat_model.text) == ("Mine (A)", "S limit 10 & D")
    assert len(survey.results_of(attack)) == 1
    assert notes == ("r.csv: the column 'seed' is ignored",)


def test_a_known_target_stays_defended(read):
    survey = read("attack,dataset,target,esr\nPixle,cifar10,Madry-Adv,30")
    assert str(survey.results[-1].setting) == "CIFAR-10, defended"


def test_a_users_own_score_is_checked(read):
    right, wrong = (read(RESULT.format("benign_esr,esr,score", f"20,90,{s}")) for s in (0.77, 0.7))
    assert len(right.discrepancies) == 9
    assert wrong.discrepancies[-1].recomputed == Fraction("0.77")


@pytest.mark.parametrize(
    ("expression", "row"),
    [
        ("[]", {}),
        ("D & S limit 5 & A", {"model": "Scores limit 5 & Architecture", "data": "Training Data"}),
        ("T_optimizer & T_loss", {"train": "Loss Function & Optimizer"}),
        ("TopTwo & DataSubset", {"model": "TopTwo", "data": "DataSubset"}),
        ("[setting] & TrainingSeed", {"defense": "[setting]", "other": "TrainingSeed"}),
        ("(S & L) limit 3", {"model": "(S & L) limit 3"}),
    ],
)
def test_an_expression_is_filed_by_its_secrets(spec, expression, row):
    assert {name: words for name, words in knowledge_row(spec, expression).items() if words} == row


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CLEAN)), st.text(',;"\n&%.0 []∅', max_size=4))
def test_a_damaged_file_is_read_or_refused_with_its_name(read, position, damage):
    try:
        survey = read(CLEAN[:position] + damage + CLEAN[position:])
    except InputError as error:
        assert str(error).startswith("mine.csv")
    else:
        assert all(0 <= result.esr <= 100 for result in survey.results)
