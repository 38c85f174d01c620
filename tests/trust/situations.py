"""Pairs of worlds of finite specs, in the kernel's terms, with what brute force says of them."""

import random
from dataclasses import dataclass
from functools import cache

from ieo_verify.core.worlds import Structure, Table
from ieo_verify.language import parse, parse_side
from tests.trust import brute_force as brute
from tests.trust.finite_specs import VALUES, finite_spec, shape_text


@dataclass(frozen=True)
class Situation:
    """The last three have an entry for each query."""

    member: object
    structure: Structure
    actual: dict
    other: dict
    queries: list
    answers: list
    identical: list
    compatible: list


def numbered(value):
    """The kernel numbers the members of an enumeration."""
    if isinstance(value, tuple | frozenset):
        return type(value)(map(numbered, value))
    return VALUES["Hue"].index(value) if isinstance(value, str) else value


def valued(spec, given):
    listed = {n: tuple(v) if isinstance(v, frozenset) else v for n, v in given.items()}
    return {spec.symbols[n]: numbered(v) for n, v in listed.items() if n in spec.symbols}


def structure_of(spec, shared):
    tables = {
        function: Table({numbered(row): numbered(out) for row, out in shared[name].items()})
        for name, function in spec.functions.items()
    }
    return Structure({}, tables, valued(spec, shared))


@cache
def situations(seed):
    draw = random.Random(seed)
    finite = finite_spec(draw, oracles=4, budgets=False)
    spec = parse(finite.text)
    shared = draw.choice(brute.assignments(finite.functions + finite.having("public")))
    worlds = brute.assignments(finite.having("secret", "decoy", "decoys"))
    queries = brute.assignments(finite.having("query"))
    found = []
    for member in dict.fromkeys(m for oracle in finite.oracles for m in brute.members(oracle)):
        [parsed] = parse_side(spec, f"[{shape_text(member)}]")[0].shape.items
        for _ in range(4):
            actual, other = draw.choice(worlds), draw.choice(worlds)
            here = [brute.answer(member, shared | actual | query) for query in queries]
            pairs = list(zip(here, (shared | other | query for query in queries), strict=True))
            found.append(
                Situation(
                    parsed,
                    structure_of(spec, shared),
                    valued(spec, actual),
                    valued(spec, other),
                    [valued(spec, query) for query in queries],
                    [numbered(value) for value, _ in here],
                    [mine == brute.answer(member, there) for mine, there in pairs],
                    [brute.allows(member, v, brute.subject(member, t)) for (v, _), t in pairs],
                )
            )
    return found
