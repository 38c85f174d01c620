"""Evidence that High's budget is too small for any reduction. `kernel.bounds` checks it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, TypeAlias

from ..sorts import Sort, Uninterpreted
from ..terms import Function, Symbol, Term
from ..worlds import Structure, World

Pattern: TypeAlias = Mapping[Symbol, Term]
"""A term for each of some secrets, or query variables, over an argument's parameters."""


@dataclass(frozen=True)
class Interpretation:
    """Uninterpreted sorts that stand for others, as `Params` may for the logits themselves.

    Each function that takes or gives one has a term over `parameters_of` it, in the new sorts.
    """

    sorts: Mapping[Uninterpreted, Sort] = field(default_factory=dict)
    functions: Mapping[Function, Term] = field(default_factory=dict)


class Question(NamedTuple):
    """A query to `parts(low)[part]`. A variable that it leaves out has its default."""

    part: int
    query: Pattern


class Code(NamedTuple):
    """A number from 0 to `answers` - 1, over the query and the world's index, for each answer."""

    term: Term
    answers: int


@dataclass(frozen=True)
class Counting:
    """More worlds, which Low tells apart pairwise, than High's answers can name.

    There is one for each value of the indices. Each entry of an index is at least 0, and less
    than that entry of its count. `codes` has one for each part of High with a budget.
    """

    kind: ClassVar[str] = "counting"
    counts: Mapping[Symbol, Term]
    world: Pattern
    codes: tuple[Code, ...]


@dataclass(frozen=True)
class Adversary:
    """High answers each query as the world `reply` does, which may depend on the query.

    A query to a part gives away the places `revealed[part]`, of those numbered below `places`.
    The parameters are any different places that are left. At them both `worlds` fit every answer,
    and Low tells the two apart. The terms for part 0, which has no budget, mention no query.
    """

    kind: ClassVar[str] = "adversary"
    parameters: tuple[Symbol, ...]
    reply: Pattern
    worlds: tuple[Pattern, Pattern]
    revealed: tuple[tuple[Term, ...], ...]
    places: int


@dataclass(frozen=True)
class Dimension:
    """The same, where the parameters are real and a query gives away affine functions of them.

    With fewer equations than unknowns, a direction is left in which none of those changes. The
    parameters are such a direction, scaled so that its largest entry is 1 or -1.
    """

    kind: ClassVar[str] = "dimension"
    parameters: tuple[Symbol, ...]
    reply: Pattern
    worlds: tuple[Pattern, Pattern]
    revealed: tuple[tuple[Term, ...], ...]


Split: TypeAlias = tuple[int, ...]
"""For each of a list of worlds, the position of one that gives the same answer."""


@dataclass(frozen=True)
class Exhaustion:
    """A few worlds, among which an adversary can choose High's answers so as to beat any strategy.

    `splits` has, for each part of High with a budget, the ways in which a query divides them.
    """

    kind: ClassVar[str] = "exhaustion"
    worlds: tuple[Pattern, ...]
    splits: tuple[tuple[Split, ...], ...]


Argument = Counting | Adversary | Dimension | Exhaustion


@dataclass(frozen=True)
class LowerBound:
    """What a pattern for a world leaves out is as in `base`. Low is asked only `questions`."""

    structure: Structure
    interpretation: Interpretation
    base: World
    questions: tuple[Question, ...]
    argument: Argument

    @property
    def moved(self) -> set[Symbol]:
        """The secrets that may differ between its worlds."""
        argument = self.argument
        if isinstance(argument, Counting):
            return set(argument.world)
        reply = () if isinstance(argument, Exhaustion) else argument.reply
        return set(reply).union(*argument.worlds)
