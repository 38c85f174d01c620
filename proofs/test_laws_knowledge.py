"""The knowledge reading is a preorder with `&` as its join and `[]` as its bottom.

A, B and C are arbitrary: each rules worlds out by an uninterpreted relation. Whatever its length
and depth, a shape does no more than that, so each law here holds for all shapes. `entails` is the
formula by which claims are decided. After each law comes its twin: the same law under a broken
rule, for which z3 must find a countermodel.
"""

import pytest

from ieo_verify import check
from ieo_verify.core.formulas import conjoin, conjuncts, disjoin, equal, forall, implies
from ieo_verify.core.shapes import NOTHING, Both, Ordered, available
from ieo_verify.core.sorts import BOOL, Uninterpreted
from ieo_verify.core.terms import FALSE, Role, Symbol, var
from ieo_verify.core.traversal import substitute
from ieo_verify.language import parse
from ieo_verify.logic import knowledge
from ieo_verify.logic.knowledge import compatible, entails, identical, indistinguishable
from ieo_verify.prover.entailment import entailment
from proofs.laws import QUERY, WORLD, Law, always, any_oracle, uninterpreted, well_formed

A, B, C = any_oracle("A"), any_oracle("B"), any_oracle("C")


def below(low, high, entails=entails):
    return always(entails(high, low))


def equivalent(one, other):
    """They rule the same worlds out."""
    return always(equal(indistinguishable(one), indistinguishable(other)))


def law(goal, given=()):
    return Law(goal, [well_formed(A, B, C), *given])


# The broken rules.


def asks_once(high, low):
    """High gets one fixed query."""
    fixed = {QUERY.ref: uninterpreted("the one query", QUERY.sort)}
    return implies(substitute(compatible(high), fixed), indistinguishable(low))


def not_refuted(high, low):
    """It is enough that no two worlds refute it: those in which High's answers are identical."""
    return implies(knowledge.for_every_query(identical(high)), indistinguishable(low))


@pytest.fixture
def break_rule(monkeypatch):
    """Changes, in the code that decides claims, which worlds one kind of shape leaves possible."""

    def replace(kind, rule):
        def broken(shape):
            return rule(shape) if isinstance(shape, kind) else compatible(shape)

        monkeypatch.setattr(knowledge, "compatible", broken)

    return replace


def any_item_will_do(shape):
    items = shape.items if isinstance(shape, Ordered) else (shape.left, shape.right)
    return disjoin(map(compatible, items))


def gives_the_world_away(shape):
    return equal(WORLD, knowledge.in_world(WORLD, 1))


# Reflexive: A ⊑ A.


def reflexive(entails):
    return law(below(A, A, entails))


def test_entailment_is_reflexive():
    assert reflexive(entails).is_proved()


def test_it_is_not_reflexive_if_high_is_asked_once():
    assert reflexive(asks_once).has_countermodel()


# Transitive: if A ⊑ B and B ⊑ C, then A ⊑ C.


def transitive(entails):
    return law(below(A, C, entails), given=[below(A, B, entails), below(B, C, entails)])


def test_entailment_is_transitive():
    assert transitive(entails).is_proved()


def test_the_lack_of_a_refutation_is_not_transitive():
    assert transitive(not_refuted).has_countermodel()


# Antisymmetric on equivalence classes: A ⊑ B and B ⊑ A exactly if they rule the same worlds out.


def antisymmetric(entails):
    both_ways = conjoin([below(A, B, entails), below(B, A, entails)])
    return law(equal(both_ways, equivalent(A, B)))


def test_entailment_is_antisymmetric_on_equivalence_classes():
    assert antisymmetric(entails).is_proved()


def test_the_lack_of_a_refutation_is_not_antisymmetric():
    assert antisymmetric(not_refuted).has_countermodel()


def test_on_shapes_themselves_entailment_is_not_antisymmetric():
    one, other = Ordered((A, B)), Ordered((B, A))
    assert one != other
    assert law(conjoin([below(one, other), below(other, one)])).is_proved()


# The order is one of classes: if A and B are equivalent, they stand alike to any C.


def respects_classes(entails):
    alike = [
        equal(below(A, C, entails), below(B, C, entails)),
        equal(below(C, A, entails), below(C, B, entails)),
    ]
    return law(conjoin(alike), given=[equivalent(A, B)])


def test_equivalent_oracles_have_the_same_place():
    assert respects_classes(entails).is_proved()


def test_they_do_not_if_high_is_asked_once():
    assert respects_classes(asks_once).has_countermodel()


# A & B is the least upper bound: it is above A and B, and below any C that is.


def upper_bound():
    return law(conjoin([below(A, Both(A, B)), below(B, Both(A, B))]))


def least():
    return law(below(Both(A, B), C), given=[below(A, C), below(B, C)])


def test_combination_is_an_upper_bound():
    assert upper_bound().is_proved()


def test_it_is_no_upper_bound_if_both_sides_must_rule_a_world_out(break_rule):
    break_rule(Both, any_item_will_do)
    assert upper_bound().has_countermodel()


def test_combination_is_the_least_upper_bound():
    assert least().is_proved()


def test_it_is_not_the_least_if_it_tells_more_than_its_sides(break_rule):
    break_rule(Both, gives_the_world_away)
    assert least().has_countermodel()


# [] is the bottom: [] ⊑ A.


def bottom():
    return law(below(NOTHING, A))


def test_the_empty_ordered_set_is_the_bottom():
    assert bottom().is_proved()


def test_it_is_not_the_bottom_if_some_item_must_allow_a_world(break_rule):
    break_rule(Ordered, any_item_will_do)
    assert bottom().has_countermodel()


# An ordered set allows a world exactly if each of its items does. By induction on its length:
# `front` stands for all items but the last, of which there may be any number.


def join_of_its_items():
    position = Symbol("position", Uninterpreted("Position"), Role.BOUND)
    front, last, item = A, B, any_oracle("item", var(position))

    def all_items(which):
        return forall([position], implies(which, indistinguishable(item)))

    earlier = all_items(uninterpreted("before the last", BOOL, var(position)))
    base = equal(indistinguishable(NOTHING), all_items(FALSE))
    step = implies(
        equal(indistinguishable(front), earlier),
        equal(
            indistinguishable(Ordered((front, last))), conjoin([earlier, indistinguishable(last)])
        ),
    )
    return law(conjoin([base, step]))


def test_an_ordered_set_of_any_length_is_the_join_of_its_items():
    assert join_of_its_items().is_proved()


def test_it_is_not_their_join_if_one_item_can_allow_a_world(break_rule):
    break_rule(Ordered, any_item_will_do)
    assert join_of_its_items().has_countermodel()


# What ties these laws to the prover.


def test_a_flat_ordered_set_is_translated_as_the_induction_nests_it():
    """Not a proof, but a guard on the one line that translates an ordered set to an `and`."""
    items = tuple(any_oracle(f"item {n}") for n in range(40))
    for n, last in enumerate(items):
        flat, nested = Ordered((*items[:n], last)), Ordered((Ordered(items[:n]), last))
        assert conjuncts(compatible(flat)) == conjuncts(compatible(nested))


def is_what_the_prover_asks(entails):
    """It takes shapes apart, and asks about one member of Low at a time."""
    low, high = Ordered((A, Both(B, NOTHING))), Both(Ordered((C, NOTHING)), B)
    asked = [entailment(parse(""), member, available(high)) for member in available(low)]
    each_holds = conjoin(always(implies(conjoin(o.premises), o.goal)) for o in asked)
    return law(equal(each_holds, below(low, high, entails)))


def test_entailment_is_what_the_prover_asks_z3():
    assert is_what_the_prover_asks(entails).is_proved()


def test_the_prover_does_not_stop_at_one_query():
    assert is_what_the_prover_asks(asks_once).has_countermodel()


def test_a_law_with_premises_that_clash_does_not_count_as_proved():
    assert not law(below(A, B), given=[always(equal(compatible(A), FALSE))]).is_proved()


# Entailment ignores budgets. With them, & adds budgets up, and so is no least upper bound.


def test_with_budgets_combination_is_not_the_least_upper_bound():
    spec = parse("""
        import paper
        claim S limit 1 <= S limit 1
        claim S limit 1 & S limit 1 !<= S limit 1
    """)
    assert [result.status for result in check(spec, timeout=60)] == ["holds", "holds"]
