"""The pairs of placed oracles again, at a larger size. Evidence that still stands is kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..closure.pairs import Rule
from ..core.demands import relation_of, sizes_behind
from ..core.evidence import Proved, Refuted, Unknown
from ..core.shapes import Ordered
from ..core.spec import Side
from ..prover import Level
from ..prover.resizing import carried, resized
from .discovery import Discovery
from .expansion import rules_between

Pair = tuple[int, int]

_WORDS = {True: Proved.verdict, False: Refuted.verdict, None: Unknown.verdict}


@dataclass(frozen=True)
class Change:
    """How a placed oracle stands to `other` at the larger size: `forward` is on placed ⊑ other."""

    other: str
    forward: str
    backward: str

    @property
    def relation(self) -> str:
        return relation_of(self.forward, self.backward)


@dataclass(frozen=True)
class Larger:
    """With the constant `name` at `size`. What is in `changes` is certified. That nothing else
    changes is not: a proof is taken to stand unless a quick search refutes it. `unsettled` are the
    oracles with which a pair was refuted before, and is now undecided.
    """

    name: str
    size: int
    changes: tuple[Change, ...]
    unsettled: tuple[str, ...]


def at_size(
    small: Discovery, sides: Sequence[Side], placed: Sequence[int], name: str, size: int
) -> list[Larger] | None:
    """One for each placed oracle. None if the spec is not well formed at this size."""
    if (found := resized(small.prover, name, size, list(sides))) is None:
        return None
    large = Discovery(found[0], [side.shape for side in found[1]])
    look = _SecondLook(small, large, name)
    look.carry_worlds(
        [pair for new in placed for other in range(len(sides)) for pair in _both(new, other)]
    )
    results = []
    for new in placed:
        changes, unsettled = [], []
        for other, side in enumerate(sides):
            pairs = _both(new, other)
            if any(map(look.has_changed, pairs)):
                changes.append(Change(side.text, *(_WORDS[look.decide(pair)] for pair in pairs)))
            elif any(small.below(*p) is False and large.below(*p) is None for p in pairs):
                unsettled.append(side.text)
        results.append(Larger(name, size, tuple(changes), tuple(unsettled)))
    return results


def _both(one: int, other: int) -> tuple[Pair, Pair]:
    return (one, other), (other, one)


class _SecondLook:
    def __init__(self, small: Discovery, large: Discovery, name: str) -> None:
        self._small, self._large, self._name = small, large, name
        self._members = {
            old: new
            for olds, news in zip(small.closure.members, large.closure.members, strict=True)
            if len(olds) == len(news)
            for old, new in zip(olds, news, strict=True)
        }

    def has_changed(self, pair: Pair) -> bool:
        before = self._small.below(*pair)
        if before is None or (before and self._rests_on(pair, self._stands)):
            return False
        return self._ask(pair, Level.QUICK if before else Level.STEADY) is (not before)

    def decide(self, pair: Pair) -> bool | None:
        before = self._small.below(*pair)
        if before and self._rests_on(pair, self._is_general):
            return True
        return self._large.below(*pair) if before is None else self._ask(pair, Level.STEADY)

    def _ask(self, pair: Pair, most: Level) -> bool | None:
        if self._large.below(*pair) is None:
            self._large.settle(1 << pair[0], 1 << pair[1], most)
        return self._large.below(*pair)

    def carry_worlds(self, pairs: list[Pair]) -> None:
        """Only those worlds that one of these pairs rested on, and only while it is open."""
        refuted = [pair for pair in pairs if self._small.below(*pair) is False]
        closure, large = self._small.closure, self._large
        for each in closure.separations:
            refuted = [pair for pair in refuted if large.below(*pair) is None]
            for low, high in refuted:
                told = [m for m in closure.members[low] if m in each.ruling and m in self._members]
                if told and each.blind >> high & 1:
                    member, blind = self._members[told[0]], Ordered(large.closure.members[high])
                    if verdict := carried(large.prover, each.worlds, member, member, blind):
                        large.learn(verdict)
                    break

    def _rests_on(self, pair: Pair, test: Callable[[Rule], bool]) -> bool:
        """Whether the pair was proved by rules that all pass the test."""
        if self._large.below(*pair) is False:
            return False
        rules = rules_between(self._small.closure, *pair)
        return rules is not None and all(map(test, rules))

    def _is_general(self, rule: Rule) -> bool:
        return self._name not in sizes_behind(self._small.prover.spec, [rule.verdict])

    def _stands(self, rule: Rule) -> bool:
        if self._is_general(rule):
            return True
        if not self._members.keys() >= {rule.conclusion, *rule.premises}:
            return False
        premises = Ordered(tuple(new for old, new in self._members.items() if old in rule.premises))
        refuted = self._large.prover.refute(self._members[rule.conclusion], premises, Level.QUICK)
        if refuted and not any(each.verdict is refuted for each in self._large.closure.separations):
            self._large.learn(refuted)
        return refuted is None
