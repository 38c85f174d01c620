"""The paper's survey tables (Sections 5 and 6), checked by recomputing them."""

from fractions import Fraction

import pytest

from ieo_verify.language import parse
from ieo_verify.order import order_of
from ieo_verify.prover import Prover
from ieo_verify.survey.paper import paper_survey
from ieo_verify.survey.standings import standings


@pytest.fixture(scope="module")
def spec():
    return parse("import paper")


@pytest.fixture(scope="module")
def survey(spec):
    return paper_survey(spec)


@pytest.fixture(scope="module")
def order(spec, survey):
    return order_of(Prover(spec), [attack.threat_model for attack in survey.attacks])


def test_the_tables_have_36_attack_variants_and_65_distinct_measurements(survey):
    sources = [attack.source for attack in survey.attacks]
    assert [sources.count(f"Table {number}") for number in (2, 3, 15)] == [5, 15, 16]
    assert len(survey.results) == 65
    assert sum(len(result.sources) for result in survey.results) == 68


def test_149_of_the_161_printed_figures_are_right(survey):
    assert len(survey.figures) == 161
    assert len(survey.figures) - len(survey.discrepancies) - len(survey.unchecked) == 149


def test_five_printed_figures_are_wrong(survey):
    wrong = {
        (f.source, f.subject, f.printed): round(float(f.recomputed), f.digits)
        for f in survey.discrepancies
        if not f.truncated
    }
    assert wrong == {
        ("Table 4", "SSAH (A) on ImageNet, undefended", "95.56"): 98.56,
        ("Table 10", "AEG (B) on CIFAR-10, defended", "47.52"): 42.52,
        ("Table 10", "AEG (B) on CIFAR-10, defended", "0.162"): 0.167,
        ("Table 11", "AEG (B) on CIFAR-10, defended", "47.52"): 42.52,
        ("Table 13", "targets on CIFAR-10, defended", "1.81"): 1.91,
    }


def test_four_are_cut_off_where_they_should_be_rounded(survey):
    cut = {
        (f.source, f.printed): round(float(f.recomputed), 4) for f in survey.figures if f.truncated
    }
    assert cut == {
        ("Table 4", "0.811"): 0.8117,
        ("Table 5", "0.811"): 0.8117,
        ("Table 9", "0.12"): 0.1273,
        ("Table 11", "0.232"): 0.2326,
    }


def test_three_cells_of_table_10_have_no_measurement_behind_them(survey):
    assert {(f.source, f.subject, f.printed) for f in survey.unchecked} == {
        ("Table 10", "AEG (A) on CIFAR-10, undefended", "87.0"),
        ("Table 10", "SSAH (A) on CIFAR-10, undefended", "99.96"),
        ("Table 10", "SSAH (A) on CIFAR-10, undefended", "0.994"),
    }


def test_a_score_is_definition_15(survey):
    (result,) = survey.results_of(survey.attack("BIA (A)"))
    assert result.score == Fraction("0.4719") ** 2 - Fraction("0.0622") ** 2


def test_tables_4_and_10_repeat_the_knowledge_of_table_3_but_for_ssah_b(survey):
    (conflict,) = (c for c in survey.conflicts if "Table 4" in c.text or "Table 10" in c.text)
    assert conflict.attack == "SSAH (B)"
    assert survey.attack("SSAH (B)").threat_model.text == "SPA & E & Train"


def test_every_pair_of_threat_models_is_decided(order):
    assert order.unknown == ()


def test_section_6_1_1_compares_three_attacks_with_the_same_knowledge(survey, order):
    lgv, bia, ata, ssah = (
        survey.attack(name).threat_model.text
        for name in ("LGV (A)", "BIA (B)", "ATA (A)", "SSAH (B)")
    )
    assert {bia, ata} <= set(order.equivalent(lgv))
    # It also says that SSAH (B) knows more. That holds with the row of Table 4, not of Table 3.
    assert (order.below(lgv, ssah), order.below(ssah, lgv)) == (False, False)


def test_more_knowledge_did_not_always_give_the_better_result(survey, order):
    undefended, _ = standings(survey, "ImageNet", order.below)
    upsets = {(match.first.name, match.second.name) for match in undefended.upsets}
    assert {("MASSA", "Pixle"), ("MASSA", "LGV (B)"), ("Pixle", "BIA (C)")} <= upsets
