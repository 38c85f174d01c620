"""What worked with the first release still does."""

import re

import pytest

import ieo_verify
from ieo_verify import InputError, parse
from ieo_verify.language.builtins import NAMES
from tests.release.behaviour import COMMANDS, ROOT, SPECS, keys, released, verdicts

RELEASE = released()


@pytest.mark.parametrize("spec", SPECS)
def test_each_verdict_stands_and_is_as_general(ieo, spec):
    now = verdicts(ieo, spec)
    assert now.keys() >= RELEASE["verdicts"][spec].keys()
    for claim, pairs in RELEASE["verdicts"][spec].items():
        for then, found in zip(pairs.split(), now[claim].split(), strict=True):
            assert then == "u" or set(found.split("/")) >= set(then.split("/")), claim


@pytest.mark.parametrize("command", COMMANDS)
def test_no_json_key_is_gone(ieo, command):
    assert set(keys(ieo, command)) >= set(RELEASE["keys"][command])


def is_reserved(word):
    try:
        parse(f"secret {word}: Real\nclaim [{word}] <= [{word}]")
    except InputError:
        return True
    return False


def test_no_new_word_is_reserved():
    grammar = (ROOT / "grammar/ieo.lark").read_text(encoding="utf-8")
    likely = "round exp state next random within with error sigmoid vector fill cast mean dot"
    words = {*re.findall(r"[A-Za-z_]+", grammar), *NAMES, *likely.split()}
    assert set(filter(is_reserved, words | set(RELEASE["reserved"]))) == set(RELEASE["reserved"])


@pytest.mark.parametrize("library", ["paper", "catalog"])
def test_no_name_joins_a_released_library(library):
    spec = parse(f"import {library}")
    tables = spec.constants, spec.sorts, spec.symbols, spec.functions, spec.definitions
    assert sorted(set(spec.oracles).union(*tables)) == RELEASE["libraries"][library]


def test_no_public_name_is_gone():
    assert all(hasattr(ieo_verify, name) for name in RELEASE["public"])


def test_a_certificate_whose_spec_declares_likely_words_is_valid(ieo):
    run = ieo("recheck", ROOT / "tests/release/own_words.json", "--json")
    assert (run.code, [c["status"] for c in run.json["runs"][0]["checks"]]) == (0, ["holds"] * 5)


def test_a_spec_that_declares_likely_words_keeps_its_meaning():
    assert all(ieo_verify.check(ROOT / "tests/release/own_words.ieo"))
