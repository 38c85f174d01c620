"""From terms in normal form to terms over scalars, with facts that pin the rest down.

A vector becomes a function of its index. *Exact* flattening writes out every entry. Otherwise
the length is left open and facts are stated only at the indices that the formula mentions, so a
contradiction holds for every length. The facts trusted:

- rank(v, 1), rank(v, 2), ... are in order, ties going to the lower index, and no index is skipped;
- two rankings that differ put some two entries in opposite orders;
- equal vectors have equal sums, and if no entry is negative, any two add up to at most the sum;
- softmax's entries add up to 1, so some of them add up to less, and of two softmaxes that differ
  each is the larger at some index.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..core.sorts import BOOL, INT, REAL, Enumeration, Sort, Uninterpreted, Vector, item_of
from ..core.terms import (
    ENTRYWISE,
    Function,
    Op,
    Role,
    Symbol,
    Term,
    apply,
    build,
    conjoin,
    disjoin,
    equal,
    forall,
    implies,
    literal,
    make,
    negate,
    subterms,
    var,
    with_args,
)

_MOST_INDICES = 48  # when the length is left open
_MOST_CHAINED = 8  # later ranks are not tied to the first when the length is left open
_LONGEST_SORTED = 64
_MOST_ENTRIES = 200_000
_HANDLE = Uninterpreted("a vector")

T = TypeVar("T")


class TooLarge(Exception):
    """The encoding would be too large for a solver to be of use."""


class Flattening:
    """Flatten each formula, then add `facts()`.

    Unless `quantified`, which needs `exact`, a `forall` is an unknown truth value. With `sized`,
    the solver is told the lengths even if the entries are not written out.
    """

    def __init__(self, *, exact: bool, quantified: bool = False, sized: bool = False) -> None:
        self._lengths_known = exact or sized
        self.exact = exact
        self.quantified = quantified
        self.sized = exact or sized  # whether the result depends on a vector length
        self._facts: list[Term] = []
        self._flat: dict[Term, Term] = {}
        self._entries: dict[tuple[Term, Term], Term] = {}
        self._indices: dict[int, dict[Term, None]] = {}  # by the length of the vectors
        self._at_every_index: list[tuple[int, Callable[[Term], Term]]] = []
        self._rankings: dict[Term, tuple[Function, dict[Term, None]]] = {}
        self._opaque: dict[Op, dict[Term, Term]] = {Op.SUM: {}, Op.LOG: {}, Op.APPLY: {}}
        self._least_length: dict[int, int] = {}
        self._names = itertools.count()

    def __call__(self, root: Term) -> Term:
        """A scalar term, flattened."""
        flat = self._flat

        def enter(term: Term) -> bool:
            opaque = term.op is Op.FORALL and not self.quantified
            return term not in flat and not opaque and not is_normaliser(term)

        for term in subterms(root, enter=enter):
            if term not in flat and not isinstance(term.sort, Vector):
                flat[term] = self._scalar(term)
        return flat[root]

    def entries(self, term: Term) -> list[Term]:
        """Every entry of a vector, or the one flat term of a scalar."""
        if not isinstance(term.sort, Vector):
            return [self(term)]
        return [self.entry(term, literal(i)) for i in range(term.sort.length)]

    def _scalar(self, term: Term) -> Term:
        match term.op, term.args:
            case Op.FORALL, [body]:
                return (
                    forall(components(term.ref), self(body)) if self.quantified else self._new(BOOL)
                )
            case Op.EQ, [left, right] if _length(left) or _length(right):
                return self._same(left, right)
            case Op.INDEX, [vector, index]:
                return self.entry(vector, self._in_range(self(index), _length(vector)))
            case Op.RANK, [vector, k]:
                k = self(k)
                place = literal(k.ref - 1) if k.op is Op.VALUE else build(Op.SUB, k, literal(1))
                return self._order(vector, self._in_range(place, _length(vector)))
            case Op.SUM, [vector]:
                return (
                    _total(self.entries(vector))
                    if self.exact
                    else self._name(Op.SUM, vector, term.sort)
                )
            case Op.LOG, [total] if is_normaliser(term):
                return self._normaliser(total.args[0].args[0])
            case Op.APPLY, _:
                return self._enumerated(self._application(term.ref.name, term.args, term.sort))
            case Op.HAS, [members, value]:
                return self._application(
                    f"in {members.ref.name} {members.ref.copy}", (value,), BOOL
                )
            case Op.SYMBOL, _:
                return self._enumerated(term)
        return with_args(term, tuple(self._flat[arg] for arg in term.args))

    def entry(self, vector: Term, index: Term) -> Term:
        """An entry of a vector, at a flat index that is in range."""
        known = self._entries
        if len(known) > _MOST_ENTRIES:
            raise TooLarge

        def enter(term: Term) -> bool:
            return bool(_length(term)) and term.op in ENTRYWISE and (term, index) not in known

        for term in subterms(vector, enter=enter):
            if (term, index) not in known:
                known[term, index] = self._entry(term, index)
        return known[vector, index]

    def _entry(self, term: Term, index: Term) -> Term:
        item = item_of(term.sort)
        if not _length(term):
            return self(term)
        match term.op:
            case Op.FILL:
                return self(term.args[0])
            case Op.VECTOR:
                self.sized = True
                return _select(term.args, index, self)
            case Op.SYMBOL if term.ref.role is Role.BOUND and self.quantified:
                return _select([var(part) for part in components(term.ref)], index, lambda t: t)
            case Op.SYMBOL:
                return apply(
                    Function(
                        f"{term.ref.name} {term.ref.copy} {term.ref.role} {term.sort.name}",
                        (INT,),
                        item,
                    ),
                    index,
                )
            case Op.APPLY:
                head = self._application(term.ref.name, term.args, item)
                return apply(
                    Function(head.ref.name, (*head.ref.parameters, INT), item), *head.args, index
                )
            case Op.ARGSORT:
                return self._order(term.args[0], index)
        return make(term.op, tuple(self._entries[arg, index] for arg in term.args), item)

    def _application(self, name: str, args: tuple[Term, ...], result: Sort) -> Term:
        flat: list[Term] = []
        for arg in args:
            handle = _length(arg) and not self.exact
            flat += [self._name(Op.APPLY, arg, _HANDLE)] if handle else self.entries(arg)
        # An Int may stand for a Real in one application and not in another.
        parameters = tuple(REAL if arg.sort == INT else arg.sort for arg in flat)
        return apply(Function(name, parameters, result), *flat)

    def _enumerated(self, flat: Term) -> Term:
        if isinstance(flat.sort, Enumeration):
            inside = within(make(Op.CAST, (flat,), INT), literal(len(flat.sort.members)))
            if flat.op is Op.SYMBOL and flat.ref.role is Role.BOUND:
                raise TooLarge  # it would have been expanded
            self._facts.append(forall(self._bound_in(flat), inside))
        return flat

    def _bound_in(self, term: Term) -> list[Symbol]:
        bound = [symbol for symbol in term.free if symbol.role is Role.BOUND]
        return sorted(bound, key=lambda s: (s.name, s.copy, s.sort.name))

    def _new(self, sort: Sort) -> Term:
        return var(Symbol(f"aux {next(self._names)}", sort, Role.ARBITRARY))

    def _size(self, length: int) -> Term:
        if self._lengths_known:
            return literal(length)
        return var(Symbol(f"length {length}", INT, Role.ARBITRARY))

    def _in_range(self, index: Term, length: int) -> Term:
        if index.op is Op.VALUE:
            self.sized |= index.ref >= length
            index = literal(max(0, min(index.ref, length - 1)))
            self._least_length[length] = max(self._least_length.get(length, 1), index.ref + 1)
        elif not (index.op is Op.APPLY and index.ref.name.startswith(f"order of {length} ")):
            last = build(Op.SUB, self._size(length), literal(1))
            capped = build(Op.IF, build(Op.LT, last, index), last, index)
            index = build(Op.IF, build(Op.LT, index, literal(0)), literal(0), capped)
        if not self._bound_in(index):
            self._indices.setdefault(length, {})[index] = None
        return index

    def _some_index(self, length: int) -> Term:
        index = self._new(INT)
        self._facts.append(within(index, self._size(length)))
        self._indices.setdefault(length, {})[index] = None
        return index

    def _same(self, left: Term, right: Term) -> Term:
        length = _length(left) or _length(right)

        def same_at(index: Term) -> Term:
            return equal(self.entry(left, index), self.entry(right, index))

        if self.exact:
            same = conjoin(same_at(literal(i)) for i in range(length))
        else:
            same = self._new(BOOL)
            self._facts.append(disjoin([same, negate(same_at(self._some_index(length)))]))
        if not self._bound_in(same):
            self._at_every_index.append((length, lambda i: implies(same, same_at(i))))
        return same

    def _name(self, kind: Op, vector: Term, sort: Sort) -> Term:
        """A constant for something that depends on the whole vector."""
        names = self._opaque[kind]
        if vector not in names:
            self.entry(vector, self._in_range(literal(0), _length(vector)))  # meets its scalars
            names[vector] = self._new(sort)
        return names[vector]

    def _normaliser(self, vector: Term) -> Term:
        """log(sum(exp(vector)))"""
        if self._bound_in(vector):
            return self._application(f"log sum exp of {_length(vector)}", (vector,), REAL)
        return self._name(Op.LOG, vector, REAL)

    def _before(self, vector: Term, i: Term, j: Term) -> Term:
        a, b = self.entry(vector, i), self.entry(vector, j)
        if i.op is j.op is Op.VALUE:
            return build(Op.LE if i.ref < j.ref else Op.LT, b, a)
        return disjoin([build(Op.LT, b, a), conjoin([equal(a, b), build(Op.LT, i, j)])])

    def _order(self, vector: Term, place: Term) -> Term:
        """The index of the entry that has `place` entries before it."""
        length = _length(vector)
        if self._bound_in(vector) and self.quantified:
            return self._counted_order(vector, place)
        if vector not in self._rankings:
            self.entry(vector, self._in_range(literal(0), length))  # meets its scalars
            function = Function(f"order of {length} {next(self._names)}", (INT,), INT)
            self._rankings[vector] = function, {}
        function, places = self._rankings[vector]
        if place not in places and not self._bound_in(place):
            self._facts.append(within(apply(function, place), self._size(length)))
        places[place] = None
        return apply(function, place)

    def _counted_order(self, vector: Term, place: Term) -> Term:
        """The same with no side facts, which could not mention a bound variable."""
        if _length(vector) > _LONGEST_SORTED:
            raise TooLarge
        *indices, result = map(literal, range(_length(vector)))
        others = [*indices, result]
        for j in indices:
            ahead = [self._before(vector, i, j) for i in others if i is not j]
            if place is literal(0):
                here = negate(disjoin(ahead))
            else:
                here = equal(_total(build(Op.IF, a, literal(1), literal(0)) for a in ahead), place)
            result = build(Op.IF, here, j, result)
        return result

    def facts(self) -> list[Term]:
        for kind in (Op.SUM, Op.APPLY):
            for (u, a), (v, b) in _pairs(self._opaque[kind].items()):
                self._facts.append(implies(self._same(u, v), equal(a, b)))
        self._softmax_facts()
        summed = [v for v in self._opaque[Op.SUM] if v.op in (Op.SYMBOL, Op.APPLY)]
        negatives = [self._some_index(_length(vector)) for vector in summed]
        deep = [(v, function) for v, (function, _) in self._rankings.items() if self._chain(v)]
        for (u, first), (v, second) in _pairs(deep):
            self._inversion(u, first, v, second)
        for length, fact in self._at_every_index:
            indices = dict(self._indices.get(length, {}))
            if len(indices) > _MOST_INDICES and not self.exact:
                raise TooLarge
            if self.exact:
                indices |= dict.fromkeys(map(literal, range(length)))
            self._facts += map(fact, indices)
        self._facts += map(self._within_sum, summed, negatives)
        if not self.exact:
            least = self._least_length.items()
            self._facts += (build(Op.LE, literal(n), self._size(length)) for length, n in least)
        return self._facts

    def _within_sum(self, vector: Term, negative: Term) -> Term:
        total, indices = self._opaque[Op.SUM][vector], list(self._indices[_length(vector)])
        entries = {index: self.entry(vector, index) for index in indices}
        singles = (build(Op.LE, entry, total) for entry in entries.values())
        pairs = (
            disjoin([equal(i, j), build(Op.LE, build(Op.ADD, entries[i], entries[j]), total)])
            for i, j in itertools.combinations(indices, 2)
        )
        return disjoin([build(Op.LT, entries[negative], literal(0)), conjoin([*singles, *pairs])])

    def _chain(self, vector: Term) -> bool:
        """State the order of the first ranks. Returns whether late ranks are asked for."""
        length, places = _length(vector), self._rankings[vector][1]
        last = max(place.ref if place.op is Op.VALUE else length - 1 for place in places)
        symbolic = any(place.op is not Op.VALUE for place in places)
        deep = last > 3 or symbolic
        if not self.exact:
            last = max(
                (p.ref for p in places if p.op is Op.VALUE and p.ref < _MOST_CHAINED), default=0
            )
        elif last >= _LONGEST_SORTED:
            raise TooLarge
        ranks = [self._order(vector, self._in_range(literal(k), length)) for k in range(last + 1)]
        ranks = [self._in_range(rank, length) for rank in ranks]
        self._facts += (self._before(vector, i, j) for i, j in itertools.pairwise(ranks))
        self._facts += (negate(equal(i, j)) for i, j in itertools.combinations(ranks, 2))
        whole = self.exact and last == length - 1

        def not_skipped(index: Term) -> Term:
            later = [] if whole else [self._before(vector, ranks[-1], index)]
            return disjoin([*(equal(index, rank) for rank in ranks), *later])

        self._at_every_index.append((length, not_skipped))
        if vector in self._opaque[Op.LOG]:
            self._leading_shares(vector, ranks)
        return deep

    def _leading_shares(self, vector: Term, ranks: list[Term]) -> None:
        """The shares of the first ranks, and of any one more entry, add up to at most 1."""

        def bounded(indices: list[Term]) -> Term:
            total = _total(build(Op.EXP, self._log_share(vector, i)) for i in indices)
            more = build(Op.LT, literal(len(indices)), self._size(_length(vector)))
            return build(Op.IF, more, build(Op.LT, total, literal(1)), equal(total, literal(1)))

        self._facts.append(bounded(ranks))
        self._at_every_index.append(
            (
                _length(vector),
                lambda i: disjoin([*(equal(i, r) for r in ranks), bounded([*ranks, i])]),
            )
        )

    def _log_share(self, vector: Term, index: Term) -> Term:
        return build(Op.SUB, self.entry(vector, index), self._opaque[Op.LOG][vector])

    def _inversion(self, u: Term, first: Function, v: Term, second: Function) -> None:
        i, j = self._some_index(_length(u)), self._some_index(_length(u))
        inverted = conjoin([self._before(u, i, j), self._before(v, j, i)])
        self._at_every_index.append(
            (_length(u), lambda k: disjoin([inverted, equal(apply(first, k), apply(second, k))]))
        )

    def _softmax_facts(self) -> None:
        normalisers, log_share = self._opaque[Op.LOG], self._log_share

        def at_most_one(vector: Term) -> Callable[[Term], Term]:
            return lambda index: build(Op.LE, log_share(vector, index), literal(0))

        def cross_or_agree(u: Term, v: Term) -> Callable[[Term], Term]:
            i, j = self._some_index(_length(u)), self._some_index(_length(u))
            above = build(Op.LT, log_share(v, i), log_share(u, i))
            crossing = conjoin([above, build(Op.LT, log_share(u, j), log_share(v, j))])
            return lambda k: disjoin([crossing, equal(log_share(u, k), log_share(v, k))])

        for vector in normalisers:
            if self.exact:
                shares = (log_share(vector, literal(i)) for i in range(_length(vector)))
                self._facts.append(equal(_total(build(Op.EXP, s) for s in shares), literal(1)))
            else:
                self._at_every_index.append((_length(vector), at_most_one(vector)))
        if not self.exact:
            for (u, _), (v, _) in _pairs(normalisers.items()):
                self._at_every_index.append((_length(u), cross_or_agree(u, v)))


def components(symbol: Symbol) -> list[Symbol]:
    """The scalar variables that a bound variable becomes."""
    sort = symbol.sort
    if not isinstance(sort, Vector):
        return [symbol]
    names = (f"{symbol.name} {i} of {sort.length}" for i in range(sort.length))
    return [Symbol(name, sort.item, symbol.role, symbol.copy) for name in names]


def within(number: Term, size: Term) -> Term:
    return conjoin([build(Op.LE, literal(0), number), build(Op.LT, number, size)])


def is_normaliser(term: Term) -> bool:
    """Whether the term is log(sum(exp(v)))."""
    total = term.args[0] if term.op is Op.LOG else term
    return term.op is Op.LOG and total.op is Op.SUM and total.args[0].op is Op.EXP


def _length(term: Term) -> int:
    return term.sort.length if isinstance(term.sort, Vector) else 0


def _total(terms: Iterable[Term]) -> Term:
    return build(Op.ADD, literal(0), *terms)


def _select(entries: Iterable[Term], index: Term, flatten: Callable[[Term], Term]) -> Term:
    entries = list(entries)
    if index.op is Op.VALUE:
        return flatten(entries[index.ref])
    result = flatten(entries[-1])
    for i in reversed(range(len(entries) - 1)):
        if entries[i] is not entries[i + 1]:
            result = build(Op.IF, build(Op.LE, index, literal(i)), flatten(entries[i]), result)
    return result


def _pairs(
    named: Iterable[tuple[Term, T]],
) -> list[tuple[tuple[Term, T], tuple[Term, T]]]:
    """The pairs whose vectors can be compared."""
    named = list(named)
    if len(named) > _MOST_INDICES:
        raise TooLarge
    return [
        (a, b)
        for a, b in itertools.combinations(named, 2)
        if _length(a[0]) == _length(b[0])
        and (item_of(a[0].sort) == BOOL) == (item_of(b[0].sort) == BOOL)
    ]
