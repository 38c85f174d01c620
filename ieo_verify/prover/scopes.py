"""What a verdict rests on."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.evidence import Scope
from ..core.shapes import Limit, Shape, subshapes, terms_of
from ..core.spec import Assumption, Reading, Spec
from ..core.terms import Op, subterms
from ..logic.encode import connected
from .validity import Support


def scope_of(
    spec: Spec,
    reading: Reading,
    shapes: Iterable[Shape],
    *,
    consistent: bool,
    support: Support | None = None,
    solver_replayed: bool = False,
) -> Scope:
    """A verdict with no `support` is no proof, and is relative to every related assumption."""
    shapes = tuple(shapes)
    terms = terms_of(*shapes)
    used: Iterable[Assumption]
    if support is None:
        near = set(connected([a.formula for a in spec.assumptions], terms))
        used = (assumption for assumption in spec.assumptions if assumption.formula in near)
    else:
        used = (assumption for assumption in spec.assumptions if assumption in support.assumptions)
    used = tuple(used)
    numbers = {
        c for shape in shapes for s in subshapes(shape) if isinstance(s, Limit) for c in s.constants
    }
    lengths: set[str] = set()
    for term in subterms(*terms, *(assumption.formula for assumption in used)):
        if term.op is Op.NAMED:
            numbers.add(term.ref)
        elif term.op in (Op.SYMBOL, Op.APPLY):
            lengths |= spec.sized_by.get(term.ref.name, frozenset())
    free = lengths - numbers if support is not None and not support.sized else set()
    return Scope(
        reading,
        tuple(
            (name, v) for name, v in spec.constants.items() if name in (numbers | lengths) - free
        ),
        tuple(name for name in spec.constants if name in free),
        used,
        consistent,
        solver_replayed,
        support is not None and support.softmax,
    )
