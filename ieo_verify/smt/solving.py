"""Running a solve step on concrete answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..core.terms import Role, Symbol, Term
from ..core.worlds import Structure, Value, value_in
from .effort import Effort
from .models import Pins, models
from .solver import Solver


def solve(
    fits: Term,
    unknowns: Sequence[Symbol],
    known: Mapping[Symbol, Value],
    structure: Structure,
    timeout: float = 10.0,
) -> dict[Symbol, Value] | None:
    """Values of the unknowns that z3 finds to fit, or None. `fits` applies no function.

    Where softmax is involved they are the logits that best match z3's probabilities.
    """
    publics = {s: value_in(structure.publics, s) for s in fits.free if s.role is Role.PUBLIC}
    sizes = {name: size for name, size in structure.sizes.items() if size is not None}
    pins = Pins(sizes, {}, {**publics, **known})
    found = list(models(Solver(timeout), Effort(), [fits], pins, ladder=[(10, 10)]))
    return (
        {symbol: value_in(found[:2][-1].values, symbol) for symbol in unknowns} if found else None
    )
