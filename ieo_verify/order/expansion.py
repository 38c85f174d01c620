"""From a pair that the closure has settled to evidence that the gate accepts."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ..closure.pairs import Closure, Rule
from ..core.evidence import Counterexample, Proved, Refuted
from ..core.shapes import Member, Ordered, Shape, has_candidates, queries_of
from ..core.worlds import value_in
from ..kernel.evaluate import MOST_CASES, domain

if TYPE_CHECKING:
    from ..prover import Prover


def derivation(prover: Prover, closure: Closure, low: int, high: int) -> list[Proved | Refuted]:
    """The proofs that lead from High's members to Low's, in the order in which they apply."""
    rules, tabulated = _chain(closure, low, high)
    owned = Ordered(closure.parts[high][0].members)
    proofs = (prover.prove(member, owned) for member in reversed(tabulated))
    return [*filter(None, proofs), *(rule.verdict for rule in rules)]


def rules_between(closure: Closure, low: int, high: int) -> list[Rule] | None:
    """The rules by which High gives Low. None if that takes more than rules."""
    rules, tabulated = _chain(closure, low, high)
    given = all(closure.gives[member] >> high & 1 for member in closure.members[low])
    return rules if given and not tabulated else None


def _chain(closure: Closure, low: int, high: int) -> tuple[list[Rule], list[Member]]:
    """The rules that are needed, in order, and the members that High gives by a table instead."""
    owned = closure.parts[high][0].members
    usable, made_by = set(owned), dict[Member, Rule]()
    while fired := [
        rule
        for rule in closure.rules
        if rule.premises <= usable and rule.conclusion not in made_by.keys() | owned
    ]:
        made_by[fired[0].conclusion] = fired[0]
        if not has_candidates(fired[0].conclusion):
            usable.add(fired[0].conclusion)
    needed = dict.fromkeys(m for m in closure.members[low] if closure.gives[m] >> high & 1)
    chain = []
    for member, rule in reversed(made_by.items()):
        if member in needed:
            needed |= dict.fromkeys(rule.premises)
            chain.append(rule)
    return chain[::-1], [m for m in needed if m not in made_by and m not in owned]


def separation(
    prover: Prover, closure: Closure, low: int, high: int, shapes: tuple[Shape, Shape]
) -> Refuted | None:
    """Two known worlds as a refutation of this very pair; failing that, the one they came from."""
    told = {m for m, held in closure.holders.items() if (held | closure.gives[m]) >> low & 1}
    found = [s for s in closure.separations if s.blind >> high & 1 and s.ruling & told]
    for each in found:
        for member in (member for member in closure.members[low] if member in each.ruling):
            for aimed in _at_each_query(replace(each.worlds, member=member)):
                if isinstance(verdict := prover.certify(*shapes, aimed), Refuted):
                    return verdict
    return found[0].verdict if found else None


def _at_each_query(found: Counterexample) -> Iterator[Counterexample]:
    asked = queries_of(found.member)
    values = (domain(s.sort, found.structure) or [value_in(found.query, s)] for s in asked)
    for query in itertools.islice(itertools.product(*values), MOST_CASES):
        yield replace(found, query=dict(zip(asked, query, strict=True)))
