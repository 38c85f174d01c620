"""Whether High entails a member of Low at all, efficiently or not."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from ..core.shapes import Element, Member, queries_of, terms_of
from ..core.sorts import INT, is_numeric, join
from ..core.spec import Spec
from ..core.terms import Op, Role, Symbol, Term, build, is_vector, literal, subterms, var
from ..core.traversal import is_ground, substitute, symbols_of
from ..lemmas.normal import Normaliser
from ..logic.axioms import at
from ..logic.flatten import ZERO, count_entries
from ..logic.knowledge import assumed, compatible, in_world, indistinguishable
from ..logic.obligations import Obligation
from ..smt.effort import Effort, Level
from .problem import Problem
from .reductions.algebra.aiming import COMPARISONS
from .reductions.algebra.elimination import solved_together
from .reductions.algebra.rewriting import any_value
from .reductions.queries import Asking
from .reductions.stages import has_choices, middles

_MOST_INSTANCES = 32
_MOST_PLACES = 10


def is_entailed(problem: Problem, low: Member, high: tuple[Member, ...], level: Level) -> bool:
    """A guide for the search and to the reason for `unknown`, and never a verdict."""
    known = problem.entailed.setdefault((low, high), {})
    if level not in known:
        known[level] = any(known.values()) or _is_shown(problem, low, high, Effort(level))
    return known[level]


def _is_shown(problem: Problem, low: Member, high: tuple[Member, ...], effort: Effort) -> bool:
    """Entailment is transitive, so half the way may be a reduction, to or from a middle term. That
    leaves a question without Low or without High in it, which is easier and is often met again.
    """

    def gives(high: tuple[Member, ...], low: Member) -> bool:
        return bool(problem.steps.plain(low, high, Asking.ANYWHERE, Effort(Level.QUICK)))

    def holds(low: Member, high: Sequence[Member], work: Effort, quantified: bool = True) -> bool:
        wanted = [entailment(problem.spec, low, high)]
        with problem.validity.solver.rationed(effort):
            return problem.validity.holds(wanted, work, quantified=quantified)
        return False

    below: Member
    fixed = tuple(member for member in high if not has_choices([member]))
    # All that High is made from, if it gives that, leaves the plainest question of all.
    sources = [t for t in subterms(*terms_of(*high)) if t.op in (Op.SYMBOL, Op.APPLY) and t.secret]
    for source in (Element(term) for term in sources if is_vector(term) and is_ground(term)):
        if (
            (source,) != high
            and gives(high, source)
            and is_entailed(problem, low, (source,), effort.level)
        ):
            return True
    for middle in map(Element, _as_differences(middles(high))):
        if gives((middle, *fixed), low):
            above, below = high, middle
        elif gives(high, middle):
            above, below = (middle,), low
        else:
            continue
        refuted = problem.refuter.refute(below, above, Effort(Level.QUICK))
        if not refuted and holds(below, above, effort.aside(Level.STEADY)):
            return True
    return holds(low, high, effort, effort.level is Level.FULL)


def _as_differences(terms: Sequence[Term]) -> Iterator[Term]:
    """v - v[0] tells what softmax(v) does, and is linear."""
    for term in terms:
        is_softmax = term.op is Op.SOFTMAX
        yield build(Op.SUB, term.args[0], at(term.args[0], ZERO)) if is_softmax else term


def entailment(spec: Spec, low: Member, high: Sequence[Member]) -> Obligation:
    """With instances of High at likely queries. Unlike a reduction's, these may use secrets."""
    terms = [t for t in subterms(*terms_of(low, *high)) if t.secret and is_ground(t)]
    terms = [term for term in terms if not symbols_of([term], Role.DECOYS)]
    leaves = [term for term in terms if term.op in (Op.SYMBOL, Op.APPLY)]
    longest = max(map(count_entries, filter(is_vector, terms)), default=0)

    def values(symbol: Symbol) -> list[Term]:
        if not is_numeric(symbol.sort):
            return [var(symbol)]
        fitting = [*_thresholds(symbol, terms)] or [build(Op.NEG, leaf) for leaf in leaves] + leaves
        fitting = [
            t for t in fitting if join(t.sort, symbol.sort) == symbol.sort and symbol not in t.free
        ]
        fitting += [in_world(term, 1) for term in fitting]
        own = [var(symbol)] if symbol in queries_of(low) else []
        places = range(longest if symbol.sort == INT and longest <= _MOST_PLACES else 0)
        return own or [*map(literal, places), *fitting] or [any_value(symbol.sort)]

    premises = [*assumed(spec.assumptions, worlds=2), *map(indistinguishable, high)]
    for member in high:
        asked = queries_of(member)
        for query in itertools.islice(itertools.product(*map(values, asked)), _MOST_INSTANCES):
            chosen = dict(zip(asked, query, strict=True))
            # A threshold may depend on the other variables of its query.
            chosen = {symbol: substitute(term, chosen) for symbol, term in chosen.items()}
            premises.append(substitute(compatible(member), chosen))
    return Obligation("High entails Low", tuple(dict.fromkeys(premises)), compatible(low))


def _thresholds(symbol: Symbol, terms: Sequence[Term]) -> Iterator[Term]:
    """The values of the query at which a comparison flips. In a vector, at its first entry."""
    normal = Normaliser()
    for term in terms:
        if term.op in COMPARISONS and symbol in term.free and is_numeric(term.args[0].sort):
            gap = build(Op.SUB, *term.args)
            gap = at(gap, ZERO) if is_vector(gap) and not is_vector(var(symbol)) else gap
            yield from solved_together([symbol], [gap], normal).values()
