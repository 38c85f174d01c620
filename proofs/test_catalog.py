"""The catalog at other numbers of classes: what changes, and that nothing is open by chance."""

from functools import cache
from importlib.resources import files

import pytest

from ieo_verify import check, hasse, parse
from ieo_verify.prover import Prover

SIZES = [2, 3, 4, 5, 10]


@cache
def catalog(classes):
    return parse("import catalog", overrides={"classes": classes})


@cache
def prover(classes):
    return Prover(catalog(classes), timeout=60)


def verdict(low, high, classes):
    oracles = catalog(classes).oracles
    return prover(classes).decide(oracles[low].shape, oracles[high].shape).verdict


@pytest.mark.parametrize(
    ("low", "high", "holds_at"),
    [
        pytest.param("Probabilities", "LabelAndProb", [2], id="one probability gives all"),
        pytest.param("Probabilities", "TopTwoProbs", [2, 3], id="two probabilities give all"),
        pytest.param("FullRanking", "TopThree", [2, 3, 4], id="three ranks give all"),
        pytest.param("L", "ThresholdedProbs", [2, 3, 4], id="zeroing under 0.25 keeps the label"),
        pytest.param("ThresholdedProbs", "TopThreeProbs", SIZES, id="the top three has them all"),
        pytest.param("L", "TruncatedProbs", [2], id="truncating keeps the label"),
        pytest.param("L", "RoundedProbs", [], id="rounding keeps the label"),
        pytest.param("L", "SuccessBit", [2], id="a success bit gives the label"),
        pytest.param("TopTwoSet", "L", [2], id="the label gives the best two"),
    ],
)
def test_where_a_domination_holds(low, high, holds_at):
    verdicts = {n: verdict(low, high, n) for n in SIZES}
    assert verdicts == {n: "proved" if n in holds_at else "refuted" for n in SIZES}


@pytest.mark.parametrize("classes", SIZES, ids="{} classes".format)
def test_every_open_pair_only_lacks_an_efficient_witness(classes):
    order = hasse(spec=catalog(classes), timeout=60)
    reasons = {d.verdict.reason for pair in order.unknown for d in order.evidence(*pair)}
    assert reasons == {"no-efficient-witness"}
    assert all(
        high in ("BiasedLabel", "InputGradients") or low == "InputGradients"
        for low, high in order.unknown
    )


def test_the_catalog_changes_no_verdict_among_the_papers_oracles():
    paper = parse("import paper")
    alone, beside = hasse(spec=paper), hasse(*paper.oracles, spec=catalog(3))
    assert (beside.classes, beside.edges, beside.unknown) == (alone.classes, alone.edges, ())
    figures = (files("ieo_verify.library") / "figures.ieo").read_text(encoding="utf-8")
    assert all(check(parse("import catalog\n" + figures)))
