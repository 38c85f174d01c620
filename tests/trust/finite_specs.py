"""Random specs over finite sorts, as plain tuples and as text. Nothing here uses ieo_verify.

A term is a name, a number, or a tuple `(operator, *arguments)`. A shape is one of
`("element", t)`, `("listed", truths, decoys)`, `("like", sort, subject, condition)` (its variable
is `v`), `("ordered", *items)`, `("&", left, right)` and `("limit", shape, k)`.
"""

from dataclasses import dataclass
from math import prod

VALUES = {"Bool": ("false", "true"), "Hue": ("red", "green", "blue"), "Int": (0, 1, 2)}
SYMBOLS = {
    "a": ("secret", "Bool"),
    "b": ("secret", "Bool"),
    "c": ("secret", "Bool"),
    "s": ("secret", "Hue"),
    "t": ("secret", "Hue"),
    "n": ("secret", "Int"),  # an assumption keeps it within VALUES["Int"]
    "p": ("public", "Bool"),
    "q": ("public", "Hue"),
    "x": ("query", "Hue"),
    "y": ("query", "Bool"),
    "d": ("decoy", "Hue"),
    "e": ("decoy", "Hue"),
    "lie": ("decoy", "Bool"),
    "ds": ("decoys", "Hue"),
    "lies": ("decoys", "Bool"),
}
FUNCTIONS = {
    "f": (("Bool",), "Bool"),
    "g": (("Hue",), "Bool"),
    "h": (("Bool",), "Hue"),
    "k": (("Hue",), "Hue"),
    "m": (("Bool", "Bool"), "Bool"),
    "r": (("Bool", "Hue"), "Bool"),
}
LARGEST = 900  # structures times worlds


@dataclass(frozen=True)
class FiniteSpec:
    names: tuple  # of SYMBOLS and FUNCTIONS
    assumptions: tuple
    oracles: tuple  # shapes, named O0, O1, ...

    def having(self, *roles):
        return [name for name in self.names if name in SYMBOLS and SYMBOLS[name][0] in roles]

    @property
    def functions(self):
        return [name for name in self.names if name in FUNCTIONS]

    @property
    def text(self):
        lines = ["enum Hue { red, green, blue }"]
        lines += [declaration(name) for name in self.names]
        lines += ["assume 0 <= n and n <= 2"] * ("n" in self.names)
        lines += [f"assume {term_text(formula)}" for formula in self.assumptions]
        lines += [f"oracle O{i} = {shape_text(shape)}" for i, shape in enumerate(self.oracles)]
        return "\n".join(lines) + "\n"


def declaration(name):
    if name in SYMBOLS:
        return f"{SYMBOLS[name][0]} {name}: {SYMBOLS[name][1]}"
    return f"fn {name}({', '.join(FUNCTIONS[name][0])}) -> {FUNCTIONS[name][1]}"


def term_text(term):
    match term:
        case ("not", body):
            return f"(not {term_text(body)})"
        case ("if", *rest):
            return "(if {} then {} else {})".format(*map(term_text, rest))
        case ("forall", sort, body):
            return f"(forall u: {sort}. {term_text(body)})"
        case (name, *arguments) if name in FUNCTIONS:
            return f"{name}({', '.join(map(term_text, arguments))})"
        case (operator, left, right):
            return f"({term_text(left)} {operator} {term_text(right)})"
    return str(term)


def shape_text(shape):
    match shape:
        case ("element", term):
            return term_text(term)
        case ("listed", truths, decoys):
            return "{" + ", ".join(map(term_text, truths + decoys)) + "}"
        case ("like", _, subject, condition):
            return f"{{v like {term_text(subject)} | {term_text(condition)}}}"
        case ("ordered", *items):
            return "[" + ", ".join(map(shape_text, items)) + "]"
        case ("&", left, right):
            return f"({shape_text(left)} & {shape_text(right)})"
        case ("limit", inner, queries):
            return f"({shape_text(inner)} limit {queries})"
    raise ValueError(shape)


def atoms(tree):
    """Every name and operator that occurs in a term or shape."""
    return set().union(*map(atoms, tree)) if isinstance(tree, tuple) else {tree}


def choices(name):
    """How many interpretations a name has. Queries multiply neither structures nor worlds."""
    if name in FUNCTIONS:
        parameters, result = FUNCTIONS[name]
        return len(VALUES[result]) ** prod(len(VALUES[sort]) for sort in parameters)
    role, sort = SYMBOLS[name]
    return {"query": 1, "decoys": 2 ** len(VALUES[sort])}.get(role, len(VALUES[sort]))


def finite_spec(random, oracles=3, budgets=None):
    """A spec whose oracles share members and subterms, so that many pairs are related."""
    budgets = random.random() < 0.35 if budgets is None else budgets
    draw = _Draw(random, budgets)
    shapes = tuple(draw.oracle() for _ in range(oracles))
    assumptions = tuple(draw.assumption() for _ in range(random.choice((0, 0, 0, 1, 1, 2))))
    used = atoms(shapes + assumptions)
    return FiniteSpec(tuple(n for n in (*SYMBOLS, *FUNCTIONS) if n in used), assumptions, shapes)


class _Draw:
    def __init__(self, random, budgets):
        self.random, self.budgets = random, budgets
        self.names = random.sample("abcstn", random.choice((1, 2, 2, 3, 3, 3, 4)))
        self.names += ["x"] * budgets
        odds = {"x": 0.4, "y": 0.3, "d": 0.5, "ds": 0.5, "lie": 0.4, "lies": 0.3, "e": 0.2}
        for name in random.sample(sorted({*SYMBOLS, *FUNCTIONS} - {*"abcstn", *self.names}), 13):
            fits = prod(map(choices, [*self.names, name])) <= LARGEST
            if fits and random.random() < odds.get(name, 0.16):
                self.names.append(name)
        self.terms = {sort: [] for sort in VALUES}
        self.members = []

    def chance(self, odds):
        return self.random.random() < odds

    def symbols(self, sort, *roles):
        return [n for n in self.names if n in SYMBOLS and SYMBOLS[n] in [(r, sort) for r in roles]]

    def sort(self, *among):
        """One of these sorts, most often that of a secret."""
        return self.random.choice([*among, *(s for s in among for _ in self.symbols(s, "secret"))])

    def leaf(self, sort, extra):
        local = [name for name, its_sort in extra if its_sort == sort]
        names = self.symbols(sort, "secret", "query") * 2 + self.symbols(sort, "public") + local * 3
        return self.random.choice(names if names and self.chance(0.85) else VALUES[sort])

    def term(self, sort, depth, extra=()):
        if self.terms[sort] and self.chance(0.3):
            return self.random.choice(self.terms[sort])
        if depth <= 0 or (self.symbols(sort, "secret") and self.chance(0.25)):
            return self.leaf(sort, extra)
        term = self.compound(sort, depth - 1, extra)
        if not extra:
            self.terms[sort].append(term)
        return term

    def insist(self, draw, wanted):
        """Draw again a few times: left to chance, most terms are constant."""
        for _ in range(6):
            drawn = draw()
            if wanted(drawn) or self.chance(0.03):
                break
        return drawn

    def telling(self, sort, depth):
        depth = max(depth, not self.symbols(sort, "secret"))
        return self.insist(lambda: self.term(sort, depth), lambda t: atoms(t) & set("abcstn"))

    def compound(self, sort, depth, extra):
        def lively(term):
            arguments = term[2:] if term[0] == "if" else term[1:]
            names = {name for name, _ in extra} or set(self.names)
            varies = term[0] != "if" or atoms(term[1]) & {*names, *self.names}
            return len(set(arguments)) == len(arguments) and atoms(term) & names and varies

        return self.insist(lambda: self.operation(sort, depth, extra), lively)

    def operation(self, sort, depth, extra):
        def sub(*sorts):
            return [self.term(each, depth, extra) for each in sorts]

        pick = self.random.choice
        functions = [name for name in self.names if FUNCTIONS.get(name, "  ")[1] == sort]
        if functions and self.chance(0.45):
            name = pick(functions)
            return (name, *sub(*FUNCTIONS[name][0]))
        if "x" in self.names and self.chance(0.3 if self.budgets else 0.1):
            first, second, third = sub(sort, sort, sort)
            return ("if", ("==", "x", "red"), first, ("if", ("==", "x", "green"), second, third))
        if sort == "Int" and self.chance(0.6):
            return (pick("+-*"), *sub(sort, sort))
        if sort != "Bool" or self.chance(0.1):
            condition = self.compound("Bool", 0, extra) if self.chance(0.5) else sub("Bool")[0]
            return ("if", condition, *sub(sort, sort))
        compared = self.sort("Bool", "Hue", *["Int"] * ("n" in self.names))
        if self.chance(0.07):
            bound = pick(("Bool", "Hue"))
            outer = [entry for entry in extra if entry[0] != "u"]
            return ("forall", bound, self.compound("Bool", depth, (*outer, ("u", bound))))
        if compared != "Bool" or self.chance(0.3):
            operators = ("==", "!=", *("<", "<=", ">", ">=") * (compared == "Int"))
            return (pick(operators), *sub(compared, compared))
        if self.chance(0.2):
            return ("not", *sub("Bool"))
        return (pick(("and", "or", "implies")), *sub("Bool", "Bool"))

    def assumption(self):
        decoys = [(name, sort) for sort in VALUES for name in self.symbols(sort, "decoy")]
        if decoys and self.chance(0.5):
            name, sort = self.random.choice(decoys)
            return (self.random.choice(("!=", "!=", "==")), name, self.term(sort, 1))
        return self.compound("Bool", self.random.choice((0, 1)), tuple(decoys))

    def member(self):
        if self.members and self.chance(0.35):
            return self.random.choice(self.members)
        kind, depth = self.random.random(), self.random.choice((0, 1, 1, 2))
        sort = self.sort("Bool", "Hue", "Hue")
        if self.budgets and self.chance(0.5):
            member = ("element", self.probe())
        elif kind < 0.5:
            member = ("element", self.telling("Int" if self.chance(0.15) else sort, depth))
        elif kind < 0.82:
            decoys = tuple(n for n in self.symbols(sort, "decoy", "decoys") if self.chance(0.7))
            count = self.random.choice((1, 1, 1, 1, 1, 2, 2, 0) if decoys else (1, 2, 2, 2, 3))
            member = ("listed", tuple(self.telling(sort, depth) for _ in range(count)), decoys)
        else:
            subject = self.telling(sort, min(depth, 1))
            condition = self.conjunct(sort, subject)
            if self.chance(0.25):
                condition = ("and", condition, self.conjunct(sort, subject))
            member = ("like", sort, subject, condition)
        self.members.append(member)
        return member

    def probe(self):
        """A term that tells different things at different queries, so that budgets matter."""
        if self.symbols("Hue", "secret") and self.chance(0.4):
            return (self.random.choice(("==", "!=")), "x", self.telling("Hue", 0))
        facts = self.symbols("Bool", "secret") + [self.compound("Bool", 0, ()) for _ in range(3)]
        first, second, third = self.random.sample(facts[: 3 + self.chance(0.3)], 3)
        return ("if", ("==", "x", "red"), first, ("if", ("==", "x", "green"), second, third))

    def conjunct(self, sort, subject):
        """A condition on `v` that the subject meets."""
        kind, variable = self.random.random(), (("v", sort),)
        if kind < 0.3:
            return ("or", ("==", "v", subject), self.term("Bool", 1, variable))
        if kind < 0.5:
            feature = self.compound("Bool", 0, variable)
            return ("implies", replaced(feature, "v", subject), feature)
        feature = self.compound(self.sort("Bool", "Hue"), 0, variable)
        return ("==", *self.random.sample([feature, replaced(feature, "v", subject)], 2))

    def shape(self, depth):
        if depth <= 0 or self.chance(0.3):
            return self.member()
        if self.chance(0.2):
            return ("&", self.shape(depth - 1), self.shape(depth - 1))
        count = self.random.choice((0, 1, 1, 2, 2, 2, 2, 3, 3))
        return ("ordered", *(self.shape(depth - 1 - self.chance(0.6)) for _ in range(count)))

    def oracle(self):
        if not self.budgets or self.chance(0.2):
            return self.shape(2)
        limited = ("limit", self.shape(1), self.random.choice((0, 1, 1, 1, 2, 2, 3)))
        return ("&", limited, self.oracle()) if self.chance(0.3) else limited


def replaced(tree, old, new):
    if tree == old:
        return new
    return tuple(replaced(each, old, new) for each in tree) if isinstance(tree, tuple) else tree
