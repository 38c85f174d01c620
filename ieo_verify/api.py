"""The deciding commands as Python functions. `ieo_verify` exports those that are public."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any

from .core.demands import Check, Comparison, Status
from .core.errors import Diagnostic, InputError, Span
from .core.spec import Reading, Side, Spec
from .core.tolerance import Tolerance
from .deadline import deadline_in
from .language import load, parse_side
from .prover import Prover
from .prover.query_counts import QueryCount, count_queries
from .prover.resizing import at_larger_sizes
from .report.numbers import exact_number, number_text
from .report.query_counts import count_headline, count_json, count_text
from .report.verdicts.data import check_json, comparison_json
from .report.verdicts.text import check_text, comparison_text, relation_text, status_line

if TYPE_CHECKING:
    from .order import Order, Placing

SpecLike = Spec | str | os.PathLike[str]
"""A loaded spec, or the path of a file."""

Amount = int | float | Fraction | str
"""An exact number. A float means the decimal that it prints as: 0.1 is one tenth."""


@dataclass(frozen=True, repr=False)
class ComparisonResult(Comparison):
    """`relation`, and the verdicts `forward` (low ⊑ high) and `backward`. `str()` shows them."""

    spec: Spec = field(kw_only=True, compare=False)

    def as_json(self) -> dict[str, Any]:
        """What `ieo compare --json` prints."""
        return comparison_json(self.spec, self)

    def __bool__(self) -> bool:
        # Otherwise `assert compare(low, high)` would pass whatever the order is.
        raise TypeError("a comparison is neither true nor false: test its `relation`")

    def __str__(self) -> str:
        return comparison_text(self.spec, self)

    def __repr__(self) -> str:
        return f"<{relation_text(self.spec, self)}>"


@dataclass(frozen=True, repr=False)
class CheckResult(Check):
    """The `status` of one claim or diagram, true only if it holds. `str()` shows why not."""

    spec: Spec = field(kw_only=True, compare=False)

    def as_json(self) -> dict[str, Any]:
        """Its entry among the `checks` of `ieo check --json`."""
        return check_json(self.spec, self)

    def __bool__(self) -> bool:
        return self.status is Status.HOLDS

    def __str__(self) -> str:
        return check_text(self.spec, self)

    def __repr__(self) -> str:
        return f"<{status_line(self.claim, self.status)}>"


@dataclass(frozen=True, repr=False)
class QueriesResult(QueryCount):
    """`at_least` and `at_most` calls, each None where there is none. `str()` shows why."""

    spec: Spec = field(kw_only=True, compare=False)

    def as_json(self) -> dict[str, Any]:
        """What `ieo queries --json` prints."""
        return count_json(self.spec, self)

    def __bool__(self) -> bool:
        raise TypeError(
            "a number of queries is neither true nor false: test `at_least` or `at_most`"
        )

    def __str__(self) -> str:
        return count_text(self.spec, self)

    def __repr__(self) -> str:
        return f"<{count_headline(self.spec, self)}>"


def compare(
    low: str,
    high: str,
    spec: SpecLike | None = None,
    *,
    reading: Reading | str = Reading.KNOWLEDGE,
    timeout: float = 10.0,
    within: Amount | None = None,
    error: Amount | None = None,
    deadline: float | None = None,
) -> ComparisonResult:
    """Decide both directions between two oracle expressions, such as `"S limit 100 & A"`.

    `spec` is a loaded spec or a file; None is the bundled libraries. `timeout` is in seconds, for
    one solver call. `within` lets the real entries of each direction's answer be off by that much,
    and `error` lets the answers be wrong with that chance.
    What is not decided `deadline` seconds from now is unknown. Raises InputError.
    """
    chosen, allowed = _reading(reading), tolerance(within, error)
    with bounded_by(deadline):
        prover, (low_side, high_side) = prepare(spec, [low, high], timeout)
        return with_larger_sizes(prover, prover.compare(low_side, high_side, chosen, allowed))


def with_larger_sizes(prover: Prover, found: Comparison) -> ComparisonResult:
    whole = replace(found, larger=at_larger_sizes(prover, found))
    return ComparisonResult(**vars(whole), spec=prover.spec)


def check(
    spec: SpecLike,
    *,
    reading: Reading | str = Reading.KNOWLEDGE,
    timeout: float = 10.0,
    deadline: float | None = None,
) -> list[CheckResult]:
    """Check each claim and diagram of a loaded spec or a file, in order.

    Raises InputError, also if there is none: `all(check(...))` must not pass on an empty file.
    """
    chosen = _reading(reading)
    with bounded_by(deadline):
        prover, _ = prepare(spec, [], timeout)
        loaded = prover.spec
        if not loaded.claims:
            raise InputError(nothing_to_check(loaded))
        checks = [prover.check(claim, chosen) for claim in loaded.claims]
    return [CheckResult(c.claim, c.reading, c.decisions, c.notes, spec=loaded) for c in checks]


def queries(
    low: str,
    high: str,
    spec: SpecLike | None = None,
    *,
    timeout: float = 10.0,
    within: Amount | None = None,
    error: Amount | None = None,
    deadline: float | None = None,
) -> QueriesResult:
    """Bound the least number of calls to `high` for one answer of `low`. Raises InputError."""
    allowed = tolerance(within, error)
    with bounded_by(deadline):
        prover, (low_side, high_side) = prepare(spec, [low, high], timeout)
        found = count_queries(prover, low_side, high_side, allowed)
    return QueriesResult(**vars(found), spec=prover.spec)


def hasse(
    *oracles: str,
    spec: SpecLike | None = None,
    timeout: float = 10.0,
    deadline: float | None = None,
) -> Order:
    """The order of these oracle expressions or, with none, of all the spec's oracles."""
    from .order import order_of

    with bounded_by(deadline):
        prover, sides = prepare(spec, oracles, timeout)
        every = (Side(name, oracle.shape) for name, oracle in prover.spec.oracles.items())
        return order_of(prover, sides or every)


def place(
    spec: SpecLike, *oracles: str, timeout: float = 10.0, deadline: float | None = None
) -> Placing:
    """Where these oracles stand among the spec's; with none, those that its own file defines."""
    from . import order

    with bounded_by(deadline):
        prover, sides = prepare(spec, oracles, timeout)
        return order.place(prover, sides or None)


def prepare(
    spec: SpecLike | None, expressions: Iterable[str], timeout: float
) -> tuple[Prover, list[Side]]:
    """A prover for the spec, and the oracle expressions, shown to be well defined."""
    spec = spec if isinstance(spec, Spec) else load(spec)
    parsed = [parse_side(spec, text) for text in expressions]
    prover = prover_for(spec, timeout)
    prover.require(tuple(condition for _, conditions in parsed for condition in conditions))
    return prover, [side for side, _ in parsed]


def nothing_to_check(spec: Spec) -> Diagnostic:
    hint = "add a line such as `claim L < S`; the claims of imported files are not checked"
    return Diagnostic("there is no claim or diagram to check", Span(spec.file, 1, 1), hint)


def tolerance(within: Amount | None, error: Amount | None = None) -> Tolerance | None:
    """What `within` or `with error` means in a claim. Raises InputError."""
    if error is not None:
        if within is not None:
            raise InputError(Diagnostic("`within` and `error` do not combine", hint="give one"))
        chance = exact_number(str(error))
        if chance is None or not 0 <= chance <= 1:
            hint = "for 1 time in 100, write 0.01"
            raise InputError(Diagnostic(f"`error` is from 0 to 1, not `{error}`", hint=hint))
        return Tolerance(Fraction(chance), number_text(chance), chance=True)
    if within is None:
        return None
    gap = exact_number(str(within))
    if gap is None or gap < 0:
        hint = "write how far each real entry may be off, such as 0.001 or 1/3"
        raise InputError(Diagnostic(f"`within` is a number, 0 or more, not `{within}`", hint=hint))
    return Tolerance(Fraction(gap), number_text(gap))


def _reading(reading: Reading | str) -> Reading:
    if reading not in tuple(Reading):
        raise InputError(f"the reading is `knowledge` or `literal`, not {reading!r}")
    return Reading(reading)


def prover_for(spec: Spec, timeout: float) -> Prover:
    return Prover(spec, timeout=_seconds("timeout", timeout))


def bounded_by(deadline: float | None) -> AbstractContextManager[None]:
    return deadline_in(None if deadline is None else _seconds("deadline", deadline))


def _seconds(name: str, value: float) -> float:
    if not (isinstance(value, Real) and 0 < value <= 1e6):
        raise InputError(f"the {name} is in seconds, above 0 and up to 1000000, not {value!r}")
    return float(value)
