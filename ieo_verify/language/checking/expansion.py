"""Expanding `def`s, within a bound on the work that a spec may cause."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.spec import Definition
from ...core.terms import Op, Term, subterms, var
from ...core.traversal import substitute
from .. import limits

_VARIABLES_PER_STEP = 64  # a term holds the set of its variables, which is cheap but not free


class TooLarge(Exception):
    """Past a limit. Loading ends here: all that follows would fail for the same reason."""

    def __init__(self, message: str, hint: str) -> None:
        self.message, self.hint = message, hint


class Expansion:
    def __init__(self) -> None:
        self._steps = limits.EXPANSION
        self._variables = 0
        self._calls: dict[tuple[str, tuple[Term, ...]], Term] = {}
        self._quantifiers: dict[Term, int] = {}

    def allow(self, tokens: int) -> None:
        self._steps += tokens * limits.EXPANSION_PER_TOKEN

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise TooLarge(
                "the spec is larger than the limit once its `def`s are expanded",
                "a `def` that applies another to its own result, as in f(f(v)), doubles in size",
            )

    def hold(self, term: Term) -> Term:
        """Count the memory of a term that was just built."""
        if all(arg.free is not term.free for arg in term.args):
            self._variables += len(term.free)
        if self._variables > limits.VARIABLES:
            message = "the spec is larger than the limit: too many terms have many variables"
            raise TooLarge(message, "declare one vector in place of thousands of scalars")
        return term

    def call(self, definition: Definition, args: Sequence[Term]) -> Term:
        pairs = zip(definition.parameters, args, strict=True)
        values = {parameter: arg for parameter, arg in pairs if arg is not var(parameter)}
        key = (definition.name, tuple(args))
        if not values:
            return definition.body
        if key not in self._calls:
            width = sum(len(term.free) for term in (definition.body, *args))
            copied = subterms(definition.body, enter=lambda t: not t.free.isdisjoint(values))
            steps = sum(1 + len(term.args) // 4 for term in copied if term.args)
            self.spend(steps * (1 + width // _VARIABLES_PER_STEP))
            self._calls[key] = self.check_quantifiers(substitute(definition.body, values))
        return self._calls[key]

    def check_quantifiers(self, root: Term) -> Term:
        """`substitute` recurses at each `forall`, and `def`s could nest them without bound."""
        depths = self._quantifiers
        for term in subterms(root, enter=lambda term: term not in depths):
            if term not in depths:
                inner = max([depths[arg] for arg in term.args], default=0)
                depths[term] = inner + (term.op is Op.FORALL)
        if depths[root] > limits.NESTING:
            message = f"`forall` is nested deeper than the limit of {limits.NESTING} variables"
            raise TooLarge(message, "quantify over a vector, or split the formula")
        return root
