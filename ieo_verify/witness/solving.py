"""Solve steps: find numbers that fit High's answers, one query at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor

from ..core import terms
from ..core.errors import InputError
from ..core.evidence import Step
from ..core.sorts import REAL, Sort, Uninterpreted, Vector, item_of
from ..core.terms import Op, Role, Symbol, Term, build, literal, var
from ..core.worlds import Structure, Value, default
from ..kernel.evaluate import constant, evaluate
from .columns import Column, height, same, spread
from .compiler import Interpretation, closure, compile_terms
from .sets import Members

MOST_SOLUTIONS = 64


class Solver:
    def __init__(
        self, step: Step, unknowns: Sequence[Symbol], interpretation: Interpretation
    ) -> None:
        self.unknowns, self.interpretation = tuple(unknowns), interpretation
        self.step = step

    def solve(
        self, values: Mapping[Symbol, Any], every: bool
    ) -> list[tuple[dict[Symbol, Any], Tensor]]:
        """Tries that extend `values` with the unknowns, each with the rows that it fits."""
        sets = {s: len(v.slots) for s, v in values.items() if isinstance(v, Members)}
        wanted = self.step.values if every else ()
        roots = [_without_sets(term, sets) for term in (self.step.fits, *wanted)]
        (fits, *collected), known = closure(self.unknowns, roots)
        inside = terms.subterms(fits, *collected)
        if any(term.op in (Op.APPLY, Op.HAS, Op.COVERS) for term in inside):
            raise InputError("this witness solves for a value inside a function or a `like` set")
        slots = {_slot(s, i): slot for s in sets for i, slot in enumerate(values[s].slots)}
        columns = compile_terms(known, self.interpretation).run({**values, **slots})
        rows = height(*columns)
        solutions, elements = [], []
        seen: dict[Any, list[dict[Symbol, Value]]] = {}
        for row in range(rows):
            elements.append(list[Any]())
            given = {
                symbol: exactly(spread(column, rows)[row], symbol.sort, elements[row])
                for symbol, column in zip(known.values(), columns, strict=True)
            }
            key = (fits, *given.values())
            if key not in seen:
                seen[key] = self._all(fits, collected, given, len(elements[row]))
            solutions.append(seen[key])
        device = self.interpretation.device
        fitting = torch.tensor(list(map(bool, solutions)), dtype=torch.bool, device=device)
        blank = {symbol: default(symbol.sort) for symbol in self.unknowns}
        tries = []
        for i in range(max(map(len, solutions), default=1)):
            chosen = [found[min(i, len(found) - 1)] if found else blank for found in solutions]
            solved = {s: self._column(s, chosen, elements) for s in self.unknowns}
            tries.append((solved, fitting))
        return tries

    def _column(
        self, symbol: Symbol, solutions: Sequence[Mapping[Symbol, Value]], elements: list[list[Any]]
    ) -> Column:
        if isinstance(symbol.sort, Uninterpreted):
            # An element that equals no answer matters only through that, so any new object will do.
            objects: list[Any] = [
                known[solution[symbol]] if 0 <= solution[symbol] < len(known) else object()
                for solution, known in zip(solutions, elements, strict=True)
            ]
            tensors = all(isinstance(each, Tensor) for each in objects)
            return torch.stack(objects) if tensors and objects else objects
        found: list[Any] = [self.interpretation.column(s[symbol], symbol.sort) for s in solutions]
        empty: Any = self.interpretation.column(default(symbol.sort), symbol.sort)
        return torch.cat([empty[:0], *found])

    def _all(
        self, fits: Term, collected: Sequence[Term], given: Mapping[Symbol, Value], elements: int
    ) -> list[dict[Symbol, Value]]:
        """One solution, or enough of them for every value of `collected`."""
        sorts = {s.sort for s in (*given, *self.unknowns) if isinstance(s.sort, Uninterpreted)}
        structure = Structure({sort.name: elements + len(self.unknowns) for sort in sorts})
        for slack in (0, self.interpretation.slack / 128, self.interpretation.slack):
            found: list[dict[Symbol, Value]] = []
            formula = loosened(fits, Fraction(slack))
            while (solution := solve(formula, self.unknowns, given, structure)) is not None:
                found.append(solution)
                if not collected:
                    break
                if len(found) > MOST_SOLUTIONS:
                    raise InputError(f"more than {MOST_SOLUTIONS} values fit High's answers")
                seen = (
                    terms.equal(t, constant(evaluate(t, structure, {**given, **solution}), t.sort))
                    for t in collected
                )
                again = loosened(terms.conjoin(seen), Fraction(64 * slack))
                formula = terms.conjoin([formula, terms.negate(again)])
            if found:
                return found
        return []


def solve(
    fits: Term, unknowns: Sequence[Symbol], known: Mapping[Symbol, Value], structure: Structure
) -> dict[Symbol, Value] | None:
    from ..prover.solving import solve as solve_exactly

    return solve_exactly(fits, unknowns, known, structure)


def exactly(value: Any, sort: Sort, elements: list[Any]) -> Value:
    """A real object as the kernel's value. Objects are numbered by their place in `elements`."""
    if isinstance(sort, Uninterpreted):
        if not any(same(value, each) for each in elements):
            elements.append(value)
        return next(i for i, each in enumerate(elements) if same(value, each))
    exact = Fraction if item_of(sort) == REAL else lambda entry: entry
    return tuple(map(exact, value.tolist())) if isinstance(sort, Vector) else exact(value.item())


def loosened(formula: Term, slack: Fraction) -> Term:
    """The formula with each equation between reals allowed to be off by a relative `slack`."""
    if not slack:
        return formula
    done: dict[Term, Term] = {}
    for term in terms.subterms(formula):
        args = tuple(done[arg] for arg in term.args)
        if term.op is Op.EQ and REAL in (item_of(arg.sort) for arg in args):
            gap = build(Op.ABS, build(Op.SUB, *args))
            known = min(args, key=lambda arg: any(s.role is Role.UNKNOWN for s in arg.free))
            size = build(Op.ADD, literal(1), build(Op.ABS, known))
            within = build(Op.LE, gap, build(Op.MUL, literal(slack), size))
            is_vector = isinstance(within.sort, Vector)
            done[term] = build(Op.EQ, within, terms.TRUE) if is_vector else within
        else:
            done[term] = terms.with_args(term, args)
    return done[formula]


def _slot(answer: Symbol, position: int) -> Symbol:
    return Symbol(f"{answer.name} {answer.copy}", answer.sort, Role.ANSWER, position)


def _without_sets(root: Term, widths: Mapping[Symbol, int]) -> Term:
    """The term with HAS and COVERS of listed sets spelt out over their slots."""
    done: dict[Term, Term] = {}
    for term in terms.subterms(root):
        args = tuple(done[arg] for arg in term.args)
        done[term] = terms.with_args(term, args)
        if term.op in (Op.HAS, Op.COVERS) and args[0].ref in widths:
            slots = [var(_slot(args[0].ref, i)) for i in range(widths[args[0].ref])]
            inner, outer = (slots, args[1:]) if term.op is Op.HAS else (args[1:], slots)
            done[term] = terms.conjoin(
                terms.disjoin(terms.equal(a, b) for b in inner) for a in outer
            )
    return done[root]
