"""Rules 1a-1c of Definition 8: where they are reflexive, transitive and sound, and where not.

    1a  a set is below any subset of it        {a, b} ⊑ {a}
    1b  a set is below any member of it        {a, b} ⊑ a
    1c  an element is below whatever an efficient function takes to it

A proof is over arbitrary elements and sets. A counterexample is a small spec, decided as any
claim is. Rule 1c is taken in two halves: that the function exists, and that it is efficient.
"""

import itertools

import pytest

from ieo_verify.core.evidence import Answer, Plan, Reason, Step, Witness
from ieo_verify.core.formulas import conjoin, equal, forall, implies, negate
from ieo_verify.core.shapes import Element, Like, Listed
from ieo_verify.core.sorts import INT, REAL
from ieo_verify.core.spec import Reading
from ieo_verify.core.terms import Role, Symbol, var
from ieo_verify.kernel.errors import Rejected
from ieo_verify.kernel.form import check_witness
from ieo_verify.language import parse, parse_side
from ieo_verify.logic.knowledge import (
    compatible,
    contains,
    entails,
    for_every_query,
    identical,
    in_world,
    inclusion,
    outsider_of,
)
from ieo_verify.logic.obligations import of_step
from ieo_verify.prover import Prover
from ieo_verify.prover.unfolding import base_rule, determines
from proofs.laws import (
    QUERY,
    VALUE,
    WORLD,
    Law,
    always,
    any_element,
    any_set,
    exists,
    uninterpreted,
    well_formed,
)

ELEMENT, SET = "element", "set"


def member(kind, name, sort=VALUE):
    """Any element, or any set. The rules see only what is in a set, not which members are true."""
    element = any_element(name, sort)
    return element if kind == ELEMENT else any_set(f"in {name}", element)


def below(low, high, inclusion=inclusion, determines=determines):
    """The base rule that fits holds at every query, in the actual world and in the other."""
    if base_rule(low, high) == "1c":
        return for_every_query(determines(low, high))
    formula = for_every_query(forall([outsider_of(high)], inclusion(low, high)))
    return conjoin([formula, in_world(formula, 1)])


# The broken rules.


def overlap(low, high):
    """1a and 1b ask only for a common member."""
    value = outsider_of(high)
    return exists([value], conjoin([contains(low, var(value)), contains(high, var(value))]))


def proper_inclusion(low, high):
    """⊂ is strict."""
    return conjoin([inclusion(low, high), negate(always_included(high, low))])


def always_included(low, high):
    return forall([outsider_of(high)], inclusion(low, high))


def ignores_high(low, high):
    """The function of 1c sees nothing but the query."""
    return identical(low)


def right_somewhere(low, high):
    """The function of 1c need be right at one query only."""
    return exists([QUERY.ref], determines(low, high))


# The spec of the counterexamples.

SPEC = parse("""
    secret a: Int
    secret b: Int
    decoy d: Int
    assume d == a + 1
    query x: Int
    fn f(Int, Int) -> Int
""")


@pytest.fixture(scope="module")
def decide():
    prover = Prover(SPEC, timeout=60)
    return lambda low, high, reading: prover.decide(shape(low), shape(high), reading)


def shape(text):
    return parse_side(SPEC, text)[0].shape


# Reflexive.


def reflexive(kind, **broken):
    return Law(below(member(kind, "x"), member(kind, "x"), **broken))


@pytest.mark.parametrize("kind", [ELEMENT, SET])
def test_the_base_rules_are_reflexive(kind):
    assert reflexive(kind).is_proved()


def test_1a_is_not_reflexive_if_inclusion_is_strict():
    assert reflexive(SET, inclusion=proper_inclusion).has_countermodel()


def test_1c_is_not_reflexive_if_the_function_cannot_see_its_argument():
    assert reflexive(ELEMENT, determines=ignores_high).has_countermodel()


# Transitive: if low ⊑ middle and middle ⊑ high, then low ⊑ high. This holds for four of the eight
# triples: those in which low and middle are of the same kind.

TRANSITIVE = {  # with a broken rule under which it is not
    (ELEMENT, ELEMENT, ELEMENT): {"determines": right_somewhere},
    (ELEMENT, ELEMENT, SET): {"determines": right_somewhere},
    (SET, SET, ELEMENT): {"inclusion": overlap},
    (SET, SET, SET): {"inclusion": overlap},
}
NOT_TRANSITIVE = {  # with a counterexample
    (ELEMENT, SET, ELEMENT): ("a + b", "{a, b}", "a"),
    (ELEMENT, SET, SET): ("a + b", "{a, b}", "{a}"),
    (SET, ELEMENT, ELEMENT): ("{b + 1}", "b + 1", "b"),  # as with SPA ⊑ A ⊑ M
    (SET, ELEMENT, SET): ("{b + 1}", "b + 1", "{b}"),
}


def transitive(kinds, sorts=(VALUE, VALUE, VALUE), **broken):
    low, middle, high = map(member, kinds, ("low", "middle", "high"), sorts)
    steps = [below(low, middle, **broken), below(middle, high, **broken)]
    return Law(below(low, high, **broken), given=[well_formed(low, middle, high), *steps])


def test_each_of_the_eight_triples_is_settled():
    assert sorted([*TRANSITIVE, *NOT_TRANSITIVE]) == [*itertools.product([ELEMENT, SET], repeat=3)]


@pytest.mark.parametrize("kinds", TRANSITIVE, ids="-".join)
def test_the_base_rules_are_transitive_on(kinds):
    assert transitive(kinds).is_proved()


@pytest.mark.parametrize("kinds", TRANSITIVE, ids="-".join)
def test_a_broken_rule_is_not_transitive_on(kinds):
    assert transitive(kinds, **TRANSITIVE[kinds]).has_countermodel()


@pytest.mark.parametrize("kinds", NOT_TRANSITIVE, ids="-".join)
def test_the_base_rules_are_not_transitive_on(kinds, decide):
    low, middle, high = chain = NOT_TRANSITIVE[kinds]
    assert tuple(ELEMENT if isinstance(shape(t), Element) else SET for t in chain) == kinds
    assert decide(low, middle, Reading.LITERAL).verdict == "proved"
    assert decide(middle, high, Reading.LITERAL).verdict == "proved"
    assert decide(low, high, Reading.LITERAL).verdict == "refuted"
    assert transitive(kinds).has_countermodel()


@pytest.mark.parametrize("kind", [ELEMENT, SET])
def test_inclusion_stays_transitive_where_int_widens_to_real(kind):
    for sorts in itertools.product([INT, REAL], repeat=3):
        assert transitive((SET, SET, kind), sorts).is_proved(), sorts


# The functions that the laws above need for rule 1c are efficient: the identity, and g after f.
# Each is built as a witness, and put to the kernel and to z3 as the prover's own witnesses are.


def computes(function, low, high):
    """The formula that makes low = function(high) right. Raises Rejected if it is not efficient."""
    exposed = None if isinstance(high, Element) else 0
    told = Symbol("answer", VALUE, Role.ANSWER)
    answers = (Answer(told, 0, high, ((QUERY.ref, QUERY),), exposed),)
    step = Step(low, values=(function(var(told)),))
    check_witness(low, high, Witness((Plan(0, None, answers, (step,)),)))
    return always(conjoin(o.goal for o in of_step(SPEC, answers, step)))


def handed_over(kind):
    """Any element; or any set, with the description of it that a function is given."""
    high = any_element("high")
    if kind == ELEMENT:
        return high
    value = Symbol("value", VALUE, Role.BOUND)
    test = uninterpreted("test", VALUE, var(value), WORLD, QUERY)
    return Like(value, high.term, equal(test, any_element("description").term))


def f(value):
    return uninterpreted("f", VALUE, value, QUERY)


def g(value):
    return uninterpreted("g", VALUE, value, QUERY)


def composes(kind, composite):
    low, middle, high = any_element("low"), any_element("middle"), handed_over(kind)
    steps = [computes(f, middle, high), computes(g, low, middle)]
    return Law(computes(composite, low, high), given=steps)


def test_the_identity_is_a_witness():
    element = any_element("x")
    assert Law(computes(lambda value: value, element, element)).is_proved()


def test_not_every_function_is_one():
    element = any_element("x")
    assert Law(computes(f, element, element)).has_countermodel()


@pytest.mark.parametrize("kind", [ELEMENT, SET])
def test_witnesses_compose(kind):
    assert composes(kind, lambda value: g(f(value))).is_proved()


@pytest.mark.parametrize("kind", [ELEMENT, SET])
def test_they_do_not_compose_in_the_other_order(kind):
    assert composes(kind, lambda value: f(g(value))).has_countermodel()


def test_a_function_that_is_not_efficient_is_no_witness():
    with pytest.raises(Rejected, match="hard"):
        composes(ELEMENT, lambda value: uninterpreted("slow", VALUE, value, hard=True))


# Sound: if a base rule gives low ⊑ high, then High entails Low, under a side condition.


def sound(low, high, side_condition=(), **broken):
    given = [well_formed(low, high), below(low, high, **broken), *side_condition]
    return Law(entails(high, low), given)


def sets_about(truth, name):
    """Each way to write a set with this one true member. `decoys` stands for any number of them."""
    one, many = Symbol(name, VALUE, Role.DECOY), Symbol(f"{name}s", VALUE, Role.DECOYS)
    listed = (Listed((truth.term,), decoys) for decoys in [(), (one,), (many,), (one, many)])
    return [any_set(f"in {name}", truth), *listed]


TRUTH, ANOTHER = any_element("truth"), any_element("another")


def test_1a_is_sound_if_both_sets_have_the_same_one_true_member():
    for low, high in itertools.product(sets_about(TRUTH, "low"), sets_about(TRUTH, "high")):
        assert sound(low, high).is_proved(), (low, high)


def test_1a_is_not_sound_if_the_sets_need_only_overlap():
    assert sound(
        any_set("low", TRUTH), any_set("high", TRUTH), inclusion=overlap
    ).has_countermodel()


def test_1b_is_sound_if_the_element_is_the_one_true_member():
    for low in sets_about(TRUTH, "low"):
        assert sound(low, TRUTH).is_proved(), low


def test_1b_is_not_sound_for_any_other_member():
    assert sound(any_set("low", TRUTH), ANOTHER).has_countermodel()


def test_1c_is_sound_from_an_element():
    assert sound(ANOTHER, TRUTH).is_proved()


def test_1c_is_not_sound_if_the_function_need_be_right_at_one_query_only():
    assert sound(ANOTHER, TRUTH, determines=right_somewhere).has_countermodel()


def is_exact(high):
    """It allows only those worlds in which it is the same."""
    return for_every_query(implies(compatible(high), identical(high)))


def test_1c_is_sound_from_a_set_that_allows_only_worlds_in_which_it_is_the_same():
    high = any_set("high", TRUTH)
    assert sound(ANOTHER, high, side_condition=[is_exact(high)]).is_proved()


def test_1c_is_not_sound_from_every_set():
    assert sound(ANOTHER, any_set("high", TRUTH)).has_countermodel()


def test_a_listed_set_without_decoys_is_such_a_set():
    """By definition, for every size. Not a proof, but a guard on the translation."""
    truths = tuple(any_element(f"truth {n}").term for n in range(6))
    for size in range(1, len(truths) + 1):
        assert Law(is_exact(Listed(truths[:size], ()))).is_proved(), size


def test_a_listed_set_with_a_decoy_is_not():
    decoy = Symbol("decoy", VALUE, Role.DECOY)
    assert Law(is_exact(Listed((TRUTH.term,), (decoy,)))).has_countermodel()


# Without its side condition, each rule proves a claim that the knowledge reading does not.


@pytest.mark.parametrize(
    ("rule", "low", "high"),
    [
        pytest.param("1a", "{a, b}", "{a}", id="1a, two true members"),
        pytest.param("1a", "{v like b | v == a or v == b}", "{a}", id="1a, another true member"),
        pytest.param("1b", "{a, b}", "a", id="1b, two true members"),
        pytest.param("1b", "{v like b | v == a or v == b}", "a", id="1b, another true member"),
        pytest.param("2c", "[{a, b}]", "[a]", id="2c, an unsound base rule"),
        pytest.param("1c", "f(a, x)", "f(a, x) limit 1", id="any rule, a budget"),
    ],
)
def test_the_rules_prove_what_knowledge_refutes(rule, low, high, decide):
    literal = decide(low, high, Reading.LITERAL)
    assert (literal.verdict, literal.witness.rule) == ("proved", rule)
    assert decide(low, high, Reading.KNOWLEDGE).verdict == "refuted"


@pytest.mark.parametrize(
    ("low", "high"),
    [
        pytest.param("a", "{a, d}", id="a decoy"),  # d is a + 1, so a is the smaller member
        pytest.param("a <= 0", "{v like a | v >= a}", id="a like set"),  # is 0 in the set?
    ],
)
def test_1c_reads_more_from_a_set_of_candidates_than_it_promises(low, high, decide):
    """High does not entail Low. Nor can two worlds refute it, since the function does exist."""
    literal = decide(low, high, Reading.LITERAL)
    assert (literal.verdict, literal.witness.rule) == ("proved", "1c")
    assert decide(low, high, Reading.KNOWLEDGE).reason is Reason.SET_LEAKS
