"""Run a simulator beside the true Low, and test whether their answers have one law."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ...core.draws import behind
from ...core.evidence.chance import Matrix, Simulation
from ...core.shapes import Shape, terms_of
from ...core.terms import Role
from ...core.tolerance import error_of
from ...core.traversal import symbols_of
from ...kernel.chance.simulators import allowed_error
from ...kernel.chance.sources import sources
from ..targets.binding import Binding
from ..targets.probes import queries
from ..tensors.columns import take
from ..tensors.compiler import Query
from .sampling import Dice
from .simulators import CouplingRun, LiveSource, MatrixRun, refuse

RUNS = 20_000
QUERIES = 4
FALSE_ALARM = 1e-6
"""At most the chance that a right simulator fails."""

_ENTRIES = 64  # of an answer that are tested one by one
_MIXTURES = 4  # of all entries, which test their joint law
_BATCH = 2**21  # entries of inputs
_SLACK = 1e-4  # by which rounding may move a value, relative to it


@dataclass(frozen=True)
class LawTest:
    """One strategy at one query. `distance` is the largest Kolmogorov-Smirnov statistic."""

    strategy: int
    query: Query
    distance: float
    error: float  # the strategy's share of `with error`
    margin: float  # for sampling

    @property
    def passed(self) -> bool:
        return self.distance <= self.error + self.margin


@dataclass(frozen=True)
class SimulationCheck:
    runs: int  # for each test
    tests: tuple[LawTest, ...]
    stand_ins: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return all(test.passed for test in self.tests)


def check_simulation(
    simulator: Simulation,
    low: Shape,
    high: Shape,
    binding: Binding,
    runs: int = RUNS,
    progress: Callable[[int, int], None] | None = None,
) -> SimulationCheck:
    """Test one use of each strategy, `runs` times at each of a few queries.

    No distance between distribution functions exceeds the total variation. So by the
    Dvoretzky-Kiefer-Wolfowitz inequality, a right simulator stays within its error and the margin.
    """
    if any(error_of(member) for source in sources(low) for member in source.members):
        refuse("its answers are right only `within` an error")
    terms = behind(terms_of(low, high))
    lows = [LiveSource(each, binding, 2 * i + 1) for i, each in enumerate(sources(low))]
    highs = [LiveSource(each, binding, 2 * i + 2) for i, each in enumerate(sources(high))]
    dice, asked = Dice(0, binding.interpretation), _queries(binding, low, high)
    total = len(simulator.strategies) * len(asked)
    statistics = max(total, 1) * (_ENTRIES + _MIXTURES)
    margin = math.sqrt(2 * math.log(4 * statistics / FALSE_ALARM) / runs)
    size = max(1, _BATCH // binding.target.x[0].numel())
    batches = [min(size, runs - start) for start in range(0, runs, size)]
    tests: list[LawTest] = []
    for number, strategy in enumerate(simulator.strategies):
        run: MatrixRun | CouplingRun
        if isinstance(strategy, Matrix):
            run = MatrixRun(strategy, lows, highs, binding, dice)
            error = float(allowed_error(low) / strategy.runs) if strategy.runs else 0.0
        else:
            run, error = CouplingRun(strategy, lows, highs, binding, dice), 0.0
        for query in asked:
            true = torch.cat([_features(run.true(query, rows)) for rows in batches], 1)
            ours = torch.cat([_features(run.simulated(query, rows)) for rows in batches], 1)
            tests.append(LawTest(number, query, _distance(true, ours), error, margin))
            if progress:
                progress(len(tests), total)
    return SimulationCheck(runs, tuple(tests), tuple(binding.stand_ins_of(terms)))


def _queries(binding: Binding, *shapes: Shape) -> Sequence[Query]:
    variables = symbols_of(behind(terms_of(*shapes)), Role.QUERY)
    batches = queries(binding, variables, 3 * QUERIES if variables else 1, False)
    rows = [(query, row) for count, query in batches for row in range(count)]
    return [{v: take(column, [row]) for v, column in query.items()} for query, row in rows[::3]]


def _features(answers: Tensor) -> Tensor:
    """A row for each statistic: entries, evenly spread, and fixed random mixtures of all."""
    width = answers.shape[1]
    generator = torch.Generator().manual_seed(0)
    weights = torch.randn(width, _MIXTURES, generator=generator, dtype=torch.float64)
    entries = answers[:, :: math.ceil(width / _ENTRIES)]
    return torch.cat([entries, answers @ weights / math.sqrt(width)], 1).T


def _distance(one: Tensor, two: Tensor) -> float:
    """The furthest that the distribution functions of two rows lie apart, rounding aside."""
    one, two = one.contiguous().sort().values, two.contiguous().sort().values
    ranks = torch.arange(1, one.shape[1] + 1)
    leads = (
        ranks - torch.searchsorted(b, a + _SLACK * (1 + a.abs()), right=True)
        for a, b in ((one, two), (two, one))
    )
    return max(0, *(int(lead.max()) for lead in leads)) / len(ranks)
