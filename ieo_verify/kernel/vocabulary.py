"""The one allow-list for terms in evidence. An operation is refused until it is named here."""

from __future__ import annotations

import enum

from ..core.operations import ENTRYWISE
from ..core.sorts import REAL, Enumeration, Sort, Uninterpreted, widens
from ..core.terms import Op, Term, subterms
from ..core.typecheck import is_well_sorted
from ..core.worlds import Structure
from .errors import require
from .evaluate import inhabits

# The kernel and the encoding give these one meaning, in every structure.
_ANYWHERE = ENTRYWISE | {Op.VALUE, Op.SYMBOL, Op.NAMED, Op.FORALL, Op.EQ, Op.NE, Op.FILL, Op.VECTOR}
_ANYWHERE |= {Op.MAX, Op.MIN, Op.SUM, Op.RANK, Op.ARGSORT, Op.SOFTMAX, Op.INDEX}
_ANYWHERE |= {Op.ONEHOT, Op.GATHER, Op.ROW, Op.MATVEC}


class Place(enum.Enum):
    """Where a term stands, with the operations that it may use."""

    REDUCTION = _ANYWHERE | {Op.APPLY, Op.HAS, Op.COVERS}
    MEANING = _ANYWHERE | {Op.APPLY, Op.HAS}
    LEMMA = _ANYWHERE | {Op.APPLY, Op.HAS, Op.CAST, Op.RUNS}
    STRUCTURE = _ANYWHERE | {Op.CAST, Op.RUNS, Op.ROOT}


def check_term(root: Term, place: Place, sort: Sort | None = None) -> None:
    """Raises Rejected unless the term may stand in this place, for a value of this sort."""
    require(sort is None or widens(root.sort, sort), f"a term is no {sort and sort.name}")
    for term in subterms(root):
        check_operation(term, place)


def check_operation(term: Term, place: Place) -> None:
    op, where = term.op, f"a {place.name.lower()}"
    require(op in place.value, f"{where} may not use `{op}`")
    require(is_well_sorted(op, term.args, term.sort, term.ref), f"`{op}` is ill-sorted")
    for equation in term.ref.equations if op is Op.ROOT else ():
        check_term(equation, place, REAL)
    if op is Op.VALUE:
        every = Structure({term.sort.name: None})
        require(inhabits(term.ref, term.sort, every), f"a constant is no {term.sort.name}")
    # Elements have numbers in one structure only, and proofs are about all of them.
    if place is not Place.STRUCTURE:
        named = op is Op.VALUE and isinstance(term.sort, Uninterpreted)
        require(not named, f"{where} names an element of an uninterpreted sort")
        unbounded = op is Op.CAST and not isinstance(term.args[0].sort, Enumeration)
        require(not unbounded, f"{where} numbers the elements of a sort")
