"""`ieo queries`, and the function behind it."""

import pytest

from ieo_verify import InputError, parse, queries

TEXT = """
const top = 7
secret n: Int, gap, a, b: Real
assume 0 <= n and n <= top and 0 <= gap and gap < 8
query u: Int, r: Real
oracle Above = [u >= n, u]
oracle Line = [a * r + b, r]
"""
SPEC = parse(TEXT)


@pytest.fixture
def count(ieo, write):
    file = write(TEXT)
    return lambda *arguments: ieo("queries", *arguments, "--spec", file)


def test_bounds_that_meet_come_with_a_proof_and_a_refutation(count):
    result = count("[n]", "Above", "--json")
    assert (result.code, result.json["at_least"], result.json["at_most"]) == (0, 3, 3)
    lower, upper = result.json["lower"], result.json["upper"]
    assert (upper["verdict"], upper["high"]) == ("proved", "Above limit 3")
    assert (lower["verdict"], lower["high"]) == ("refuted", "Above limit 2")
    assert lower["counterexample"]["kind"] == "counting"
    assert lower["scope"]["always_right"]


@pytest.mark.parametrize(
    ("low", "high", "bounds", "headline"),
    [
        ("Line", "Line", (1, 1), "Line takes exactly 1 call to Line."),
        ("Line limit 5", "Line", (2, 2), "Line limit 5 takes exactly 2 calls to Line."),
        ("[a] & [b]", "Line & Above", (2, 2), "takes exactly 2 calls to Line & Above."),
        ("[a]", "[a, r]", (0, 0), "[a] takes exactly 0 calls to [a, r]."),
        ("[a]", "Above", (None, None), "No number of calls to Above gives [a]."),
        ("[a, a * b]", "[a * (r + b), r]", (1, 2), "takes between 1 and 2 calls to"),
    ],
)
def test_the_function_counts_for_one_answer_unless_low_has_a_limit(low, high, bounds, headline):
    result = queries(low, high, SPEC)
    assert (result.at_least, result.at_most) == bounds
    assert result.is_settled == (bounds[0] == bounds[1])
    assert headline in str(result).splitlines()[0]
    assert (result.as_json()["lower"] is None) == (bounds[0] == 0)
    assert (result.as_json()["upper"] is None) == (bounds[1] is None)
    with pytest.raises(TypeError):
        bool(result)


def test_no_number_suffices_exits_with_0(count):
    result = count("[a]", "Above", "--json")
    assert (result.code, result.json["lower"]["counterexample"]["kind"]) == (0, "worlds")


def test_what_is_determined_only_in_the_limit_stays_open_unless_an_error_is_allowed(count):
    exact = count("[gap]", "[gap >= r, r]")
    assert exact.code == 3
    assert "at least 1001 calls" in exact.out
    assert "give --within" in exact.out
    near = count("[gap]", "[gap >= r, r]", "--within", "0.4", "--json").json
    assert (near["within"], near["at_least"]) == ("0.4", 4)


def test_a_sweep_shows_where_the_number_changes_and_stores_each_bound(count, ieo):
    pytest.importorskip("cvc5")
    result = count("[n]", "Above", "--set", "top=2..4", "--write-certificate", "bounds.json")
    assert result.code == 0
    assert "top = 2..3: [n] takes exactly 2 calls to Above\n" in result.out
    assert "top = 4:    [n] takes exactly 3 calls to Above\n" in result.out
    rechecked = ieo("recheck", "bounds.json", "--json")
    assert rechecked.code == 0
    checks = [check for run in rechecked.json["runs"] for check in run["checks"]]
    assert [check["status"] for check in checks] == ["holds"] * 6
    assert checks[-1]["name"] == "[n] !<= Above limit 2"


def test_the_json_of_a_sweep_bounds_what_serves_every_value(count):
    found = count("[n]", "Above", "--set", "top=1,3", "--json").json
    assert [each["at_most"] for each in found["sweep"]] == [1, 2]
    assert (found["at_least"], found["at_most"]) == (2, 2)


def test_a_certificate_needs_no_file_of_the_users(ieo, tmp_path):
    pytest.importorskip("cvc5")
    stored = tmp_path / "bounds.json"
    assert ieo("queries", "L", "S & A", "--within", "1/3", "--write-certificate", stored).code == 0
    assert ieo("recheck", stored).code == 0


def test_a_deadline_leaves_the_bounds_open():
    result = queries("[n]", "Above", SPEC, deadline=1e-9)
    assert (result.at_least, result.at_most) == (0, None)
    assert "deadline" in str(result)


def test_bad_input_is_named(count):
    with pytest.raises(InputError, match="has a `limit`"):
        queries("[n]", "Above limit 3", SPEC)
    for arguments in (["[n]", "Abov"], ["[n]", "Above", "--within", "-1"], ["a.ieo", "Above"]):
        assert count(*arguments).code == 2
    assert count("[n]", "Above", "--write-certificate", "spec.ieo").code == 2
