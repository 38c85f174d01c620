"""Rebuilding terms, and finding the variables and functions in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from .sorts import BOOL
from .terms import RECENT, Function, Op, Role, Symbol, Term, make, subterms, var


def with_args(term: Term, args: tuple[Term, ...]) -> Term:
    """The same operation and sort over other arguments."""
    return term if args == term.args else make(term.op, args, term.sort, term.ref)


def transform(root: Term, rule: Callable[[Term], Term]) -> Term:
    """Apply the rule to each subterm, from the leaves up and under binders too."""
    done: dict[Term, Term] = {}
    for term in subterms(root):
        done[term] = rule(with_args(term, tuple([done[arg] for arg in term.args])))
    return done[root]


def substitute(root: Term, values: Mapping[Symbol, Term]) -> Term:
    """Replace free symbols, all at once, renaming a bound one that would capture."""
    used = tuple([(symbol, values[symbol]) for symbol in root.free if symbol in values])
    return _substituted(root, used) if used else root


@lru_cache(RECENT // 8)
def _substituted(root: Term, pairs: tuple[tuple[Symbol, Term], ...]) -> Term:
    values = dict(pairs)
    done: dict[Term, Term] = {}
    spares = frozenset(values).isdisjoint
    for term in subterms(root, enter=lambda t: t.op is not Op.FORALL and not spares(t.free)):
        if spares(term.free):
            done[term] = term
        elif term.op is Op.SYMBOL:
            done[term] = values[term.ref]
        elif term.op is Op.FORALL:
            inner = {symbol: values[symbol] for symbol in term.free if symbol in values}
            taken = term.free.union(*(value.free for value in inner.values()))
            bound = fresh(term.ref, taken)
            body = substitute(term.args[0], {**inner, term.ref: var(bound)})
            done[term] = make(Op.FORALL, (body,), BOOL, bound)
        else:
            done[term] = with_args(term, tuple([done[arg] for arg in term.args]))
    return done[root]


def fresh(symbol: Symbol, taken: frozenset[Symbol] | set[Symbol]) -> Symbol:
    """The symbol itself, or its first copy that is not taken."""
    while symbol in taken:
        symbol = replace(symbol, copy=symbol.copy + 1)
    return symbol


def symbols_of(terms: Iterable[Term], *roles: Role) -> tuple[Symbol, ...]:
    """The free symbols with these roles (or with any), in an order that no hash seed changes."""
    found = frozenset[Symbol]().union(*(term.free for term in terms))
    chosen = (symbol for symbol in found if not roles or symbol.role in roles)
    return tuple(sorted(chosen, key=lambda s: (s.name, s.copy, s.role, s.sort.name)))


def is_ground(term: Term) -> bool:
    """Whether it mentions no variable of a quantifier around it."""
    return all(symbol.role is not Role.BOUND for symbol in term.free)


def functions_of(terms: Iterable[Term]) -> tuple[Function, ...]:
    return tuple(dict.fromkeys(term.ref for term in subterms(*terms) if term.op is Op.APPLY))
