"""Loops written by hand: a right one of each kind, and then each with one thing wrong."""

from dataclasses import replace
from fractions import Fraction

import pytest

from ieo_verify.core.evidence import Answer, Collected, ForEach, Halving, Plan, Step, Witness
from ieo_verify.core.shapes import available, members, parts, queries_of
from ieo_verify.core.sorts import REAL, Vector
from ieo_verify.core.terms import Role, var
from ieo_verify.core.tolerance import Tolerance, approximated
from ieo_verify.core.traversal import substitute
from ieo_verify.kernel.errors import Rejected
from ieo_verify.language import parse, parse_side
from ieo_verify.logic.certify import Unshown
from tests.trust.solving import gate_for

SPEC = parse("""
const n = 4
secret edge: Int, gap: Real, v: Real[n], short: Real[3], flags: Bool[21]
assume 1 <= edge and edge <= 8
assume 0 <= gap and gap <= 8
assume 0 <= v and v <= 8
query u: Int, t: Real
public anything: Int
hard fn crack(Int) -> Int
def entry = v[if 0 <= u and u < n then u else 0]

# Stand-ins for the symbols that evidence brings with it.
public i, pivot, found: Int
public real_pivot, real_found, got: Real
public yes: Bool
public all: Real[n]
""")
OWN = {"i", "pivot", "found", "real_pivot", "real_found", "got", "yes", "all"}


def symbol(name):
    declared = SPEC.symbols[name]
    return replace(declared, role=Role.ANSWER) if name in OWN else declared


def shape(text):
    return parse_side(SPEC, text)[0].shape


def term(text):
    [member] = members(shape(f"[{text}]"))
    return substitute(member.term, {s: var(symbol(s.name)) for s in member.term.free})


def asked(name, of, *at, part=1):
    [member] = members(shape(f"[{of}]"))
    query = tuple(zip(queries_of(member), map(term, at), strict=True))
    return (Answer(symbol(name), part, member, query),)


def certified(low, high, loops, value, within=None):
    lower = approximated(shape(low), within and Tolerance(Fraction(within), within))
    [member], [*_, last] = available(lower), parts(lower)
    plan = Plan(len(parts(lower)) - 1, last.budget, (), (Step(member, (term(value),)),), loops)
    return gate_for(SPEC).certify(lower, shape(high), Witness((plan,)))


INTEGER = Halving(
    symbol("found"), term("edge"), 1, 8, 3, symbol("pivot"),
    asked("yes", "u >= edge", "pivot"), term("yes"),
)  # fmt: skip
REALS = Halving(
    symbol("real_found"), term("gap"), 0, 8, 3, symbol("real_pivot"),
    asked("yes", "t > gap", "real_pivot"), term("yes"),
)  # fmt: skip
ENTRY = Collected(symbol("all"), term("got"), term("v"))
EACH = ForEach(symbol("i"), ENTRY.symbol.sort, False, asked("got", "entry", "i"), (), (ENTRY,))
INNER = replace(REALS, meaning=term("v[i]"), answers=asked("yes", "t > entry", "real_pivot", "i"))
ROUGH = replace(ENTRY, value=term("real_found"), error=Fraction(1, 2))
NESTED = replace(EACH, answers=(), halvings=(INNER,), results=(ROUGH,))


def integer(limit=3, **changes):
    return certified(
        "[edge]", f"[u >= edge] limit {limit}", (replace(INTEGER, **changes),), "found"
    )


def reals(within="0.5", **changes):
    loops = (replace(REALS, **changes),)
    return certified("[gap]", "[t > gap] limit 3", loops, "real_found", within)


def each(limit=4, **changes):
    return certified("[v]", f"[entry] limit {limit}", (replace(EACH, **changes),), "all")


def nested(limit=12, within="0.5", **changes):
    loops = (replace(NESTED, **changes),)
    return certified("[v]", f"[t > entry] limit {limit}", loops, "all", within)


@pytest.mark.parametrize(("kind", "calls"), [(integer, 3), (reals, 3), (each, 4), (nested, 12)])
def test_a_right_loop_is_accepted_and_counted(kind, calls):
    assert kind().witness.calls == calls


@pytest.mark.parametrize(
    ("kind", "changes", "complaint"),
    [
        (integer, {"limit": 2}, "budget"),
        (each, {"limit": 3}, "budget"),
        (nested, {"limit": 11}, "budget"),
        (integer, {"rounds": 2}, "more than one integer"),
        (integer, {"most": 9}, "more than one integer"),
        (integer, {"least": 9, "rounds": 0}, "empty"),
        (integer, {"least": Fraction(1, 2)}, "no integers"),
        (integer, {"meaning": term("gap")}, "no Int"),
        (integer, {"meaning": term("pivot")}, "no term of the spec"),
        (integer, {"pivot": symbol("real_pivot")}, "only a number|not told"),
        (integer, {"pivot": symbol("anything")}, "new name"),
        (integer, {"symbol": symbol("edge")}, "new name"),
        (integer, {"below": term("edge <= pivot")}, "not told"),
        (integer, {"below": term("found <= pivot")}, "not told"),
        (integer, {"below": term("crack(pivot) > 0")}, "hard"),
        (integer, {"below": term("yes and forall b: Bool. b or yes")}, "search inside"),
        (integer, {"below": term("pivot")}, "no Bool"),
        (integer, {"answers": asked("yes", "u >= edge", "edge")}, "not told"),
        (integer, {"answers": asked("yes", "u >= edge", "pivot", part=0)}, "not one of High's"),
        (reals, {"rounds": -1}, "too long"),
        (reals, {"rounds": 10**9}, "too long"),
        (each, {"over": Vector(REAL, 3)}, "wrong length"),
        (each, {"index": symbol("real_pivot")}, "not told|no integer"),
        (each, {"results": (replace(ENTRY, value=term("v[i]")),)}, "not told"),
        (each, {"results": (replace(ENTRY, meaning=term("v * 0 + got")),)}, "no term of the spec"),
        (each, {"results": (replace(ENTRY, meaning=term("v * 0 + i")),)}, "no term of the spec"),
        (each, {"results": (replace(ENTRY, error=Fraction(-1)),)}, "negative"),
        (each, {"results": (ENTRY, ENTRY)}, "new name"),
        (each, {"facts": (term("got == v[i]"),)}, "no term of the spec"),
        (nested, {"halvings": (replace(INNER, pivot=symbol("i")),)}, "new name"),
    ],
)
def test_a_loop_of_the_wrong_form_is_rejected(kind, changes, complaint):
    with pytest.raises(Rejected, match=complaint):
        kind(**changes)


@pytest.mark.parametrize(
    ("kind", "changes", "left"),
    [
        (integer, {"least": 2}, "first interval"),
        (integer, {"most": 7}, "first interval"),
        (integer, {"below": term("not yes")}, "half that is kept"),
        (integer, {"answers": asked("yes", "u >= edge", "pivot - 1")}, "half that is kept"),
        (integer, {"answers": asked("yes", "u >= edge", "pivot + 1")}, "half that is kept"),
        (reals, {"answers": asked("yes", "t > gap", "real_pivot + 0.01")}, "half that is kept"),
        (reals, {"answers": asked("yes", "t > gap", "real_pivot - 0.01")}, "half that is kept"),
        (reals, {"within": "0.49"}, "Low's answer"),
        (reals, {"within": None}, "Low's answer"),
        (reals, {"rounds": 2}, "Low's answer"),
        (each, {"answers": asked("got", "entry", "0")}, "each round"),
        (each, {"answers": asked("got", "entry", "if i < n - 1 then i else 0")}, "each round"),
        (each, {"answers": asked("got", "entry", "if i > 0 then i else 1")}, "each round"),
        (each, {"skips_first": True}, "skipped"),
        (each, {"skips_first": True, "facts": (term("i > 0"),)}, "skipped"),
        (each, {"facts": (term("v[i] == 0"),)}, "a fact"),
        (each, {"results": (replace(ENTRY, error=Fraction(1)),)}, "Low's answer"),
        (nested, {"within": "0.49"}, "Low's answer"),
        (nested, {"results": (replace(ROUGH, error=Fraction(49, 100)),)}, "each round"),
    ],
)
def test_a_loop_that_goes_wrong_is_not_shown(kind, changes, left):
    with pytest.raises(Unshown, match=left):
        kind(**changes)


@pytest.mark.parametrize("name", ["pivot", "yes"])
def test_only_the_result_outlasts_a_loop(name):
    value = f"if {name} == {name} then found else 0"
    with pytest.raises(Rejected, match="not told"):
        certified("[edge]", "[u >= edge] limit 3", (INTEGER,), value)


def test_a_loop_is_charged_again_if_it_depends_on_lows_query():
    low, again = "[edge + u] limit 2", asked("yes", "u >= edge", "pivot + 0 * u")
    assert certified(low, "[u >= edge] limit 3", (INTEGER,), "found + u")
    assert certified(low, "[u >= edge] limit 6", (replace(INTEGER, answers=again),), "found + u")
    with pytest.raises(Rejected, match="budget"):
        certified(low, "[u >= edge] limit 5", (replace(INTEGER, answers=again),), "found + u")


def test_a_loop_that_is_charged_to_a_budget_holds_at_its_present_length_only():
    def scope(high, part):
        loop = replace(EACH, answers=asked("got", "v[u]", "i", part=part))
        return certified("[v]", high, (loop,), "all").scope

    assert scope("[v[u]]", 0).every_size == ("n",)
    assert scope("[v[u]] limit 4", 1).constants == (("n", 4),)
