"""Random well-sorted terms over numbers and vectors, with values for their symbols."""

from fractions import Fraction

from ieo_verify.core.sorts import BOOL, INT, REAL, Enumeration, Vector
from ieo_verify.core.terms import Op, Role, Symbol, build, fill, literal, make, var

HUE = Enumeration("Hue", ("red", "green", "blue"))
REALS, INTS, BOOLS = (Vector(item, 3) for item in (REAL, INT, BOOL))
SYMBOLS = {
    sort: [Symbol(name, sort, Role.SECRET) for name in names]
    for sort, names in {REAL: "ab", INT: "mn", BOOL: "p", HUE: "h", REALS: "uv", INTS: "w"}.items()
}
MATRIX = Vector(REAL, 9)
SYMBOLS[MATRIX] = [Symbol("W", MATRIX, Role.SECRET)]
# Few values, so that ties, zeros and exact multiples are common.
NUMBERS = [0, 0, 1, 1, -1, 2, 3, -2, Fraction(1, 2), Fraction(-1, 2), Fraction(7, 10)]


def random_value(random, sort):
    if isinstance(sort, Vector):
        return tuple(random_value(random, sort.item) for _ in range(sort.length))
    pool = {BOOL: [False, True], HUE: [0, 1, 2], INT: range(-2, 5), REAL: NUMBERS}[sort]
    return random.choice(pool)


def random_values(random):
    return {s: random_value(random, sort) for sort, each in SYMBOLS.items() for s in each}


def random_term(random, sort=None, depth=3, transcendental=False):
    """With `transcendental`, softmax and log occur too."""
    sort = sort or random.choice([BOOL, BOOL, REAL, REAL, INT, REALS, INTS, HUE])
    if sort == MATRIX or depth <= 0 or random.random() < 0.1:
        if sort in SYMBOLS and (isinstance(sort, Vector) or random.random() < 0.7):
            return var(random.choice(SYMBOLS[sort]))
        if sort != BOOLS:
            return literal(random_value(random, sort), sort)
    op, *sorts = random.choice(_signatures(sort, transcendental))
    args = tuple(random_term(random, each, depth - 1, transcendental) for each in sorts)
    if op in (Op.MUL, Op.DIV) and random.random() < 0.6:
        args = (args[0], literal(random.choice([2, 10, 100, -1, 3, 0])))
    if op is Op.DIV and random.random() < 0.3:  # so that something cancels
        args = (build(Op.MUL, *args), args[1])
    if op is Op.FILL:
        return fill(args[0], REALS)
    if op is Op.NAMED:
        return make(op, (literal(random_value(random, INT)),), INT, "size")
    return build(op, *args, like=REALS)


def _signatures(sort, transcendental):
    found = [(Op.IF, BOOL, sort, sort)]
    if sort == HUE:
        return found
    item = sort.item if isinstance(sort, Vector) else sort
    whole = Vector(item, 3)
    ints, reals, bools = (INT, REAL, BOOL) if item == sort else (INTS, REALS, BOOLS)
    if item == sort:
        found.append((Op.INDEX, whole, INT))
    else:
        found += [(Op.FILL, item), (Op.VECTOR, item, item, item), (Op.IF, BOOLS, sort, item)]
        found += [(Op.GATHER, sort, INTS)] + [(Op.ONEHOT, INT)] * (item == INT)
        found += [(Op.ROW, MATRIX, INT), (Op.MATVEC, MATRIX, REALS)] * (item == REAL)
    if item == BOOL:
        orderings = (Op.LT, Op.LE, Op.GT, Op.GE)
        found += [(op, reals, other) for op in orderings for other in (reals, INT)]
        found += [(op, bools, BOOL) for op in (Op.AND, Op.OR, Op.IMPLIES)] + [(Op.NOT, bools)]
        pairs = [(each, each) for each in (REAL, INT, BOOL, HUE, REALS)] + [(REALS, INT)]
        return found + [(op, *pair) for op in (Op.EQ, Op.NE) for pair in pairs if sort == BOOL]
    found += [(op, sort, other) for op in (Op.ADD, Op.SUB, Op.MUL) for other in (sort, INT)]
    found += [(Op.ADD, item, sort, sort), (Op.NEG, sort), (Op.ABS, sort)]
    found += [(op, whole) for op in (Op.MAX, Op.MIN, Op.SUM) if item == sort]
    if item == INT:
        ranks = [(Op.RANK, REALS, INT), (Op.RANK, INTS, INT), (Op.NAMED,)]
        return found + [(Op.FLOOR, reals)] * 3 + (ranks if sort == INT else [(Op.ARGSORT, REALS)])
    found += [(Op.DIV, reals, REAL), (Op.DIV, ints, INT), (Op.SUB, ints, reals)]
    if transcendental:
        found += [(Op.LOG, sort)] * 2 + [(Op.SOFTMAX, REALS)] * 8 * (sort == REALS)
    return found
