"""The truth about a finite spec, by trying every structure, world and query.

It follows the definitions of the two readings word for word, and uses nothing of ieo_verify.
"""

import operator
from functools import cache
from itertools import combinations, product

from tests.trust.finite_specs import FUNCTIONS, SYMBOLS, VALUES, atoms

DOMAINS = {**VALUES, "Bool": (False, True)}
LITERALS = {"false": False, "true": True}
OPERATORS = {
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "implies": operator.le,
    "if": lambda condition, then, otherwise: then if condition else otherwise,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


def value(term, given):
    if not isinstance(term, tuple):
        return given.get(term, LITERALS.get(term, term))
    if term[0] == "forall":
        return all(value(term[2], {**given, "u": each}) for each in DOMAINS[term[1]])
    arguments = tuple(value(each, given) for each in term[1:])
    return given[term[0]][arguments] if term[0] in FUNCTIONS else OPERATORS[term[0]](*arguments)


def sort_of(term):
    match term:
        case ("if", _, then, _):
            return sort_of(then)
        case (head, *_):
            return FUNCTIONS[head][1] if head in FUNCTIONS else "Int" if head in "+-*" else "Bool"
    if term in SYMBOLS:
        return SYMBOLS[term][1]
    return next(sort for sort, values in VALUES.items() if term in values)


def member_sort(member):
    match member:
        case ("element", term):
            return sort_of(term)
        case ("listed", truths, decoys):
            return sort_of((truths + decoys)[0])
    return member[1]


def interpretations(name):
    if name in FUNCTIONS:
        parameters, result = FUNCTIONS[name]
        rows = list(product(*(DOMAINS[sort] for sort in parameters)))
        columns = product(DOMAINS[result], repeat=len(rows))
        return [dict(zip(rows, column, strict=True)) for column in columns]
    role, sort = SYMBOLS[name]
    values = DOMAINS[sort]
    if role == "decoys":
        return [frozenset(c) for size in range(len(values) + 1) for c in combinations(values, size)]
    return values


def assignments(names):
    return [dict(zip(names, each, strict=True)) for each in product(*map(interpretations, names))]


def exposed(condition):
    """The e of each conjunct `g(v) == e`."""
    match condition:
        case ("and", left, right):
            return exposed(left) + exposed(right)
        case ("==", *sides) if "v" in atoms(condition):
            return [side for side in sides if "v" not in atoms(side)]
    return []


def answer(member, given):
    """The member's value, and what is handed over with it."""
    match member:
        case ("element", term):
            return value(term, given), ()
        case ("listed", truths, decoys):
            return listed([value(t, given) for t in truths], [given[d] for d in decoys]), ()
        case ("like", sort, _, condition):
            found = frozenset(v for v in DOMAINS[sort] if value(condition, {**given, "v": v}))
            return found, tuple(value(e, given) for e in exposed(condition))


def listed(truths, decoys):
    return frozenset(truths).union(*(d if isinstance(d, frozenset) else {d} for d in decoys))


def subject(member, given):
    """All that the other world contributes to "is it ruled out?"."""
    if member[0] == "listed":
        return frozenset(value(term, given) for term in member[1])
    return value(member[1] if member[0] == "element" else member[2], given)


@cache
def allows(member, answered, other):
    """Whether an answer leaves a world with this `subject` possible."""
    if member[0] == "listed":
        tried = product(*map(interpretations, member[2]))
        return any(listed(other, decoys) == answered for decoys in tried)
    return answered == other if member[0] == "element" else other in answered


def members(shape):
    match shape:
        case ("ordered" | "&", *items):
            return [member for item in items for member in members(item)]
        case ("limit", inner, _):
            return members(inner)
    return [shape]


def budgeted(shape):
    """The members that cost nothing, and `(members, budget)` for each `limit`."""
    match shape:
        case ("&", left, right):
            return tuple(a + b for a, b in zip(budgeted(left), budgeted(right), strict=True))
        case ("limit", inner, budget):
            asked = [member for member in members(inner) if atoms(member) & {"x", "y"}]
            return [m for m in members(inner) if m not in asked], [(asked, budget)]
    return members(shape), []


def available(shape):
    free, limited = budgeted(shape)
    return free + [member for asked, budget in limited if budget for member in asked]


class Structure:
    """Every answer in every world of one structure. Worlds and queries go by number."""

    def __init__(self, spec, shared):
        queries = assignments(spec.having("query"))
        situations = [
            [{**shared, **world, **query} for query in queries]
            for world in assignments(spec.having("secret", "decoy", "decoys"))
        ]
        situations = [
            row for row in situations if all(value(a, g) for a in spec.assumptions for g in row)
        ]
        self.worlds, self.queries = range(len(situations)), range(len(queries))
        every = {member for oracle in spec.oracles for member in members(oracle)}
        self.answers = {m: [[answer(m, g) for g in row] for row in situations] for m in every}
        self.subjects = {m: [[subject(m, g) for g in row] for row in situations] for m in every}
        self.left_by = cache(self._left_by)

    def _left_by(self, member, query, answered):
        subjects = self.subjects[member]
        return frozenset(w for w in self.worlds if allows(member, answered, subjects[w][query]))

    def possible(self, asked, world, queries):
        """The worlds that the answers in `world` do not rule out."""
        left = (self.left_by(m, q, self.answers[m][world][q][0]) for m in asked for q in queries)
        return frozenset(self.worlds).intersection(*left)

    def cells(self, worlds, asked, queries):
        """The worlds, grouped by identical answers."""
        groups = {}
        for w in worlds:
            key = tuple(self.answers[m][w][q] for m in asked for q in queries)
            groups.setdefault(key, []).append(w)
        return [frozenset(group) for group in groups.values()]

    def settled(self, worlds, asked, queries):
        """Whether none of these worlds rules out another."""
        return all(worlds <= self.possible(asked, world, queries) for world in worlds)

    def entails(self, low, high):
        return all(
            self.possible(available(high), world, self.queries)
            <= self.possible(available(low), world, self.queries)
            for world in self.worlds
        )

    def separates(self, low, high):
        cells = self.cells(self.worlds, available(high), self.queries)
        return not all(self.settled(cell, available(low), self.queries) for cell in cells)

    def has_strategy(self, low, high):
        """Whether some adaptive reduction, however slow, settles Low's queries within budget."""
        (low_free, low_parts), (high_free, high_parts) = budgeted(low), budgeted(high)
        low_parts = [(low_free, len(self.queries)), *low_parts]

        def spend(budgets, i):
            return (*budgets[:i], budgets[i] - 1, *budgets[i + 1 :])

        @cache
        def survives(worlds, asks, calls):
            return all(
                answers(worlds, spend(asks, i), calls, i, query)
                for i, (asked, _) in enumerate(low_parts)
                for query in self.queries
                if asks[i] and not self.settled(worlds, asked, [query])
            )

        @cache
        def answers(worlds, asks, calls, part, query):
            if self.settled(worlds, low_parts[part][0], [query]):
                return survives(worlds, asks, calls)
            return any(
                len(cells) > 1
                and all(answers(c, asks, spend(calls, j), part, query) for c in cells)
                for j, (asked, _) in enumerate(high_parts)
                if calls[j]
                for cells in (self.cells(worlds, asked, [q]) for q in self.queries)
            )

        asks, calls = (tuple(budget for _, budget in each) for each in (low_parts, high_parts))
        cells = self.cells(self.worlds, high_free, self.queries)
        return all(survives(cell, asks, calls) for cell in cells)

    def base_rule(self, low, high):
        lows, highs = self.answers[low], self.answers[high]
        if low[0] == "element":  # 1c
            cells = (
                (q, cell) for q in self.queries for cell in self.cells(self.worlds, [high], [q])
            )
            return all(len({lows[w][q] for w in cell}) == 1 for q, cell in cells)
        holds = operator.contains if high[0] == "element" else operator.ge  # 1b, 1a
        return all(holds(lows[w][q][0], highs[w][q][0]) for w in self.worlds for q in self.queries)


class Truth:
    def __init__(self, spec):
        shared = assignments(spec.functions + spec.having("public"))
        self.structures = [s for s in (Structure(spec, each) for each in shared) if s.worlds]

    @property
    def consistent(self):
        return bool(self.structures)

    def knowledge(self, low, high):
        """`separated`, `over budget`, `leaks` (neither entailed nor refutable) or `dominated`."""
        if any(s.separates(low, high) for s in self.structures):
            return "separated"
        if "limit" in atoms(high) and not all(s.has_strategy(low, high) for s in self.structures):
            return "over budget"
        return "dominated" if all(s.entails(low, high) for s in self.structures) else "leaks"

    def literal(self, low, high):
        """Definition 8."""
        match low, high:
            case ("limit", inner, _), _:
                return self.literal(inner, high)
            case _, ("limit", inner, _):
                return self.literal(low, inner)
            case ("ordered" | "&", *ys), ("ordered" | "&", *xs):  # 2c
                return all(any(self.literal(y, x) for x in xs) for y in ys)
            case ("ordered" | "&", *ys), _:  # 2b
                return all(self.literal(y, high) for y in ys)
            case _, ("ordered" | "&", *xs):  # 2a
                return any(self.literal(low, x) for x in xs)
        if low[0] != "element" and member_sort(low) != member_sort(high):
            return False
        return all(s.base_rule(low, high) for s in self.structures)
