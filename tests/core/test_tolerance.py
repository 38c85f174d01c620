"""`within`, from the text of a claim to the gate and the output."""

from dataclasses import replace
from fractions import Fraction

import pytest

from ieo_verify import InputError, check, compare, parse
from ieo_verify.core.shapes import members
from ieo_verify.core.tolerance import Tolerance, approximated, error_of
from ieo_verify.kernel.errors import Rejected
from ieo_verify.logic.certify import Unshown
from tests.trust.notation import (
    SPEC,
    answer,
    assuming,
    counterexample,
    shape,
    step,
    unknown,
    witness,
)
from tests.trust.solving import gate_for

ROUNDED = "secret p: Real\nconst eps = 0.5\noracle Floor = [floor(p)]\n"


def near(text, error):
    return approximated(shape(text), Tolerance(Fraction(error), error))


def about(evidence, low):
    return replace(evidence, member=members(low)[0])


def test_only_secret_real_elements_become_approximate():
    low = near("[a, z, n, bit, {a}, x] & [f(a + x)] limit 2", "1")
    assert list(map(error_of, members(low))) == [1, 1, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("text", "secret", "apart", "touching"),
    [("[a]", "a", Fraction(-201, 100), -2), ("[z]", "z", (0, 3, 0), (2, -2, 2))],
)
def test_two_worlds_must_differ_by_more_than_twice_the_error(text, secret, apart, touching):
    low, gate = near(text, "1"), gate_for(SPEC)
    worlds = [about(counterexample(secret, {}, {secret: v}), low) for v in (apart, touching)]
    assert gate.certify(low, shape("[]"), worlds[0]).scope.within.error == 1
    with pytest.raises(Rejected, match="Low does not rule"):
        gate.certify(low, shape("[]"), worlds[1])


def test_a_value_must_be_within_the_error_itself():
    def certified(error):
        low = near("[a]", error)
        proof = witness(answer("got", "a + b"), about(step("a", "got"), low))
        return gate_for(assuming("0 <= b and b <= 1")).certify(low, shape("[a + b]"), proof)

    assert certified("1").verdict == "proved"
    with pytest.raises(Unshown):
        certified("0.99")


@pytest.mark.parametrize(
    ("error", "value", "holds"),
    [
        ("0.5", "some", True),
        ("0.49", "some", False),
        ("0.5", "0", False),
        ("0.5", "some / 2", False),
    ],
)
def test_a_middle_is_of_a_short_range_that_holds_the_truth(error, value, holds):
    low, fits = near("[a]", error), "0 <= some and some <= 1"
    solved = step("a", value, unknowns=[unknown("some", "a")], fits=fits)
    proof = witness(replace(about(solved, low), middle=True))
    gate = gate_for(assuming("0 <= a and a <= 1"))
    if holds:
        assert gate.certify(low, shape("[]"), proof).verdict == "proved"
    else:
        with pytest.raises(Unshown):
            gate.certify(low, shape("[]"), proof)


def test_a_middle_inverts_no_function_and_needs_an_approximate_member():
    low = near("[f(a)]", "1")
    solved = replace(step("f(a)", "f(some)", unknowns=[unknown("some", "a")]), middle=True)
    with pytest.raises(Rejected, match="invert a function"):
        gate_for(SPEC).certify(low, shape("[]"), witness(about(solved, low)))
    with pytest.raises(Rejected, match="no middle"):
        gate_for(SPEC).certify(shape("[f(a)]"), shape("[]"), witness(solved))


def test_the_higher_side_is_never_approximate():
    high = near("[a]", "1")
    proof = witness(about(answer("got", "a"), high), step("a", "got"))
    with pytest.raises(Rejected, match="only the lower side"):
        gate_for(SPEC).certify(shape("[a]"), high, proof)


def test_the_scope_names_the_error_and_its_constants():
    [result] = check(parse(ROUNDED + "claim [p] <= Floor within eps"))
    scope = result.as_json()["pairs"][0]["scope"]
    assert (scope["within"], scope["constants"]) == ("0.5", {"eps": "0.5"})
    assert "[p] <= Floor within eps" in str(result)
    assert "scope: knowledge reading; within 0.5; eps = 0.5" in str(result)


@pytest.mark.parametrize(
    ("within", "relation"),
    [(None, "above"), (0.49, "above"), (0.5, "equivalent"), ("1/2", "equivalent")],
)
def test_compare_takes_it(within, relation):
    assert compare("[p]", "Floor", parse(ROUNDED), within=within).relation == relation


def test_the_command_takes_it(ieo, write):
    run = ieo("compare", "[p]", "Floor", "--spec", write(ROUNDED), "--within", "4e-1")
    assert run.out.startswith("[p] is strictly above Floor within 0.4.")
    assert "They differ by more than 0.8, so nothing is within 0.4 of both." in run.out


@pytest.mark.parametrize("within", ["-1", "nan", "tiny", "1/0", "", True])
def test_a_bad_amount_is_refused(within):
    with pytest.raises(InputError, match="`within` is a number, 0 or more"):
        compare("[p]", "Floor", parse(ROUNDED), within=within)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("claim [p] <= Floor within -1", "an error is 0 or more"),
        ("claim [p] <= Floor within p", "is a constant number"),
        ("claim [p] <= Floor within", "expected a number after `within`"),
        ("claim [p] <= Floor withn 1", "did you mean `within`"),
        ("claim [p] within 1 <= Floor", "`within` stands once in a claim"),
        ("diagram { [p] < Floor within 1 }", "`within` stands once in a claim"),
    ],
)
def test_a_mistake_is_named(line, message):
    with pytest.raises(InputError, match=message):
        parse(ROUNDED + line)
