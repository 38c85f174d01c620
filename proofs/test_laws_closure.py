"""The rules by which `closure.pairs` draws a whole order from a few verdicts.

A, B, C and H are arbitrary oracles. The two worlds of a counterexample are the free world and its
twin. After each law comes the same without one of its conditions, which must have a countermodel.
"""

from ieo_verify.core.formulas import conjoin, implies, negate
from ieo_verify.core.shapes import Both
from ieo_verify.logic.knowledge import entails, for_every_query, identical, indistinguishable
from proofs.laws import Law, always, any_element, any_oracle, any_set, well_formed

A, B, C, H = map(any_oracle, "ABCH")
X, Y, Z, W = map(any_element, "xyzw")
SET = any_set("candidates", X)


def below(low, high):
    return always(entails(high, low))


def silent(oracle):
    """It rules the other world out at no query."""
    return indistinguishable(oracle)


def same(oracle):
    """It gives identical answers in the two worlds."""
    return for_every_query(identical(oracle))


def computes(high, low):
    """Some reduction, however slow, gives Low's very answers."""
    return always(implies(same(high), same(low)))


def law(goal, *given):
    return Law(goal, [well_formed(A, B, C, H, SET), *given])


# Proofs chain: an oracle that gives all the premises of a rule gives its conclusion.


def test_rules_chain():
    assert law(below(C, H), below(C, Both(A, B)), below(A, H), below(B, H)).is_proved()


def test_they_do_not_if_a_premise_is_left_out():
    assert law(below(C, H), below(C, Both(A, B)), below(A, H)).has_countermodel()


# Two worlds refute every pair in which High's members are identical and one of Low's is not silent.


def refutes(blind):
    low, high = Both(A, B), Both(C, H)
    return law(negate(below(low, high)), negate(silent(A)), conjoin(map(same, blind)))


def test_two_worlds_refute_each_such_pair():
    assert refutes([C, H]).is_proved()


def test_they_do_not_if_one_member_of_high_may_differ():
    assert refutes([C]).has_countermodel()


# A rule tells what two worlds do to a member that the kernel has not evaluated.


def test_forwards_silent_premises_make_a_silent_conclusion():
    assert law(silent(C), below(C, Both(A, B)), silent(A), silent(B)).is_proved()


def test_backwards_the_one_premise_that_may_not_be_silent_is_not():
    assert law(negate(silent(B)), below(C, Both(A, B)), negate(silent(C)), silent(A)).is_proved()


def test_of_two_such_premises_either_may_be_silent():
    assert law(negate(silent(B)), below(C, Both(A, B)), negate(silent(C))).has_countermodel()


def test_an_element_that_is_silent_is_identical():
    assert law(same(X), silent(X)).is_proved()


def test_a_set_of_candidates_that_is_silent_may_differ():
    assert law(same(SET), silent(SET)).has_countermodel()


# A refutation spreads to a higher Low and a lower High, since reductions compose.


def test_reductions_compose_through_exact_answers():
    assert law(computes(W, X), computes(W, Z), computes(Z, Y), computes(Y, X)).is_proved()


def test_they_do_not_through_a_set_that_is_only_entailed():
    assert law(computes(X, Y), below(SET, X), computes(SET, Y)).has_countermodel()
