"""What the reader makes of each field of a certificate, and what it refuses."""

import json
import re
from fractions import Fraction

import pytest

from ieo_verify.certificate import envelope
from ieo_verify.certificate.fields import Field, Malformed
from ieo_verify.certificate.read_evidence import EvidenceReader, read_structure, read_world
from ieo_verify.certificate.read_terms import Vocabulary
from ieo_verify.core.errors import InputError
from ieo_verify.core.evidence import Lemma
from ieo_verify.core.sorts import BOOL, INT, REAL, Vector, as_written
from ieo_verify.core.terms import Role
from ieo_verify.language import parse
from ieo_verify.logic.knowledge import twin

SPEC = """const n = 2 const m = 2 const j = 2 const k = 2 const q = 2 const l = 2
sort Thing enum Hue { red, green } secret a: Real secret z: Real[n] secret plain: Real[2]
public p: Int query x: Real decoys ds: Hue fn f(Int) -> Real fn g(Bool[m]) -> Real[m]
assume forall v: Real[j]. v[0] > a or true
oracle Unused = [a / (if forall v: Real[q]. v[0] > a then p else 1)]
claim [a, {t like a | f(floor(t)) == a}, forall v: Real[l]. v[0] > a]
  <= [forall v: Real[k]. v[0] > a]"""


def field(value):
    return Field(value, "here")


def refusal(read, *arguments):
    with pytest.raises(Malformed) as raised:
        read(*arguments)
    return str(raised.value)


@pytest.mark.parametrize(
    ("method", "accepted"),
    [
        ("entries", "[{}]"),
        ("items", "[[]]"),
        ("text", "['1/2', '4/2', '1/0', '0.5']"),
        ("flag", "[True, False]"),
        ("integer", "[-1, 0, 1]"),
        ("natural", "[0, 1]"),
        ("number", "[-1, 0, 1, Fraction(1, 2), 2]"),
    ],
)
def test_a_field_has_one_type(method, accepted):
    found = []
    for value in (None, True, False, -1, 0, 1, 1.0, "1/2", "4/2", "1/0", "0.5", "\ud800", [], {}):
        try:
            found.append(getattr(field(value), method)())
        except Malformed as error:
            assert str(error).startswith("here: expected")
    assert repr(found) == accepted


def test_fields_are_exact():
    assert [each.value for each in field({"a": 1, "b": 2}).record("b", "a")] == [2, 1]
    for value in ({}, {"a": 1, "b": 2}):
        assert "exactly the keys" in refusal(field(value).record, "a")
    for count in (0, 2):
        assert "entries, found 1" in refusal(field([1]).items, count)
    assert (field(None).optional(Field.natural), field(0).optional(Field.natural)) == (None, 0)
    assert (field(1).entry_of("ab", "x"), field("a").named_in({"a": 1}, "x")) == ("b", 1)
    assert "no x" in refusal(field(2).entry_of, "ab", "x")
    assert "no x" in refusal(field("b").named_in, {"a": 1}, "x")
    field(1).confirm(1)
    for value in (2, True, 1.0):
        assert "the spec gives `1`" in refusal(field(value).confirm, 1)


def declared(role, sort="Real", name="s", copy=0, **more):
    return {"name": name, "sort": sort, "role": role, "copy": copy, **more}


def vocabulary(symbols=(), terms=()):
    return Vocabulary(parse(SPEC), field(list(symbols)), field(list(terms)))


def symbol(declaration):
    return vocabulary([declaration], [["value", "Bool", [], True]]).symbol(field(0))


def test_a_certificate_declares_only_local_symbols_and_twins():
    for role in Role:
        if role in ("secret", "public", "query", "decoy", "decoys", "random"):
            assert "only the spec" in refusal(vocabulary, [declared(role)])
        else:
            assert symbol(declared(role)).role is role
    other = twin(parse(SPEC).symbols["a"])
    assert symbol(declared("secret", name="a", copy=other.copy)) == other
    assert "only the spec" in refusal(symbol, declared("secret", name="a", copy=7))
    for name, role, sort in [("p", "public", "Int"), ("x", "query", "Real")]:
        for copy in (0, other.copy):
            assert "only the spec" in refusal(symbol, declared(role, sort, name, copy))
    assert symbol(declared("chosen", denies=0)).denies.ref is True
    words = vocabulary(["a"])
    assert words.symbol(field(0), Role.SECRET).name == "a"
    assert "has the role secret" in refusal(words.symbol, field(0), Role.BOUND)
    for name in ("a", "nothing"):
        assert "no public" in refusal(words.own, name, field(0), Role.PUBLIC)


def test_sorts():
    for text in ("Thing", "Bool[3]", "Int[1000000]", *(f"Int[{size}]" for size in "nmjkql")):
        assert as_written(symbol(declared("bound", text)).sort) == text
    assert "at most" in refusal(symbol, declared("bound", "Int[1000001]"))
    for text in ("Real[0]", "Real[other]", "Hue[2]"):
        assert "no sort" in refusal(symbol, declared("bound", text))


ROWS = [
    ["value", "Int", [], 2],
    ["value", "Real", [], "1/2"],
    ["value", "Bool", [], True],
    ["symbol", "Real", [], 0],
    ["symbol", "Hue", [], 1],
    ["value", "Thing", [], 5],
    ["abs", "Real", [1], None],
    ["+", "Real", [0, 1], None],
    ["value", "Real", [], 1],
]
SYMBOLS = ["a", "ds", "z", declared("bound", "Bool"), declared("bound"), declared("answer")]


@pytest.mark.parametrize(
    ("row", "found"),
    [
        (["value", "Hue", [], "green"], "1: Hue"),
        (["symbol", "Real[2]", [], 2], "z: Real[n]"),
        (["apply", "Real", [0], "f"], "f(2): Real"),
        (["named", "Int", [0], "n"], "named(2): Int"),
        (["forall", "Bool", [2], 4], "forall(True): Bool"),
        (["-", "Real", [3, 0], None], "-(a, 2): Real"),
    ],
)
def test_terms(row, found):
    term = vocabulary(SYMBOLS, [*ROWS, row]).term(field(len(ROWS)))
    assert f"{term}: {as_written(term.sort)}" == found


def test_a_numeral_length_is_read_as_the_function_writes_it():
    rows = [["value", "Bool", [], True], ["fill", "Bool[2]", [0], None]]
    term = vocabulary([], [*rows, ["apply", "Real[2]", [1], "g"]]).term(field(2))
    assert as_written(term.sort) == "Real[m]"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["value", "Int[1]", [], [1]], "expected a rational"),
        (["value", "Real", [], {"term": 0}], "expected a rational"),
        (["symbol", "Int", [], 0], "does not take"),
        (["forall", "Bool", [2], 0], "has the role secret"),
        (["named", "Real", [1], "n"], "gives this constant the value 2"),
        (["neg", "Real", [1], "n"], "the format gives"),
        (["neg", "Real", [len(ROWS)], None], "no earlier term"),
        (["neg", "Int", [1], None], "does not take"),
    ],
)
def test_bad_terms(row, cause):
    assert cause in refusal(vocabulary, SYMBOLS, [*ROWS, row])


def test_a_term_must_fit_its_place():
    words = vocabulary(SYMBOLS, ROWS)
    assert words.term(field(0), REAL).ref == 2
    assert "sort Int" in refusal(words.term, field(1), INT)
    assert "not one value" in refusal(words.term, field(4))
    first, second = words.lemmas(field([["one", [], [0]], ["two", [0], []]]))
    assert (first.terms[0].ref, second) == (2, Lemma("two", (first,), ()))
    assert "no earlier lemma" in refusal(words.lemmas, field([["self", [0], []]]))


def test_values():
    words = vocabulary(SYMBOLS, ROWS)
    thing = words.spec.sorts["Thing"]

    def value(data, sort, **sizes):
        return words.value(field(data), sort, sizes)

    assert value([1, "1/2"], Vector(REAL, 2)) == (1, Fraction(1, 2))
    assert value({"term": 7}, REAL) == Fraction(5, 2)
    assert [value(0, thing), value(2, thing, Thing=3), value(-9, thing, Thing=None)] == [0, 2, -9]
    for data in (-1, 1):
        assert "from 0 to 0" in refusal(value, data, thing)
    for data, sort in [(1, BOOL), (True, INT), ("1/2", INT), ({"term": 0}, INT), (True, REAL)]:
        assert "expected" in refusal(value, data, sort)
    for position in (3, 6):
        assert "made of fractions" in refusal(value, {"term": position}, REAL)


def structure(**changes):
    return {"sizes": {}, "functions": {}, "publics": {}} | changes


def table(*rows, otherwise=None):
    return {"f": {"rows": list(rows), "otherwise": otherwise}}


def test_structures_and_worlds():
    words = vocabulary(SYMBOLS, ROWS)
    data = structure(sizes={"Thing": 1}, functions=table([1, 2], otherwise=1), publics={"p": 3})
    found, spec = read_structure(words, field(data)), words.spec
    assert (found.sizes, found.publics) == ({"Thing": 1}, {spec.symbols["p"]: 3})
    assert found.tables[spec.functions["f"]].rows == {(1,): 2}
    world = read_world(words, field({"a": 1, "ds": ["green"]}), found)
    assert world == {spec.symbols["a"]: 1, spec.symbols["ds"]: (1,)}
    assert "of this name" in refusal(read_world, words, field({"p": 1}), found)
    for change, cause in [
        ({"sizes": {"Hue": 2}}, "no uninterpreted sort"),
        ({"sizes": {"Thing": 0}}, "no sort is empty"),
        ({"functions": table([1, 2], [1, 3])}, "earlier row"),
        ({"functions": table(otherwise=2)}, "sort Real"),
        ({"publics": {"a": 1}}, "no public"),
    ]:
        assert cause in refusal(read_structure, words, field(structure(**change)))


def test_evidence_names_members_of_the_right_side():
    words = vocabulary(SYMBOLS, ROWS)
    [claim] = words.spec.claims
    low, high = claim.left.shape, claim.right.shape
    read = EvidenceReader(words, low, high)

    def plan(member=1, **changes):
        step = {"member": member, "values": [], "test": None, "unknowns": [], "fits": 2}
        answer = {"symbol": 5, "part": 0, "member": 0, "query": {"x": 1}, "exposed": None}
        steps = [step | {"exposed": []} | changes]
        data = [{"part": 0, "share": None, "answers": [answer], "steps": steps}]
        return read.witness(field(data)).plans[0]

    found = plan(exposed=[0])
    assert (found.answers[0].member, found.steps[0].member) == (high.items[0], low.items[1])
    assert found.steps[0].exposed == (words.term(field(0)),)
    assert [plan(exposed=each).steps[0].exposed for each in ([], [None])] == [(), (None,)]
    assert "sort Real" in refusal(lambda: plan(exposed=[2]))
    assert "expected 1 entries" in refusal(lambda: plan(exposed=[0, 0]))
    assert "expected 0 entries" in refusal(lambda: plan(0, exposed=[0]))

    data = {"structure": structure(), "actual": {"a": 1}, "other": {"a": 2}, "query": {"x": 3}}
    data |= {"member": 0, "outsider": True}
    assert "only rules 1a and 1b" in refusal(read.counterexample, field(data))
    rule = {"rule": "1a", "low": 1, "high": 1, "holds": False, "children": [], "witness": None}
    root = rule | {"low": 0, "high": 0, "children": [0], "counterexample": None}
    tree = read.rules(field([rule | {"counterexample": data}, root, root]))
    [leaf] = tree.children
    assert (tree.low, tree.high, leaf.low, leaf.high) == (low, high, low.items[0], high.items[0])
    found = leaf.counterexample
    values = [*found.actual.values(), *found.other.values(), *found.query.values()]
    assert (values, found.outsider) == ([1, 2, 3], True)
    assert read.rules(field([rule | {"counterexample": None}, root])).low is low
    assert "at least one rule" in refusal(read.rules, field([]))


def envelope_of(**changes):
    return json.dumps({"format": "ieo-certificate", "version": 1, "runs": [7]} | changes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[]", "not a certificate"),
        (envelope_of(format="other"), "not a certificate"),
        *((envelope_of(version=each), "of version") for each in (0, 3, True)),
        (envelope_of(runs=[]), "nothing to check"),
        (envelope_of(more=1), "exactly the keys"),
        ('{"a": 1, "a": 1}', "same key twice"),
        ("{\n?", ":2:1: not JSON"),
        ("\udc80", "not Unicode"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("1" * 10_000, "too many digits", id="long"),
    ],
)
def test_what_is_no_certificate(tmp_path, content, cause):
    (tmp_path / "c").write_bytes(content.encode(errors="surrogateescape"))
    with pytest.raises(InputError, match=re.escape(cause)):
        envelope.opened(tmp_path / "c")


def test_opening(tmp_path, monkeypatch):
    path = tmp_path / "c"
    monkeypatch.setattr(envelope, "MAX_BYTES", len(envelope_of()))
    for version in (1, 2):
        path.write_text(envelope_of(version=version))
        assert envelope.opened(path) == (version, [Field(7, "runs[0]")])
    path.write_text(envelope_of() + " ")
    causes = {path: "larger", tmp_path: "regular", tmp_path / "no": "No such", "\0": "not a valid"}
    for place, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            envelope.opened(place)


def test_the_stored_texts_are_exactly_the_spec():
    def stored(text, settings=None, **others):
        texts = {"a.ieo": text} | {name.replace("_", "."): each for name, each in others.items()}
        return envelope.stored_spec(field("a.ieo"), field(texts), field(settings or {}))

    spec, notes = stored("const n = 1 claim [] <= []", {"n": "1/2"})
    assert (spec.constants, notes) == ({"n": Fraction(1, 2)}, ())
    assert "no claim" in refusal(stored, "const n = 1")
    assert "does not import" in refusal(lambda: stored("claim [] <= []", b_ieo=""))
