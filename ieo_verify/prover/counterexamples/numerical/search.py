"""Which sketches to try, and how hard."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ....core.formulas import conjoin, equal, negate
from ....core.operations import ORDERINGS, Op
from ....core.sorts import Uninterpreted, is_numeric
from ....core.terms import FALSE, Role, Term, build, subterms, var
from ....core.traversal import functions_of, symbols_of
from ....core.worlds import Structure
from ....deadline import tick
from ....kernel.errors import Undecided
from ....kernel.evaluate import evaluate
from ....logic.knowledge import in_world
from ....logic.lemmas import for_all_values
from ....smt.effort import Level
from ....smt.models import Pins
from ..base_world import Background
from ..difficulty import DEEP
from .edges import around_thresholds
from .floats import Layout
from .pairs import Pairs
from .queries import thresholds
from .rounding import exact_values
from .sketch import Functions, Outline, Sketch

# For each level: how many entries of a long vector are free, the pairs that are drawn, and how many
# of those may be pulled, which costs far more.
_ROUNDS = {
    Level.QUICK: ((4, 300, 300),),
    Level.STEADY: ((3, 8000, 900), (8, 3000, 600)),
    Level.FULL: ((5, 30000, 3000), (12, 10000, 2000)),
}
_MOST_COLUMNS = 20  # past this many, there are fewer draws
_MOST_PROPOSED = 2  # from one batch of points
_MOST_MOVED_ALONE = 5
_MOST_MARKED = 6
_DOUBTING = 1000


def proposals(
    agrees: Term,
    differs: Term | None,
    held: Sequence[Term],
    assumptions: Sequence[Term],
    background: Background | None,
    level: Level,
) -> Iterator[Pins]:
    """Parts of two worlds that meet the formulas; without `differs`, worlds whose numbers differ.

    The terms that are `held` stay the same in both.
    """
    structure, world = background or (Structure(), {})
    formulas = [agrees] if differs is None else [agrees, differs]
    # A comparison has no slope to follow, so a second try holds equal what it compares.
    level_with = conjoin(for_all_values(equal(t, in_world(t, 1))) for t in thresholds([agrees]))
    levelled = conjoin([agrees, level_with])
    wanted = [(high, False) for high in dict.fromkeys([agrees, levelled])]
    if differs and any(term.op in ORDERINGS for term in subterms(*formulas)):
        wanted.append((levelled, True))
    seen: set[tuple[Term, Term, tuple[int, ...]]] = set()
    for (singles, *counts), outline, (high, on_edges) in itertools.product(
        _ROUNDS[level], _outlines(formulas, held, level), wanted
    ):
        tick()
        with suppress(Undecided):
            sketch = Sketch(outline, [high, *formulas[1:]])
            moved = (build(Op.EQ, var(one), var(two)) for one, two in sketch.twins.items())
            apart = negate(conjoin(moved)) if differs is None else sketch.formulas[1]
            if FALSE in (apart, sketch.formulas[0]):
                continue
            if not sketch.cells:
                yield sketch.pins({}, structure)
                continue
            same = conjoin([sketch.formulas[0], sketch.assumed(assumptions)])
            if on_edges:
                same = conjoin([same, around_thresholds(sketch, apart, sketch.formulas[0])])
            layout = Layout(singles, _marked(same, apart))
            widths = tuple(len(layout.counts(cell.sort)) for cell in sketch.cells)
            if (same, apart, widths) in seen:
                continue
            seen.add((same, apart, widths))
            pairs = Pairs(sketch, layout, same, apart, {**structure.publics, **world}, level)
            fewer = (count * _MOST_COLUMNS // max(sum(widths), _MOST_COLUMNS) for count in counts)
            for points in pairs.found(*fewer, halving=not on_edges):
                for cells in itertools.islice(exact_values(pairs, points), _MOST_PROPOSED):
                    yield sketch.pins(cells, structure)


def doubts(formula: Term, assumptions: Sequence[Term]) -> bool:
    """Whether a formula about one world seems to be false in some of a few that are drawn."""
    with suppress(Undecided):
        sketch = Sketch(next(_outlines([formula], (), Level.QUICK)), [negate(formula)])
        given = sketch.assumed(assumptions)
        if sketch.cells:
            layout = Layout(_ROUNDS[Level.QUICK][0][0], _marked(formula))
            pairs = Pairs(sketch, layout, given, sketch.formulas[0], {}, 0)
            return bool(pairs.separating(pairs.worlds(_DOUBTING)).any())
    return False


def _outlines(formulas: Sequence[Term], held: Sequence[Term], level: Level) -> Iterator[Outline]:
    """One formula leaves Low to the solver, and that may need High's numbers at two inputs."""
    terms = list(subterms(*formulas))
    variables = [t for t in terms if t.op is Op.SYMBOL and t.ref.role in (Role.QUERY, Role.BOUND)]
    asked = frozenset(t.sort for t in variables if isinstance(t.sort, Uninterpreted))
    leads_elsewhere = any(term.sort in asked and term not in variables for term in terms)
    inputs = (1, 2) if leads_elsewhere or level is Level.FULL else (1,)
    inputs = inputs if len(formulas) > 1 else (2,)
    hidden = symbols_of(formulas, Role.SECRET, Role.DECOY)
    secrets = [s for s in hidden if not s.copy and isinstance(s.sort, Uninterpreted)]
    moving = dict.fromkeys(map(frozenset, [secrets, *([s] for s in secrets[:_MOST_MOVED_ALONE])]))
    of_numbers = any(any(map(is_numeric, f.parameters)) for f in functions_of(formulas))
    kinds = [Functions.FREE, *[Functions.PASSING] * of_numbers]
    if any(formula.depth > DEEP for formula in formulas):
        kinds = [Functions.PASSING, Functions.CONSTANT, Functions.FREE]
    for kind, moved, count in itertools.product(kinds, moving, inputs):
        yield Outline(asked, count, moved, frozenset(held), kind)


def _marked(*formulas: Term) -> frozenset[int]:
    """The places in vectors that the formulas name."""
    indexing = (t for t in subterms(*formulas) if t.op in (Op.INDEX, Op.ONEHOT, Op.ROW))
    named = (term.args[-1] for term in indexing if not term.args[-1].free)
    places = sorted({evaluate(index, Structure(), {}) for index in named})
    return frozenset(places[-_MOST_MARKED:])
