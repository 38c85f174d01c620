"""Signs that a proposed oracle does not say what its author meant."""

from __future__ import annotations

import enum
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..closure.pairs import Closure, Rule
from ..core.evidence import Proved, Witness
from ..core.shapes import (
    NOTHING,
    Element,
    Like,
    Limit,
    Listed,
    Member,
    Ordered,
    Shape,
    has_candidates,
    is_public,
    members,
    queries_of,
    subshapes,
    truths_of,
)
from ..core.spec import Side, Spec
from ..core.terms import Op, Role, var
from ..language import show, show_shape
from ..prover import Level, Prover
from .composition import comparable_operands, without
from .discovery import Discovery
from .expansion import rules_between
from .hasse import Order

_EXAMPLES = 3  # of pairs on which the readings differ


class Kind(enum.StrEnum):
    SAYS_NOTHING = "says-nothing"
    REPEATS = "repeats"
    REDUNDANT_MEMBER = "redundant-member"
    NO_DECOY = "no-decoy"
    DATA_AS_SET = "data-as-set"
    COMBINES_COMPARABLE = "combines-comparable"
    READINGS_DIFFER = "readings-differ"


@dataclass(frozen=True)
class Caution:
    """A warning. Programs can rely on `kind`; the wording of `message` may change."""

    kind: Kind
    message: str


def cautions(
    discovery: Discovery, position: int, every: Sequence[Side], order: Order
) -> tuple[Caution, ...]:
    """The warnings for one of `every` oracle. `order` has settled all of its pairs."""
    prover, side = discovery.prover, every[position]
    tells = any(order.below(side.text, other) is False for other in order.names)
    empty = not tells and _below(prover, side.shape, NOTHING)
    messages = {
        Kind.SAYS_NOTHING: ["it says nothing: its answers can be worked out without it"] * empty,
        Kind.REPEATS: _repeats(side, order),
        Kind.REDUNDANT_MEMBER: () if empty else _redundant(prover, side.shape),
        Kind.NO_DECOY: _without_decoy(prover, side.shape),
        Kind.DATA_AS_SET: _data_sets(prover.spec, side.shape),
        Kind.COMBINES_COMPARABLE: (
            f"it combines comparable oracles: {low} ⊑ {high}, "
            "and Definition 9 combines only incomparable ones"
            for low, high in comparable_operands(prover, side)
        ),
        Kind.READINGS_DIFFER: _readings(discovery, position, every),
    }
    return tuple(
        Caution(kind, message)
        for kind, found in messages.items()
        for message in dict.fromkeys(found)
    )


def _below(prover: Prover, low: Shape, high: Shape) -> bool:
    verdict = prover.attempt(low, high, Level.QUICK, thrifty=False)
    return isinstance(verdict or prover.prove(low, high, Level.STEADY, thrifty=False), Proved)


def _repeats(side: Side, order: Order) -> Iterator[str]:
    names = order.equivalent(side.text)
    if earlier := names[: names.index(side.text)]:
        yield f"it repeats a known oracle: it is equivalent to {', '.join(earlier)}"


def _redundant(prover: Prover, shape: Shape) -> Iterator[str]:
    """Members that can all be dropped together. Of two that give each other, the later goes."""
    spec = prover.spec
    found = []
    for member in reversed(members(shape)):
        if _is_query(member):
            continue
        rest = without(shape, member)
        if is_public(member) or _below(prover, shape, rest):
            cause = "it is public" if is_public(member) else "the other members give it"
            found.append(f"the member `{show_shape(member, spec)}` is redundant: {cause}")
            shape = rest
    yield from reversed(found)
    for items in (each.items for each in subshapes(shape) if isinstance(each, Ordered)):
        for item, count in Counter(items).items():
            if count > 1 and isinstance(item, Member):
                yield f"the member `{show_shape(item, spec)}` is redundant: it is listed twice"


def _is_query(member: Member) -> bool:
    """Whether this is the query itself, which the paper puts in every answer."""
    term = truths_of(member)[0] if isinstance(member, Element) else None
    return term is not None and term.op is Op.SYMBOL and term.ref.role is Role.QUERY


def _without_decoy(prover: Prover, shape: Shape) -> Iterator[str]:
    # A set of several true members, such as an unordered top-2, does hide something: their order.
    for member in members(shape):
        if isinstance(member, Element) or len(truths_of(member)) != 1 or is_public(member):
            continue
        (truth,) = truths_of(member)
        if not has_candidates(member) or (truth.secret and _below(prover, Element(truth), member)):
            yield (
                f"the candidate set `{show_shape(member, prover.spec)}` has no decoy, so it hides "
                f"nothing: it gives `{show(truth, prover.spec)}` away"
            )


def _data_sets(spec: Spec, shape: Shape) -> Iterator[str]:
    for member in members(shape):
        if _is_collection(member):
            yield (
                f"`{show_shape(member, spec)}` looks like a data set written as an unordered set, "
                "where rule 1a ranks less data higher: make the data set one element"
            )


def _is_collection(member: Member) -> bool:
    """Whether a set, the same at every query, gathers secret items and not guesses at one."""
    match member:
        case Listed(truths) if not queries_of(member):
            return sum(truth.secret for truth in truths) > 1
        case Like(variable, _, condition) if not queries_of(member):
            # `contains(data, v)` sets v against a secret of another sort: its container.
            return condition.op is Op.APPLY and any(
                arg.secret and arg.sort != variable.sort and variable not in arg.free
                for arg in condition.args
            )
    return False


def _must_agree(closure: Closure, sides: Sequence[Side], low: int, high: int, known: bool) -> bool:
    """Whether the literal verdict on low ⊑ high is bound to be the one that is `known`."""
    shapes = sides[low].shape, sides[high].shape
    if not known:
        # Rule 1c is sound under knowledge, so an element that High does not give fails it.
        elements = [member for member in closure.members[low] if isinstance(member, Element)]
        lacked = any(closure.lacks[member] >> high & 1 for member in elements)
        limited = any(isinstance(each, Limit) for each in subshapes(shapes[1]))
        return not limited and (lacked or len(elements) == len(closure.members[low]))
    # Functions of one element each, at the same query, compose to what rule 1c asks for.
    flat = all(
        isinstance(shape, Ordered) and {type(item) for item in shape.items} == {Element}
        for shape in shapes
    )
    rules = rules_between(closure, low, high) if flat else None
    return rules is not None and all(map(_is_in_place, rules))


def _is_in_place(rule: Rule) -> bool:
    witness = rule.verdict.witness
    return (
        isinstance(witness, Witness)
        and len(rule.premises) <= 1
        and all(isinstance(member, Element) for member in (rule.conclusion, *rule.premises))
        and all(
            not plan.loops and all(t is var(s) for answer in plan.answers for s, t in answer.query)
            for plan in witness.plans
        )
    )


def _readings(discovery: Discovery, position: int, sides: Sequence[Side]) -> Iterator[str]:
    def difference(pair: tuple[int, int]) -> str | None:
        known, (low, high) = discovery.below(*pair), (sides[each] for each in pair)
        if known is None or discovery.pairwise.has(*pair):
            return None
        if _must_agree(discovery.closure, sides, *pair, known):
            return None
        # Only to refute a leaf of rule 1a or 1b takes more than a quick search.
        has_set = not all(isinstance(member, Element) for member in members(low.shape))
        most = Level.STEADY if known and has_set else Level.QUICK
        verdict = discovery.prover.attempt_literal(low.shape, high.shape, most)
        if verdict is None or isinstance(verdict, Proved) == known:
            return None
        return f"{low.text} ⊑ {high.text} holds only under {'knowledge' if known else 'literal'}"

    others = (other for other in range(len(sides)) if other != position)
    pairs = (pair for other in others for pair in ((position, other), (other, position)))
    differing = filter(None, map(difference, pairs))
    if found := list(itertools.islice(differing, _EXAMPLES + 1)):
        more = "; and there are more" * (len(found) > _EXAMPLES)
        yield f"the two readings differ: {'; '.join(found[:_EXAMPLES])}{more}"
