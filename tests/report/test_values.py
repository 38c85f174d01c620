from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ieo_verify.core.runs import from_runs, ranking
from ieo_verify.core.sorts import BOOL, INT, REAL, Enumeration, Uninterpreted, Vector, matrix
from ieo_verify.kernel.reals import exp
from ieo_verify.report.layout import columns
from ieo_verify.report.numbers import number_text
from ieo_verify.report.verdicts.values import value_json, value_text

LONG = Vector(REAL, 1000)


@pytest.mark.parametrize(
    ("value", "sort", "text", "data"),
    [
        (True, BOOL, "true", True),
        ((1, 2, 3, 4), matrix(INT, *[Vector(INT, 2)] * 2), "[[1, 2], [3, 4]]", [[1, 2], [3, 4]]),
        ((7,) * 5, matrix(INT, Vector(INT, 5), Vector(INT, 1)), "[[7], …, #4: [7]]", [[7]] * 5),
        (Fraction(-1, 4), REAL, "-0.25", "-0.25"),
        (Fraction(1, 3), REAL, "1/3", "1/3"),
        (Fraction(200), REAL, "200", 200),
        (1, Enumeration("Optimizer", ("sgd", "adam")), "adam", "adam"),
        (2, Uninterpreted("Params"), "Params#2", "Params#2"),
        ((0, Fraction(1, 2)), Vector(REAL, 2), "[0, 0.5]", [0, "0.5"]),
        (frozenset({10, -1, 2}), INT, "{-1, 2, 10}", {"set": [-1, 2, 10]}),
    ],
)
def test_a_value_is_read_by_its_sort(value, sort, text, data):
    assert (value_text(value, sort), value_json(value, sort)) == (text, data)


@given(st.fractions() | st.decimals(allow_nan=False, allow_infinity=False, places=9).map(Fraction))
def test_no_number_is_rounded(number):
    assert Fraction(number_text(number)) == number


def test_a_long_vector_is_shown_by_its_runs_or_its_ends():
    assert value_text((1,) + (0,) * 999, LONG) == "[1, 0 ×999]"
    assert value_text(tuple(range(1000)), LONG) == "[0, 1, 2, …, #999: 999]"
    assert len(value_json(tuple(range(1000)), LONG)) == 1000


def test_a_ranking_of_ties_is_shown_by_its_ends():
    order = ranking(from_runs([(0, 2), (1, 1), (0, 997)]))
    assert value_text(order, Vector(INT, 1000)) == "[2, 0, 1, 3, 4, …, 999]"
    assert value_json(order, Vector(INT, 1000)) == [2, 0, 1, *range(3, 1000)]


def test_json_lists_every_entry_up_to_the_length_that_was_first_released():
    def data(length):
        return value_json(from_runs([(Fraction(1, 3), 1), (0, length - 1)]), Vector(REAL, length))

    assert data(100_000) == ["1/3", *[0] * 99_999]
    assert data(100_001) == {"runs": [["1/3", 1, 0], [0, 100_000, 0]]}


@given(st.integers(0, 999))
def test_eliding_never_hides_a_difference(position):
    one = tuple(range(1000))
    two = (*one[:position], -1, *one[position + 1 :])
    first, second = value_text(one, LONG, beside=two), value_text(two, LONG, beside=one)
    assert first != second
    assert len(first) < 60


def test_eliding_a_set_never_hides_a_difference():
    one, two = frozenset(range(50)), frozenset(range(51)) - {49}
    assert value_text(one, INT, beside=two) == "{49, 0, 1, 2, … 50 in all}"


@pytest.mark.parametrize("places", [2, 6, 30])
def test_rounding_never_hides_a_difference(places):
    one = exp(Fraction(1, 3)) + exp(Fraction(1, 7))
    two = one + Fraction(1, 10**places)
    assert value_text(one, REAL) == "≈2.549"
    assert value_text(one, REAL, beside=two) != value_text(two, REAL, beside=one)


def test_columns_align_wide_letters_and_let_headings_through():
    rows = [["A long heading:"], ["模型", "1"], ["θ", "2"]]
    assert columns(rows) == ["A long heading:", "模型   1", "θ      2"]
