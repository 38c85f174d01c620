"""Deciding the literal reading: a tree of the rules of Definition 8."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from ..core.evidence import Counterexample, Reason, RuleTree, Witness
from ..core.formulas import conjoin, negate
from ..core.shapes import (
    Element,
    Member,
    Shape,
    available,
    children,
    is_public,
    parts,
)
from ..core.sorts import join
from ..core.terms import TRUE, Term, var
from ..kernel.rules import bare, check_tree
from ..logic.knowledge import assumed, compatible, contains, identical, inclusion, outsider_of
from ..logic.obligations import Obligation, of_leaf
from ..smt.effort import Effort, Level
from ..smt.validity import Validity
from .counterexamples.proposals import Goal
from .counterexamples.search import Refuter
from .counterexamples.shrink import minimised
from .reductions.assembly import plan_of
from .reductions.queries import Asking
from .reductions.search import StepSearch
from .unfolding import base_rule, determines, unfold

_DEEPEST = 40


class _TooDeep(Exception):
    """Carries the pair to decide first."""


class RuleSearch:
    """The judge of `unfolding.unfold` for real shapes."""

    def __init__(self, validity: Validity, steps: StepSearch, refuter: Refuter) -> None:
        self._validity = validity
        self._steps = steps
        self._refuter = refuter
        self._trees: dict[tuple[Shape, Shape, Level], RuleTree] = {}
        self._level = Level.PLAIN
        self._depth = 0

    def decide(self, low: Shape, high: Shape, most: Level = Level.FULL) -> RuleTree:
        """First with the leaves that are plain to see, so that no leaf is refuted in vain."""
        for level in (Level.PLAIN, most):
            self._level = level
            tree = self._from_the_inside(low, high)
            if tree.holds is not None:
                break
        return tree

    def _from_the_inside(self, low: Shape, high: Shape) -> RuleTree:
        """A long chain of `&` nests deeper than Python recurses, so inner pairs may go first."""
        waiting = [(low, high)]
        while waiting:
            self._depth = 0
            try:
                tree = self.below(*waiting[-1])
                waiting.pop()
            except _TooDeep as inner:
                waiting.append((inner.args[0], inner.args[1]))
        return tree

    def below(self, low: Shape, high: Shape) -> RuleTree:
        plain = self._trees.get((low, high, Level.PLAIN))
        if plain is not None and plain.holds is not None:
            return plain
        key = low, high, self._level
        if key not in self._trees:
            if self._depth > _DEEPEST:
                raise _TooDeep(low, high)
            self._depth += 1
            self._trees[key] = unfold(self, low, high)
            self._depth -= 1
        return self._trees[key]

    def if_ordered(
        self, shape: Shape, then: Callable[[], RuleTree], otherwise: Callable[[], RuleTree]
    ) -> RuleTree:
        return otherwise() if isinstance(bare(shape), Member) else then()

    def every(
        self, rule: str, low: Shape, high: Shape, test: Callable[[Shape], RuleTree]
    ) -> RuleTree:
        return _combined(
            RuleTree(rule, low, high, True), map(test, dict.fromkeys(children(bare(low))))
        )

    def some(
        self, rule: str, low: Shape, high: Shape, test: Callable[[Shape], RuleTree]
    ) -> RuleTree:
        return _combined(
            RuleTree(rule, low, high, False), map(test, dict.fromkeys(children(bare(high))))
        )

    def base(self, low: Shape, high: Shape) -> RuleTree:
        y, x = bare(low), bare(high)
        assert isinstance(y, Member) and isinstance(x, Member)
        leaf = RuleTree(base_rule(y, x), low, high, None)
        decide = self._function if isinstance(y, Element) else self._inclusion
        levels = [level for level in Level if Level.PLAIN < level <= self._level] or [Level.PLAIN]
        for effort in map(Effort, levels):
            found = decide(leaf, y, x, effort)
            if found.holds is not None or found.reason:
                return found
        return replace(leaf, reason=Reason.TIMEOUT if effort.exhausted else Reason.INCOMPLETE)

    def _function(self, leaf: RuleTree, y: Member, x: Member, effort: Effort) -> RuleTree:
        """Rule 1c."""
        if is_public(y):
            return replace(leaf, holds=True, witness=Witness(()))
        goal = Goal(y, negate(compatible(y)), {x: identical(x)}, self._replayer(leaf))
        asked = y, available(x), Asking.IN_PLACE
        found = self._steps.plain(*asked, Effort(max(effort.level, Level.QUICK)))
        if not found and effort.level:
            if refuted := self._refuted(leaf, goal, effort):
                return refuted
            found = self._steps.find(*asked, effort.aside())
        if found:
            return replace(leaf, holds=True, witness=Witness((plan_of(0, [found], parts(x)),)))
        given = assumed(self._validity.spec.assumptions, worlds=2)
        determined = Obligation("x determines y", given, determines(y, x))
        if effort.level is Level.FULL and self._validity.holds([determined], effort):
            return replace(leaf, reason=Reason.NO_EFFICIENT_WITNESS)
        return leaf

    def _inclusion(self, leaf: RuleTree, y: Member, x: Member, effort: Effort) -> RuleTree:
        """Rules 1a and 1b."""
        if join(y.sort, x.sort) is None:
            return replace(leaf, holds=False)
        value = outsider_of(x)
        outside = conjoin([contains(x, var(value)), negate(inclusion(y, x))])
        goal = Goal(y, outside, {x: TRUE}, self._replayer(leaf), value)
        # Such a world is seldom the plainest, but what is found with less effort is not shown.
        hurried = Level.PLAIN < self._level < Level.FULL and effort.level is Level.QUICK
        if (
            hurried
            and isinstance(x, Element)
            and (found := self._refuter.known_outsider(goal, x, effort))
        ):
            return replace(leaf, holds=False, counterexample=found)
        if self._validity.holds(of_leaf(self._validity.spec, replace(leaf, holds=True)), effort):
            return replace(leaf, holds=True)
        return (effort.level > Level.QUICK and self._refuted(leaf, goal, effort)) or leaf

    def _refuted(self, leaf: RuleTree, goal: Goal, effort: Effort) -> RuleTree | None:
        if not (found := self._refuter.search(goal, effort)):
            return None
        if self._level is Level.FULL:
            found = minimised(found, goal.replay)
        return replace(leaf, holds=False, counterexample=found)

    def _replayer(self, leaf: RuleTree) -> Callable[[Counterexample], Iterable[Term]]:
        spec = self._validity.spec
        return lambda found: check_tree(
            spec, leaf.low, leaf.high, replace(leaf, holds=False, counterexample=found)
        )


def _combined(unanimous: RuleTree, children: Iterable[RuleTree]) -> RuleTree:
    """`unanimous` if all children agree with it; otherwise settled by the first that does not."""
    seen: list[RuleTree] = []
    for child in children:
        if child.holds is not None and child.holds != unanimous.holds:
            return replace(unanimous, holds=child.holds, children=(child,))
        seen.append(child)
    undecided = [child for child in seen if child.holds is None]
    if undecided:
        return replace(unanimous, holds=None, children=tuple(undecided), reason=undecided[0].reason)
    return replace(unanimous, children=tuple(seen))
