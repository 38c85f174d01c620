"""Recognising a term as an instance of a pattern."""

from __future__ import annotations

from ..core.sorts import widens
from ..core.terms import Op, Role, Symbol, Term
from ..core.traversal import substitute


def instance(pattern: Term, variables: frozenset[Symbol], term: Term) -> dict[Symbol, Term] | None:
    """Values for the variables that turn the pattern into the term, if there are any."""
    values: dict[Symbol, Term] = {}
    seen: set[Term] = set()
    stack = [(pattern, term)]
    # This walk only proposes values, and gives up early where it can. Substitution checks them.
    while stack:
        part, target = stack.pop()
        if part in seen:
            continue
        seen.add(part)
        if part.free.isdisjoint(variables):
            if part is not target and all(each.role is not Role.BOUND for each in part.free):
                return None
        elif part.op is Op.SYMBOL:
            if not widens(target.sort, part.sort):
                return None
            values[part.ref] = target
        elif (part.op, len(part.args)) != (
            target.op,
            len(target.args),
        ) or part.depth > target.depth:
            return None
        else:
            stack += zip(part.args, target.args, strict=True)
    return values if substitute(pattern, values) is term else None
