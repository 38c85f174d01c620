"""Whether High entails a member of Low at all, efficiently or not."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..core.shapes import Member, queries_of, terms_of
from ..core.sorts import is_numeric, join
from ..core.spec import Spec
from ..core.terms import Op, Role, Symbol, Term, build, subterms, var
from ..core.traversal import substitute, symbols_of
from ..logic.knowledge import assumed, compatible, in_world, indistinguishable
from ..logic.obligations import Obligation
from .reductions.rewriting import any_value

_MOST_INSTANCES = 32


def entailment(spec: Spec, low: Member, high: Sequence[Member]) -> Obligation:
    """With instances of High at likely queries. Unlike a reduction's, these may use secrets."""
    leaves = [
        term
        for term in subterms(*terms_of(low, *high))
        if term.op in (Op.SYMBOL, Op.APPLY) and term.secret
        if not symbols_of([term], Role.BOUND, Role.DECOYS)
    ]

    def values(symbol: Symbol) -> list[Term]:
        if not is_numeric(symbol.sort):
            return [var(symbol)]
        fitting = [
            t for t in leaves if join(t.sort, symbol.sort) == symbol.sort and symbol not in t.free
        ]
        fitting += [in_world(term, 1) for term in fitting]
        opposites = [build(Op.NEG, term) for term in fitting]
        own = [var(symbol)] if symbol in queries_of(low) else []
        return own or [*opposites, *fitting] or [any_value(symbol.sort)]

    premises = [*assumed(spec.assumptions, worlds=2), *map(indistinguishable, high)]
    for member in high:
        asked = queries_of(member)
        for query in itertools.islice(itertools.product(*map(values, asked)), _MOST_INSTANCES):
            premises.append(substitute(compatible(member), dict(zip(asked, query, strict=True))))
    return Obligation("High entails Low", tuple(dict.fromkeys(premises)), compatible(low))
