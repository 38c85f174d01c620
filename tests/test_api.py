import pytest

import ieo_verify as ieo_api
from ieo_verify import InputError, Proved, Refuted, check, compare, hasse, load, parse, place


def test_every_public_name_resolves_and_no_other():
    assert all(getattr(ieo_api, name) is not None for name in ieo_api.__all__)
    with pytest.raises(AttributeError):
        ieo_api.prepare  # noqa: B018


def test_compare_gives_what_the_command_prints(ieo):
    result = compare("L", "S")
    assert result.relation == "below"
    assert isinstance(result.forward, Proved)
    assert isinstance(result.backward, Refuted)
    assert f"{result}\n" == ieo("compare", "L", "S").out
    assert result.as_json() == ieo("compare", "L", "S", "--json").json
    assert repr(result) == "<L is strictly below S>"


def test_compare_takes_a_path_a_spec_and_a_reading(cases):
    assert compare("SPA", "M", cases / "paper.ieo", reading="literal").relation == "incomparable"
    assert compare("L", "[]", load(cases / "paper.ieo", {"classes": 1})).relation == "equivalent"


def test_only_a_claim_that_holds_is_true():
    spec = parse(
        "secret a: Int hard fn f(Int) -> Int claim [] < [a] claim [a] <= [] claim [f(a)] <= [a]"
    )
    results = check(spec)
    assert [result.status for result in results] == ["holds", "fails", "unknown"]
    assert [bool(result) for result in results] == [True, False, False]
    assert "world 2" in str(results[1])
    assert results[2].as_json()["pairs"][0]["reason"] == "no-efficient-witness"


def test_a_verdict_has_no_truth_value():
    with pytest.raises(TypeError, match="relation"):
        bool(compare("S", "L"))


def test_hasse_and_place():
    assert set(hasse("L", "S", "S & L", "M").edges) == {("L", "S"), ("S", "M")}
    spec = parse("secret a, b: Bool oracle A = [a] oracle AB = [a, b]")
    assert hasse(spec=spec).edges == (("A", "AB"),)
    (placement,) = place(spec, "AB").placements
    assert list(placement.just_below) == ["A"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: compare("L", "Nothing"),
        lambda: compare("L", "S", "missing.ieo"),
        lambda: compare("L", "S", reading="loose"),
        lambda: compare("L", "S", timeout=0),
        lambda: compare("L", "S", timeout=float("nan")),
        lambda: check(parse("import paper")),
    ],
)
def test_bad_input_raises_input_error(call):
    with pytest.raises(InputError):
        call()
