"""Verdicts on low ⊑ high, and the evidence that comes with them."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar

from ..shapes import Member, Shape
from ..sharing import Shared
from ..sorts import INT
from ..spec import Assumption, Reading
from ..terms import Role, Symbol, Term, var
from ..tolerance import Tolerance
from ..worlds import Structure, Value, World
from .bounds import LowerBound
from .history import Memory, Routine, StandIn, UserStrategy
from .reductions import Answer as Answer
from .reductions import Call as Call
from .reductions import Collected as Collected
from .reductions import ForEach as ForEach
from .reductions import Halving as Halving
from .reductions import Loop as Loop
from .reductions import Plan as Plan
from .reductions import Query as Query
from .reductions import Step as Step
from .reductions import Unsolved as Unsolved
from .reductions import Witness as Witness
from .reductions import calls_for as calls_for


@dataclass(frozen=True)
class StatefulSimulator:
    """A reduction with memory, for oracles that have cells.

    `witness` gives the members `direct` from High's first machine, which is free and has no
    memory. Each machine of Low that has others has a routine. The formulas of `invariant` are
    about the memory and each machine's own cells, and hold between calls for every query.
    """

    direct: tuple[Member, ...]
    witness: Witness
    memory: tuple[Memory, ...] = ()
    routines: tuple[Routine, ...] = ()
    invariant: tuple[Term, ...] = ()

    @property
    def terms(self) -> tuple[Term, ...]:
        """All but those of the witness."""
        kept = (
            term for cell in self.memory for term in (var(cell.symbol), *cell.keys, cell.initial)
        )
        return (*kept, *(term for each in self.routines for term in each.terms), *self.invariant)

    @property
    def calls(self) -> int:
        """The most calls to High for one answer of Low."""
        return self.witness.calls + sum(len(routine.requests) for routine in self.routines)


@dataclass(frozen=True)
class Counterexample:
    """High answers every query alike in both worlds; at `query`, Low's `member` tells them apart.

    That is, its answer in `actual` rules `other` out. At a leaf of a RuleTree it speaks of this
    one query only: under 1c High's value is the same and Low's differs, and under 1a and 1b the
    worlds are one, in which `outsider` is (in) High's value and is not in Low's set.
    """

    structure: Structure
    actual: World
    other: World
    query: Mapping[Symbol, Value]
    member: Member
    outsider: Value | None = None


VARIANT = Symbol("i", INT, Role.BOUND)
"""The number of a variant in a Family, from 0."""


@dataclass(frozen=True)
class Family:
    """A refutation by budget: a base world, and `count` variants that are too many to probe.

    `variant` and `query` are terms over VARIANT; what `variant` leaves out is as in `base`.
    Variant i changes only the parts `touched` of High, and those only at queries that agree with
    query i on the variables `key`, where no two of the queries agree. Each of Low's parts
    `asking` rules variant i out at query i. The budgets of `touched` add up to less than `count`,
    and those of `asking` to no less.
    """

    structure: Structure
    base: World
    count: int
    variant: Mapping[Symbol, Term]
    query: Mapping[Symbol, Term]
    key: tuple[Symbol, ...]
    touched: tuple[int, ...]
    asking: tuple[int, ...]


class Reason(enum.StrEnum):
    TIMEOUT = "timeout"  # a solver call ran out of time
    INCOMPLETE = "incomplete"  # the search ended with neither a proof nor a counterexample
    NO_EFFICIENT_WITNESS = "no-efficient-witness"  # High entails Low, but no reduction was found
    BUDGET = "budget"  # no reduction found fits the budgets, and no lower bound refutes one
    SET_LEAKS = "set-leaks"  # not entailed, yet the make-up of a set may give Low away


@dataclass(frozen=True)
class RuleTree:
    """Definition 8 applied to low ⊑ high. `holds` is None where it is undecided, for `reason`.

    `rule` is one of 1a, 1b, 1c, 2a, 2b and 2c. The children are the pairs that settle the rule:
    all that it needs, or all that it could have used. Under 2c each child, marked 2a, looks for
    one item of low among the items of high. A leaf that fails has a counterexample, unless the
    sorts differ under 1a or 1b; a 1c leaf that holds has a witness, which asks only at Low's own
    query. Subtrees are shared.
    """

    rule: str
    low: Shape
    high: Shape
    holds: bool | None
    children: tuple[RuleTree, ...] = ()
    witness: Witness | None = None
    counterexample: Counterexample | None = None
    reason: Reason | None = None


class ChanceProof:
    """A simulator with coins: see `chance`, which only a pair with draws or errors needs."""


class ChanceRefutation:
    """Worlds that rule such a simulator out."""

    structure: Structure

    @property
    def is_by_support(self) -> bool:
        """Whether it shows only that Low can be certain where High cannot."""
        return False


@dataclass(frozen=True)
class Bridge:
    """By transitivity: a stand-in without cells takes the place of the `lower` side or the higher.

    `rest` is about the pair that results. `link` shows that the stand-in is `above` the side that
    it replaces, or else below it.
    """

    lower: bool
    above: bool
    kind: StandIn
    link: StatefulSimulator
    rest: Evidence


Evidence = (
    Bridge
    | ChanceProof
    | ChanceRefutation
    | StatefulSimulator
    | UserStrategy
    | Witness
    | Counterexample
    | Family
    | LowerBound
    | RuleTree
)


@dataclass(frozen=True, eq=False, repr=False)
class Lemma(metaclass=Shared):
    """A step in the proof of an obligation: a rule of `logic.lemmas`, or an axiom."""

    rule: str
    given: tuple[Lemma, ...]
    terms: tuple[Term, ...]


Proofs = tuple[tuple[str, Lemma], ...]
"""The label of each obligation, with the last lemma of its proof."""


@dataclass(frozen=True)
class Scope:
    """What a verdict rests on. Arithmetic is always over exact reals."""

    reading: Reading
    constants: tuple[tuple[str, int | Fraction], ...] = ()  # those that it depends on
    every_size: tuple[str, ...] = ()  # vector lengths for each value of which the proof holds
    assumptions: tuple[Assumption, ...] = ()  # those that it uses
    consistent: bool = True  # whether the spec's assumptions were shown to admit a world
    solver_replayed: bool = False  # part of a refutation could not be enumerated: z3 checked it
    softmax: bool = False  # a proof uses the trusted facts about softmax and log
    within: Tolerance | None = None  # how far the real entries of Low's answer may be off
    exact_only: bool = False  # it rules out an exact law, which more calls may come ever closer to
    always_right: bool = False  # it says nothing of a reduction that errs, with any probability


@dataclass(frozen=True)
class Proved:
    """Made by `logic.certify` alone, as is Refuted."""

    verdict: ClassVar[str] = "proved"
    witness: Bridge | ChanceProof | StatefulSimulator | Witness | RuleTree
    scope: Scope
    sides: tuple[Shape, Shape] | None = field(default=None, compare=False, repr=False)
    proofs: Proofs = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Refuted:
    verdict: ClassVar[str] = "refuted"
    counterexample: (
        Bridge | ChanceRefutation | UserStrategy | Counterexample | Family | LowerBound | RuleTree
    )
    scope: Scope
    sides: tuple[Shape, Shape] | None = field(default=None, compare=False, repr=False)
    proofs: Proofs = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Unknown:
    verdict: ClassVar[str] = "unknown"
    reason: Reason
    hint: str
    scope: Scope


Verdict = Proved | Refuted | Unknown
