"""The typing rules, against a list of every signature that they should accept."""

from itertools import product

import pytest

from ieo_verify.core import typecheck
from ieo_verify.core.sorts import BOOL, INT, REAL, Enumeration, Vector
from ieo_verify.core.terms import Function, Op, Role, Symbol, build, literal, var

# Upper case is a vector of two, W is a Real[3], and e is an enumeration.
SORTS = {"b": BOOL, "i": INT, "r": REAL, "e": Enumeration("Hue", ("red",)), "W": Vector(REAL, 3)}
SORTS |= {letter.upper(): Vector(SORTS[letter], 2) for letter in "bir"}
WIDER = {"i": "ir", "I": "IR"}


def entrywise(args, item):
    """The sort of a result with such entries, if the lengths agree."""
    if "W" in args:
        return None if set(args) & set("BIR") else ("W", item)
    return item if args.islower() else item.upper()


def numbers(args):
    items = set(args.lower().replace("w", "r"))
    return None if items - {"i", "r"} else "r" if "r" in items else "i"


def common(args):
    return numbers(args) or (args[0].lower() if len(set(args.lower())) == 1 else None)


def least(op, args):
    """The narrowest sort of the result, or None if the arguments do not fit."""
    count, item = len(args), None
    match op:
        case "==" | "!=":
            return "b" if count == 2 and common(args) and entrywise(args, "b") else None
        case "max" | "min" | "sum":
            return {"I": "i", "R": "r", "W": "r"}.get(args)
        case "index":
            return {"Bi": "b", "Ii": "i", "Ri": "r", "Wi": "r"}.get(args)
        case "rank":
            return "i" if args in ("Ii", "Ri", "Wi") else None
        case "argsort" | "softmax":
            item = args in ("I", "R", "W") and ("i" if op == "argsort" else "r")
        case "not" | "implies" | "and" | "or":
            fit = count == {"not": 1, "implies": 2}.get(op, count)
            item = fit and set(args.lower()) == {"b"} and "b"
        case "if":
            item = count == 3 and args[0] in "bB" and args[:2] != "Be" and common(args[1:])
        case "<" | "<=" | ">" | ">=":
            item = count == 2 and numbers(args) and "b"
        case "+" | "-" | "*" | "/":
            item = (count == 2 or (op == "+" and count > 2)) and numbers(args)
            item = item and ("r" if op == "/" else item)
        case "neg" | "abs" | "floor" | "log" | "exp":
            item = count == 1 and numbers(args)
            item = item and {"floor": "i", "log": "r", "exp": "r"}.get(op, item)
    return entrywise(args, item) if item else None


def sort_of(found):
    return Vector(SORTS[found[1]], 3) if isinstance(found, tuple) else SORTS[found]


def terms(letters, role=Role.PUBLIC):
    return tuple(var(Symbol("a", SORTS[letter], role)) for letter in letters)


def accepted(op, args, ref=None):
    fits = (k for k, sort in SORTS.items() if typecheck.is_well_sorted(op, args, sort, ref))
    return "".join(sorted(fits, key=str.lower))


def signatures(op, ref=None, first=()):
    lists = ("".join(each) for n in range(3) for each in product(SORTS, repeat=n))
    return {args: found for args in lists if (found := accepted(op, first + terms(args), ref))}


SPECIAL = ("value", "symbol", "apply", "named", "forall", "fill", "vector", "cast", "has", "covers")
SPECIAL += ("onehot", "gather", "row", "@")


@pytest.mark.parametrize("op", [op for op in Op if op not in SPECIAL])
def test_operations(op):
    triples = map("".join, product(SORTS, repeat=3)) if op is Op.IF else ("bbb", "iri", "Rii")
    pairs = map("".join, product(SORTS, repeat=2))
    assert not accepted(op, ())
    for args in (*SORTS, *pairs, *triples, "biii"):
        found = least(op, args)
        if isinstance(found, tuple):
            wanted = "W" * (found[1] == "r" or (found[1] == "i" and op is Op.IF))
        else:
            wanted = found if op in ("floor", "rank", "argsort") else WIDER.get(found, found)
        assert accepted(op, terms(args)) == (wanted or ""), args
        assert not found or build(op, *terms(args)).sort is sort_of(found), args


def test_truths_of_two_lengths_do_not_mix():
    longer = var(Symbol("a", Vector(BOOL, 3), Role.PUBLIC))
    assert not accepted(Op.AND, (*terms("B"), longer))


def test_operations_that_state_their_sort():
    assert signatures(Op.VALUE) == {"": "beir"}
    assert signatures(Op.SYMBOL, Symbol("a", INT, Role.SECRET)) == {"": "i"}
    assert signatures(Op.APPLY, Function("f", (), INT)) == {"": "i"}
    assert signatures(Op.APPLY, Function("f", (REAL, INT), BOOL)) == {"ii": "b", "ri": "b"}
    assert signatures(Op.FORALL, Symbol("k", INT, Role.BOUND)) == {"b": "b"}
    assert signatures(Op.FORALL, Symbol("k", INT, Role.SECRET)) == {}
    assert signatures(Op.FILL) == {"b": "B", "i": "IRW", "r": "RW"}
    assert signatures(Op.ONEHOT) == {"i": "I"}
    assert signatures(Op.GATHER) == {"BI": "B", "II": "IR", "RI": "R", "WI": "R"}
    assert signatures(Op.CAST) == {"e": "i", "i": "e"}
    assert signatures(Op.VECTOR) == {"bb": "B", "ii": "IR", "ir": "R", "ri": "R", "rr": "R"}
    assert accepted(Op.VECTOR, terms("iri")) == "W"
    assert typecheck.is_well_sorted(Op.VECTOR, terms("i"), Vector(INT, 1), None)
    assert signatures(Op.NAMED, "n") == {}
    assert [accepted(Op.NAMED, (literal(v),), "n") for v in (1, True)] == ["ir", "b"]


def test_a_matrix_has_whole_rows():
    six, four, five = (var(Symbol("a", Vector(REAL, n), Role.PUBLIC)) for n in (6, 4, 5))
    assert [accepted(Op.ROW, (each, *terms("i"))) for each in (six, four, five)] == ["RW", "R", ""]
    assert [accepted(Op.MATVEC, (each, *terms("I"))) for each in (six, four, five)] == [
        "W",
        "R",
        "",
    ]
    assert signatures(Op.ROW, first=(six,)).keys() == {"i"}
    assert signatures(Op.MATVEC, first=(six,)) == {"I": "W", "R": "W", "W": "R"}


@pytest.mark.parametrize("role", Role)
def test_only_a_set_has_members(role):
    first = terms("r", role)
    has = dict.fromkeys(["i", "r"], "b")
    covers = dict.fromkeys(["", "i", "r", "ii", "ir", "ri", "rr"], "b")
    assert signatures(Op.HAS, first=first) == (has if role in ("answer", "decoys") else {})
    assert signatures(Op.COVERS, first=first) == (covers if role == "answer" else {})


def test_a_set_is_no_value_and_a_value_is_no_set():
    [decoys], [answer], [a] = terms("r", Role.DECOYS), terms("r", Role.ANSWER), terms("r")
    assert not accepted(Op.ADD, (decoys, a)) and not accepted(Op.ADD, (a, decoys))
    assert not accepted(Op.HAS, (answer, decoys)) and not accepted(Op.COVERS, (answer, decoys))
    assert not accepted(Op.HAS, (build(Op.NEG, answer), a))
    assert accepted(Op.NEG, (build(Op.NEG, a),)) == "r"
