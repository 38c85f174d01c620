"""Files as people save them, imports, and loading again from a record."""

import json
import os
import shutil

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.language import Sources, load, parse
from tests.language.specs import CASES

CLEAN = """# θ is secret
secret θ, é, D', D'': Real
fn flip(Real) -> Real
oracle O = [floor(θ * 2) - 1e-2, flip(D'), D'' != é, θ >= 0]
claim "a name": O <= [θ, é]
claim [D'] !<= O
claim O || [D'']
"""


def write(folder, **files):
    for name, text in files.items():
        path = folder / (name.replace("__", "/") + ".ieo")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return folder / (next(iter(files)) + ".ieo")


def assert_clean(path):
    found, clean = load(path), parse(CLEAN)
    assert found == clean
    assert [claim.span.line for claim in found.claims] == [5, 6, 7]
    assert found.oracles["O"].definition == clean.oracles["O"].definition


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n", "\u2028"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_encodings_and_line_ends(tmp_path, encoding, end):
    (tmp_path / "a.ieo").write_bytes(CLEAN.replace("\n", end).encode(encoding))
    assert_clean(tmp_path / "a.ieo")


@pytest.mark.parametrize(
    ("plain", "pasted"),
    [
        *((" ", space) for space in ("\t", "\xa0", "\u202f", "\u3000", " \u200b", "\f")),
        *(("'", prime) for prime in ("′", "’", "ʼ", " ′")),
        *((" <=", sign) for sign in (" ≤", " ⊑", " ⊏")),
        *(("!<=", sign) for sign in ("⋢", "⊑\u0338", "\u0338⊑", "⊏\u0338")),
        *(('"a name"', name) for name in ("“a name”", "„a name“", '"a name”', '"a\xa0name"')),
        *(("''", "″"), ("-", "−"), ("-", "–"), ("->", "→"), ("*", "×"), (">=", "≥")),
        *(("!=", "≠"), ("||", "∥"), ("fl", "ﬂ"), ("é]", "e\u0301]")),
    ],
)
def test_pasted_text(tmp_path, plain, pasted):
    assert plain in CLEAN
    assert_clean(write(tmp_path, a=CLEAN.replace(plain, pasted)))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("sort A\r\n# café".encode("latin-1"), "a.ieo:2:6: this is not UTF-8 text: byte 0xE9"),
        ("sort A".encode("utf-16")[:-1], "a.ieo:1:6: this is not UTF-16 text"),
        (b"sort A\nsort B\0\nsort C", "a.ieo:2:7: a NUL byte"),
    ],
)
def test_what_is_not_text_is_named(tmp_path, data, cause):
    (tmp_path / "a.ieo").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "a.ieo")


def test_what_is_not_a_file_is_refused_without_reading(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    causes = {
        "pipe": "pipe",
        "": "a folder",
        "none": "no such",
        "loop": "links",
        "\0": "not a valid",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load(tmp_path / name)
        with pytest.raises(InputError, match=f":1:8: cannot import .*{cause}"):
            parse(f'import "{tmp_path / name}"')


@pytest.fixture
def diamond(tmp_path):
    main = write(
        tmp_path,
        main='import "sub\\left.ieo" import "./base.ieo" import "link.ieo" '
        "import paper claim B < M",
        sub__left='import "../base.ieo" import catalog oracle Left = [k] claim Left < Left',
        base="const size = 2 secret k: Real[size] assume k[0] > 0 oracle B = [k]",
    )
    (tmp_path / "link.ieo").symlink_to("base.ieo")
    return main


def test_imports_bring_all_but_claims_once(diamond):
    found = load(diamond, {"size": 4})
    assert [claim.title for claim in found.claims] == ["B < M"]
    assert [each.text for each in found.assumptions].count("k[0] > 0") == 1
    assert found.symbols["k"].sort.length == 4
    assert found.oracles["B"].span.file == str(diamond.with_name("base.ieo"))
    assert found.oracles["M"].span.file == "paper.ieo"


def test_a_record_loads_again_without_the_disk(diamond, tmp_path):
    sources = Sources()
    found = load(diamond, sources=sources)
    record = json.loads(json.dumps(sources.texts))
    assert set(record) == {
        "main.ieo",
        "sub/left.ieo",
        "base.ieo",
        "link.ieo",
        "<paper>",
        "<catalog>",
    }
    with pytest.raises(InputError, match="not among the recorded files"):
        load(diamond, sources=Sources({k: v for k, v in record.items() if k != "base.ieo"}))
    shutil.rmtree(tmp_path)
    assert load("main.ieo", sources=Sources(record)) == found


def test_a_cycle_is_spelt_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, a='import "b.ieo"', b='import "c.ieo"', c='import "b.ieo"')
    with pytest.raises(InputError, match=r"c.ieo:1:8: .*: b.ieo -> c.ieo -> b.ieo"):
        load("a.ieo")


def test_a_clash_with_a_library_is_shown_in_the_users_file():
    for text in ("sort Input\nimport paper", f'import "{CASES / "paper.ieo"}"\nimport catalog'):
        with pytest.raises(InputError, match="drop the import") as raised:
            parse(text)
        [error] = raised.value.diagnostics
        assert error.span.file != "paper.ieo"


def test_a_file_named_like_a_library_is_told_apart_from_it():
    found = parse("import paper oracle Mine = S", "paper.ieo")
    assert [o.name for o in found.oracles.values() if o.span.file == found.file] == ["Mine"]


def test_a_bad_byte_after_a_mark_is_placed(tmp_path):
    (tmp_path / "a.ieo").write_bytes("sort A\n# é".encode("utf-8-sig") + b"\xff")
    with pytest.raises(InputError, match=r"a\.ieo:2:4: this is not UTF-8 text: byte 0xFF"):
        load(tmp_path / "a.ieo")
