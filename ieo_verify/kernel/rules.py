"""Checks a tree of the rules of Definition 8, and replays the countermodels at its leaves."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.evidence import RuleTree
from ..core.formulas import conjoin, negate
from ..core.shapes import Element, Limit, Member, Shape, children
from ..core.sorts import join
from ..core.spec import Spec
from ..core.terms import Term, var
from .answers import Setting, identical, rules_out
from .errors import require
from .evaluate import constant, inhabits
from .form import check_witness
from .replay import at, possible
from .residual import settle


def check_tree(spec: Spec, low: Shape, high: Shape, tree: RuleTree) -> tuple[Term, ...]:
    """Raises Rejected, or returns the formulas that replaying could not enumerate.

    The leaves that hold still have their obligations.
    """
    require((tree.low, tree.high) == (low, high), "the tree is about other oracles")
    left: list[Term] = []
    for node, within_2c in nodes(tree):
        require(node.holds is tree.holds and node.holds is not None, "a rule is left open")
        lows, highs = _items(node.low), _items(node.high)
        if highs is not None and (lows is None or within_2c):
            _check_rule(node, "2a", [(node.low, x) for x in highs], every=False)
        elif lows is not None:
            rule = "2b" if highs is None else "2c"
            _check_rule(node, rule, [(y, node.high) for y in lows], every=True)
        else:
            left += _check_leaf(spec, node)
    return tuple(dict.fromkeys(left))


def nodes(tree: RuleTree) -> Iterator[tuple[RuleTree, bool]]:
    """Each node once, with whether it is a child of rule 2c."""
    seen: set[tuple[int, bool]] = set()
    stack = [(tree, False)]
    while stack:
        node, within_2c = stack.pop()
        if (id(node), within_2c) not in seen:
            seen.add((id(node), within_2c))
            yield node, within_2c
            stack += [(child, node.rule == "2c") for child in reversed(node.children)]


def bare(shape: Shape) -> Shape:
    """Definition 8 has no state, so it sees no `limit`."""
    return shape.shape if isinstance(shape, Limit) else shape


def _items(shape: Shape) -> tuple[Shape, ...] | None:
    return None if isinstance(bare(shape), Member) else children(bare(shape))


def _check_rule(node: RuleTree, rule: str, pairs: list[tuple[Shape, Shape]], every: bool) -> None:
    require(node.rule == rule, f"rule {node.rule} stands where {rule} applies")
    shown = {(child.low, child.high) for child in node.children}
    # "Every" holds by all of its pairs and fails by one; "some" is the other way round.
    enough = shown == set(pairs) if node.holds == every else shown and shown <= set(pairs)
    require(enough, f"rule {rule} does not follow from its premises")


def _check_leaf(spec: Spec, node: RuleTree) -> tuple[Term, ...]:
    low, high = bare(node.low), bare(node.high)
    assert isinstance(low, Member) and isinstance(high, Member)
    rule = "1c" if isinstance(low, Element) else "1b" if isinstance(high, Element) else "1a"
    require(node.rule == rule and not node.children, f"rule {rule} applies, not {node.rule}")
    if rule != "1c" and join(low.sort, high.sort) is None:
        require(not node.holds, f"rule {rule} holds across sorts")
        return ()
    if node.holds:
        if rule == "1c":
            require(node.witness, "rule 1c has no function")
            assert node.witness is not None
            check_witness(low, high, node.witness)
            require(not any(plan.loops for plan in node.witness.plans), "rule 1c has a loop")
            asked = (pair for plan in node.witness.plans for a in plan.answers for pair in a.query)
            require(all(term is var(s) for s, term in asked), "rule 1c asks at another query")
        return ()
    evidence = node.counterexample
    require(evidence, f"rule {rule} fails without a countermodel")
    assert evidence is not None
    left = possible(spec, evidence)
    actual, other = Setting(evidence.actual), Setting(evidence.other)
    if rule == "1c":
        shown = [identical(high, actual, other), rules_out(low, actual, other)]
    else:
        require(inhabits(evidence.outsider, high.sort, evidence.structure), "no such value")
        outsider = constant(evidence.outsider, high.sort)
        shown = [actual.holds(high, outsider), negate(actual.holds(low, outsider))]
    formula = at(conjoin(shown), evidence.query)
    return left + settle(formula, evidence.structure, f"the countermodel to {rule} is none")
