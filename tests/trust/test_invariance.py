"""Verdicts follow from what a spec means, not from how it is written; and they form an order."""

import re
from dataclasses import replace
from itertools import permutations

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ieo_verify.core.shapes import NOTHING, Both
from ieo_verify.core.spec import Reading
from ieo_verify.language import parse
from ieo_verify.prover import Prover
from tests.trust.brute_force import Truth, members
from tests.trust.finite_specs import FUNCTIONS, SYMBOLS, finite_spec, replaced, term_text

randoms = st.randoms(use_true_random=True)
fewer = settings(max_examples=settings.default.max_examples // 5)


def consistent_spec(random, **options):
    finite = finite_spec(random, **options)
    assume(Truth(finite).consistent)
    return finite


def verdicts(text):
    spec = parse(text)
    prover, names = Prover(spec), sorted(spec.oracles)
    return {
        (low, high, reading): prover.decide(*shapes, reading).verdict
        for low, high in permutations(names, 2)
        for shapes in [(spec.oracles[low].shape, spec.oracles[high].shape)]
        for reading in Reading
    }


def renamed(text, random):
    old = [*SYMBOLS, *FUNCTIONS, "Hue", "red", "green", "blue", "u", "v"]
    # Words of SMT-LIB and the names that evidence uses are the likeliest to clash.
    awkward = ["ite", "Array", "distinct", "i", "θ", "a'", "a''", "select", "div", "exp", "let"]
    new = dict(zip(old, random.sample(old + awkward, len(old)), strict=True))
    return re.sub(r"\w+", lambda word: new.get(word[0], word[0]), text)


def shuffled(shape, random):
    def mixed(items):
        return tuple(random.sample(items, len(items)))

    match shape:
        case ("ordered" | "&" as kind, *items):
            return (kind, *mixed([shuffled(item, random) for item in items]))
        case ("limit", inner, queries):
            return ("limit", shuffled(inner, random), queries)
        case ("listed", truths, decoys):
            return ("listed", mixed(truths), mixed(decoys))
    return shape


def with_defs(finite):
    """The spec with a `def` for each term that a member is about."""
    oracles, lines = finite.oracles, []
    terms = (t for o in oracles for m in members(o) for t in subjects(m) if isinstance(t, tuple))
    for i, term in enumerate(dict.fromkeys(terms)):
        lines.append(f"def abbreviation{i} = {term_text(term)}\n")
        oracles = tuple(replaced(oracle, term, f"abbreviation{i}") for oracle in oracles)
    return replace(finite, oracles=oracles).text.replace("oracle ", "".join(lines) + "oracle ", 1)


def subjects(member):
    return member[1] if member[0] == "listed" else (member[1 + (member[0] == "like")],)


@fewer
@given(randoms)
def test_verdicts_survive_renaming_reordering_and_abbreviating(random):
    finite = consistent_spec(random)
    reordered = replace(
        finite,
        names=finite.names[::-1],
        assumptions=finite.assumptions[::-1],
        oracles=tuple(shuffled(oracle, random) for oracle in finite.oracles),
    )
    expected = verdicts(finite.text)
    for text in (renamed(finite.text, random), reordered.text, with_defs(finite)):
        assert verdicts(text) == expected, f"{finite.text}\n{text}"


@fewer
@given(randoms)
def test_the_order_laws(random):
    finite = consistent_spec(random, budgets=False)
    spec = parse(finite.text)
    prover, oracles = Prover(spec), [oracle.shape for oracle in spec.oracles.values()]

    def verdict(low, high, reading=Reading.KNOWLEDGE):
        return prover.decide(low, high, reading).verdict

    for a in oracles:
        assert verdict(a, a) == verdict(a, a, Reading.LITERAL) == "proved", finite.text
        assert verdict(NOTHING, a) == "proved", finite.text
    for a, b, c in permutations(oracles):
        assert verdict(a, Both(a, b)) == verdict(a, Both(b, a)) == "proved", finite.text
        if verdict(a, b) == verdict(b, c) == "proved":
            assert verdict(a, c) != "refuted", finite.text
        both = {verdict(a, c), verdict(b, c)}
        if "refuted" in both:
            assert verdict(Both(a, b), c) == "refuted", finite.text
        elif both == {"proved"}:
            assert verdict(Both(a, b), c) == "proved", finite.text
