"""The one compiler: terms and members of shapes become straight-line programs over columns."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import torch

from ...core import formulas, terms, traversal
from ...core.errors import InputError
from ...core.operations import ARITHMETIC, ENTRYWISE, OPERATIONS, Length
from ...core.shapes import Element, Like, Listed, Member
from ...core.sorts import BOOL, REAL, Enumeration, Sort, Uninterpreted, Vector, is_finite, item_of
from ...core.terms import Function, Op, Role, Symbol, Term
from ...kernel.evaluate import constant
from . import columns, sets
from .columns import Column
from .operations import MEANINGS, log_softmax

Query = Mapping[Symbol, Column]
"""A batch of values for each query variable."""

LARGEST_DOMAIN = 4096
"""The most values that a `forall` or a search for an unknown will try."""


@dataclass(frozen=True)
class Interpretation:
    """What everyone knows: the functions and the values that are no secret, and the arithmetic."""

    function: Callable[[Function], Callable[..., Any]]
    constant: Callable[[Symbol], Column]  # of a public or ARBITRARY symbol
    inputs: Sort | None  # the sort of the model's inputs, whose values are tensors
    dtype: torch.dtype
    device: torch.device

    @property
    def slack(self) -> float:
        """How far apart rounding may put two numbers that are equal as reals, relative to them."""
        return 1e-9 if self.dtype == torch.float64 else 2e-5

    def dtype_of(self, sort: Sort) -> torch.dtype:
        item = item_of(sort)
        return self.dtype if item == REAL else torch.bool if item == BOOL else torch.int64

    def lift_of(self, sort: Sort) -> Callable[[Any], Column]:
        is_object = isinstance(sort, Uninterpreted) and sort != self.inputs
        return columns.one_object if is_object else columns.one_tensor

    def call(self, function: Function, arguments: Iterable[Column]) -> Column:
        with torch.no_grad():
            return columns.apply(self.function(function), self.lift_of(function.result), *arguments)

    def column(self, value: Any, sort: Sort) -> Column:
        """One value, as a column. Numbers may be exact."""
        if isinstance(sort, Uninterpreted):
            column = self.lift_of(sort)(value)
            return column if isinstance(column, list) else column.to(self.device)
        dtype = self.dtype_of(sort)
        if not isinstance(value, torch.Tensor) and item_of(sort) == REAL:
            value = _floats(value)
        one = torch.as_tensor(value, dtype=dtype, device=self.device).detach()
        return flattened(one, sort).unsqueeze(0)


def _floats(value: Any) -> Any:
    is_number = (
        not isinstance(value, Iterable) or isinstance(value, str) or not getattr(value, "ndim", 1)
    )
    return float(value) if is_number else list(map(_floats, value))


def flattened(value: torch.Tensor, sort: Sort) -> torch.Tensor:
    """Programs keep a matrix row after row, where users' code has two axes for it."""
    is_matrix = isinstance(sort, Vector) and sort.axes and value.shape[-2:] == sort.lengths
    return value.flatten(-2) if is_matrix else value


def unflattened(value: Any, sort: Sort) -> Any:
    if isinstance(sort, Vector) and sort.axes and isinstance(value, torch.Tensor):
        return value.reshape(*value.shape[:-1], *sort.lengths)
    return value


@dataclass(frozen=True)
class Program:
    """Slots hold the slack of `==`, then the parameters, constants and results of instructions."""

    parameters: tuple[tuple[Symbol, int], ...]
    constants: tuple[Any, ...]  # one for each slot
    instructions: tuple[tuple[int, Callable[..., Any], tuple[int, ...]], ...]
    results: tuple[int, ...]

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(symbol for symbol, _ in self.parameters)

    def __call__(self, *arguments: Any, slack: float = 0.0) -> list[Any]:
        slots = list(self.constants)
        slots[0] = slack
        for (_, slot), argument in zip(self.parameters, arguments, strict=True):
            slots[slot] = argument
        for slot, function, reads in self.instructions:
            slots[slot] = function(*[slots[read] for read in reads])
        return [slots[slot] for slot in self.results]

    def run(self, values: Mapping[Symbol, Any], slack: float = 0.0) -> list[Any]:
        with torch.no_grad():
            return self(*[values[symbol] for symbol, _ in self.parameters], slack=slack)

    def given(self, values: Mapping[Symbol, Any]) -> Program:
        """The program with these parameters fixed, and all that follows from them worked out."""
        slots = list(self.constants)
        waiting = {0} | {slot for symbol, slot in self.parameters if symbol not in values}
        for symbol, slot in self.parameters:
            slots[slot] = values.get(symbol)
        left = []
        with torch.no_grad():
            for slot, function, reads in self.instructions:
                if waiting.isdisjoint(reads):
                    slots[slot] = function(*[slots[read] for read in reads])
                else:
                    waiting.add(slot)
                    left.append((slot, function, reads))
        parameters = tuple(entry for entry in self.parameters if entry[1] in waiting)
        return Program(parameters, tuple(slots), tuple(left), self.results)


def compile_terms(
    roots: Iterable[Term | Member], interpretation: Interpretation, first: Sequence[Symbol] = ()
) -> Program:
    """A program with a result for each root. Its parameters are `first`, then the other symbols.

    Public and ARBITRARY symbols are no parameters: they have the interpretation's values.
    """
    compiler = _Compiler(interpretation)
    for symbol in first:
        compiler.parameter(symbol)
    results = tuple(compiler.root(root) for root in roots)
    parameters = tuple(compiler.parameters.items())
    return Program(parameters, tuple(compiler.constants), tuple(compiler.instructions), results)


def values_of(sort: Sort) -> list[Any] | None:
    """Every value of a finite sort, unless there are too many."""
    if isinstance(sort, Enumeration):
        return list(range(len(sort.members)))
    if sort == BOOL:
        return [False, True]
    if isinstance(sort, Vector) and is_finite(sort) and 2**sort.length <= LARGEST_DOMAIN:
        return list(itertools.product([False, True], repeat=sort.length))
    return None


def finite_instances(sort: Sort) -> Sequence[Term]:
    values = values_of(sort)
    if values is None:
        raise InputError(f"a `forall` over {sort.name} cannot be run: it has too many values")
    return [constant(value, sort) for value in values]


def unrolled(root: Term, instances: Callable[[Sort], Sequence[Term]] = finite_instances) -> Term:
    """The term with each `forall` replaced by the conjunction of its instances."""

    def unroll(term: Term) -> Term:
        if term.op is not Op.FORALL:
            return term
        cases = instances(term.ref.sort)
        return formulas.conjoin(traversal.substitute(term.args[0], {term.ref: t}) for t in cases)

    return traversal.transform(root, unroll)


def closure(
    variables: Sequence[Symbol], roots: Sequence[Term]
) -> tuple[list[Term], dict[Term, Symbol]]:
    """The terms with a symbol in place of each largest part that is free of the variables.

    So a membership test keeps the values of these parts, and not the secrets that they came from.
    """

    def varies(term: Term) -> bool:
        return not term.free.isdisjoint(variables)

    roots = [unrolled(root) for root in roots]
    known: dict[Term, Symbol] = {}
    done: dict[Term, Term] = {}
    for term in terms.subterms(*roots, enter=varies):
        if varies(term):
            done[term] = traversal.with_args(term, tuple(done[arg] for arg in term.args))
        elif term.op is Op.VALUE and not isinstance(term.sort, Uninterpreted):
            done[term] = term
        else:
            known[term] = Symbol("known", term.sort, Role.ANSWER, len(known))
            done[term] = terms.var(known[term])
    return [done[root] for root in roots], known


_WIDENING = ARITHMETIC | {Op.SOFTMAX, Op.VECTOR, Op.MATVEC}
_SLACK = 0


class _Compiler:
    def __init__(self, interpretation: Interpretation) -> None:
        self.interpretation = interpretation
        self.parameters: dict[Symbol, int] = {}
        self.constants: list[Any] = [None]
        self.instructions: list[tuple[int, Callable[..., Any], tuple[int, ...]]] = []
        self.slots: dict[Term, int] = {}

    def constant(self, value: Any) -> int:
        self.constants.append(value)
        return len(self.constants) - 1

    def parameter(self, symbol: Symbol) -> int:
        if symbol not in self.parameters:
            self.parameters[symbol] = self.constant(None)
        return self.parameters[symbol]

    def emit(self, function: Callable[..., Any], *reads: int, **fixed: Any) -> int:
        slot = self.constant(None)
        self.instructions.append((slot, partial(function, **fixed) if fixed else function, reads))
        return slot

    def root(self, root: Term | Member) -> int:
        match root:
            case Element(term):
                return self.root(term)
            case Listed():
                items = [self.widened(self.root(t), t.sort, root.sort) for t in root.truths]
                return self.emit(sets.listing, *items, *map(self.parameter, root.decoys))
            case Like(variable, _, condition):
                body, known = closure([variable], [condition])
                test = compile_terms(body, self.interpretation, (variable, *known.values()))
                lift = self.interpretation.lift_of(variable.sort)
                describe = partial(sets.describe, test, lift, len(root.exposed))
                return self.emit(describe, *map(self.root, (*root.exposed, *known)))
        root = unrolled(root)
        for term in terms.subterms(root, enter=lambda term: term not in self.slots):
            if term not in self.slots:
                self.slots[term] = self.term(term)
        return self.slots[root]

    def converted(self, slot: int, sort: Sort) -> int:
        dtype, device = self.interpretation.dtype_of(sort), self.interpretation.device
        return self.emit(MEANINGS[Op.CAST], slot, dtype=dtype, device=device)

    def widened(self, slot: int, sort: Sort, wanted: Sort) -> int:
        widens = item_of(wanted) == REAL and item_of(sort) != REAL
        return self.converted(slot, wanted) if widens else slot

    def term(self, term: Term) -> int:
        op, interpretation = term.op, self.interpretation
        args = [self.slots[arg] for arg in term.args]
        match op:
            case Op.VALUE:
                return self.literal(term)
            case Op.SYMBOL if term.ref.role in (Role.PUBLIC, Role.ARBITRARY):
                return self.constant(interpretation.constant(term.ref))
            case Op.SYMBOL:
                return self.parameter(term.ref)
            case Op.NAMED:
                return self.widened(args[0], term.args[0].sort, term.sort)
            case Op.CAST if not isinstance(term.sort, Uninterpreted):
                return self.converted(args[0], term.sort)
            case Op.APPLY:
                return self.application(term, args)
            case Op.COVERS:
                args[1:] = [self.emit(sets.listing, *args[1:])]
            case Op.RANK if term.args[1] is terms.literal(1):
                return self.emit(torch.argmax, args[0], dim=1)
            case Op.LOG if term.args[0].op is Op.SOFTMAX:
                inner = term.args[0].args[0]
                scores = self.widened(self.slots[inner], inner.sort, term.sort)
                return self.emit(log_softmax, scores)
            case Op.LOG if term.args[0].op is Op.SUM and term.args[0].args[0].op is Op.EXP:
                inner = term.args[0].args[0].args[0]
                scores = self.widened(self.slots[inner], inner.sort, term.sort)
                return self.emit(torch.logsumexp, scores, dim=1)
            case Op.SUB if term.args[0].op is Op.EXP and term.args[1] is terms.literal(1):
                [power] = term.args[0].args
                return self.emit(
                    torch.expm1, self.widened(self.slots[power], power.sort, term.sort)
                )
        return self.operation(term, args)

    def literal(self, term: Term) -> int:
        if isinstance(term.sort, Uninterpreted):
            anything = Symbol("any", term.sort, Role.ARBITRARY, term.ref)
            return self.constant(self.interpretation.constant(anything))
        try:
            return self.constant(self.interpretation.column(term.ref, term.sort))
        except (OverflowError, RuntimeError, ValueError):
            raise InputError("a number in the spec is too large for PyTorch") from None

    def application(self, term: Term, args: list[int]) -> int:
        function, sorts = self.interpretation.function(term.ref), term.ref.parameters
        args = [
            self.widened(slot, arg.sort, sort)
            for slot, arg, sort in zip(args, term.args, sorts, strict=True)
        ]
        lift = self.interpretation.lift_of(term.sort)
        result = self.emit(partial(columns.apply, function, lift), *args)
        return result if isinstance(term.sort, Uninterpreted) else self.converted(result, term.sort)

    def operation(self, term: Term, args: list[int]) -> int:
        op, sorts = term.op, [arg.sort for arg in term.args]
        if op not in MEANINGS or op is Op.CAST:
            raise InputError(f"`{op}` into {term.sort.name} cannot be run on real objects")
        if op in _WIDENING:
            args = [self.widened(*pair, term.sort) for pair in zip(args, sorts, strict=True)]
        if any(map(terms.is_vector, term.args)) and op in {*ENTRYWISE, Op.EQ, Op.NE}:
            args = [
                slot if isinstance(sort, Vector) else self.emit(torch.unsqueeze, slot, dim=1)
                for slot, sort in zip(args, sorts, strict=True)
            ]
        if op in (Op.EQ, Op.NE, Op.HAS, Op.COVERS):
            return self.converted(self.emit(MEANINGS[op], *args, _SLACK), BOOL)
        if op in (Op.AND, Op.OR, Op.ADD, Op.MUL):
            return reduce(partial(self.emit, MEANINGS[op]), args)
        if OPERATIONS[op].length is Length.STATED and isinstance(term.sort, Vector):
            return self.emit(MEANINGS[op], *args, length=term.sort.length)
        return self.emit(MEANINGS[op], *args)
