"""Small specs for the tests of the language."""

from pathlib import Path

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.language import parse

CASES = Path(__file__).parent.parent / "cases"

# All on line 1, so that what a test adds starts on line 2.
PRELUDE = (
    "const n = 3 sort Thing enum Colour { red, green } secret a, b, c: Real secret i, j: Int "
    "secret p, q, r: Bool secret v, w: Real[n] secret s: Thing query u: Real decoy d: Real "
    "decoys ds: Real fn f(Real) -> Real fn g(Real[n]) -> Real fn near(Real, Real) -> Bool\n"
)


def spec(text):
    return parse(PRELUDE + text)


def shape(text):
    return spec(f"oracle O = {text}").oracles["O"].shape


def term(text):
    return shape(text).term


def errors(text, prelude=PRELUDE):
    with pytest.raises(InputError) as raised:
        parse(prelude + text)
    return raised.value.diagnostics


def pointed_at(diagnostic):
    span = diagnostic.span
    return span.source[span.column - 1 :][: span.width]
