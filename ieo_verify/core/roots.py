"""Numbers that are known only as the solution of some equations."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from .operations import Op
from .sorts import REAL
from .terms import Role, Symbol, Term, make


class Root(NamedTuple):
    """One coordinate of the point where each of `equations` is 0, within `radius` of `near`.

    The equations are terms over `unknown(0)`, `unknown(1)`, ... The kernel checks that there is
    such a point before it uses the number.
    """

    equations: tuple[Term, ...]
    near: tuple[Fraction, ...]
    radius: Fraction
    coordinate: int

    @property
    def term(self) -> Term:
        return make(Op.ROOT, (), REAL, self)


def unknown(coordinate: int) -> Symbol:
    return Symbol(f"coordinate {coordinate}", REAL, Role.BOUND)
