"""Which terms are instances of a pattern."""

import pytest

from ieo_verify.core.matching import match
from tests.language.specs import term


@pytest.mark.parametrize(
    ("pattern", "text", "value"),
    [
        ("u + u", "a + a", "a"),
        ("u + u", "i + i", "i"),
        ("u + u", "a + b", None),
        ("u + u", "a + a + a", None),
        ("u + u", "a - a", None),
        ("u + b", "a + c", None),
        ("u + b", "u + b", "u"),
        ("u * 2", "v * 2", None),
        ("f(u)", "f(f(u))", "f(u)"),
        ("forall t: Real. t < u", "forall k: Real. k < a", "a"),
        ("forall t: Real. t + 1 < u", "forall k: Real. k + 2 < a", None),
        ("forall t: Real. t < u", "forall k: Int. k < a", None),
        ("forall t: Real. t < u", "forall t: Real. t < t + 1", None),
        ("forall t: Real. t < u", "forall t: Real. b < t", None),
        ("u > 0 and forall t, k: Real. t < k + u", "a > 0 and forall k, t: Real. k < t + a", "a"),
        ("u > 0 and forall t, k: Real. t < k + u", "a > 0 and forall k, t: Real. t < k + a", None),
    ],
)
def test_instances(pattern, text, value):
    u = term("u").ref
    assert match(term(pattern), term(text), {u}) == (value and {u: term(value)})


def test_a_real_is_no_value_for_an_int():
    assert match(term("i"), term("a"), {term("i").ref}) is None
