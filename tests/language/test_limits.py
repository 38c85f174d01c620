"""Large specs load, and those past a limit are refused. benchmarks/long_specs.py times them."""

import subprocess
import sys

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.core.terms import subterms
from ieo_verify.language import limits, load, parse, parse_side, show_shape
from tests.language.specs import PRELUDE, errors, spec
from tests.language.writing import show_spec


def chain(first, step, last, length):
    steps = (step.format(n=n, m=n - 1) for n in range(1, length + 1))
    return "\n".join([first, *steps, last.format(n=length)])


@pytest.mark.parametrize(
    ("first", "step", "last"),
    [
        ("def z0 = 1 / a", "def z{n} = z{m} * z{m}", "oracle O = z{n}"),
        ("def z0 = 3", "def z{n} = z{m} * z{m}", "oracle O = a / z{n}"),
        ("def z0 = 1 / a", "def z{n} = if u > {n} then z{m} else -z{m}", "oracle O = z{n}"),
        (
            "def z0(t: Real) = 1 / t",
            "def z{n}(t{n}: Real) = z{m}(t{n}) + z{m}(t{n})",
            "oracle O = z{n}(a)",
        ),
        ("oracle O0 = 1 / a", "oracle O{n} = [O{m}, O{m}]", "oracle O = O{n} limit 1"),
        ("oracle O0 = 1 / a limit 1", "oracle O{n} = O{m} & O{m}", "oracle O = O{n} & a"),
    ],
)
def test_eighty_doublings(first, step, last):
    found = spec(chain(first, step, last, 80))
    shape = found.oracles["O"].shape
    [condition] = found.conditions
    assert len(list(subterms(condition.formula))) < 1000
    assert len(show_shape(shape, found)) < 20
    assert show_shape(shape).endswith("…")
    assert parse(show_spec(found)) == found
    assert parse_side(found, "O")[0].shape is shape


@pytest.mark.parametrize(
    ("first", "step", "last", "length"),
    [
        ("def z0 = 1 / a", "def z{n} = z{m} + 1", "oracle O = z{n}", 10_000),
        ("oracle O0 = a", "oracle O{n} = O{m} & b", "oracle O = O{n} limit 1", 2_000),
        ("oracle O = a", "+ {n}", "", 10_000),
        ("oracle O = a", "- {n}", "", 2_000),
        ("oracle O = a", "& {n}", "", 2_000),
        ("oracle O = p", "and a > {n}", "and 1 / b > 0", 2_000),
        ("oracle O =", "if i == {n} then a else", "b", 2_000),
    ],
)
def test_length_is_not_depth(first, step, last, length):
    found = spec(chain(first, step, last, length))
    assert len(show_shape(found.oracles["O"].shape)) <= limits.SHOWN_CHARACTERS
    assert len(show_spec(found)) > 4 * length


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("(", ")"), ("[", "]"), ("abs(", ")"), ("-", ""), ("(1 + ", ")"), ("if p then ", " else b")],
)
def test_nesting(opening, closing):
    def nested(depth):
        return f"oracle O = {opening * depth}a{closing * depth}"

    assert "O" in spec(nested(limits.NESTING)).oracles
    [error] = errors(nested(2_000))
    assert "limit of 200 levels" in error.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (chain("def z0(t: Real) = t + 1", "def z{n}(t: Real) = z{m}(z{m}(t))", "", 80), "expanded"),
        (
            chain("def z0 = p", "def z{n} = forall t: Bool. t or z{m}", "", 300),
            "`forall` is nested",
        ),
        (chain("const k0 = 3", "const k{n} = k{m} * k{m}", "", 80), "1,000 digits"),
        (chain("diagram { a", ", [{n}]", "}}", 300), "300 nodes"),
        ("oracle O = " + "9" * 5000, "1,000 digits"),
        ("oracle O = 1e999999999", "1,000 digits"),
        ("oracle O = 1e-999999999", "1,000 digits"),
        ("secret k: Real[1000001]", "1,000,000 entries"),
    ],
    ids=lambda text: text[:24],
)
def test_refusals(text, cause):
    [error] = errors(text)
    assert cause in error.message


@pytest.mark.parametrize("limit", ["TOKENS", "VARIABLES"])
def test_counted_limits(monkeypatch, limit):
    text = chain("def z0 = a", "secret s{n}: Real def z{n} = z{m} + s{n}", "", 100)
    monkeypatch.setattr(limits, limit, 1000)
    [error] = errors(text)
    assert "than the limit" in error.message


def test_imports_nest_to_the_limit_and_leave_room_for_expressions(tmp_path):
    for n in range(limits.IMPORT_DEPTH + 1):
        (tmp_path / f"{n + 1}.ieo").write_text(f'import "{n}.ieo"')
    (tmp_path / "0.ieo").write_text("oracle O = " + "abs(" * 200 + "1" + ")" * 200)
    assert "O" in load(tmp_path / f"{limits.IMPORT_DEPTH}.ieo").oracles
    with pytest.raises(InputError, match="imports are nested deeper"):
        load(tmp_path / f"{limits.IMPORT_DEPTH + 1}.ieo")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_refusals_fit_under_a_cap_on_memory_and_time(tmp_path):
    with open(tmp_path / "huge.ieo", "wb") as file:
        file.truncate(2**31)
    doubling = chain("def z0(t: Real) = t + 1", "def z{n}(t: Real) = z{m}(z{m}(t))", "", 80)
    (tmp_path / "doubling.ieo").write_text(doubling)
    (tmp_path / "deep.ieo").write_text(PRELUDE + "oracle O = " + "[" * 50_000)
    (tmp_path / "wide.ieo").write_text("secret k: Real[1e12]")
    script = """if True:
        import resource, sys
        resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        from ieo_verify.core.errors import InputError
        from ieo_verify.language import load
        for path in sys.argv[1:]:
            try:
                load(path)
            except InputError as error:
                print(error.diagnostics[0].message)
    """
    command = [sys.executable, "-c", script, *tmp_path.iterdir()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert ["than the limit" in line for line in lines] == [True] * 4
