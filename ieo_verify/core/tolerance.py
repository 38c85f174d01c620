"""`within e` and `with error p`: a lower side that a reduction may get a little wrong."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from .formulas import equal
from .shapes import Element, Erring, Member, Shape, fold, is_public, members, rebuild
from .shapes import Tolerance as Tolerance
from .sorts import REAL, item_of
from .terms import TRUE, Op, Term, build, is_vector, literal


@dataclass(frozen=True, eq=False)
class Approximate(Element):
    """An element for which any value within the error, in each entry, is a right answer.

    It stands only on the lower side.
    """

    tolerance: Tolerance


def approximated(root: Shape, tolerance: Tolerance | None) -> Shape:
    """The shape with each secret element of real numbers approximate. The rest stays exact."""
    if tolerance is None or not tolerance.error:
        return root
    if tolerance.chance:
        return Erring(root, tolerance)

    def rebuilt(shape: Shape, inside: list[Shape]) -> Shape:
        if isinstance(shape, Element) and item_of(shape.sort) == REAL and not is_public(shape):
            return Approximate(shape.term, tolerance)
        return rebuild(shape, inside)

    return fold(root, rebuilt)


def tolerance_of(shape: Shape) -> Tolerance | None:
    if isinstance(shape, Erring):
        return shape.tolerance
    return next((m.tolerance for m in members(shape) if isinstance(m, Approximate)), None)


def within_text(tolerance: Tolerance | None) -> str:
    """What follows the two sides, wherever they are named."""
    if tolerance is None:
        return ""
    return f" {'with error' if tolerance.chance else 'within'} {tolerance.text}"


def error_of(member: Member) -> Fraction:
    return member.tolerance.error if isinstance(member, Approximate) else Fraction(0)


def close(one: Term, two: Term, error: Fraction) -> Term:
    """No entry of the one is further than the error from that of the other."""
    if not error or one is two:
        return equal(one, two)
    near = build(Op.LE, build(Op.ABS, build(Op.SUB, one, two)), literal(error))
    return equal(near, TRUE) if is_vector(near) else near
