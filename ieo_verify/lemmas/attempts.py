"""From an obligation to attempts at proving it. Each comes down to one question for a solver."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce

from ..core.evidence import Lemma
from ..core.formulas import conjoin, conjuncts, connected, equal, negate
from ..core.runs import SHORT
from ..core.sorts import Sort, Uninterpreted, Vector
from ..core.terms import (
    FALSE,
    MOST_EVALUATIONS,
    TRUE,
    Op,
    Role,
    Term,
    build,
    is_vector,
    literal,
    subterms,
)
from ..core.traversal import functions_of, transform, with_args
from ..logic.axioms import at, inverted
from ..logic.flatten import Flattening, TooLarge, changes, is_normaliser, log_shares, plus
from ..logic.lemmas import closed, script_of
from ..logic.obligations import Obligation
from .analysis import analysed, orderings
from .cases import specialised
from .facts import Fact, cited, premise, solved, together
from .identities import normalised
from .instances import instantiated
from .layouts import layouts
from .normal import Normaliser
from .vectors import entry_facts, vector_facts
from .weights import products

_LONGEST_WRITTEN = 10_000
_FEW_SOFTMAXES = 3
_FEW_ENTRIES = 5


@dataclass(frozen=True)
class Attempt:
    """`clash` follows from the obligation's denial, so the obligation holds if it has no model."""

    clash: Fact
    is_absurd: bool = False  # the normal form alone shows that it has none
    quantified: bool = False  # a solver may search it without end
    rough: bool = False  # it is quick or of no use
    general: Fact | None = None  # the fact behind it, if it leaves the lengths open

    @cached_property
    def script(self) -> str:
        return script_of([self.clash.formula], FALSE, self.quantified)

    @property
    def proof(self) -> Lemma:
        return solved(FALSE, [self.clash], quantified=self.quantified).lemma

    def at_any_length(self) -> Attempt | None:
        """The same without taking for granted that numerals are in range, if it does."""
        other = self.general and Attempt(flatten(self.general, Flattening(), bounded=False))
        return other if other and other.clash.formula is not self.clash.formula else None


@dataclass(frozen=True)
class _Stage:
    bare: bool = False  # the entries of vectors are mere unknowns
    written: bool = False
    sized: bool = False
    by_shares: bool = False
    quantified: bool = False


def evident(obligation: Obligation, equations: Sequence[Fact] = ()) -> Attempt | None:
    """The first attempt, if the normal form alone shows the obligation."""
    return _absurd(_denied(obligation, equations))


def attempts(
    obligation: Obligation,
    equations: Sequence[Fact] = (),
    *,
    rewriting: bool = True,
    written: bool = True,
    hasty: bool = False,
    promising: Callable[[Attempt, int], bool] | None = None,
) -> Iterator[Attempt]:
    """Cheapest first: for every length, then with every entry, then with the quantifiers too.

    The `equations` follow from the premises, and are applied to the goal first, one by one.
    Without `rewriting` the terms stay as they are, for a solver that cannot confirm some rewrite.
    Without `written` no vector is spelt out, unless all have short and fixed lengths.
    If `hasty`, short vectors in a softmax are spelt out first, as they are among many softmaxes.
    Before a long vector is spelt out, `promising` gets the attempt for a few stretches of equal
    entries, and the length. That attempt is no proof, but if it fails then so will the real one.
    """
    ground = _denied(obligation, equations, (), rewriting)
    if absurd := _absurd(ground):
        yield absurd
        return
    terms = list(subterms(ground.formula))
    sorts = {term.sort for term in terms}
    sizes = {(sort.length, sort.size) for sort in sorts if isinstance(sort, Vector)}
    coincide = len(sizes) > len({count for count, _ in sizes})
    # A premise about all elements of a sort may bear on the goal through the sort's size alone.
    opaque = {sort for sort in sorts if isinstance(sort, Uninterpreted)}
    sizing = about_all_of(opaque, obligation.premises)
    softmaxes = len(softmaxed([ground.formula]))
    softmax = softmaxes > 0
    quantifiers = bool(sizing) or any(term.op is Op.FORALL for term in terms)
    longest = max((count for count, _ in sizes), default=0)
    looping = any(symbol.role is Role.LENGTH for symbol in ground.formula.free)
    listed = any(t.op is Op.INDEX and t.args[1] is literal(longest - 1) for t in terms)
    counting = (softmax or looping or listed or longest > SHORT) and any(size for _, size in sizes)
    stages = [
        *[_Stage(bare=True)] * (bool(sizes) and any(map(_is_quotient_or_log, terms))),
        _Stage(),
        *[_Stage(sized=True)] * (coincide or counting),
        *[_Stage(written=True, by_shares=True)] * softmax,
        *[_Stage(written=True)] * bool(sizes),
        *[_Stage(written=True, quantified=True)] * quantifiers,
    ]
    written = written or (longest <= SHORT and not any(size for _, size in sizes))
    if written and softmaxes > (1 if hasty else _FEW_SOFTMAXES) and longest <= _FEW_ENTRIES:
        # For every length, each pair of softmaxes brings in indices of its own.
        stages.sort(key=lambda stage: not (stage.bare or stage.written) or stage.quantified)
    for stage in (stage for stage in stages if written or not stage.written):
        with suppress(TooLarge):
            wider = stage.quantified and sizing
            fact = _denied(obligation, equations, sizing, rewriting) if wider else ground
            if stage.written and promising and not _has_promise(fact, stage, promising):
                continue
            flattening = Flattening(
                written=stage.written, quantified=stage.quantified, longest=_LONGEST_WRITTEN
            )
            flat = flatten(
                fact, flattening, sized=stage.sized, by_shares=stage.by_shares, bare=stage.bare
            )
            rough = bool(sizes) and (not stage.written or stage.by_shares)
            general = ground if stage == _Stage() and any(size for _, size in sizes) else None
            flat = together([flat, *orderings(flat.formula)])
            attempt = Attempt(flat, quantified=stage.quantified, rough=rough, general=general)
            if attempt.script:
                yield attempt
            more = () if stage.by_shares or stage.quantified else products(flat.formula)
            if more and (attempt := Attempt(together([flat, *more]), rough=rough)).script:
                yield attempt


def _is_quotient_or_log(term: Term) -> bool:
    return term.op is Op.DIV or (term.op is Op.LOG and not is_normaliser(term))


def _has_promise(fact: Fact, stage: _Stage, promising: Callable[[Attempt, int], bool]) -> bool:
    longest = max(len(changes(term)) for term in subterms(fact.formula))
    if longest <= SHORT or longest > _LONGEST_WRITTEN:
        return longest <= SHORT
    *_, layout = layouts([fact.formula])
    flattening = layout.flattening(quantified=stage.quantified)
    flat = flatten(premise(layout.restricted(fact.formula)), flattening, by_shares=stage.by_shares)
    return promising(Attempt(flat, quantified=stage.quantified), longest)


def _denied(
    obligation: Obligation,
    equations: Sequence[Fact],
    seeds: Sequence[Term] = (),
    rewriting: bool = True,
) -> Fact:
    """The goal's denial and the premises that bear on it, with instances and in normal form."""
    denial = reduce(Fact.by_equation, equations, premise(negate(obligation.goal)))
    if rewriting and (alone := normalised(denial, Normaliser())).formula is FALSE:
        return alone
    stated = {closed(each): each for each in obligation.premises if each is not TRUE}
    related = connected(list(stated), [denial.formula, *map(closed, seeds)])
    found = instantiated(together([*(premise(stated[each]) for each in related), denial]))
    if not rewriting:
        return found
    found = _with_equals_replaced(found)
    return specialised(normalised(found, Normaliser([found.formula])))


def _with_equals_replaced(fact: Fact) -> Fact:
    """Where one formula equates two symbols or applications, the others use the simpler of them."""
    simpler: dict[Term, Term] = {}
    equations: list[Term] = []
    formulas = conjuncts(fact.formula)
    for formula in formulas:
        if formula.op is Op.EQ and all(side.op in (Op.APPLY, Op.SYMBOL) for side in formula.args):
            short, long = sorted(formula.args, key=lambda side: side.depth)
            if short.sort == long.sort and short is not long:
                simpler[long] = short
                equations.append(formula)
    if not simpler:
        return fact
    kept = fact.part(conjoin(equations))

    def turned() -> Iterator[Fact]:
        wanted = [equal(long, short) for long, short in simpler.items()]
        both = (conjoin([equal(a, b), equal(b, a)]) for a, b in simpler.items() if is_vector(a))
        about = (fact for each in both for fact in vector_facts(each, Flattening()))
        yield solved(conjoin(wanted), [kept, *about])

    rest = fact.part(conjoin(formula for formula in formulas if formula not in equations))
    replaced = transform(rest.formula, lambda term: simpler.get(term, term))
    return together([kept, rest.becomes(replaced, turned)])


def _absurd(fact: Fact) -> Attempt | None:
    formulas = conjuncts(fact.formula)
    stated = set(formulas)
    if FALSE in stated:
        return Attempt(fact, is_absurd=True)
    for denial in (formula for formula in formulas if formula.op is Op.NOT):
        if stated.issuperset(conjuncts(denial.args[0])):
            return Attempt(fact.part(conjoin([denial, *denial.args])), is_absurd=True)
    return None


def softmaxed(formulas: Iterable[Term]) -> dict[Term, Term]:
    """The vectors that formulas in normal form take the softmax of, each with that softmax."""
    vectors = (t.args[0].args[0].args[0] for t in subterms(*formulas) if is_normaliser(t))
    return {vector: build(Op.EXP, log_shares(vector)) for vector in vectors}


def flatten(
    fact: Fact,
    flattening: Flattening,
    *,
    sized: bool = False,
    bounded: bool = True,
    by_shares: bool = False,
    bare: bool = False,
) -> Fact:
    """A fact in normal form, over scalars and with every axiom that it needs.

    `by_shares` ranks the softmax of a vector in place of the vector, and then says little of exp.
    That is far easier to solve, and enough where only probabilities and ranks matter.
    `bare` says nothing of ranks, sums and softmax, which only distract from a matter of algebra.
    """
    if flattening.quantified and any(map(_searches_a_function, subterms(fact.formula))):
        raise TooLarge
    if by_shares:
        fact = _ranking_shares(fact)
    if bare:
        about = entry_facts(fact.formula)
    else:
        about = vector_facts(fact.formula, flattening, sized=sized, bounded=bounded)
    whole = together([fact, *about])
    how = ("written" if flattening.written else "flat") + " inside" * flattening.quantified
    flat = whole.becomes(flattening(whole.formula), lambda: [cited(how, whole.formula)])
    return analysed(flat, increasing=not by_shares, quantified=flattening.quantified)


def _searches_a_function(term: Term) -> bool:
    """At more finite inputs than can be listed. A solver lists them, so it would only time out."""
    return term.op is Op.FORALL and term.cases > MOST_EVALUATIONS and bool(functions_of([term]))


def _ranking_shares(fact: Fact) -> Fact:
    shares = softmaxed([fact.formula])

    def rank_shares(term: Term) -> Term:
        if term.op in (Op.RANK, Op.ARGSORT) and term.args[0] in shares:
            return with_args(term, (shares[term.args[0]], *term.args[1:]))
        return term

    def why(old: Term, new: Term) -> Iterator[Fact]:
        u, v = old.args[0], new.args[0]
        i, j = (at(v.args[0], index) for index in inverted(u, v))
        given = [
            cited("inversion", u, v),
            cited("exp increases", i, j),
            cited("exp increases", j, i),
        ]
        yield (same := solved(equal(build(Op.ARGSORT, u), build(Op.ARGSORT, v)), given))
        yield from (cited("entry", same.formula, plus(k, -1)) for k in old.args[1:])

    return fact.rewritten(rank_shares, why)


def about_all_of(sorts: Container[Sort], formulas: Iterable[Term]) -> list[Term]:
    """The formulas that quantify over one of the sorts."""
    return [
        f for f in formulas if any(t.op is Op.FORALL and t.ref.sort in sorts for t in subterms(f))
    ]
