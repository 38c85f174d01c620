"""`state` and `next`: what they declare, and the errors for what they cannot."""

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.core.terms import Role
from ieo_verify.language import load, show
from tests.language.specs import errors, pointed_at, spec

COUNTER = "state k: Int = 0 next k = k + 1\n"


def test_a_cell_has_keys_a_start_and_a_next():
    loaded = spec("state seen(u, f(u)): Real = a\nnext seen = seen + u")
    [cell] = loaded.cells.values()
    assert cell.symbol is loaded.symbols["seen"] and cell.symbol.role is Role.CELL
    assert list(map(show, cell.terms)) == ["u", "f(u)", "a", "seen + u"]


def test_a_number_fills_a_vector():
    [cell] = spec("state total: Real[n] = 0 next total = total + v").cells.values()
    assert cell.initial.sort.length == 3


def test_a_next_may_read_a_later_cell():
    loaded = spec("state k: Int = 0 state m: Int = 1 next k = m next m = k")
    assert [show(cell.next) for cell in loaded.cells.values()] == ["m", "k"]


def test_the_words_are_still_names():
    assert {"state", "next"} <= set(spec("secret state, next: Int " + COUNTER).symbols)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("state k: Int = 0", "k", "has no `next`"),
        (COUNTER + "next k = 0", "k", "two `next`s"),
        ("next a = 1", "a", "a `secret`, not a cell"),
        ("next f = 1", "f", "a function, not a cell"),
        ("next k = 1 state k: Int = 0 next k = 1", "k", "before it is declared"),
        ("state k: Int = 0 next k = 0.5", "0.5", "holds an Int"),
        ("state k: Bool = 0", "0", "holds a Bool"),
        ("state k: Real = u", "u", "not from the query `u`"),
        (COUNTER + "state m: Int = k", "k", "not from the cell `k`"),
        ("random e: Bool ~ bernoulli(0.5) state m: Bool = e", "e", "not from the draw `e`"),
        ("state k(a): Int = 0", "a", "queries and public values"),
        (COUNTER + "state m(k): Int = 0", "k", "queries and public values"),
        (COUNTER + "assume k >= 0", "k >= 0", "cannot stand in `assume`"),
        (COUNTER + "oracle O = {k, i}", "{k, i}", "cannot stand in an unordered set"),
        (COUNTER + "claim [k] <= [a] under literal", "literal", "no rules for"),
        (COUNTER + "oracle O = ([k] & [a]) limit 2", "[k] & [a]", "cells of its own"),
        (COUNTER + "oracle O = [[k] & [a], b]", "[k] & [a]", "cells of its own"),
        ("state k: Real = 0 next k = v[3]", "v[3]", "range"),
    ],
)
def test_an_error_names_its_place_and_cause(text, place, cause):
    [error] = errors(text)
    assert place in pointed_at(error) and cause in error.message and error.hint


def test_a_next_that_cannot_be_read_is_one_error():
    assert len(errors("state k: Int = 0\nnext k = k +")) == 1


def test_a_file_cannot_leave_a_next_to_its_importer(tmp_path):
    (tmp_path / "cell.ieo").write_text("state k: Int = 0")
    (tmp_path / "main.ieo").write_text('import "cell.ieo" next k = 1')
    with pytest.raises(InputError, match="has no `next`"):
        load(tmp_path / "main.ieo")
