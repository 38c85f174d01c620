"""Lemmas 1-3 and Theorems 1-4, at several numbers of classes and under both readings.

The four figures are the `diagram` claims of `ieo_verify/library/figures.ieo`, reconstructed from
the paper's Appendix A. Every ordered pair of a figure's nodes is decided: by a reduction where the
figure draws a path, and by two worlds where it does not.
"""

from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest

from ieo_verify import check, load

FIGURES = files("ieo_verify.library") / "figures.ieo"
LEMMAS = Path(__file__).with_name("lemmas.ieo")

pytestmark = pytest.mark.parametrize("classes", [2, 3, 10], ids="{} classes".format)

ORDERED_PAIRS = {"Theorem 1": 72, "Theorem 2": 42, "Theorem 3": 20, "Theorem 4": 6}


@cache
def results(file, classes, reading):
    spec = load(file, {"classes": classes})
    return {result.claim.name: result for result in check(spec, reading=reading)}


@pytest.mark.parametrize("reading", ["knowledge", "literal"])
@pytest.mark.parametrize("lemma", ["Lemma 1", "Lemma 2", "Lemma 3"])
def test_lemma(lemma, reading, classes):
    result = results(LEMMAS, classes, reading)[lemma]
    assert result.status == "holds", str(result)


@pytest.mark.parametrize("lemma", ["Lemma 1, case 2", "Lemma 2, case 2"])
def test_lemma_with_limited_queries(lemma, classes):
    result = results(LEMMAS, classes, "knowledge")[lemma]
    assert result.status == "holds", str(result)


@pytest.mark.parametrize("theorem", ORDERED_PAIRS)
def test_theorem(theorem, classes):
    result = results(FIGURES, classes, "knowledge")[theorem]
    assert result.status == "holds", str(result)
    assert len(result.decisions) == ORDERED_PAIRS[theorem]


@pytest.mark.parametrize("theorem", ["Theorem 2", "Theorem 3", "Theorem 4"])
def test_theorem_follows_from_definition_8(theorem, classes):
    result = results(FIGURES, classes, "literal")[theorem]
    assert result.status == "holds", str(result)
    assert len(result.decisions) == ORDERED_PAIRS[theorem]


def test_definition_8_gives_69_of_the_72_pairs_of_theorem_1(classes):
    """It gives every edge. The other three pairs need transitivity, which the rules lack."""
    result = results(FIGURES, classes, "literal")["Theorem 1"]
    missed = {
        (decision.demand.low.text, decision.demand.high.text): decision.verdict.verdict
        for decision in result.decisions
        if decision.status != "holds"
    }
    assert missed == {
        ("SPA", "M"): "refuted",
        ("L & SPA", "M"): "refuted",
        ("S & SPA", "M"): "refuted",
    }
    nodes = [node.text for node in result.claim.nodes]
    assert not missed.keys() & {(nodes[low], nodes[high]) for low, high in result.claim.edges}
