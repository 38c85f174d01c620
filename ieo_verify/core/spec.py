"""A typed spec: what a `.ieo` file and its imports declare and claim."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from .errors import Diagnostic, Span
from .shapes import Shape
from .sorts import Enumeration, Uninterpreted, Vector
from .terms import Function, Symbol, Term
from .tolerance import Tolerance, approximated, within_text


class Reading(enum.StrEnum):
    KNOWLEDGE = "knowledge"
    LITERAL = "literal"


class Relation(enum.StrEnum):
    BELOW = "<="
    STRICTLY_BELOW = "<"
    EQUIVALENT = "=="
    ABOVE = ">="
    STRICTLY_ABOVE = ">"
    NOT_BELOW = "!<="
    INCOMPARABLE = "||"


@dataclass(frozen=True)
class Side:
    """An oracle expression, with its text for showing it: `S & A`."""

    text: str
    shape: Shape

    def within(self, tolerance: Tolerance | None) -> Side:
        """As the lower side of a claim with this tolerance."""
        return Side(self.text, approximated(self.shape, tolerance))


@dataclass(frozen=True)
class Oracle:
    name: str
    shape: Shape
    definition: str = field(compare=False)  # the text after `=`, on one line
    span: Span = field(compare=False)
    comment: str = field(default="", compare=False)  # the `#` lines just above it


@dataclass(frozen=True)
class Definition:
    """A `def`. Terms hold its expansion; it is kept to print them in the user's names."""

    name: str
    parameters: tuple[Symbol, ...]
    body: Term


class Cell(NamedTuple):
    """A `state`: one value, or one for each value of the keys. A call writes `next` to it."""

    symbol: Symbol
    keys: tuple[Term, ...]
    initial: Term
    next: Term

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.keys, self.initial, self.next)


@dataclass(frozen=True)
class Assumption:
    """A free query variable in the formula means "for every query"."""

    formula: Term
    text: str = field(compare=False)
    span: Span = field(compare=False)


@dataclass(frozen=True)
class Condition:
    """A formula that the assumptions must imply, for all values of its free symbols.

    It says that a `like` set holds its subject, an index is in range, a divisor is not zero or
    the argument of `log` is positive. The prover raises the diagnostic if it may be false.
    """

    formula: Term
    diagnostic: Diagnostic


@dataclass(frozen=True)
class Claim:
    """`by` has one entry for each secret-dependent member of `left`, in order."""

    name: str | None
    left: Side
    relation: Relation
    right: Side
    reading: Reading | None
    by: tuple[Shape, ...] | None
    span: Span = field(compare=False)
    within: Tolerance | None = None

    @property
    def statement(self) -> str:
        return f"{self.left.text} {self.relation} {self.right.text}{within_text(self.within)}"

    @property
    def title(self) -> str:
        return self.name or self.statement + (f" under {self.reading}" if self.reading else "")


@dataclass(frozen=True)
class Diagram:
    """Each edge is a pair of positions in `nodes`, the lower one first."""

    name: str | None
    nodes: tuple[Side, ...]
    edges: tuple[tuple[int, int], ...]
    reading: Reading | None
    span: Span = field(compare=False)

    @property
    def title(self) -> str:
        return self.name or "diagram"


@dataclass(frozen=True)
class Spec:
    """Every mapping is keyed by name and in the order of declaration, imports included."""

    constants: Mapping[str, int | Fraction]
    sorts: Mapping[str, Uninterpreted | Enumeration]
    symbols: Mapping[str, Symbol]
    functions: Mapping[str, Function]
    definitions: Mapping[str, Definition]
    oracles: Mapping[str, Oracle]
    assumptions: tuple[Assumption, ...]
    claims: tuple[Claim | Diagram, ...]  # those of the file itself, not of its imports
    # For each `const`, the others that its value is worked out from, directly or not.
    follows: Mapping[str, frozenset[str]] = field(compare=False)
    conditions: tuple[Condition, ...] = field(compare=False)
    file: str = field(compare=False)  # equal to `span.file` of what the file itself declares

    @property
    def names(self) -> set[str]:
        """All that it declares."""
        listed = (sort.members for sort in self.sorts.values() if isinstance(sort, Enumeration))
        tables = self.constants, self.sorts, self.symbols, self.functions, self.definitions
        return set(self.oracles).union(*tables, *listed)

    overrides: Mapping[str, int | Fraction] = field(compare=False)
    # The same text with more constants overridden. It reads no file again. Raises InputError.
    reload: Callable[[Mapping[str, int]], Spec] = field(compare=False, repr=False)
    cells: Mapping[Symbol, Cell] = field(default_factory=dict)

    def unset_sizes(self, constants: Iterable[str]) -> dict[str, int]:
        """The sizes behind these constants that are as the text has them, with their values."""
        roots = self._roots(constants) & self._sizes
        return {name: int(value) for name, value in self.constants.items() if name in roots}

    @cached_property
    def _sizes(self) -> set[str]:
        sorts = [symbol.sort for symbol in self.symbols.values()]
        sorts += (sort for f in self.functions.values() for sort in (*f.parameters, f.result))
        sizes = (sort.size for sort in sorts if isinstance(sort, Vector) and sort.size)
        roots = self._roots(name for size in sizes for name in size.constants)
        return {name for name in roots - set(self.overrides) if type(self.constants[name]) is int}

    def _roots(self, constants: Iterable[str]) -> set[str]:
        behind = (each for name in constants for each in (name, *self.follows.get(name, ())))
        return {name for name in behind if not self.follows.get(name)}
