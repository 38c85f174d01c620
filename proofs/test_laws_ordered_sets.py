"""Rules 2a-2c of Definition 8 keep reflexivity, transitivity and soundness, for all shapes.

Shapes are a sort of their own here, with any number of items at any depth, and each law is proved
by induction over them. The rules are not written out again: `unfolding.unfold`, which decides
`under literal`, runs on a judge that answers with formulas. What the laws ask of the base rules is
settled in test_laws_base_rules.py.

Each twin swaps "every" and "some" in one rule, or drops the premise on the base rules. Its
countermodel is a finite set of shapes on which the law itself fails.
"""

import pytest

from ieo_verify.core.formulas import conjoin, equal, implies, negate
from ieo_verify.core.sorts import BOOL
from ieo_verify.logic.knowledge import entails, indistinguishable
from proofs.laws import Law, always, any_oracle, uninterpreted, well_formed
from proofs.laws_induction import (
    SymbolicJudge,
    any_shapes,
    every_item,
    has_item,
    induction_step,
    is_ordered,
    some_item,
)

DEFINITION_8 = SymbolicJudge()
a, b, c = any_shapes("a b c")


class Swapped(SymbolicJudge):
    """One rule has "some" for "every", or "every" for "some"."""

    def __init__(self, rule):
        self.broken = rule

    def every(self, rule, low, high, test):
        return (some_item if rule == self.broken else every_item)(low, test, beside=high)

    def some(self, rule, low, high, test):
        return (every_item if rule == self.broken else some_item)(high, test, beside=low)


def by_induction(judge, law, given):
    return Law(induction_step(law), [judge.definition(), *given])


def on_members(formula, *shapes):
    """The formula holds whenever the shapes are elements or unordered sets."""
    return always(implies(conjoin(negate(is_ordered(shape)) for shape in shapes), formula))


def made_of(kind, shape):
    """Each member of the shape, at any depth, is of this kind. A kind is any set of members."""
    return uninterpreted(f"made of {kind}", BOOL, shape)


def inherited(*kinds):
    return conjoin(
        always(implies(conjoin([made_of(kind, a), has_item(a, b)]), made_of(kind, b)))
        for kind in kinds
    )


# Reflexive: a ⊑ a, since the base rules are.


def reflexive(judge, base_rules_are=True):
    base = [on_members(judge.base(a, a), a)] if base_rules_are else []
    return by_induction(judge, judge.below(a, a), given=base)


def test_the_rules_keep_reflexivity():
    assert reflexive(DEFINITION_8).is_proved()


@pytest.mark.parametrize("rule", ["2a", "2c"])  # 2b never compares a shape with itself
def test_a_swapped_rule_loses_reflexivity(rule):
    assert reflexive(Swapped(rule)).has_countermodel()


def test_reflexivity_needs_the_base_rules():
    assert reflexive(DEFINITION_8, base_rules_are=False).has_countermodel()


# Transitive: if a ⊑ b and b ⊑ c then a ⊑ c, wherever the base rules are transitive from the members
# of a, through those of b, to those of c. So each failure of transitivity comes from a base rule.


def transitive(judge, base_rules_are=True):
    kinds = conjoin([made_of("low", a), made_of("middle", b), made_of("high", c)])

    def chains(below):
        return implies(conjoin([kinds, below(a, b), below(b, c)]), below(a, c))

    base = [on_members(chains(judge.base), a, b, c)] if base_rules_are else []
    return by_induction(judge, chains(judge.below), [inherited("low", "middle", "high"), *base])


def test_the_rules_keep_transitivity():
    assert transitive(DEFINITION_8).is_proved()


@pytest.mark.parametrize("rule", ["2a", "2b", "2c"])
def test_a_swapped_rule_loses_transitivity(rule):
    assert transitive(Swapped(rule)).has_countermodel()


def test_transitivity_needs_the_base_rules():
    assert transitive(DEFINITION_8, base_rules_are=False).has_countermodel()


# Sound: if a ⊑ b by the rules then b entails a, wherever the base rules are sound from the members
# of b to those of a. That an ordered set is the join of its items is in test_laws_knowledge.py.


def oracle(shape):
    return any_oracle("allows", shape)


def sound(judge, base_rules_are=True):
    kinds = conjoin([made_of("low", a), made_of("high", b)])
    items_allow = every_item(a, lambda item: indistinguishable(oracle(item)))
    joins = always(implies(is_ordered(a), equal(indistinguishable(oracle(a)), items_allow)))

    def entailed(below):
        return implies(conjoin([kinds, below(a, b)]), entails(oracle(b), oracle(a)))

    base = [on_members(entailed(judge.base), a, b)] if base_rules_are else []
    given = [well_formed(oracle(a)), joins, inherited("low", "high"), *base]
    return by_induction(judge, entailed(judge.below), given)


def test_the_rules_keep_soundness():
    assert sound(DEFINITION_8).is_proved()


@pytest.mark.parametrize("rule", ["2a", "2b", "2c"])
def test_a_swapped_rule_loses_soundness(rule):
    assert sound(Swapped(rule)).has_countermodel()


def test_soundness_needs_the_base_rules():
    assert sound(DEFINITION_8, base_rules_are=False).has_countermodel()


def test_induction_does_not_prove_what_is_false():
    """The hypothesis must not assume the law: here, that no shape is ordered."""
    assert by_induction(DEFINITION_8, negate(is_ordered(a)), given=[]).has_countermodel()
