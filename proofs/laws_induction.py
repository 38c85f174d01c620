"""Shapes of any length and depth as a sort of their own, and induction over them.

A shape is ordered or not, and `has_item` relates it to any number of items. `a & b` is the ordered
set of two. Nothing is said of the base rules, so a law's premises say all that it needs of them.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable

from ieo_verify.core.formulas import conjoin, equal, forall, implies, negate
from ieo_verify.core.sorts import BOOL, Uninterpreted
from ieo_verify.core.terms import Op, Role, Symbol, Term, build, var
from ieo_verify.core.traversal import fresh, substitute, symbols_of
from ieo_verify.prover.unfolding import unfold
from proofs.laws import always, uninterpreted

SHAPE = Uninterpreted("Shape")


def any_shapes(names: str) -> tuple[Term, ...]:
    return tuple(var(Symbol(name, SHAPE, Role.ARBITRARY)) for name in names.split())


def is_ordered(shape: Term) -> Term:
    return uninterpreted("is ordered", BOOL, shape)


def has_item(shape: Term, item: Term) -> Term:
    return uninterpreted("has item", BOOL, shape, item)


def every_item(shape: Term, test: Callable[[Term], Term], beside: Term | None = None) -> Term:
    """Each item passes the test. `beside` is another shape that the test mentions."""
    item = fresh(Symbol("item", SHAPE, Role.BOUND), shape.free | (beside or shape).free)
    return forall([item], implies(has_item(shape, var(item)), test(var(item))))


def some_item(shape: Term, test: Callable[[Term], Term], beside: Term | None = None) -> Term:
    return negate(every_item(shape, lambda item: negate(test(item)), beside))


class SymbolicJudge:
    """The judge of `unfolding.unfold` for all shapes at once: its answers are formulas."""

    def if_ordered(
        self, shape: Term, then: Callable[[], Term], otherwise: Callable[[], Term]
    ) -> Term:
        return build(Op.IF, is_ordered(shape), then(), otherwise())

    def every(self, rule: str, low: Term, high: Term, test: Callable[[Term], Term]) -> Term:
        return every_item(low, test, beside=high)

    def some(self, rule: str, low: Term, high: Term, test: Callable[[Term], Term]) -> Term:
        return some_item(high, test, beside=low)

    def below(self, low: Term, high: Term) -> Term:
        return uninterpreted("below", BOOL, low, high)

    def base(self, low: Term, high: Term) -> Term:
        return uninterpreted("base rule", BOOL, low, high)

    def definition(self) -> Term:
        """Shapes are finite trees, and `below` is what rules 2a-2c make of `base` on them."""
        low, high = any_shapes("low high")
        rules = equal(self.below(low, high), unfold(self, low, high))
        return conjoin([_trees(), always(rules)])


def _trees() -> Term:
    """No shape lies inside itself. No proof needs this: it makes countermodels real shapes."""
    a, b, c = any_shapes("a b c")

    def inside(part: Term, whole: Term) -> Term:
        return uninterpreted("inside", BOOL, part, whole)

    facts = (
        implies(has_item(a, b), conjoin([is_ordered(a), inside(b, a)])),
        implies(conjoin([inside(a, b), inside(b, c)]), inside(a, c)),
        negate(inside(a, a)),
    )
    return conjoin(map(always, facts))


def induction_step(law: Term) -> Term:
    """The law, given that it holds wherever one or more of its shapes give way to an item.

    That makes the sum of their depths smaller, so if the step is valid, the law holds for all.
    """
    shapes = [symbol for symbol in symbols_of([law]) if symbol.sort == SHAPE]
    hypotheses = []
    for count in range(1, len(shapes) + 1):
        for chosen in itertools.combinations(shapes, count):
            items = {s: Symbol(f"item of {s.name}", SHAPE, Role.BOUND) for s in chosen}
            inside = conjoin(has_item(var(s), var(item)) for s, item in items.items())
            smaller = substitute(law, {s: var(item) for s, item in items.items()})
            hypotheses.append(forall(items.values(), implies(inside, smaller)))
    return implies(conjoin(hypotheses), law)
