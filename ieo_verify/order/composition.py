"""How an oracle is put together: its operands, and what is left without a member."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import reduce

from ..core.evidence import Proved
from ..core.shapes import NOTHING, Both, Limit, Member, Shape, children, fold, rebuild
from ..core.spec import Side
from ..language import show_shape
from ..prover import Level, Prover


def without(root: Shape, member: Member) -> Shape:
    """The shape with `[]` wherever it has the member. Budgets stay as they are."""
    return fold(root, lambda shape, inside: NOTHING if shape is member else rebuild(shape, inside))


def comparable_operands(prover: Prover, side: Side) -> Iterator[tuple[str, str]]:
    """Texts (low, high) of operands of `&` with low ⊑ high; failing that, one below the rest."""
    names: dict[Shape, str] = {}
    for name in itertools.takewhile(side.text.__ne__, prover.spec.oracles):
        names.setdefault(prover.spec.oracles[name].shape, name)

    def text(operand: Shape) -> str:
        if isinstance(operand, Limit) and operand not in names and operand.shape in names:
            return f"{names[operand.shape]} limit {operand.queries}"
        return names.get(operand) or show_shape(operand, prover.spec)

    def below(low: Shape, highs: Sequence[Shape]) -> bool:
        return isinstance(prover.attempt(low, reduce(Both, highs), Level.STEADY), Proved)

    for operands in _combinations(side.shape, names):
        counts = Counter(operands)
        found: list[tuple[Shape, Sequence[Shape]]] = [(o, [o]) for o in counts if counts[o] > 1]
        for one, two in itertools.combinations(counts, 2):
            either = ((low, [high]) for low, high in ((one, two), (two, one)) if below(low, [high]))
            found += itertools.islice(either, 1)
        if not found and len(operands) > 2:
            rests = ((low, [high for high in operands if high is not low]) for low in operands)
            found = [(low, rest) for low, rest in rests if below(low, rest)]
        yield from ((text(low), " & ".join(map(text, highs))) for low, highs in found)


def _combinations(root: Shape, named: Container[Shape]) -> Iterator[list[Shape]]:
    """The operands of each run of `&`. What has a name is judged where it is defined."""
    seen, stack = {root}, [root]
    while stack:
        shape = stack.pop()
        inside = list(children(shape))
        if isinstance(shape, Both):
            waiting, inside = inside[::-1], []
            while waiting:
                each = waiting.pop()
                if isinstance(each, Both) and each not in named and each not in seen:
                    seen.add(each)
                    waiting += (each.right, each.left)
                else:
                    inside.append(each)
            yield inside
        stack += (each for each in dict.fromkeys(inside) if each not in named and each not in seen)
        seen.update(inside)
