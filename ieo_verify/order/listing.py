"""An order as a table for a paper: each oracle, its definition and its neighbours."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from ..core.shapes import NOTHING, Both, Shape
from ..core.spec import Oracle, Reading, Side, Spec
from ..draw.tables import Code, Listing
from ..prover import Prover

_HEADER = ("Oracle", "Definition", "Description", "Equivalent to", "Is just above", "Is just below")


def oracles_named(spec: Spec, expression: str) -> list[Oracle]:
    """The spec's oracles that an expression, such as `S limit 9 & A`, is made of."""
    words = dict.fromkeys(re.split(r"[\s&,()\[\]]+", expression))
    return [spec.oracles[word] for word in words if word in spec.oracles]


def listing(
    prover: Prover,
    sides: Sequence[Side],
    classes: Sequence[Sequence[str]],
    edges: Sequence[tuple[str, str]],
    unknown: Sequence[tuple[str, str]],
) -> Listing:
    """A row for each side. The other arguments are as in `Order`."""
    class_of = {name: names for names in classes for name in names}
    under, over, undecided = (defaultdict[str, list[str]](list) for _ in range(3))
    for low, high in edges:
        under[high] += class_of[low]
        over[low] += class_of[high]
    for low, high in unknown:
        for name in (low, high):
            undecided[name].append(f"{low} ⊑ {high}")

    def row(name: str) -> tuple[str, ...]:
        named, same = oracles_named(prover.spec, name), class_of[name]
        definitions = (f"{each.name} = " * (each.name != name) + each.definition for each in named)
        comments = " ".join(each.comment for each in named if each.comment)
        lists = [[other for other in same if other != name], under[same[0]], over[same[0]]]
        lists += [undecided[name]] * bool(unknown)
        neighbours = (Code(", ".join(names)) for names in lists)
        return Code(name), Code("; ".join(definitions)), comments, *neighbours

    shapes: list[Shape] = [NOTHING, *(side.shape for side in sides)]
    constants = prover.gate.scope(reduce(Both, shapes), NOTHING, Reading.KNOWLEDGE).constants
    at = ", ".join(f"{name} = {value}" for name, value in constants)
    scope = "among the oracles listed, under the knowledge reading and the spec's assumptions"
    header = _HEADER + ("Undecided",) * bool(unknown)
    return Listing(header, tuple(row(side.text) for side in sides), scope + f", at {at}" * bool(at))
