"""What is said of an answer that rests on a size which the user did not set."""

from ieo_verify import compare, parse

SUMS = """
const n = 2
secret v: Real[n]
oracle All = [v]
oracle Ends = [v[0], v[1], sum(v)]
claim All <= Ends
claim Ends <= All
"""


def test_compare_names_the_size_and_says_where_the_answer_changes(ieo, write):
    arguments = ("compare", "Ends", "All", "--spec", write(SUMS))
    run = ieo(*arguments)
    assert run.code == 0
    assert run.out.splitlines()[:3] == [
        "Ends and All are equivalent at n = 2.",
        "It is the same at n = 3.",
        "It changes at n = 4, 6 and 10: Ends is strictly below All.",
    ]
    data = ieo(*arguments, "--json").json
    assert (data["relation"], data["sizes"]) == ("equivalent", {"n": 2})
    assert [(each["set"], each["relation"], each["changed"]) for each in data["larger"][:2]] == [
        ({"n": 3}, "equivalent", False),
        ({"n": 4}, "below", True),
    ]


def test_a_size_that_was_set_is_left_alone(ieo, write):
    run = ieo("compare", "Ends", "All", "--spec", write(SUMS), "--set", "n=2")
    assert run.out.splitlines()[:2] == ["Ends and All are equivalent.", ""]
    assert "It " not in run.out


def test_check_names_the_size_only_where_the_verdict_rests_on_it(ieo, write):
    lines = [line for line in ieo("check", write(SUMS)).out.splitlines() if line[:5] == "holds"]
    assert [line.partition("  (")[2] for line in lines] == ["at n = 2)", ""]


def test_a_refutation_can_give_way_at_a_larger_size():
    spec = parse("const n = 2 secret v: Real[n] assume v >= 0 and sum(v) == 1")
    lines = str(compare("[min(v) > 0.4]", "[]", spec)).splitlines()
    assert lines[:2] == [
        "[min(v) > 0.4] is strictly above [] at n = 2.",
        "It changes at n = 3 and 10: [min(v) > 0.4] and [] are equivalent.",
    ]


def test_a_counterexample_that_carries_over_needs_no_size_in_the_headline():
    lines = str(compare("L", "S")).splitlines()
    assert lines[0] == "L is strictly below S."
    assert lines[-1] == "It is the same at classes = 4 and 10."


def test_a_size_at_which_the_spec_does_not_load_is_passed_over():
    spec = parse("const n = 2 secret v: Real[n], w: Real[2]")
    result = compare("[v + w]", "[v]", spec)
    assert (repr(result), result.larger) == ("<[v + w] and [v] are incomparable at n = 2>", ())


def test_a_size_is_known_by_the_constant_that_it_follows():
    spec = parse("const k = 1 const n = k + 1 const eps = 2 secret v: Real[n]")
    assert spec.unset_sizes(["n", "eps"]) == {"k": 1}
    assert spec.reload({"k": 5}).unset_sizes(["n"]) == {}
