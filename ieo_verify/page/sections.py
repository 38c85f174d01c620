"""What each section of the page shows. Every verdict in it is decided here, by the prover."""

from __future__ import annotations

import contextlib
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations

from ..core.bitsets import bitset
from ..core.demands import Check, sizes_behind
from ..core.errors import InputError
from ..core.spec import Claim, Diagram, Reading, Side, Spec
from ..language import parse_side
from ..order import Order, order_of
from ..order.discovery import Discovery, Progress
from ..order.placing import settle_around
from ..prover import Prover
from ..prover.resizing import at_larger_sizes
from ..report.survey.tables import Table, results_table, rounded, score_cell
from ..report.verdicts.sizes import larger_lines
from ..report.verdicts.text import check_lines
from ..survey.records import Survey, Testbed
from ..survey.standings import Ranking, standings
from ..survey.summaries import summaries
from .evidence import cited
from .layout import Button, Drawing, drawing, hasse
from .pairs import Pair, Universe, grounds

_MOST_RESIZED = 20  # pairs of one file that are decided again at larger sizes


@dataclass(frozen=True)
class ShownClaim:
    """A claim or diagram, with its evidence and the comment above it."""

    check: Check
    statement: str
    comment: str
    lines: tuple[str, ...]
    assumptions: list[tuple[str, str]]


@dataclass(frozen=True)
class OwnFile:
    """`neighbours` has the pairs that the drawings put next to an own oracle, or in one box."""

    universe: Universe
    own: tuple[str, ...]
    drawings: list[Drawing]
    neighbours: list[Pair]
    undecided: list[Pair]
    claims: list[ShownClaim]


@dataclass(frozen=True)
class Results:
    """The attacks with results on one data set."""

    dataset: str
    table: Table
    settings: list[tuple[Ranking, list[Drawing]]]


def checked(prover: Prover, text: str = "") -> list[ShownClaim]:
    """The claims of the prover's spec. Comments are taken from the file's `text`."""
    found = []
    lines = text.splitlines()
    for claim in prover.spec.claims:
        check = prover.check(claim, Reading.KNOWLEDGE)
        single = isinstance(claim, Claim)
        evidence = tuple(check_lines(prover.spec, check, evidence=single))
        assumed = cited(a for each in check.decisions for a in each.verdict.scope.assumptions)
        comment = _comment(lines, claim.span.line)
        found.append(ShownClaim(check, _statement(claim), comment, evidence, assumed))
    return found


def _statement(claim: Claim | Diagram) -> str:
    if isinstance(claim, Diagram):
        return f"diagram of {len(claim.nodes)} oracles"
    return claim.statement


def _comment(lines: Sequence[str], line: int) -> str:
    """The comment that opens the paragraph, if the claim at this line is its first."""
    comment: list[str] = []
    for text in reversed(lines[: line - 1]):
        if not text.strip() or text.startswith(("claim", "diagram")):
            break
        if text.startswith("#"):
            comment.insert(0, text.removeprefix("#").strip())
    return " ".join(comment)


def figure(diagram: Diagram) -> Drawing:
    """As the claim draws it."""
    return drawing({i: (Button(n.text),) for i, n in enumerate(diagram.nodes)}, diagram.edges)


def oracles_of(spec: Spec) -> list[Side]:
    return [Side(name, oracle.shape) for name, oracle in spec.oracles.items()]


def universe(
    title: str,
    prover: Prover,
    sides: Iterable[Side],
    pairs: Iterable[Pair],
    progress: Progress | None,
) -> Universe:
    named = {side.text: side for side in sides}
    return Universe(title, prover, named, order_of(prover, named.values(), progress), list(pairs))


def adds_nothing_to(bundled: Spec, spec: Spec) -> bool:
    """Whether the spec has the bundled oracles, and says no more of them than the libraries do."""
    oracles = all(spec.oracles.get(name) == each for name, each in bundled.oracles.items())
    return oracles and spec.assumptions == bundled.assumptions


def own_file(title: str, prover: Prover, home: Universe, progress: Progress | None) -> OwnFile:
    """The file's own oracles among their neighbours. They can be set against all that it knows.

    As in `ieo place`, pairs of bundled oracles are decided only where the diagram needs them.
    """
    spec = prover.spec
    own = tuple(name for name, oracle in spec.oracles.items() if oracle.span.file == spec.file)
    common = shared(spec, home.sides.values())
    sides = {side.text: side for side in [*oracles_of(spec), *common]}
    new = [name for name, side in sides.items() if name in own or side not in common]
    discovery = Discovery(prover, [side.shape for side in sides.values()], progress)
    home.order.teach(discovery)

    def among(names: Container[str]) -> int:
        return bitset(i for i, name in enumerate(sides) if name in names)

    settle_around(discovery, among(new), among(sides))
    neighbours = _neighbours(Order([*sides.values()], discovery), own, list(spec.oracles))
    shown = dict.fromkeys([*own, *(other for _, other in neighbours)])
    discovery.settle(among(shown), among(shown))
    order = Order([*sides.values()], discovery)
    against = [(a, b) for b in sides for a in new if a != b]
    undecided = [
        (a, b)
        for a, b in against
        if a in own and b in spec.oracles and None in (order.below(a, b), order.below(b, a))
    ]
    stacks = ([name for name in names if name in shown] for names in order.classes)
    # One sentence for each neighbouring box: those on the box itself say the rest.
    neighbours = [
        (a, b) for a, b in neighbours if order.equivalent(b)[0] in (b, *order.equivalent(a))
    ]
    neighbours += [(stack[0], name) for stack in stacks for name in stack[1:]]
    pairs = [*neighbours, *permutations(shown, 2), *against]
    featured = list(dict.fromkeys(each for pair in pairs for each in (pair, pair[::-1])))
    neighbours = _once(neighbours)
    found = Universe(title, prover, sides, order, featured, partial=True)
    found = replace(found, larger=dict(islice(_at_larger_sizes(found, neighbours), _MOST_RESIZED)))
    drawings = hasse(order, {name: Button(name, own=name in own) for name in shown})
    return OwnFile(found, own, drawings, neighbours, _once(undecided), checked(prover))


def _at_larger_sizes(universe: Universe, pairs: Iterable[Pair]) -> Iterator[tuple[Pair, str]]:
    """What `ieo compare` says of larger sizes, for the pairs whose proofs rest on a size."""
    prover, order, sides = universe.prover, universe.order, universe.sides
    for pair in pairs:
        proofs = (d for p in (pair, pair[::-1]) if order.below(*p) for d in grounds(universe, p))
        if sizes_behind(prover.spec, (decision.verdict for decision in proofs)):
            comparison = prover.compare(sides[pair[0]], sides[pair[1]])
            comparison = replace(comparison, larger=at_larger_sizes(prover, comparison))
            yield pair, " ".join(line.strip() for line in larger_lines(comparison))


def _once(pairs: Iterable[Pair]) -> list[Pair]:
    """Without those that come again the other way round."""
    found: dict[frozenset[str], Pair] = {}
    for pair in pairs:
        found.setdefault(frozenset(pair), pair)
    return list(found.values())


def shared(spec: Spec, sides: Iterable[Side]) -> list[Side]:
    """Those of another spec's expressions that mean the same in this one."""
    found = []
    for side in sides:
        with contextlib.suppress(InputError):
            if parse_side(spec, side.text)[0].shape is side.shape:
                found.append(side)
    return found


def _neighbours(order: Order, own: Sequence[str], names: Sequence[str]) -> list[Pair]:
    """Each own oracle with those of the named ones that are equivalent, just below or above."""

    def under(low: str, high: str) -> bool:
        return bool(order.below(low, high)) and not order.below(high, low)

    found = []
    for name in own:
        lower = [other for other in names if under(other, name)]
        higher = [other for other in names if under(name, other)]
        near = [other for other in order.equivalent(name) if other != name and other in names]
        near += (b for b in higher if not any(under(a, b) for a in higher))
        near += (a for a in lower if not any(under(a, b) for b in lower))
        found += [(name, other) for other in near]
    return found


def attack_diagram(survey: Survey, order: Order) -> list[Drawing]:
    return _placed(order, ((a.threat_model, a.name, "") for a in survey.attacks))


def results(survey: Survey, order: Order) -> list[Results]:
    return [
        Results(
            dataset,
            results_table(survey, dataset, survey.attacks),
            [
                (standing, _scored(survey, order, standing.setting))
                for standing in standings(survey, dataset, order.below)
            ],
        )
        for dataset in survey.datasets
    ]


def _scored(survey: Survey, order: Order, setting: Testbed) -> list[Drawing]:
    rows = [
        (
            row.attack.threat_model,
            row.attack.name,
            f"ESR {rounded(row.mean('esr'), 1)}%"
            if row.mean("score") is None
            else score_cell(row.mean("score"), row.borrowed),
        )
        for row in summaries(survey)
        if row.setting == setting
    ]
    return _placed(order, rows)


def _placed(order: Order, rows: Iterable[tuple[Side, str, str]]) -> list[Drawing]:
    notes: dict[str, list[tuple[str, str]]] = {}
    for side, attack, score in rows:
        notes.setdefault(side.text, []).append((attack, score))
    buttons: Mapping[str, Button] = {n: Button(n, tuple(lines)) for n, lines in notes.items()}
    return hasse(order, buttons)
