"""Checks a matrix: High's transcripts, times the matrix, have Low's law in every situation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...core.draws import draws_in, law_of
from ...core.evidence.chance import Batch, Matrix
from ...core.formulas import conjoin, disjoin, equal
from ...core.shapes import Element
from ...core.sorts import BOOL, REAL, Uninterpreted, Vector
from ...core.terms import Op, Role, Symbol, Term, build, literal, subterms, var
from ...core.traversal import substitute, with_args
from ...core.worlds import Structure, Value
from ..errors import Undecided, require
from ..evaluate import Valuation, constant, inhabits
from ..reals import Irrational, divide
from ..vocabulary import Place, check_term
from .additive import is_continuous, linear
from .channels import Channel, channel, products, repeated, together
from .laws import Chance, Setup
from .ratios import Growth, Ratio
from .sources import Source, source_at

_OF_THE_SPEC = (Role.SECRET, Role.DECOY, Role.PUBLIC, Role.QUERY)
_LONGEST = 100  # vector of chances that depend on real secrets


class Situations:
    """What sources answer when the signals have given values."""

    def __init__(self, signals: Sequence[Term], values: Sequence[Sequence[Value]]) -> None:
        self.signals, self.values = signals, values
        self._names = {s: Symbol(f"signal {i}", s.sort, Role.BOUND) for i, s in enumerate(signals)}
        self._abstracted: dict[Term, Term] = {s: var(name) for s, name in self._names.items()}
        self._settled: dict[Term, bool] = {}
        self._calls: dict[tuple[Term, ...], Channel] = {}

    def abstracted(self, root: Term) -> Term:
        """With a variable for each signal, in the laws of its draws too."""
        done = self._abstracted
        for term in subterms(root, enter=lambda term: term not in done):
            if term.op is Op.SYMBOL and (law := term.ref.law) and term not in done:
                law = law._replace(parameters=tuple(map(self.abstracted, law.parameters)))
                done[term] = var(Symbol(term.ref.name, term.sort, Role.DRAW, law=law))
            elif term not in done:
                done[term] = with_args(term, tuple(done[arg] for arg in term.args))
        return done[root]

    def is_settled(self, root: Term) -> bool:
        """Whether a situation and the draws give an abstracted term its value."""
        done = self._settled
        for term in subterms(root, enter=lambda term: term not in done):
            if term not in done:
                ranged = term.ref.sort if term.op is Op.FORALL else term.sort
                unknown = term.op is Op.SYMBOL and term.ref.role not in (Role.BOUND, Role.DRAW)
                unknown |= term.op is Op.APPLY or isinstance(ranged, Uninterpreted)
                done[term] = not unknown and all(done[arg] for arg in term.args)
        return done[root]

    def listable(self, source: Source) -> tuple[Element, ...]:
        """The members whose answers can be listed."""
        found = []
        for member in (member for member in source.members if isinstance(member, Element)):
            draws = draws_in([term := self.abstracted(member.term)])
            ends = (p for d in draws if law_of(d).name == "uniform" for p in law_of(d).parameters)
            if not any(map(is_continuous, draws)) and all(map(self.is_settled, (term, *ends))):
                found.append(member)
        return tuple(found)

    @property
    def evident(self) -> tuple[Term, ...]:
        """The signals that the simulator can work out."""
        return tuple(signal for signal in self.signals if not (signal.secret or signal.hard))

    def heard(self, highs: Sequence[Source], asks: Sequence[Batch]) -> Channel:
        """The batches, and last the evident signals."""
        return together([*self._batches(highs, asks), self.call(self.evident)], len(self.values))

    def said(self, lows: Sequence[Source], serves: Sequence[Batch]) -> Channel:
        for batch in serves:
            source = lows[batch.source]
            require(self.listable(source) == source.members, "Low's answers cannot be listed")
        return together(self._batches(lows, serves), len(self.values))

    def _batches(self, among: Sequence[Source], batches: Sequence[Batch]) -> list[Channel]:
        listed = (self.listable(among[batch.source]) for batch in batches)
        calls = (self.call(tuple(member.term for member in each)) for each in listed)
        return [repeated(call, batch.times) for call, batch in zip(calls, batches, strict=True)]

    def call(self, terms: tuple[Term, ...]) -> Channel:
        if terms not in self._calls:
            plain = list(map(self.abstracted, terms))
            named = (dict(zip(self._names.values(), row, strict=True)) for row in self.values)
            self._calls[terms] = channel([_Formal(self, each).cases(plain) for each in named])
        return self._calls[terms]


@lru_cache(maxsize=16)
def situations_of(signals: tuple[Term, ...], values: tuple[tuple[Value, ...], ...]) -> Situations:
    return Situations(signals, values)


class _Formal(Setup):
    """A rate that the situation leaves open is a quotient of polynomials in what it is made of."""

    def __init__(self, situations: Situations, values: dict[Symbol, Value]) -> None:
        super().__init__(Structure(), values)
        self._is_settled = situations.is_settled

    def chances(self, term: Term, valuation: Valuation) -> Chance:
        if self._is_settled(term):
            return super().chances(term, valuation)
        known = term.free.intersection(valuation.values)
        term = substitute(term, {s: constant(valuation.values[s], s.sort) for s in known})
        return self._formal(term)

    def _formal(self, term: Term) -> Chance:
        valuation = Valuation(self.structure, {})
        if self._is_settled(term):
            value = valuation.of(term)
            entries = value if isinstance(term.sort, Vector) else [value]
            if not any(isinstance(entry, Irrational) for entry in entries):
                return value
        if term.op is Op.IF and self._is_settled(test := term.args[0]) and test.sort == BOOL:
            taken = term.args[1 if valuation.of(test) else 2]
            if isinstance(taken.sort, Vector) == isinstance(term.sort, Vector):
                return self._formal(taken)
        if isinstance(term.sort, Vector):
            return self._entries(term, term.sort.length)
        if term.op is Op.MUL:
            return self._formal(term.args[0]) * self._formal(term.args[1])
        if term.op is Op.INDEX and term.args[0].op is Op.SOFTMAX and self._is_settled(term.args[1]):
            shares = self._formal(term.args[0])
            return shares[max(0, min(valuation.of(term.args[1]), len(shares) - 1))]
        if (summands := linear(term)) == {term: 1}:
            return Ratio.variable(term)
        return sum(self._formal(each) * factor for each, factor in summands.items())

    def _entries(self, vector: Term, length: int) -> tuple[Chance, ...]:
        if vector.op is Op.VECTOR:
            return tuple(map(self._formal, vector.args))
        if length > _LONGEST:
            raise Undecided("a vector of chances is too long")
        if vector.op is not Op.SOFTMAX:
            return tuple(Ratio.variable(build(Op.INDEX, vector, literal(i))) for i in range(length))
        # What is added to every entry changes no share.
        powers = [
            each for each in linear(vector.args[0]).items() if isinstance(each[0].sort, Vector)
        ]
        weights = (frozenset((Growth(v, i), power) for v, power in powers) for i in range(length))
        return tuple(Ratio.shares(list(weights)))


class Performance(NamedTuple):
    error: Chance  # the total variation, in the worst situation
    success: Chance  # at least the chance that one round ends with an answer


def check_matrix(
    lows: tuple[Source, ...], highs: tuple[Source, ...], matrix: Matrix
) -> tuple[Performance, Term]:
    """Raises Rejected. The formula, that the situations are all, must follow from assumptions."""
    for among, batches in ((lows, matrix.serves), (highs, matrix.asks)):
        require(all(source_at(among, b.source) and b.times > 0 for b in batches), "no calls")
    covered = _covering(matrix.signals, matrix.situations)
    situations = situations_of(matrix.signals, matrix.situations)
    heard, said = situations.heard(highs, matrix.asks), situations.said(lows, matrix.serves)
    require(len(matrix.rows) == len(heard.columns), "the rows are not High's transcripts")
    for row in matrix.rows:
        require(len(row) == len(said.columns), "the columns are not Low's transcripts")
        require(all(inhabits(entry, REAL, Structure()) for entry in row), "an entry is no number")
        require(all(entry >= 0 for entry in row) and sum(row) <= 1, "a row is no law")
    formal = any(isinstance(p, Ratio) for each in (heard, said) for c in each.columns for p in c)
    repeats = retries(matrix)
    made = products(list(zip(*heard.columns, strict=True)), list(zip(*matrix.rows, strict=True)))
    errors, successes = [], []
    for mine, true in zip(made, zip(*said.columns, strict=True), strict=True):
        success = sum(mine) if repeats else 1
        gaps = [gap for p, q in zip(mine, true, strict=True) if (gap := p - success * q)]
        require(not gaps or not (formal or repeats), "the matrix does not give Low's law")
        errors.append(divide(sum(map(abs, gaps)), 2))
        successes.append(success.floor() if isinstance(success, Ratio) else success)
    require(min(successes) > 0, "nothing bounds the number of rounds")
    return Performance(max(errors), min(successes)), covered


def retries(matrix: Matrix) -> bool:
    return any(sum(row) != 1 for row in matrix.rows)


def _covering(signals: Sequence[Term], situations: Sequence[Sequence[Value]]) -> Term:
    require(situations and len(set(signals)) == len(signals), "the situations are malformed")
    for signal in signals:
        check_term(signal, Place.MEANING)
        require(all(s.role in _OF_THE_SPEC for s in signal.free), "a signal is no term of the spec")
        require(not isinstance(signal.sort, Uninterpreted), "a signal has no values to list")
    cases = []
    for situation in situations:
        require(len(situation) == len(signals), "a situation has the wrong length")
        pairs = list(zip(signals, situation, strict=True))
        require(all(inhabits(v, s.sort, Structure()) for s, v in pairs), "a value is ill-sorted")
        cases.append(conjoin(equal(signal, constant(v, signal.sort)) for signal, v in pairs))
    return disjoin(cases)
