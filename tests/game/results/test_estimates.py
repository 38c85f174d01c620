import random

import pytest

from ieo_verify.game.results.estimates import (
    Estimate,
    difference,
    exceeds,
    mean,
    rate,
    relative_score,
)


def paired(both, first, second, neither):
    pairs = [(1, 1)] * both + [(1, 0)] * first + [(0, 1)] * second + [(0, 0)] * neither
    return [bool(a) for a, _ in pairs], [bool(b) for _, b in pairs]


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (0, 20), (1, 29), (81, 263), (40, 40)])
def test_rate_has_wilsons_interval(hits, n):
    stats = pytest.importorskip("scipy.stats")
    expected = stats.binomtest(hits, n).proportion_ci(method="wilson")
    found = rate([True] * hits + [False] * (n - hits))
    assert (found.value, found.low, found.high) == pytest.approx((hits / n, *expected))


@pytest.mark.parametrize("first", range(12))
@pytest.mark.parametrize("second", [0, 1, 3])
def test_exceeds_is_the_exact_sign_test(first, second):
    stats = pytest.importorskip("scipy.stats")
    tail = stats.binom.sf(first - 1, first + second, 0.5)
    assert exceeds(*paired(7, first, second, 2)) == (tail <= 0.025)


@pytest.mark.parametrize(
    "weights", [(0.2, 0.5, 0, 0.3), (0.4, 0.1, 0.1, 0.4), (0.02, 0.9, 0, 0.08)]
)
def test_paired_intervals_cover_the_truth(weights):
    chance = random.Random(0)
    p, q = weights[0] + weights[1], weights[0] + weights[2]
    covered = [0, 0]
    for _ in range(600):
        cells = chance.choices(range(4), weights, k=50)
        trials = paired(*map(cells.count, range(4)))
        plain, score = difference(*trials), relative_score(*trials)
        covered[0] += plain.low <= p - q <= plain.high
        covered[1] += score.low <= p * p - q * q <= score.high
    assert min(covered) >= 0.92 * 600


def test_score_is_the_difference_of_squares():
    assert relative_score(*paired(2, 7, 0, 1)).value == pytest.approx(0.9**2 - 0.2**2)
    assert relative_score(*paired(0, 0, 5, 0)).value == -1


def test_agreement_on_few_samples_is_not_certainty():
    found = difference(*paired(3, 0, 0, 2))
    assert found.low < found.value == 0 < found.high


def test_absolute_interval_starts_at_zero_if_it_spans_it():
    assert abs(Estimate(-0.1, -0.3, 0.2)) == Estimate(0.1, 0, 0.3)
    assert abs(Estimate(-0.2, -0.3, -0.1)) == Estimate(0.2, 0.1, 0.3)


def test_mean_of_counts():
    assert mean([35]) == mean([35, 35]) == Estimate(35, 35, 35)
    found = mean([10, 20] * 50)
    assert (found.low, found.high) == pytest.approx((14.015, 15.985), abs=1e-3)
