"""The grammar file, and the parser's stored tables."""

import lark
import pytest

from ieo_verify.language.reading import libraries, parsing, store, tables
from ieo_verify.language.reading.syntax import KEYWORDS
from tests.language.specs import CASES


def words(parser):
    return [token.type for token in parser.lex("sort A")]


def test_the_grammar_stands_alone():
    parser = lark.Lark(store.grammar_file().read_text(encoding="utf-8"), parser="lalr")
    assert len(list(parser.parse((CASES / "paper.ieo").read_text()).find_data("diagram"))) == 4
    words = {t.pattern.value for t in parser.terminals if t.pattern.value.isalpha()}
    assert words == KEYWORDS | {"within", "with", "error", "random", "state", "next"}


def test_tables_go_to_the_first_place_that_takes_them(tmp_path, monkeypatch):
    (tmp_path / "blocked").write_text("")
    places = [tmp_path / "blocked" / "tables", tmp_path / "cache" / "tables"]
    tables.stored_parser(places)
    monkeypatch.setattr(lark.Lark, "__init__", lambda *_, **__: pytest.fail("built again"))
    assert words(tables.stored_parser(places)) == ["SORT", "NAME"]


def test_damaged_or_stale_tables_are_never_unpickled(tmp_path, monkeypatch):
    place = tmp_path / "tables"
    tables.stored_parser([place])
    monkeypatch.setattr(lark.Lark, "load", lambda _: pytest.fail("unpickled"))
    place.write_bytes(place.read_bytes()[:-1])
    assert words(tables.stored_parser([place])) == ["SORT", "NAME"]
    monkeypatch.setattr(lark, "__version__", "0")
    assert words(tables.stored_parser([place])) == ["SORT", "NAME"]


def test_a_stored_library_serves_only_for_its_very_text(tmp_path, monkeypatch):
    def declared(text):
        found = libraries.stored_statements(text, "own.ieo", [tmp_path / "own"])
        return [(name.word, each.span(name).line) for each in found for name in each.declared]

    assert declared("sort A") == [("A", 1)]
    assert declared("\nsort B") == [("B", 2)]
    monkeypatch.setattr(parsing, "parse_statements", lambda _: pytest.fail("parsed again"))
    assert declared("\nsort B") == [("B", 2)]
