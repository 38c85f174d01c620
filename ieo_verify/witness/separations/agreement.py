"""Why a member of High has the same answer in two real worlds at every query."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from ...core import formulas, terms, traversal
from ...core.shapes import Element, Like, Listed, Member, queries_of
from ...core.terms import Op, Role, Symbol, Term
from ...logic.knowledge import among
from ..targets.binding import Binding
from ..tensors.sets import alike
from .moves import Move

Valid = Callable[[Term], bool | None]
"""`Prover.valid`: whether the assumptions imply a formula, for all values of its symbols."""


def observed(root: Term | Member, first: Binding, second: Binding) -> bool:
    """Whether something that needs no query is exactly the same in both worlds."""
    return bool(alike(first.answer(root), second.answer(root)).all())


def confirmed(
    member: Member,
    first: Binding,
    second: Binding,
    changed: Collection[Symbol],
    move: Move | None,
    valid: Valid,
) -> bool:
    """Whether the member's answers agree everywhere, when only the secrets `changed` differ.

    An answer that needs no query is compared outright. Any other is rewritten for the second
    world by what is known of the move, and the prover must find it equal to the first world's.
    """
    if all(term.free.isdisjoint(changed) for term in member.terms):
        return True
    if not queries_of(member) and not isinstance(member, Like):
        return observed(member, first, second)

    def moved(term: Term) -> Term:
        return _moved(term, first, second, changed, move)

    match member:
        case Element(term):
            claim = formulas.equal(term, moved(term))
        case Listed(truths, decoys):
            if not set(decoys).isdisjoint(changed):
                return False
            others = tuple(map(moved, truths))
            claim = formulas.conjoin(
                [*(among(t, others) for t in truths), *(among(t, truths) for t in others)]
            )
        case Like(_, _, condition):
            claim = formulas.conjoin(
                formulas.equal(t, moved(t)) for t in (condition, *member.exposed)
            )
    return valid(claim) is True


def _moved(
    root: Term, first: Binding, second: Binding, changed: Collection[Symbol], move: Move | None
) -> Term:
    """The term's value in the second world, in terms of the first as far as that is known.

    What is left of a changed secret is a symbol about which the prover knows nothing.
    """
    twins = {s: terms.var(replace(s, role=Role.BOUND, copy=s.copy + 1)) for s in changed}
    done: dict[Term, Term] = {}
    for term in terms.subterms(root):
        args = tuple(done[arg] for arg in term.args)
        if term.free.isdisjoint(changed) or (_is_static(term) and observed(term, first, second)):
            done[term] = term
        elif term.op is Op.SYMBOL:
            done[term] = twins[term.ref]
        else:
            done[term] = _by_law(term, args, first, twins, move) or traversal.with_args(term, args)
    return done[root]


def _is_static(term: Term) -> bool:
    return all(symbol.role in (Role.SECRET, Role.DECOY, Role.PUBLIC) for symbol in term.free)


def _by_law(
    term: Term,
    args: tuple[Term, ...],
    binding: Binding,
    twins: Mapping[Symbol, Term],
    move: Move | None,
) -> Term | None:
    """What the move says of a function of the second network, if it has its usual meaning."""

    def role(term: Term) -> str | None:
        usual = term.op is Op.APPLY and term.ref.name not in binding.given
        return binding.roles.functions.get(term.ref) if usual else None

    theta = binding.roles.theta
    if move is None or move.scores is None or not theta or theta not in twins or not role(term):
        return None
    subject, before = term.args[0], traversal.with_args(term, (term.args[0], *args[1:]))
    network = terms.var(theta)
    match role(term):
        case "forward" if subject is network:
            return move.scores(before)
        case "jacobian" if subject is network and "jacobian" in move.keeps:
            return before
        case "embed" if role(subject) == "backbone" and subject.args == (network,):
            return before if "embed" in move.keeps else None
    return None
