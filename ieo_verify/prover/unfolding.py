"""Definition 8, rule by rule, for the search and for the order laws. `kernel.rules` checks it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

from ..core.formulas import implies
from ..core.shapes import Element, Member
from ..core.terms import Term
from ..logic.knowledge import compatible, identical

S = TypeVar("S")
T = TypeVar("T")


class Judge(Protocol[S, T]):
    """Shapes S and truth values T. The prover has real ones, and the order laws symbolic ones."""

    def if_ordered(self, shape: S, then: Callable[[], T], otherwise: Callable[[], T]) -> T: ...

    def every(self, rule: str, low: S, high: S, test: Callable[[S], T]) -> T:
        """Each item of low passes the test."""

    def some(self, rule: str, low: S, high: S, test: Callable[[S], T]) -> T:
        """Some item of high passes the test."""

    def below(self, low: S, high: S) -> T:
        """low ⊑ high, for smaller shapes."""

    def base(self, low: S, high: S) -> T:
        """Rules 1a-1c, for shapes that are not ordered sets."""


def unfold(judge: Judge[S, T], low: S, high: S) -> T:
    """low ⊑ high, by the one rule that fits the two shapes."""

    def in_some_item(y: S) -> T:
        return judge.some("2a", y, high, lambda x: judge.below(y, x))

    def rule_2a() -> T:
        return in_some_item(low)

    def rule_2b() -> T:
        return judge.every("2b", low, high, lambda y: judge.below(y, high))

    def rule_2c() -> T:
        return judge.every("2c", low, high, in_some_item)

    return judge.if_ordered(
        low,
        lambda: judge.if_ordered(high, rule_2c, rule_2b),
        lambda: judge.if_ordered(high, rule_2a, lambda: judge.base(low, high)),
    )


def base_rule(low: Member, high: Member) -> str:
    return "1c" if isinstance(low, Element) else "1b" if isinstance(high, Element) else "1a"


def determines(low: Member, high: Member) -> Term:
    """Valid exactly when the function that rule 1c asks for exists, efficient or not."""
    return implies(identical(high), compatible(low))
