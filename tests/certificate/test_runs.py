"""Long vectors are stored as runs, and forged runs are refused."""

from fractions import Fraction

import pytest

from ieo_verify.certificate.fields import Field, Malformed
from ieo_verify.certificate.read_terms import Vocabulary
from ieo_verify.core.runs import from_runs
from ieo_verify.core.sorts import BOOL, INT, REAL, Vector
from ieo_verify.language import parse


def read(data, item=REAL):
    words = Vocabulary(parse("secret a: Real"), Field([], "symbols"), Field([], "terms"))
    return words.value(Field(data, "here"), Vector(item, 100), {})


def test_runs_and_entries_are_read_as_the_same_key():
    vector = from_runs([(Fraction(1, 2), 1), (0, 96), (5, 3, -1)])
    runs = {"runs": [["1/2", 1, 0], [0, 90, 0], [0, 6, 0], [5, 3, -1]]}
    assert {read(runs), read(["1/2", *[0] * 96, 5, 4, 3])} == {vector}


@pytest.mark.parametrize(
    ("runs", "item", "cause"),
    [
        ([], REAL, "do not add up to 100"),
        ([[0, 99, 0]], REAL, "do not add up to 100"),
        ([[0, 100, 0], [1, 1, 0]], REAL, "do not add up to 100"),
        ([[0, 10**30, 0]], REAL, "do not add up to 100"),
        ([[0, 2**64 + 100, 0]], REAL, "do not add up to 100"),
        ([[0, 101, 0], [1, -1, 0]], REAL, "not negative"),
        ([[7, 0, 0], [0, 100, 0]], REAL, "no run is empty"),
        ([[0, 100.0, 0]], REAL, "expected an integer"),
        ([[0, True, 0], [0, 99, 0]], REAL, "expected an integer"),
        ([[0, 100]], REAL, "expected 3 entries"),
        ([[0, 100, "1/2"]], REAL, "expected an integer"),
        ([["1/2", 100, 1]], REAL, "only a run of integers has a step"),
        ([[False, 100, 1]], BOOL, "only a run of integers has a step"),
        ([["1/2", 100, 0]], INT, "expected an integer"),
        ([[{"runs": [[0, 1, 0]]}, 100, 0]], INT, "expected an integer"),
    ],
)
def test_forged_runs_are_refused(runs, item, cause):
    with pytest.raises(Malformed, match=cause):
        read({"runs": runs}, item)
