"""No input gives anything but a spec or an InputError. `--hypothesis-profile=long` tries more."""

import re

from hypothesis import given
from hypothesis import strategies as st

from ieo_verify.core.errors import InputError
from ieo_verify.language import parse, parse_side
from ieo_verify.language.checking.scope import RESERVED
from ieo_verify.language.reading.syntax import KEYWORDS
from ieo_verify.language.reading.text import decode
from tests.language.specs import PRELUDE, spec
from tests.language.writing import show_spec

SAMPLE = re.findall(
    r'"[^"]*"|[\w.]+|[<=!|>-]+|\S|\n',
    """const k = 2 * n
    enum E { one, two }
    public e, e2: Real[k]
    hard fn h(E, Real[n]) -> Int
    def z(t: Real, m: Int) = if t > 0 and m < n then v[m] / t else - log(abs(t) + 1)
    assume forall t: Real . not near(t, d) implies p or q
    oracle O = [z(a, 1), {h(one, 0), i}, {t like a | f(t) == f(a)}, rank(v, 2), u] limit k & s
    claim "c": [max(v, w)] <= O & [v] under literal by [v]
    diagram "d" { O < (O & b), {a, ds} }""",
)
WORDS = sorted({*SAMPLE, *KEYWORDS, *RESERVED, *'⊑⋢−′“”"#\0\\$', "!<=", "||", "1e9", "argsort"})
SPEC = spec("oracle O = [a, u]")


def assert_located(error, text):
    assert error.diagnostics
    for each in error.diagnostics:
        assert str(each)
        if each.span:
            assert 1 <= each.span.line <= len(text.splitlines()) + 1
            assert 1 <= each.span.column <= len(each.span.source) + 1
            assert each.hint


def test_the_sample_is_sound():
    assert len(spec(" ".join(SAMPLE)).claims) == 2


@given(st.randoms(use_true_random=True))
def test_damaged_specs(random):
    for _ in range(8):
        words = list(SAMPLE)
        for _ in range(random.choice([1, 1, 2, 5])):
            at = random.randrange(len(words))
            words[at : at + random.randrange(3)] = random.choices(WORDS, k=random.randrange(2))
        text = PRELUDE + " ".join(words)
        try:
            found = parse(text)
        except InputError as error:
            assert_located(error, text)
        else:
            assert parse(show_spec(found)) == found


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=12).map(" ".join))
def test_any_words(text):
    for read in (parse, lambda text: parse_side(SPEC, text)):
        try:
            read(text)
        except InputError as error:
            assert_located(error, text)


@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0"]), st.binary(max_size=40))
def test_any_bytes(mark, data):
    try:
        parse(decode(mark + data, "f"))
    except InputError as error:
        assert error.diagnostics[0].span.line >= 1
