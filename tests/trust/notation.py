"""One spec, and a short way to write evidence about it, right or wrong."""

from dataclasses import replace
from functools import cache

from ieo_verify.core.evidence import VARIANT, Answer, Counterexample, Plan, Step, Unsolved, Witness
from ieo_verify.core.shapes import members
from ieo_verify.core.terms import Op, Role, build, var
from ieo_verify.core.traversal import substitute
from ieo_verify.core.worlds import Structure
from ieo_verify.language import parse, parse_side

TEXT = """
sort Thing
enum Hue { red, green, blue }
secret a, b: Real
secret n, m: Int
secret bit: Bool
secret s, t: Hue
secret thing: Thing
secret z, y: Real[3]
public p: Real
public k: Int
query x, u: Real
query j: Int
query hue: Hue
query it: Thing
decoy d, e: Hue
decoys ds: Hue
decoy lie: Real
decoys lies: Real
fn f(Real) -> Real
fn g(Real, Real) -> Real
fn warm(Hue) -> Bool
fn weight(Thing) -> Real
fn next(Thing) -> Thing
hard fn crack(Real) -> Real

# Stand-ins for the symbols that evidence brings with it: see ROLES.
public got, got2, some, some2, w: Real
public got_hue, got_hue2, some_hue, w_hue: Hue
public got_bit, some_bit: Bool
public got_int, some_int, w_int, i: Int
public some_z: Real[3]
"""
SPEC = parse(TEXT)
ROLES = {"got": Role.ANSWER, "some": Role.UNKNOWN, "w": Role.BOUND, "i": VARIANT.role}


def symbol(name):
    declared = SPEC.symbols[name]
    return replace(declared, role=ROLES.get(name.split("_")[0].rstrip("2"), declared.role))


@cache
def shape(text):
    return parse_side(SPEC, text)[0].shape


def member(text):
    [only] = members(shape(f"[{text}]"))
    return only


def term(text):
    if not isinstance(text, str):
        return text
    found = member(text).term
    return substitute(found, {each: var(symbol(each.name)) for each in found.free})


def has(name, value):
    return build(Op.HAS, var(symbol(name)), term(value))


def covers(name, *values):
    return build(Op.COVERS, var(symbol(name)), *map(term, values))


@cache
def assuming(*texts):
    return parse(TEXT + "".join(f"assume {text}\n" for text in texts))


def world(**values):
    return {symbol(name): value for name, value in values.items()}


def answer(name, of, part=0, exposed=None, **query):
    asked = tuple((symbol(variable), term(text)) for variable, text in sorted(query.items()))
    return Answer(symbol(name), part, member(of), asked, exposed)


def unknown(name, meaning, among=None):
    return Unsolved(symbol(name), term(meaning), among and symbol(among))


def step(of, *values, test=None, unknowns=(), fits="true", exposed=()):
    test = test and (symbol(test[0]), term(test[1]))
    exposed = tuple(each and term(each) for each in exposed)
    return Step(member(of), tuple(map(term, values)), test, tuple(unknowns), term(fits), exposed)


def plan(*entries, part=0, share=None):
    answers = tuple(entry for entry in entries if isinstance(entry, Answer))
    return Plan(part, share, answers, tuple(e for e in entries if isinstance(e, Step)))


def witness(*entries):
    return Witness(entries if all(isinstance(e, Plan) for e in entries) else (plan(*entries),))


def counterexample(of, actual, other, query=None, structure=None, outsider=None):
    worlds = (world(**values) for values in (actual, other, query or {}))
    return Counterexample(structure or Structure(), *worlds, member(of), outsider)
