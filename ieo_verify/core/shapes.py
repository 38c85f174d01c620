"""Shapes: what an oracle answers. Like terms, equal shapes are one object."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple, TypeVar

from .formulas import conjuncts
from .sharing import Shared
from .sorts import Sort, join
from .terms import Op, Role, Symbol, Term, make, var
from .traversal import substitute, symbols_of

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Element(metaclass=Shared):
    term: Term

    @property
    def sort(self) -> Sort:
        return self.term.sort

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.term,)


@dataclass(frozen=True, eq=False)
class Listed(metaclass=Shared):
    """The unordered set `{t1, t2, d}`: true members and decoys, not both absent, of one sort."""

    truths: tuple[Term, ...]
    decoys: tuple[Symbol, ...]

    @property
    def sort(self) -> Sort:
        return reduce(lambda a, b: join(a, b) or a, (term.sort for term in self.terms))

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.truths + tuple(map(var, self.decoys))

    @property
    def is_open(self) -> bool:
        """Whether it has `decoys`, and so no bound on its size."""
        return any(decoy.role is Role.DECOYS for decoy in self.decoys)


@dataclass(frozen=True, eq=False)
class Like(metaclass=Shared):
    """`{variable like subject | condition}`: all values that meet the condition."""

    variable: Symbol
    subject: Term
    condition: Term

    @property
    def sort(self) -> Sort:
        return self.variable.sort

    @property
    def terms(self) -> tuple[Term, ...]:
        """The subject, and the condition closed over the variable so that it is not free."""
        condition = self.condition
        return (self.subject, make(Op.FORALL, (condition,), condition.sort, self.variable))

    @cached_property
    def exposed(self) -> tuple[Term, ...]:
        """The value e of each conjunct `g(v) == e`, which is handed over with the set."""
        return tuple(
            value
            for conjunct in conjuncts(self.condition)
            if conjunct.op is Op.EQ and self.variable in conjunct.free
            for value in conjunct.args
            if self.variable not in value.free
        )

    def holds(self, value: Term) -> Term:
        return substitute(self.condition, {self.variable: value})


@dataclass(frozen=True, eq=False)
class Ordered(metaclass=Shared):
    """`[a, b, ...]`. No Limit stands anywhere inside."""

    items: tuple[Shape, ...]


@dataclass(frozen=True, eq=False)
class Both(metaclass=Shared):
    """`left & right`."""

    left: Shape
    right: Shape


@dataclass(frozen=True, eq=False)
class Limit(metaclass=Shared):
    """`shape limit k`. `constants` names each `const` that k came from."""

    shape: Shape
    queries: int
    constants: tuple[str, ...]


class Tolerance(NamedTuple):
    """An error, as it was written, with each `const` in it.

    It bounds how far each real entry is off or, with `chance`, how far the answers' law is.
    """

    error: Fraction
    text: str
    constants: tuple[str, ...] = ()
    chance: bool = False


@dataclass(frozen=True, eq=False)
class Erring(metaclass=Shared):
    """The lower side of a claim `with error p`. It stands only around a whole side."""

    shape: Shape
    tolerance: Tolerance


Member = Element | Listed | Like
Shape = Member | Ordered | Both | Limit | Erring

NOTHING = Ordered(())


def children(shape: Shape) -> tuple[Shape, ...]:
    """The shapes directly inside this one. A member has none."""
    match shape:
        case Ordered(items):
            return items
        case Both(left, right):
            return left, right
        case Limit(operand) | Erring(operand):
            return (operand,)
    return ()


def rebuild(shape: Shape, inside: Sequence[Shape]) -> Shape:
    """The same shape with other children."""
    match shape:
        case Ordered():
            return Ordered(tuple(inside))
        case Both():
            return Both(*inside)
        case Limit(_, queries, constants):
            return Limit(inside[0], queries, constants)
        case Erring(_, tolerance):
            return Erring(inside[0], tolerance)
    return shape


def fold(
    root: Shape, combine: Callable[[Shape, list[_T]], _T], done: dict[Shape, _T] | None = None
) -> _T:
    """Combine each distinct shape with its children's results, which `done` gets in that order."""
    done = {} if done is None else done
    stack = [root]
    while stack:
        inside = children(shape := stack[-1])
        if waiting := [each for each in inside if each not in done]:
            stack += reversed(waiting)
        elif stack.pop() not in done:
            done[shape] = combine(shape, [done[each] for each in inside])
    return done[root]


def subshapes(root: Shape) -> Iterator[Shape]:
    """Each distinct shape inside this one, itself first, from left to right."""
    seen: set[Shape] = set()
    stack = [root]
    while stack:
        shape = stack.pop()
        if shape not in seen:
            seen.add(shape)
            yield shape
            stack += reversed(children(shape))


def members(shape: Shape) -> tuple[Member, ...]:
    """The distinct elements and unordered sets of a shape, from left to right."""
    return tuple(each for each in subshapes(shape) if isinstance(each, Member))


def terms_of(*shapes: Shape) -> tuple[Term, ...]:
    return tuple(term for shape in shapes for member in members(shape) for term in member.terms)


def queries_of(*shapes: Shape) -> tuple[Symbol, ...]:
    """The query variables that the shapes mention, by name."""
    return symbols_of(terms_of(*shapes), Role.QUERY)


def is_public(member: Member) -> bool:
    """Whether anyone can work the member out, with no oracle."""
    return not any(term.secret or term.hard for term in member.terms)


def has_candidates(member: Member) -> bool:
    """Whether the member is a set that promises only to hold the truth."""
    return isinstance(member, Like) or (isinstance(member, Listed) and bool(member.decoys))


def truths_of(member: Member) -> tuple[Term, ...]:
    """The terms that an answer is about."""
    match member:
        case Element(term) | Like(_, term, _):
            return (term,)
        case Listed(truths, _):
            return truths


@dataclass(frozen=True)
class Part:
    """Members that are answered together, under one budget (None: no limit)."""

    members: tuple[Member, ...]
    budget: int | None


def parts(shape: Shape) -> tuple[Part, ...]:
    """The shape as the knowledge reading sees it. Evidence refers to parts by their position.

    Part 0, which may be empty, has no limit: it holds the members outside any `limit` and those
    that mention no query. Each later part has a positive budget, and operands with the same
    members share a part, their budgets added. Public members are left out.
    """
    free: dict[Member, None] = {}
    limited: dict[frozenset[Member], Part] = {}
    for operand, count in operands_of(shape).items():
        unlimited, asked = _split(operand)
        free.update(dict.fromkeys(unlimited))
        if isinstance(operand, Limit) and asked and operand.queries:
            earlier = limited.get(frozenset(asked), Part(asked, 0))
            budget = (earlier.budget or 0) + count * operand.queries
            limited[frozenset(asked)] = Part(earlier.members, budget)
    return (Part(tuple(free), None), *limited.values())


@lru_cache(maxsize=4096)  # many threat models share few operands
def _split(operand: Shape) -> tuple[tuple[Member, ...], tuple[Member, ...]]:
    """The members that are not public: those that cost no query, and those that do."""
    found = [member for member in members(operand) if not is_public(member)]
    asked = tuple(member for member in found if isinstance(operand, Limit) and queries_of(member))
    return tuple(member for member in found if member not in asked), asked


def operands_of(root: Shape) -> dict[Shape, int]:
    """The operands of the outermost `&`s, with how often each occurs."""
    finished: dict[Shape, None] = {}
    stack = [root]
    while stack:
        shape = stack[-1]
        sides = (shape.right, shape.left) if isinstance(shape, Both) else ()
        waiting = [side for side in sides if side not in finished]
        stack += waiting
        if not waiting:
            finished[stack.pop()] = None
    counts = dict.fromkeys(finished, 0) | {root: 1}
    for shape in reversed(finished):
        if isinstance(shape, Both):
            counts[shape.left] += counts[shape]
            counts[shape.right] += counts[shape]
    return {shape: count for shape, count in counts.items() if not isinstance(shape, Both)}


def available(shape: Shape) -> tuple[Member, ...]:
    """The members of all parts: what the oracle tells an adversary who picks the right query."""
    return tuple(dict.fromkeys(member for part in parts(shape) for member in part.members))
