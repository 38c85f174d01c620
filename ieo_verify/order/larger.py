"""The pairs of placed oracles again, at a larger size. Evidence that still stands is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..closure.pairs import Closure, Rule
from ..core.bitsets import union
from ..core.demands import relation_of, sizes_behind
from ..core.evidence import Proved, Refuted, Unknown
from ..core.shapes import Ordered
from ..core.spec import Side
from ..core.terms import is_vector, subterms
from ..core.traversal import symbols_of
from ..kernel.replay import changed
from ..prover import Level
from ..prover.resizing import carried, larger_sizes, resized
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


def at_larger_sizes(
    small: Discovery, sides: Sequence[Side], placed: Sequence[int], name: str
) -> Iterator[dict[int, Larger]]:
    """For each size at which the spec is well formed, what becomes of each placed oracle.

    The largest comes first, and a refutation that recurs there is taken to hold in between.
    """
    pairs = [pair for new in placed for other in range(len(sides)) for pair in _both(new, other)]
    doubted = [pair for pair in pairs if small.below(*pair) is False]
    apart = [pair for pair in doubted if small.pairwise.has(*pair)]
    doubted = list(dict.fromkeys([*_with_length(small.closure, doubted), *apart]))
    for size in reversed(larger_sizes(int(small.prover.spec.constants[name]))):
        if found := resized(small.prover, name, size, list(sides)):
            large = Discovery(found[0], [side.shape for side in found[1]])
            look = _SecondLook(small, large, name, doubted)
            yield {new: Larger(name, size, *look.around(new, sides)) for new in placed}
            doubted = [pair for pair in doubted if large.below(*pair) is not False]


def _both(one: int, other: int) -> tuple[Pair, Pair]:
    return (one, other), (other, one)


def _with_length(closure: Closure, refuted: list[Pair]) -> list[Pair]:
    """Without the pairs where Low tells of a secret that High never mentions, and by no vector."""
    plain = {
        member for member in closure.holders if not any(map(is_vector, subterms(*member.terms)))
    }
    mentioned = {member: set(symbols_of(member.terms)) for member in closure.holders}
    for each in closure.separations:
        moved = changed(each.worlds)
        lows = union(closure.holders[member] for member in each.ruling & plain)
        seeing = (held for m, held in closure.holders.items() if moved & mentioned[m])
        highs = ~union(seeing)
        refuted = [(low, high) for low, high in refuted if not lows >> low & highs >> high & 1]
    return refuted


class _SecondLook:
    """At all proofs, and at the refutations that are `doubted`."""

    def __init__(self, small: Discovery, large: Discovery, name: str, doubted: list[Pair]) -> None:
        self._doubted = set(doubted)
        self._small, self._large, self._name = small, large, name
        self._members = {
            old: new
            for olds, news in zip(small.closure.members, large.closure.members, strict=True)
            if len(olds) == len(news)
            for old, new in zip(olds, news, strict=True)
        }
        self._carry_worlds(doubted)

    def around(self, new: int, sides: Sequence[Side]) -> tuple[tuple[Change, ...], tuple[str, ...]]:
        """The changes, and the oracles that are unsettled."""
        changes, unsettled = [], []
        for other, side in enumerate(sides):
            pairs = _both(new, other)
            if any(map(self._has_changed, pairs)):
                changes.append(Change(side.text, *(_WORDS[self._decide(pair)] for pair in pairs)))
            elif any(pair in self._doubted and self._large.below(*pair) is None for pair in pairs):
                unsettled.append(side.text)
        return tuple(changes), tuple(unsettled)

    def _has_changed(self, pair: Pair) -> bool:
        if self._small.below(*pair):
            return not self._rests_on(pair, self._stands) and self._ask(pair) is False
        return pair in self._doubted and self._ask(pair) is True

    def _decide(self, pair: Pair) -> bool | None:
        before = self._small.below(*pair)
        if before and self._rests_on(pair, self._is_general):
            return True
        return self._large.below(*pair) if before is None else self._ask(pair)

    def _ask(self, pair: Pair) -> bool | None:
        if self._large.below(*pair) is None:
            self._large.settle(1 << pair[0], 1 << pair[1], Level.QUICK)
        return self._large.below(*pair)

    def _carry_worlds(self, refuted: list[Pair]) -> None:
        """Only those worlds that one of these pairs rested on, and only while it is open."""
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
        if self._large.below(*pair) is False or self._small.pairwise.has(*pair):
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
        refuted = self._large.prover.refute(
            self._members[rule.conclusion], premises, Level.QUICK, thrifty=False
        )
        if refuted and not any(each.verdict is refuted for each in self._large.closure.separations):
            self._large.learn(refuted)
        return refuted is None
