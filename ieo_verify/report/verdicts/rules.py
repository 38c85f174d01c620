"""The evidence of the literal reading: a tree of Definition 8's rules."""

from __future__ import annotations

from ...core.evidence import RuleTree
from ...core.shapes import Member
from ...core.spec import Spec
from ...language import show, show_shape
from ..layout import indent, shorten
from .refutations import leaf_lines

_NODES = 40  # shown as text; JSON has them all
_DEPTH = 12

_NEEDS = {
    "1a": "the higher set lies within the lower one",
    "1b": "the higher element is in the lower set",
    "1c": "a function gives the lower value from the higher",
    "2a": "some member of the higher side suffices",
    "2b": "every member of the lower side follows",
    "2c": "every member of the lower side follows from some member of the higher",
}
_FAILURES = {
    "2a": "no member of the higher side suffices",
    "2b": "a member of the lower side does not follow",
    "2c": "a member of the lower side follows from no member of the higher",
}


def nodes(tree: RuleTree) -> list[tuple[RuleTree, int]]:
    """Each distinct subtree once, parents first, with its depth.

    Subtrees are told apart by identity: hashing one would unfold all that it shares.
    """
    found: dict[int, tuple[RuleTree, int]] = {}
    stack = [(tree, 0)]
    while stack:
        node, depth = stack.pop()
        if id(node) not in found:
            found[id(node)] = (node, depth)
            stack += [(child, depth + 1) for child in reversed(node.children)]
    return list(found.values())


def tree_lines(spec: Spec, tree: RuleTree) -> list[str]:
    lines: list[str] = []
    seen: set[int] = set()
    stack = [(tree, 0)]
    while stack and len(seen) < _NODES:
        node, depth = stack.pop()
        sign = {True: "⊑", False: "⋢", None: "⊑?"}[node.holds]
        low, high = (shorten(show_shape(shape, spec), 80) for shape in (node.low, node.high))
        repeated = id(node) in seen
        seen.add(id(node))
        cause = "as above" if repeated else explanation(spec, node)
        block = [f"rule {node.rule}: {low} {sign} {high}" + (f"   ({cause})" if cause else "")]
        if not repeated:
            stack += [(child, depth + 1) for child in reversed(node.children)]
            if (
                node.counterexample
                and isinstance(node.low, Member)
                and isinstance(node.high, Member)
            ):
                block += indent(leaf_lines(spec, node.low, node.high, node.counterexample))
        lines += indent(block, min(depth, _DEPTH))
    if stack:
        lines.append("… --json has the rest of the tree")
    return lines


def explanation(spec: Spec, node: RuleTree) -> str:
    """Why the rule holds or fails, where its children or its counterexample do not show it."""
    if node.holds is None:
        return f"undecided: {node.reason}" if node.reason else "undecided"
    if node.children or node.counterexample:
        return ""
    if not node.holds:
        return _FAILURES.get(node.rule, "the sorts differ")
    if node.witness is None:
        return _NEEDS[node.rule]
    steps = [(plan, step) for plan in node.witness.plans for step in plan.steps]
    if not steps:
        return "the lower value is public"
    plan, step = steps[0]
    if step.unknowns or step.test or len(plan.answers) != 1:
        return "by solving" if step.solves else _NEEDS["1c"]
    values = ", ".join(show(value, spec) for value in step.values)
    return f"by f({plan.answers[0].symbol.name}) = {values}"
