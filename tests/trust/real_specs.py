"""Random specs over the reals, with an evaluator that shares no code with the package.

An expression is its text and a function from a world to its value. Quantifiers over the reals are
either guarded to a few points or of a form whose truth is known, so each has an exact value.
"""

import itertools
import operator
from collections import namedtuple
from dataclasses import dataclass

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60
TINY = mp.mpf(10) ** -45

Expression = namedtuple("Expression", "text value")
SCALARS, VECTORS = ("a", "b"), {"u": "n", "v": "n", "w": "m", "y": "3"}
NUMBERS = ["0", "1", "2", "-1", "3", "0.5", "-0.5", "1.5"]


def same(left, right):
    if isinstance(left, tuple) or isinstance(right, tuple):
        return all(each(same, left, right))
    return abs(left - right) < TINY


def each(function, *values):
    """Entry by entry, where any of the values is a vector."""
    lengths = [len(value) for value in values if isinstance(value, tuple)]
    if not lengths:
        return function(*values)
    return tuple(map(function, *(v if isinstance(v, tuple) else [v] * lengths[0] for v in values)))


def ranking(vector):
    return sorted(range(len(vector)), key=lambda i: (-mp.nint(vector[i] / TINY), i))


def softmax(vector):
    total = mp.fsum(map(mp.exp, vector))
    return tuple(mp.exp(entry) / total for entry in vector)


def entrywise(function):
    return lambda *values: each(function, *values)


def length(size, world):
    return world.get(size) or int(size)


def made(pattern, function, *parts):
    text = pattern.format(*(part.text for part in parts))
    return Expression(text, lambda world: function(*(part.value(world) for part in parts)))


def name(word):
    return Expression(word, lambda world: world[word])


def number(text):
    return Expression(f"({text})", lambda world: mp.mpf(text))


FLOOR = entrywise(lambda t: mp.floor(t + TINY))
UNARY = [
    ("floor({})", FLOOR),
    ("floor(2 * {})", lambda t: FLOOR(each(operator.mul, 2, t))),
    ("floor({} / 2 + 0.5)", lambda t: FLOOR(each(lambda e: e / 2 + 0.5, t))),
    ("abs({})", entrywise(abs)),
    ("(-{})", entrywise(operator.neg)),
    ("({} / 2)", entrywise(lambda t: t / 2)),
    ("log(abs({}) + 1)", entrywise(lambda t: mp.log(abs(t) + 1))),
]
BINARY = [
    *[("({} + {})", entrywise(operator.add)), ("({} - {})", entrywise(operator.sub))] * 2,
    ("({} * {})", entrywise(operator.mul)),
    ("({} / (abs({}) + 1))", entrywise(lambda s, t: s / (abs(t) + 1))),
    ("max({}, {})", entrywise(max)),
]
OF_VECTORS = [
    ("sum({})", mp.fsum),
    ("sum({})", mp.fsum),
    ("max({})", max),
    ("min({})", min),
    ("argmax({})", lambda vector: ranking(vector)[0]),
    ("{}[0]", operator.itemgetter(0)),
    ("{}[1]", lambda vector: vector[:2][-1]),  # at length 1 it stands only in a dead branch
]
COMPARISONS = [
    ("({} == {})", same),
    ("({} != {})", lambda s, t: not same(s, t)),
    ("({} <= {})", lambda s, t: s < t + TINY),
    ("({} < {})", lambda s, t: s < t - TINY),
]
CONNECTIVES = [
    ("({} and {})", lambda p, q: p and q),
    ("({} or {})", lambda p, q: p or q),
    ("({} implies {})", lambda p, q: q or not p),
]


class Writer:
    """`bound` are the real variables in reach. Few names are used, so quantifiers hide them."""

    def __init__(self, random):
        self.random = random
        self.earlier = []  # closed scalars, which come again so that some claims are true

    def real(self, depth, bound=()):
        random, kind = self.random, self.random.random()
        if self.earlier and random.random() < 0.35:
            return random.choice(self.earlier)
        if depth <= 0:
            leaves = [*map(name, (*SCALARS, *bound, *bound)), number(random.choice(NUMBERS))]
            return random.choice(leaves)
        if kind < 0.3:
            found = made(*random.choice(UNARY), self.real(depth - 1, bound))
        elif kind < 0.55:
            found = made(*random.choice(BINARY), *(self.real(depth - 1, bound) for _ in "st"))
        elif kind < 0.88:
            vector = self.vector(depth - 1, random.choice("nnm3"), bound)
            found = made(*random.choice(OF_VECTORS), vector)
        else:
            parts = self.truth(depth - 1, bound), self.real(0, bound), self.real(depth - 1, bound)
            found = made("(if {} then {} else {})", lambda p, s, t: s if p else t, *parts)
        self.earlier += [] if bound else [found]
        return found

    def vector(self, depth, size, bound):
        random, kind = self.random, self.random.random()
        if depth <= 0 or kind < 0.15:
            return name(random.choice([v for v, own in VECTORS.items() if own == size]))
        inner = self.vector(depth - 1, size, bound)
        if kind < 0.4:
            return made("softmax({})", softmax, inner)
        if kind < 0.5:
            return made("log(softmax({}))", lambda v: each(mp.log, softmax(v)), inner)
        if kind < 0.65:
            return made(*random.choice(UNARY), inner)
        other = self.real(0, bound) if kind < 0.9 else self.vector(0, size, bound)
        return made(*random.choice(BINARY), inner, other)

    def truth(self, depth, bound=()):
        random, kind = self.random, self.random.random()
        if depth <= 0 or kind < 0.45:
            return made(*random.choice(COMPARISONS), *(self.real(depth, bound) for _ in "st"))
        if kind < 0.65:
            return made(*random.choice(CONNECTIVES), *(self.truth(depth - 1, bound) for _ in "pq"))
        if kind < 0.7:
            size = random.choice("nm")
            text = f"(forall t: Bool[{size}]. t == true or t == false)"
            return Expression(text, lambda world: length(size, world) == 1)
        variable = random.choice("tta")
        if kind < 0.75:
            return Expression(f"(forall {variable}: Real. abs({variable}) >= 0)", lambda _: True)
        if kind < 0.83:  # true just if the inner formula is, which has the same variable
            inner = Writer(random).truth(depth - 1)
            pattern = "(forall t: Real. floor(abs(t) * (if {} then 1 else -1)) >= 0)"
            return made(pattern, bool, inner)
        points = random.sample(NUMBERS, 2)
        body = self.truth(depth - 1, (*bound, variable))
        guard = " or ".join(f"{variable} == {point}" for point in points)
        return Expression(
            f"(forall {variable}: Real. ({guard}) implies {body.text})",
            lambda world: all(body.value({**world, variable: mp.mpf(p)}) for p in points),
        )


@dataclass(frozen=True)
class RealSpec:
    sizes: dict
    assumptions: list
    claims: list  # each a pair of lists of expressions

    @property
    def text(self):
        sides = ([", ".join(e.text for e in side) for side in claim] for claim in self.claims)
        return "\n".join(
            [
                *(f"const {size} = {value}" for size, value in self.sizes.items()),
                "secret key, a, b: Real",
                *(f"secret {vector}: Real[{size}]" for vector, size in VECTORS.items()),
                *(f"assume {assumption.text}" for assumption in self.assumptions),
                *(f"claim [{low}] <= [{high}]" for low, high in sides),
            ]
        )

    def admits(self, world):
        return all(assumption.value(world) for assumption in self.assumptions)

    def worlds(self, random, sizes, count):
        """In pairs that differ in `key` alone. Few values, so that ties and boundaries occur."""
        for _ in range(count):
            pool = [mp.mpf(text) for text in random.sample(NUMBERS, random.choice((1, 2, 4)))]
            world = {**sizes, **{scalar: random.choice(pool) for scalar in SCALARS}}
            for vector, size in VECTORS.items():
                world[vector] = tuple(random.choices(pool, k=length(size, world)))
            if self.admits(world):
                yield from ({**world, "key": mp.mpf(key)} for key in (1, 2))


def real_spec(random):
    sizes = {"n": random.choice((2, 3, 3)), "m": random.choice((2, 3, 3))}
    constant = [made("{} == {}", same, name(vector), name("b")) for vector in "uwy"]
    claims = []
    for _ in range(3):
        writer, key = Writer(random), name("key")
        match random.randrange(4):
            case 0 | 1:  # true just if the formula always has one value
                shown = random.sample([key, number("0")], 2)
                parts = writer.truth(random.choice((1, 2, 2))), *shown
                high = made("(if {} then {} else {})", lambda p, s, t: s if p else t, *parts)
                claims.append(([key], [high]))
            case 2:  # true just if the two are equal
                one, two = (writer.vector(0, size, ()) for size in random.sample("nm3", 2))
                pair = [made(*pick, v) for pick in [random.choice(OF_VECTORS)] for v in (one, two)]
                pattern, value = "(if {} == {} then {} else 0)", lambda s, t, k: k * same(s, t)
                claims.append(([key], [made(pattern, value, *pair, key)]))
            case _:
                high = [writer.real(2) for _ in range(random.choice((1, 2)))]
                claims.append(([writer.real(2)], high))
    return RealSpec(sizes, constant * (random.random() < 0.35), claims)


def agree(side, one, two):
    return all(same(member.value(one), member.value(two)) for member in side)


def separated(claim, worlds):
    """Two of the worlds that High cannot tell apart and Low can, if there are any."""
    low, high = claim

    def seen(world):
        return [mp.nint(member.value(world) * 10**30 + mp.pi) for member in high]

    for _, group in itertools.groupby(sorted(worlds, key=seen), key=seen):
        first, *rest = group
        if other := next((world for world in rest if not agree(low, first, world)), None):
            return first, other
    return None
