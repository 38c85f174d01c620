"""Random claims about small machines. benchmarks/small_machines.py tries many more."""

from tests.history.small_machines import compared


def test_verdicts_agree_with_a_brute_force():
    assert set(compared(range(12))) == {(True, "proved"), (False, "refuted")}
