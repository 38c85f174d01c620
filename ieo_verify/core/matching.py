"""Recognising a term as an instance of a pattern."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from .sorts import join, widens
from .terms import Op, Symbol, Term, var
from .traversal import fresh, substitute


def match(pattern: Term, term: Term, variables: Collection[Symbol]) -> dict[Symbol, Term] | None:
    """Values for the variables that make the pattern the term, up to the names that are bound."""
    values: dict[Symbol, Term] = {}
    bound: set[Symbol] = set()
    targets: dict[Term, Term] = {}
    pairs = [(pattern, term)]
    while pairs:
        part, target = pairs.pop()
        if part in targets:
            if targets[part] is not target:
                return None
            continue
        targets[part] = target
        if part is target and part.free.isdisjoint(variables):
            continue
        if part.op is Op.SYMBOL and part.ref in variables:
            if not widens(target.sort, part.sort) or not bound.isdisjoint(target.free):
                return None
            values[part.ref] = target
        elif part.op is target.op is Op.FORALL and part.ref.sort == target.ref.sort:
            taken = {*variables, *bound, *pattern.free, *term.free}
            bound.add(both := fresh(replace(part.ref, name="either"), taken))
            left, right = (substitute(t.args[0], {t.ref: var(both)}) for t in (part, target))
            pairs.append((left, right))
        elif _have_one_head(part, target) and (bound or not part.free.isdisjoint(variables)):
            pairs += zip(part.args, target.args, strict=True)
        else:
            return None
    return values


def _have_one_head(part: Term, target: Term) -> bool:
    same = (part.op, part.ref, len(part.args)) == (target.op, target.ref, len(target.args))
    return same and part.depth <= target.depth and join(part.sort, target.sort) is not None
