"""The gate. `Gate.certify` is the only maker of `Proved` and `Refuted`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..core.draws import behind, cells_behind
from ..core.evidence import (
    Bridge,
    ChanceProof,
    ChanceRefutation,
    Evidence,
    Family,
    Lemma,
    Proofs,
    Proved,
    Refuted,
    RuleTree,
    Scope,
    StatefulSimulator,
    Witness,
)
from ..core.evidence.bounds import LowerBound
from ..core.evidence.history import UserStrategy
from ..core.formulas import connected
from ..core.operations import TRANSCENDENTAL
from ..core.shapes import Limit, Shape, subshapes, terms_of
from ..core.spec import Assumption, Reading, Spec
from ..core.terms import Op, Term, subterms
from ..core.tolerance import tolerance_of
from ..core.worlds import Structure, World
from ..kernel.errors import Rejected, Undecided, require
from ..kernel.replay import admits
from ..kernel.rules import nodes
from .flatten import TooLarge
from .knowledge import assumed
from .lemmas import Checker, premises_of
from .obligations import Obligation, obligations, of_residual
from .sizes import fixed_sizes, sizes_in, tied_sizes


class Unshown(Exception):
    """The kernel accepts the evidence, but the obligations that are `left` have no proof."""

    def __init__(self, shown: Proofs, left: Sequence[Obligation]) -> None:
        super().__init__(f"this was not shown: {left[0].label}")
        self.shown, self.left = shown, left


Propose = Callable[[Obligation], Iterable[Lemma]]


class Gate:
    """`propose` gives proofs to try, and is not trusted. `is_unsat` is the solver, which is."""

    def __init__(
        self,
        spec: Spec,
        propose: Propose,
        is_unsat: Callable[[str], bool],
    ) -> None:
        self.spec = spec
        self.consistent = False  # whether the assumptions were shown to admit a world
        self._propose = propose
        self.checker = Checker(is_unsat)
        self._proofs: dict[Obligation, Lemma] = {}
        self._origins = {f: a for a in spec.assumptions for f in assumed([a], worlds=2)}

    def certify(
        self,
        low: Shape,
        high: Shape,
        evidence: Evidence,
        reading: Reading = Reading.KNOWLEDGE,
        assuming: tuple[Assumption, ...] | None = None,
        propose: Propose | None = None,
    ) -> Proved | Refuted:
        """The verdict that this very evidence gives. Raises Rejected or Unshown.

        With `assuming`, a proof may use only those of the spec's assumptions.
        """
        if isinstance(evidence, Bridge):
            return self._bridged(low, high, evidence, reading, assuming, propose)
        literal = isinstance(evidence, RuleTree)
        require(literal == (reading == Reading.LITERAL), "the evidence is for the other reading")
        if isinstance(evidence, Witness | StatefulSimulator | ChanceProof) or (
            isinstance(evidence, RuleTree) and evidence.holds
        ):
            kept = tuple(a for a in self.spec.assumptions if assuming is None or a in assuming)
            spec = replace(self.spec, assumptions=kept)
            proofs = self.discharge(obligations(spec, low, high, evidence), propose)
            scope = self._scope_of_proof(low, high, reading, evidence, proofs)
            return Proved(evidence, scope, (low, high), proofs)
        proofs = self.discharge(obligations(self.spec, low, high, evidence), propose)
        scope = replace(self.scope(low, high, reading), solver_replayed=bool(proofs))
        scope = replace(
            scope, always_right=isinstance(evidence, Family | LowerBound | UserStrategy)
        )
        if isinstance(evidence, ChanceRefutation):
            scope = replace(scope, exact_only=evidence.is_by_support)
        return Refuted(evidence, scope, (low, high), proofs)

    def _bridged(
        self,
        low: Shape,
        high: Shape,
        bridge: Bridge,
        reading: Reading,
        assuming: tuple[Assumption, ...] | None,
        propose: Propose | None,
    ) -> Proved | Refuted:
        from ..kernel.history.stand_ins import spans

        proves = bridge.lower == bridge.above  # a stronger Low, or a weaker High
        first, second = spans(self.spec.cells, low, high, bridge.kind, bridge.lower, bridge.above)
        link = self.certify(*first, bridge.link, reading, assuming if proves else None, propose)
        rest = self.certify(*second, bridge.rest, reading, assuming, propose)
        require(isinstance(link, Proved), "the link is no proof")
        require(isinstance(rest, Proved) == proves, "the stand-in is for the wrong side")
        own, cited = (
            self.scope(low, high, reading),
            {*link.scope.assumptions, *rest.scope.assumptions},
        )
        scope = replace(
            rest.scope,
            constants=tuple(
                dict.fromkeys((*own.constants, *link.scope.constants, *rest.scope.constants))
            ),
            every_size=(),
            assumptions=tuple(each for each in self.spec.assumptions if each in cited),
            softmax=link.scope.softmax or rest.scope.softmax,
            within=own.within,
        )
        made = Proved if proves else Refuted
        return made(bridge, scope, (low, high), (*link.proofs, *rest.proofs))

    def admit(self, structure: Structure, world: World) -> Proofs:
        """Check that the world meets the assumptions. Raises Rejected or Unshown."""
        left = admits(self.spec, structure, world)
        proofs = self.discharge(of_residual(f, "the world meets an assumption") for f in left)
        self.consistent = True
        return proofs

    def discharge(self, wanted: Iterable[Obligation], propose: Propose | None = None) -> Proofs:
        """A checked proof of each. Raises Unshown."""
        found = {each: self._proof(each, propose or self._propose) for each in wanted}
        shown = tuple((obligation.label, proof) for obligation, proof in found.items() if proof)
        if left := [obligation for obligation, proof in found.items() if not proof]:
            raise Unshown(shown, left)
        return shown

    def _proof(self, obligation: Obligation, propose: Propose) -> Lemma | None:
        with suppress(TooLarge):
            for proof in () if obligation in self._proofs else propose(obligation):
                with suppress(Rejected, Undecided, TooLarge):
                    self.checker.check(obligation, proof)
                    return self._proofs.setdefault(obligation, proof)
        return self._proofs.get(obligation)

    def scope(self, low: Shape, high: Shape, reading: Reading) -> Scope:
        """Of what is no proof: it is relative to every related assumption, at these constants."""
        terms = self._stated(low, high)
        near = set(connected([a.formula for a in self.spec.assumptions], terms))
        used = tuple(a for a in self.spec.assumptions if a.formula in near)
        return self._scope(low, high, reading, used, (*terms, *near), None)

    def _stated(self, low: Shape, high: Shape) -> tuple[Term, ...]:
        """The terms of both sides, with those of their draws and cells."""
        terms = terms_of(low, high)
        cells = cells_behind(self.spec.cells, terms) if self.spec.cells else ()
        return behind((*terms, *(term for cell in cells for term in cell.terms)))

    def _scope_of_proof(
        self,
        low: Shape,
        high: Shape,
        reading: Reading,
        tree: ChanceProof | StatefulSimulator | Witness | RuleTree,
        proofs: Proofs,
    ) -> Scope:
        premises = [premise for _, proof in proofs for premise in premises_of(proof)]
        cited = {self._origins.get(premise) for premise in premises}
        used = tuple(assumption for assumption in self.spec.assumptions if assumption in cited)
        softmax = any(term.op in TRANSCENDENTAL for term in subterms(*premises))
        if isinstance(tree, ChanceProof):  # the kernel has gone through the entries of vectors
            stated = (*self._stated(low, high), *(assumption.formula for assumption in used))
            return replace(self._scope(low, high, reading, used, stated, None), softmax=softmax)
        simulated: tuple[Term, ...] = ()
        if isinstance(tree, StatefulSimulator):
            simulated, tree = tree.terms, tree.witness
        found = [tree] if isinstance(tree, Witness) else [node.witness for node, _ in nodes(tree)]
        plans = [plan for witness in found if witness for plan in witness.plans]
        stated = (*self._stated(low, high), *(assumption.formula for assumption in used))
        fixed = fixed_sizes(stated, plans, [proof for _, proof in proofs], self.checker.formulas)
        fixed |= tied_sizes(stated, simulated) if simulated else set()
        names = {name for size in fixed for name in size.constants}
        terms = (*stated, *simulated, *(term for plan in plans for term in plan.terms))
        return replace(self._scope(low, high, reading, used, terms, names), softmax=softmax)

    def _scope(
        self,
        low: Shape,
        high: Shape,
        reading: Reading,
        used: tuple[Assumption, ...],
        terms: Sequence[Term],
        fixed: set[str] | None,
    ) -> Scope:
        """`fixed` are the lengths' constants whose values matter; None: all of them."""
        limits = (
            each for side in (low, high) for each in subshapes(side) if isinstance(each, Limit)
        )
        lengths = {name for size in sizes_in(terms) for name in size.constants}
        numbers = {term.ref for term in subterms(*terms) if term.op is Op.NAMED}
        numbers = numbers.union(lengths if fixed is None else fixed, *(s.constants for s in limits))
        within = tolerance_of(low)
        numbers.update(within.constants if within else ())
        free = lengths.difference(numbers, *(self.spec.follows.get(name, ()) for name in numbers))
        constants = self.spec.constants.items()
        return Scope(
            reading,
            tuple((name, value) for name, value in constants if name in (numbers | lengths) - free),
            tuple(name for name, _ in constants if name in free),
            used,
            self.consistent,
            within=within,
        )
