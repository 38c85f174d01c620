"""The law of an answer, by going through every value of its draws."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from ...core.draws import draws_in, law_of
from ...core.runs import from_entries, has_entries
from ...core.sorts import Vector
from ...core.terms import Op, Symbol, Term, is_vector
from ...core.worlds import Structure, Value
from ..errors import Undecided
from ..evaluate import Valuation
from .additive import is_continuous

Chance: TypeAlias = Any
"""A number of the kernel, or a `Ratio`."""

Answer: TypeAlias = tuple[Value, ...]
Cases: TypeAlias = list[tuple[Answer, Chance]]

MOST_DRAWS = 2**15


def branch(term: Term, valuation: Valuation) -> Term:
    """The branch that a run of `else if` takes. A table need not be evaluated whole."""
    while term.op is Op.IF and not is_vector(term.args[0]):
        taken = term.args[1 if valuation.of(term.args[0]) else 2]
        if is_vector(taken) != is_vector(term):
            break
        term = taken
    return term


class Setup:
    """Values for all but the draws."""

    def __init__(self, structure: Structure, values: Mapping[Symbol, Value]) -> None:
        self.structure, self.values = structure, values

    def cases(self, terms: Sequence[Term]) -> Cases:
        """The terms' values under each outcome of the draws. Raises Undecided if they are many."""
        paths: list[tuple[Valuation, Chance]] = [(Valuation(self.structure, self.values), 1)]
        for draw in draws_in(terms):
            longer = (
                (Valuation(self.structure, {**before.values, draw: value}), chance * more)
                for before, chance in paths
                for value, more in self._outcomes(draw, before)
            )
            paths = list(itertools.islice(longer, MOST_DRAWS + 1))
            if len(paths) > MOST_DRAWS:
                raise Undecided("the draws have too many outcomes")
        return [(tuple(at.of(branch(term, at)) for term in terms), chance) for at, chance in paths]

    def chances(self, term: Term, valuation: Valuation) -> Chance:
        """The value of a rate, or of a vector of rates or weights."""
        return valuation.of(branch(term, valuation))

    def _outcomes(self, draw: Symbol, valuation: Valuation) -> Iterator[tuple[Value, Chance]]:
        length = draw.sort.length if isinstance(draw.sort, Vector) else None
        if is_continuous(draw) or (length or 0) > MOST_DRAWS.bit_length():
            raise Undecided("a draw has too many outcomes")
        law, entries = law_of(draw), []
        if law.name == "uniform":
            given = list(map(valuation.of, law.parameters))
        else:
            given = [self.chances(law.parameters[0], valuation)]
        for entry in range(length or 1):
            own = [each[entry] if has_entries(each) else each for each in given]
            entries.append(_entry(law.name, given if law.name == "categorical" else own))
        for row in itertools.product(*entries):
            values, chances = zip(*row, strict=True)
            yield from_entries(values) if length else values[0], math.prod(chances)


def _entry(law: str, parameters: Sequence[Value]) -> list[tuple[Value, Chance]]:
    if law == "bernoulli":
        [rate] = parameters
        return [case for case in [(False, 1 - rate), (True, rate)] if case[1]]
    if law == "categorical":
        return [case for case in enumerate(parameters[0]) if case[1]]
    least, most = parameters
    if most - least >= MOST_DRAWS:
        raise Undecided("a draw has too many outcomes")
    return [(value, Fraction(1, most - least + 1)) for value in range(least, most + 1)]
