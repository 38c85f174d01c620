"""What a solve step asks at one query, as a problem in exact arithmetic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core import formulas, terms, traversal
from ...core.errors import InputError
from ...core.evidence import Step
from ...core.operations import ORDERINGS
from ...core.shapes import has_candidates
from ...core.sorts import REAL, Uninterpreted, Vector, item_of
from ...core.terms import Op, Role, Symbol, Term, build, literal, var
from ...core.tolerance import error_of
from ...core.worlds import Structure, Value
from ...kernel.evaluate import constant, evaluate
from ...logic.axioms import at
from ...logic.flatten import count_entries
from ...logic.knowledge import among
from ...smt.solving import solve
from ..tensors.compiler import closure, values_of

MOST_SOLUTIONS = 64
MIDDLE_PRECISION = Fraction(1, 2**20)
"""How well the ends of a range are found, as a share of the error that is allowed."""
_CLEARANCE = Fraction(1, 1000)


@dataclass(frozen=True)
class Problem:
    """`fits` is over the unknowns and the symbols of `known`, which stand for terms of the step.

    Each unknown in `logarithms` stands for its own softmax, which makes most problems linear: the
    step's unknown is the logarithm of what is found. Solutions are wanted for every value of
    `collected`; if that is empty, one will do. With an `error`, those at the ends of each entry's
    range will, which is at most twice as long.
    """

    fits: Term
    unknowns: tuple[Symbol, ...]
    known: Mapping[Term, Symbol]
    logarithms: tuple[Symbol, ...]
    collected: tuple[Term, ...]
    error: Fraction

    def solutions(
        self, given: Mapping[Symbol, Value], slacks: Iterable[Fraction]
    ) -> list[dict[Symbol, Value]]:
        """Those at the first slack that has any; if one will do, first one clear of all jumps."""
        symbols = [s for s in (*given, *self.unknowns) if isinstance(s.sort, Uninterpreted)]
        size = max((given.get(symbol, 0) for symbol in symbols), default=0) + len(symbols) + 1
        structure = Structure({symbol.sort.name: size for symbol in symbols})
        if not self.collected and (clear := _clear_of_jumps(self.fits, self.unknowns)):
            formula = formulas.conjoin([self.fits, *clear])
            if (solution := solve(formula, self.unknowns, given, structure)) is not None:
                return [solution]
        for slack in slacks:
            found: list[dict[Symbol, Value]] = []
            formula = _loosened(self.fits, slack)
            while (solution := solve(formula, self.unknowns, given, structure)) is not None:
                found.append(solution)
                if self.error:
                    found += self._ends(formula, solution, given, structure)
                if self.error or not self.collected:
                    break
                if len(found) > MOST_SOLUTIONS:
                    raise InputError(f"more than {MOST_SOLUTIONS} values fit High's answers")
                values = (evaluate(t, structure, {**given, **solution}) for t in self.collected)
                again = formulas.conjoin(
                    formulas.equal(term, constant(value, term.sort))
                    for term, value in zip(self.collected, values, strict=True)
                )
                formula = formulas.conjoin([formula, formulas.negate(_loosened(again, 64 * slack))])
            if found:
                return found
        return []

    def _ends(
        self, fits: Term, one: dict[Symbol, Value], given: Mapping[Symbol, Value], shared: Structure
    ) -> Iterator[dict[Symbol, Value]]:
        """From one solution, by steps that halve, those with the most and least of each entry."""
        [value] = self.collected
        places = map(literal, range(count_entries(value)))
        for entry in [at(value, place) for place in places] if terms.is_vector(value) else [value]:
            for side in (entry, build(Op.NEG, entry)):
                best, gain = one, 2 * self.error
                while gain > self.error * MIDDLE_PRECISION:
                    reached = constant(evaluate(side, shared, {**given, **best}), REAL)
                    further = build(Op.GE, side, build(Op.ADD, reached, literal(gain)))
                    formula = formulas.conjoin([fits, further])
                    best, gain = solve(formula, self.unknowns, given, shared) or best, gain / 2
                yield best


def wants_all(step: Step) -> bool:
    """Whether the step's answer is collected over all of its solutions, and not read off one."""
    return step.middle or (has_candidates(step.member) and not step.test)


def problem(
    step: Step, unknowns: Sequence[Symbol], sets: Mapping[Symbol, Sequence[Any]]
) -> tuple[Problem, dict[Symbol, Any]]:
    """`sets` has the members of the answers that are listed sets. They come back as symbols."""
    slots = {
        s: [Symbol(f"{s.name} {s.copy}", s.sort, Role.ANSWER, i) for i in range(len(members))]
        for s, members in sets.items()
    }
    collected = step.values if wants_all(step) else ()
    roots = [_without_sets(term, slots) for term in (step.fits, *collected)]
    roots = [_by_cases(root, unknowns) for root in roots]
    roots[0] = formulas.conjoin(_without_log(f, unknowns) for f in formulas.conjuncts(roots[0]))
    (fits, *wanted), known = closure(unknowns, roots)
    inside = list(terms.subterms(fits, *wanted))
    logarithms = []
    is_linear = not collected and all(term.op is not Op.LOG for term in inside)
    for symbol in unknowns if is_linear else ():
        readers = {term.op for term in inside if var(symbol) in term.args}
        if Op.SOFTMAX in readers and readers <= {Op.SOFTMAX, Op.RANK, Op.ARGSORT}:
            logarithms.append(symbol)
            fits = _over_probabilities(fits, var(symbol))
    values = {s: v for each in sets for s, v in zip(slots[each], sets[each], strict=True)}
    error = error_of(step.member) * step.middle
    return Problem(fits, tuple(unknowns), known, tuple(logarithms), tuple(wanted), error), values


def _by_cases(root: Term, unknowns: Sequence[Symbol]) -> Term:
    """The term with each function of the unknowns turned into a table of its few cases."""

    def varies(term: Term) -> bool:
        return not term.free.isdisjoint(unknowns)

    def is_call(term: Term) -> bool:
        return term.op in (Op.APPLY, Op.HAS) and varies(term)

    def cases(term: Term) -> Sequence[Value]:
        if term.op is Op.RANK and isinstance(term.args[0].sort, Vector):
            return range(term.args[0].sort.length)
        return () if is_call(term) else values_of(term.sort) or ()

    calls = [term for term in terms.subterms(root, enter=lambda t: not is_call(t)) if is_call(term)]
    for call in calls:
        below = terms.subterms(call, enter=lambda term: varies(term) and not cases(term))
        leaf = next((term for term in below if varies(term) and cases(term)), None)
        if leaf is None:
            raise InputError("this witness needs a function at more points than can be listed")
        first, *others = (constant(value, leaf.sort) for value in cases(leaf))
        table = _replaced(call, leaf, first)
        for value in others:
            table = build(Op.IF, formulas.equal(leaf, value), _replaced(call, leaf, value), table)
        root = _replaced(root, call, table)
    return _by_cases(root, unknowns) if calls else root


def _without_log(formula: Term, unknowns: Sequence[Symbol]) -> Term:
    """An equation such as `-log(t) == a`, as `t == exp(-a)`; any other formula as it is."""
    if not is_real_equation(formula):
        return formula
    rest, sought = sorted(formula.args, key=lambda side: not side.free.isdisjoint(unknowns))
    if not rest.free.isdisjoint(unknowns):
        return formula
    if sought.op is Op.NEG:
        sought, rest = sought.args[0], build(Op.NEG, rest)
    return build(Op.EQ, sought.args[0], build(Op.EXP, rest)) if sought.op is Op.LOG else formula


def _replaced(root: Term, old: Term, new: Term) -> Term:
    done: dict[Term, Term] = {}
    for term in terms.subterms(root):
        args = tuple(done[arg] for arg in term.args)
        done[term] = new if term is old else traversal.with_args(term, args)
    return done[root]


def _over_probabilities(fits: Term, unknown: Term) -> Term:
    fits = _replaced(fits, build(Op.SOFTMAX, unknown), unknown)
    positive = build(Op.EQ, build(Op.GT, unknown, literal(0)), terms.TRUE)
    return formulas.conjoin([fits, positive, build(Op.EQ, build(Op.SUM, unknown), literal(1))])


def is_real_equation(term: Term) -> bool:
    return term.op is Op.EQ and any(item_of(arg.sort) == REAL for arg in term.args)


def _clear_of_jumps(fits: Term, unknowns: Sequence[Symbol]) -> list[Term]:
    """z3 likes solutions on the edge of a `floor` or a comparison, where floats fall either way."""
    gaps: list[Term] = []
    for term in terms.subterms(fits):
        if term.free.isdisjoint(unknowns) or all(item_of(a.sort) != REAL for a in term.args):
            continue
        if term.op is Op.FLOOR:
            fraction = build(Op.SUB, term.args[0], term)
            gaps += (fraction, build(Op.SUB, literal(1), fraction))
        elif term.op in ORDERINGS and literal(0) not in term.args:
            gaps.append(build(Op.ABS, build(Op.SUB, *term.args)))
    return [build(Op.EQ, build(Op.GE, gap, literal(_CLEARANCE)), terms.TRUE) for gap in gaps]


def _loosened(formula: Term, slack: Fraction) -> Term:
    """The formula with each equation between reals allowed to be off by a relative `slack`."""

    def loosen(term: Term) -> Term:
        if not is_real_equation(term):
            return term
        gap = build(Op.ABS, build(Op.SUB, *term.args))
        known = min(term.args, key=lambda arg: any(s.role is Role.UNKNOWN for s in arg.free))
        size = build(Op.ADD, literal(1), build(Op.ABS, known))
        within = build(Op.LE, gap, build(Op.MUL, literal(slack), size))
        return build(Op.EQ, within, terms.TRUE) if isinstance(within.sort, Vector) else within

    return traversal.transform(formula, loosen) if slack else formula


def _without_sets(root: Term, slots: Mapping[Symbol, Sequence[Symbol]]) -> Term:
    """The term with HAS and COVERS of listed sets spelt out over their slots."""

    def spell_out(term: Term) -> Term:
        if term.op not in (Op.HAS, Op.COVERS) or term.args[0].ref not in slots:
            return term
        members, values = [*map(var, slots[term.args[0].ref])], term.args[1:]
        inner, outer = (members, values) if term.op is Op.HAS else (values, members)
        return formulas.conjoin(among(value, inner) for value in outer)

    return traversal.transform(root, spell_out)
