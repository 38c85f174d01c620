"""From files to a Spec: imports, the order of declarations, and gathering errors."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from types import MappingProxyType

from ..core.errors import Diagnostic, InputError, Span
from ..core.sorts import REAL, Enumeration, Uninterpreted
from ..core.spec import Assumption, Claim, Condition, Definition, Diagram, Oracle, Side, Spec
from ..core.terms import Function, Op, Symbol, Term
from . import limits
from .checking.cells import Cells
from .checking.claims import claim, diagram
from .checking.conditions import Conditions
from .checking.constants import Number, is_small
from .checking.declarations import declarations
from .checking.expansion import TooLarge
from .checking.scope import Namespace, check_unreserved
from .checking.shapes import side
from .checking.terms import Typer
from .reading.libraries import library_statements
from .reading.sources import LIBRARIES, PRELOADED, Origin, Sources
from .reading.syntax import Node, Statement, Unparsed, plain_name, quoted
from .reading.text import Text
from .suggestions import suggest

_NONE: Mapping[str, Number] = MappingProxyType({})
_ALL_BUNDLED = Origin.of_file("<bundled>")


def load(
    path: str | os.PathLike[str] | None,
    overrides: Mapping[str, int | Fraction] = _NONE,
    *,
    sources: Sources | None = None,
) -> Spec:
    """The spec in a file, or with None the bundled libraries. `overrides` sets `const`s.

    Raises InputError with every error found. `Spec.conditions` is left for the prover.
    """
    sources = sources or Sources()
    if path is None:
        origin, content = _ALL_BUNDLED, "\n".join(f"import {n}" for n in PRELOADED)
    else:
        origin = Origin.of_file(os.fspath(path))
        content = sources.read(origin, None)
    return _Load(origin, content, sources, overrides).spec()


def parse(text: str, file: str = "<spec>", overrides: Mapping[str, int | Fraction] = _NONE) -> Spec:
    """As `load`, for a spec in a string. Its imports start at the folder of `file`."""
    return _Load(Origin.of_file(file), text, Sources(), overrides).spec()


def parse_side(spec: Spec, text: str) -> tuple[Side, tuple[Condition, ...]]:
    """An oracle expression such as `S limit 10 & A`, and what the prover must show of it."""
    if text in spec.oracles:
        return Side(text, spec.oracles[text].shape), ()
    from .reading.parsing import parse_expression

    statement = parse_expression(Text(text, "<oracle>"))
    scope = Namespace.of(spec)
    scope.expansion.allow(len(statement.tokens))
    typer = Typer(scope, statement)
    try:
        found = side(typer, statement.node)
        if not typer.members:
            return found, ()
        conditions = Conditions(spec, scope)
        conditions.require(typer)
    except TooLarge as error:
        raise statement.error(statement.node, error.message, error.hint) from None
    return found, conditions.open


def _reloaded(
    origin: Origin,
    content: str,
    texts: Mapping[str, str],
    overrides: Mapping[str, Number],
    more: Mapping[str, int],
) -> Spec:
    return _Load(origin, content, Sources(texts), {**overrides, **more}).spec()


def _statements(content: str, name: str) -> Iterable[Statement | Unparsed]:
    from .reading.parsing import parse_statements  # Lark is slow to import

    return parse_statements(Text(content, name))


class _Abandoned(Exception):
    """Enough has gone wrong."""


class _Load:
    def __init__(
        self, first: Origin, content: str, sources: Sources, overrides: Mapping[str, Number]
    ) -> None:
        self.first, self.content, self.sources = first, content, sources
        self.overrides = {plain_name(name): _checked(name, v) for name, v in overrides.items()}
        self.scope = Namespace()
        self.reading: dict[str, Origin] = {}  # the chain of imports that led here
        self.finished: set[str] = set()
        self.errors: list[Diagnostic] = []
        self.follows: dict[str, frozenset[str]] = {}
        self.assumptions: list[Assumption] = []
        self.claims: list[Claim | Diagram] = []
        self.typed: list[Typer] = []
        self.cells = Cells()

    def spec(self) -> Spec:
        try:
            self._file(self.first, self.content)
            spec = self._with_conditions(self._assemble(()))
        except _Abandoned:
            raise InputError(*self.errors) from None
        for name in self.overrides:
            doubtful = self.scope.doubtful
            if name not in spec.constants and doubtful is not None and name not in doubtful:
                known = ", ".join(list(spec.constants)[:20]) or "none"
                hint = suggest(name, spec.constants) or f"its constants: {known}"
                message = f"cannot set {quoted(name)}: {spec.file} has no such `const`"
                self.errors.append(Diagnostic(message, None, hint))
        if self.errors:
            raise InputError(*_in_order(self.errors))
        return spec

    def _file(self, origin: Origin, content: str) -> None:
        identity = self.sources.identity(origin)
        statements: list[Statement | Unparsed] = []
        unparsed = 0
        parsed = library_statements if origin.bundled or origin == _ALL_BUNDLED else _statements
        for each in parsed(content, origin.name):
            statements.append(each)
            if isinstance(each, Statement):
                self.scope.expansion.allow(len(each.tokens))
                for name in each.declared:
                    self.scope.places.setdefault(name.word, each.span(name))
            elif (unparsed := unparsed + 1) > limits.ERRORS:
                break
        self.reading[identity] = origin
        for each in statements:
            if isinstance(each, Unparsed):
                self._doubt(each.names)
                self._report(each.diagnostic)
            else:
                with self._reporting(each):
                    self._statement(each, origin)
        for diagnostic in () if unparsed else self.cells.unfinished(origin.name):
            self._report(diagnostic)
        del self.reading[identity]
        self.finished.add(identity)

    def _statement(self, statement: Statement, origin: Origin) -> None:
        node, typer = statement.node, Typer(self.scope, statement, origin.bundled)
        if node.kind in ("import_library", "import_file"):
            self._import(statement, origin)
        elif node.kind == "assumption":
            formula = typer.formula(node.children[0], "an assumption")
            typer.refuse_chance(node.children[0], [formula], "`assume`")
            text = statement.spell(node.children[0])
            self.assumptions.append(Assumption(formula, text, statement.span(node)))
            typer.formulas.append(formula)
        elif node.kind == "update":
            self.cells.update(typer, node)
        elif node.kind not in ("claim", "diagram"):
            self._declare(typer)
        elif origin is self.first:
            self.claims.append((claim if node.kind == "claim" else diagram)(typer, node))
        self.typed.append(typer)

    def _declare(self, typer: Typer) -> None:
        statement, scope = typer.statement, self.scope
        places: dict[str, Span] = {}
        for name in statement.declared:
            check_unreserved(statement, name)
            if name.word in places or name.word in scope.names:
                earlier = places.get(name.word) or scope.places[name.word]
                raise self._twice(typer, name, earlier)
            places[name.word] = statement.span(name)
        for word, meaning in list(declarations(typer, self.overrides, self.cells)):
            scope.names[word], scope.places[word] = meaning, places[word]
            if statement.node.kind == "const" and word not in self.overrides:
                used = typer.constants_in(statement.node.children[-1])
                self.follows[word] = frozenset(used).union(*(self.follows.get(c, ()) for c in used))

    def _twice(self, typer: Typer, name: Node, earlier: Span) -> InputError:
        here, message = typer.statement.span(name), f"{quoted(name.word)} is declared twice"
        if typer.bundled:
            # The user cannot change the library, which would now fail wherever it uses the name.
            hint = f"the bundled {here.file} declares it too: rename yours, or drop the import"
            self._report(Diagnostic(message, earlier, hint))
            raise _Abandoned
        place = f"on line {earlier.line}" if earlier.file == here.file else ""
        hint = f"it is first declared {place or f'at {earlier.file}:{earlier.line}'}: rename one"
        return InputError(Diagnostic(message, here, hint))

    def _import(self, statement: Statement, importer: Origin) -> None:
        target = statement.node.children[0]
        if target.kind == "string":
            origin = self.sources.beside(importer, target.word[1:-1])
        elif target.word in LIBRARIES:
            origin = Origin.of_library(target.word, self.first)
        else:
            hint = f'the libraries are {", ".join(LIBRARIES)}; a file takes quotes: "name.ieo"'
            message = f"unknown library {quoted(target.word)}"
            raise statement.error(target, message, suggest(target.word, LIBRARIES) or hint)
        identity = self.sources.identity(origin)
        if identity in self.reading:
            chain = [each.name for each in self.reading.values()]
            cycle = " -> ".join([*chain[list(self.reading).index(identity) :], origin.name])
            hint = "remove this import, or move what the files share to a file of its own"
            raise statement.error(target, f"the file imports itself: {cycle}", hint)
        if identity in self.finished:
            self.sources.skip(origin)
        elif len(self.reading) > limits.IMPORT_DEPTH:
            message = f"imports are nested deeper than the limit of {limits.IMPORT_DEPTH} files"
            raise statement.error(target, message, "import the files side by side, from one file")
        else:
            self._file(origin, self.sources.read(origin, statement.span(target)))

    def _with_conditions(self, spec: Spec) -> Spec:
        """Last of all, since an assumption also holds for what comes before it."""
        conditions = Conditions(spec, self.scope)
        for typer in self.typed:
            with self._reporting(typer.statement):
                conditions.require(typer)
        return self._assemble(conditions.open)

    def _assemble(self, conditions: tuple[Condition, ...]) -> Spec:
        scope = self.scope
        return Spec(
            constants={
                name: Fraction(term.args[0].ref) if term.sort == REAL else term.args[0].ref
                for name, term in scope.all(Term).items()
                if term.op is Op.NAMED
            },
            sorts={
                n: m for n, m in scope.names.items() if isinstance(m, Uninterpreted | Enumeration)
            },
            symbols=scope.all(Symbol),
            functions=scope.all(Function),
            definitions=scope.all(Definition),
            oracles=scope.all(Oracle),
            assumptions=tuple(self.assumptions),
            claims=tuple(self.claims),
            follows=self.follows,
            conditions=conditions,
            file=self.first.name,
            overrides=self.overrides,
            reload=partial(_reloaded, self.first, self.content, self.sources.texts, self.overrides),
            cells=self.cells.found,
        )

    @contextmanager
    def _reporting(self, statement: Statement) -> Iterator[None]:
        try:
            yield
        except TooLarge as error:
            self._report(Diagnostic(error.message, statement.span(statement.node), error.hint))
            raise _Abandoned from None
        except InputError as error:
            names = frozenset(name.word for name in statement.declared)
            self._doubt(None if statement.node.kind.startswith("import") else names)
            for diagnostic in error.diagnostics:
                self._report(diagnostic)

    def _doubt(self, names: frozenset[str] | None) -> None:
        if names is None:
            self.scope.doubtful = None
        elif self.scope.doubtful is not None:
            self.scope.doubtful |= names

    def _report(self, diagnostic: Diagnostic) -> None:
        if len(self.errors) == limits.ERRORS:
            self.errors.append(Diagnostic(f"stopped after {limits.ERRORS} errors"))
            raise _Abandoned
        self.errors.append(diagnostic)


def _checked(name: str, value: object) -> Number:
    if isinstance(value, float) and abs(value) < float("inf"):
        value = Fraction(str(value))  # the decimal that the caller wrote
    if isinstance(value, bool) or not isinstance(value, int | Fraction):
        raise InputError(f"cannot set {quoted(name)}: a `const` is a finite number")
    if not is_small(value):
        raise InputError(f"cannot set {quoted(name)}: the limit is {limits.DIGITS:,} digits")
    return value


def _in_order(errors: list[Diagnostic]) -> list[Diagnostic]:
    """By file, as first met, then by line."""
    files = list(dict.fromkeys(error.span and error.span.file for error in errors))
    return sorted(
        dict.fromkeys(errors),
        key=lambda e: (files.index(e.span and e.span.file), e.span.line if e.span else 0),
    )
