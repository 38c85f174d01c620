"""Replays refutations under the knowledge reading.

Each check raises Rejected, or returns the closed formulas that it could not enumerate: the
evidence stands if they are all valid.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ..core.evidence import VARIANT, Counterexample, Family
from ..core.formulas import conjoin, disjoin, equal, forall, implies, negate
from ..core.shapes import Member, Part, Shape, available, parts
from ..core.sorts import INT, Sort, Uninterpreted
from ..core.spec import Spec
from ..core.terms import Op, Role, Symbol, Term, make, var
from ..core.traversal import substitute, symbols_of
from ..core.worlds import Structure, Value, World, parameters_of, value_in
from .answers import Setting, identical, rules_out
from .errors import Undecided, require
from .evaluate import Valuation, constant, domain, evaluate, inhabits
from .residual import settle
from .vocabulary import Place, check_term


def replay(
    spec: Spec, low: Shape, high: Shape, evidence: Counterexample | Family
) -> tuple[Term, ...]:
    if isinstance(evidence, Family):
        return _replay_family(spec, parts(low), parts(high), evidence)
    structure = evidence.structure
    actual, other = Setting(evidence.actual), Setting(evidence.other)
    left = possible(spec, evidence)
    require(evidence.member in available(low), "the member that differs is not one of Low's")
    differs = at(rules_out(evidence.member, actual, other), evidence.query)
    left += settle(differs, structure, "Low does not rule the other world out")
    for member in available(high):
        same = everywhere(identical(member, actual, other))
        left += settle(same, structure, "High tells the two worlds apart")
    return left


def possible(spec: Spec, evidence: Counterexample) -> tuple[Term, ...]:
    """Both worlds meet the assumptions, and the query exists."""
    _check_values(evidence.query, evidence.structure)
    return admits(spec, evidence.structure, evidence.actual, evidence.other)


def admits(spec: Spec, structure: Structure, *worlds: World) -> tuple[Term, ...]:
    """The structure is one, and the worlds meet every assumption in it."""
    _check_structure(structure)
    for world in worlds:
        _check_values(world, structure)
    left: list[Term] = []
    valuations = [Valuation(structure, world) for world in worlds]
    for assumption in spec.assumptions:
        formula = everywhere(assumption.formula)
        complaint = f"a world breaks the assumption {assumption.text}"
        for valuation in valuations if formula.secret else valuations[:1]:
            try:
                require(valuation.of(formula), complaint)
            except Undecided:
                left += settle(Setting(valuation.values).put(formula), structure, complaint)
    return tuple(dict.fromkeys(left))


def effect(evidence: Counterexample, member: Member) -> tuple[bool, bool]:
    """Whether the member is identical at every query, and whether it rules `other` out at one.

    Either is False where the kernel cannot tell.
    """
    structure = evidence.structure
    actual, other = Setting(evidence.actual), Setting(evidence.other)
    try:
        if evaluate(everywhere(identical(member, actual, other)), structure, {}):
            return True, False
    except Undecided:
        pass  # one query may still show a difference
    differs = rules_out(member, actual, other)
    listable = [s for s in symbols_of([differs], Role.QUERY) if domain(s.sort, structure)]
    try:
        never = evaluate(at(forall(listable, negate(differs)), evidence.query), structure, {})
    except Undecided:
        return False, False
    return False, not never


def changed(evidence: Counterexample | Family) -> set[Symbol]:
    """The symbols that may differ between the worlds."""
    if isinstance(evidence, Family):
        return set(evidence.variant)
    found = {*evidence.actual, *evidence.other}
    with suppress(Undecided):
        return {s for s in found if value_in(evidence.actual, s) != value_in(evidence.other, s)}
    return found


def everywhere(formula: Term) -> Term:
    return forall(symbols_of([formula], Role.QUERY), formula)


def at(formula: Term, query: Mapping[Symbol, Value]) -> Term:
    asked = symbols_of([formula], Role.QUERY)
    return substitute(formula, {s: constant(value_in(query, s), s.sort) for s in asked})


def _replay_family(
    spec: Spec, low: tuple[Part, ...], high: tuple[Part, ...], family: Family
) -> tuple[Term, ...]:
    """Fewer queries than variants miss one, which High cannot tell from the base, and Low can."""
    count = family.count
    require(sum(_budgets(high, family.touched, count)) < count, "High can probe every variant")
    require(sum(_budgets(low, family.asking, count)) >= count, "Low cannot probe every variant")
    require(all(s.role in (Role.SECRET, Role.DECOY) for s in family.variant), "not a secret")
    require(all(s.role is Role.QUERY for s in family.query), "not a query variable")
    require(set(family.key) <= set(family.query), "the key is not part of the query")
    for symbol, term in (*family.variant.items(), *family.query.items()):
        _check_term(term, symbol.sort, [VARIANT])
    left = admits(spec, family.structure, family.base)

    # A sort of their own lets the variants be enumerated if they are few. No spec has this name.
    variants = Uninterpreted("the variants")
    structure = replace(family.structure, sizes={**family.structure.sizes, variants.name: count})
    i, j = (Symbol("the variant", variants, Role.BOUND, copy) for copy in (0, 1))

    def numbered(terms: Mapping[Symbol, Term], which: Symbol) -> dict[Symbol, Term]:
        number = make(Op.CAST, (var(which),), INT)
        return {symbol: substitute(term, {VARIANT: number}) for symbol, term in terms.items()}

    def for_each(formula: Term, complaint: str) -> tuple[Term, ...]:
        return settle(forall([i, j], everywhere(formula)), structure, complaint)

    base, variant = (
        Setting(family.base),
        Setting(family.base, (*numbered(family.variant, i).items(),)),
    )
    own, another = numbered(family.query, i), numbered(family.query, j)
    clash = conjoin(equal(own[symbol], another[symbol]) for symbol in family.key)
    left += for_each(implies(clash, equal(var(i), var(j))), "two variants share a query")
    for assumption in spec.assumptions:
        if assumption.formula.secret:
            left += for_each(variant.put(assumption.formula), "a variant breaks an assumption")
    probes = conjoin(equal(var(symbol), own[symbol]) for symbol in family.key)
    for index, part in enumerate(high):
        same = conjoin(identical(member, base, variant) for member in part.members)
        same = disjoin([probes, same]) if index in family.touched else same
        left += for_each(same, "a variant changes High away from its own query")
    for index in family.asking:
        differs = disjoin(rules_out(member, base, variant) for member in low[index].members)
        left += for_each(at(substitute(differs, own), {}), "Low does not rule a variant out")
    return left


def _budgets(among: tuple[Part, ...], chosen: tuple[int, ...], endless: int) -> list[int]:
    require(len(set(chosen)) == len(chosen), "a part is counted twice")
    require(all(0 <= index < len(among) for index in chosen), "no such part")
    return [among[index].budget or endless for index in chosen]


def _check_structure(structure: Structure) -> None:
    require(all(size is None or size > 0 for size in structure.sizes.values()), "an empty sort")
    _check_values(structure.publics, structure)
    for function, table in structure.tables.items():
        sorts = (*function.parameters, function.result)
        for row, value in table.rows.items():
            entries = (*row, value)
            fits = all(inhabits(v, s, structure) for v, s in zip(entries, sorts, strict=False))
            require(fits and len(entries) == len(sorts), f"a row of {function.name} is ill-sorted")
        if table.otherwise is not None:
            _check_term(table.otherwise, function.result, parameters_of(function))


def _check_values(values: Mapping[Symbol, Value], structure: Structure) -> None:
    for symbol, value in values.items():
        each = value if symbol.role is Role.DECOYS else (value,)
        fits = isinstance(each, tuple) and all(inhabits(v, symbol.sort, structure) for v in each)
        require(fits, f"the value of {symbol.name} is no {symbol.sort.name}")


def _check_term(term: Term, sort: Sort, variables: Iterable[Symbol]) -> None:
    check_term(term, Place.STRUCTURE, sort)
    require(term.free <= set(variables), "a formula has a variable that nothing gives a value")
