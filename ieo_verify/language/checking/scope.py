"""What each declared name means."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import TypeAlias, TypeVar

from ...core.errors import InputError, Span
from ...core.shapes import Shape
from ...core.sorts import BOOL, INT, REAL, Basic, Enumeration, Uninterpreted
from ...core.spec import Definition, Oracle, Spec
from ...core.terms import FALSE, TRUE, Function, Op, Symbol, Term, literal, make
from ..builtins import NAMES
from ..reading.libraries import library_statements
from ..reading.sources import LIBRARIES, Origin, Sources
from ..reading.syntax import Node, Statement, quoted
from ..suggestions import suggest
from .constants import Constants
from .expansion import Expansion

Meaning: TypeAlias = (
    Term | Basic | Uninterpreted | Enumeration | Symbol | Function | Definition | Oracle
)
"""A `const`, a member of an `enum`, `true` and `false` mean terms."""

GIVEN: dict[str, Meaning] = {"Bool": BOOL, "Int": INT, "Real": REAL, "true": TRUE, "false": FALSE}
# No word may join these: a built-in gives way to a spec's own use of its name.
RESERVED = frozenset(
    {*GIVEN, "literal", "argmax", "rank", "max", "min", "sum", "softmax", "abs", "floor", "log"}
)

_M = TypeVar("_M")


class Namespace:
    def __init__(self) -> None:
        self.names: dict[str, Meaning] = dict(GIVEN)
        self.places: dict[str, Span] = {}  # of each declaration that the load has come to know of
        self.doubtful: set[str] | None = set()  # names whose declaration failed; None: any name
        self.used: set[str] = set()
        self.refused_lengths: set[Term] = set()
        self.limited: dict[Shape, bool] = {}  # whether a `limit` stands in the shape
        self.constants = Constants()
        self.expansion = Expansion()

    @staticmethod
    def of(spec: Spec) -> Namespace:
        scope = Namespace()
        scope.names |= {name: named(name, value) for name, value in spec.constants.items()}
        for sort in spec.sorts.values():
            scope.names |= members_of(sort) if isinstance(sort, Enumeration) else {}
        for table in (spec.sorts, spec.symbols, spec.functions, spec.definitions, spec.oracles):
            scope.names.update(table)
        return scope

    def all(self, kind: type[_M]) -> dict[str, _M]:
        return {name: meaning for name, meaning in self.names.items() if isinstance(meaning, kind)}

    def find(
        self, statement: Statement, name: Node, bound: Iterable[str] = (), *, called: bool = False
    ) -> Meaning:
        """Raises an InputError with no diagnostic if an earlier error is the cause."""
        word = name.word
        if word in self.names:
            self.used.add(word)
            return self.names[word]
        if self.doubtful is None or word in self.doubtful:
            raise InputError()
        if word in NAMES:
            raise statement.error(name, f"`{word}` is a function", f"call it: `{word}(...)`")
        if any(word == own.word for own in statement.declared):
            message = f"{quoted(word)} is used in its own declaration"
            raise statement.error(name, message, "a name can use only what comes before it")
        if later := self.places.get(word):
            hint = f"move the declaration at {later.file}:{later.line} above this one"
            raise statement.error(name, f"{quoted(word)} is used before it is declared", hint)
        raise statement.error(name, f"unknown name {quoted(word)}", self._hint(word, bound, called))

    def _hint(self, word: str, bound: Iterable[str], called: bool) -> str:
        """It suggests only what could stand there: a function, or anything else."""
        if library := next((each for each in LIBRARIES if word in _declared_in(each)), None):
            return f"declare it above, or write `import {library}`, which declares it"
        if not called:
            return (
                suggest(word, [*bound, *self.names])
                or "declare it above, or import a file that does"
            )
        close = suggest(word, [*self.all(Function), *self.all(Definition), *NAMES], cutoff=0.8)
        return close or f"declare it with `def` or `fn`; built in are {', '.join(sorted(NAMES))}"


@cache
def _declared_in(library: str) -> set[str]:
    origin = Origin.of_library(library, Origin.of_file(""))
    statements = library_statements(Sources().read(origin, None), origin.name)
    return {name.word for s in statements if isinstance(s, Statement) for name in s.declared}


def check_unreserved(statement: Statement, name: Node) -> None:
    if name.word in RESERVED:
        raise statement.error(name, f"`{name.word}` is a reserved word", "choose another name")


def named(name: str, value: int | Fraction) -> Term:
    number = literal(value)
    return make(Op.NAMED, (number,), number.sort, name)


def members_of(sort: Enumeration) -> dict[str, Term]:
    return {member: literal(number, sort) for number, member in enumerate(sort.members)}


def kind_of(meaning: Meaning) -> str:
    """For messages: "a sort", "an oracle"."""
    match meaning:
        case Term():
            return "a constant"
        case Symbol():
            return "a variable"
        case Function():
            return "a function"
        case Definition():
            return "a `def`"
        case Oracle():
            return "an oracle"
    return "a sort"
