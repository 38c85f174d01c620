"""All that the page's script shows, as one JSON value. The words are the command line's."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice, permutations, product
from pathlib import PurePath
from typing import Any

from ..core.demands import Decision, sizes_behind
from ..core.evidence import Counterexample, Refuted, Unknown
from ..core.spec import Assumption, Side, Spec
from ..order.discovery import Progress
from ..order.listing import oracles_named
from ..report.survey.tables import Table
from ..report.survey.text import fairness_answer, fairness_tables, unshared
from ..report.verdicts.headlines import headline
from ..report.verdicts.refutations import worlds_parts
from ..report.verdicts.scopes import scope_text
from ..report.verdicts.sizes import sizes_text
from ..report.verdicts.text import evidence_text
from ..survey.fairness import fairness
from ..survey.records import Survey
from .pairs import Universe, evidence

_LETTERS = {True: "p", False: "r", None: "u"}
_FIRST, _SECOND, _SIZES = "\x01", "\x02", "\x03"  # stand for these in a text; page.js fills them in
_MOST_ATTACK_PAIRS = 20_000


class _Pool(dict[Hashable, int]):
    """Stores equal parts once. An entry is a text, or a list of the positions of other entries."""

    def add(self, value: str | Iterable[Any]) -> int:
        entry = value if isinstance(value, str) else tuple(map(self.add, value))
        return self.setdefault(entry, len(self))


def page_data(
    universes: Sequence[Universe], survey: Survey, progress: Progress | None
) -> dict[str, Any]:
    """The last universe is the survey's.

    An oracle has the same `key` in all universes in which its name means the same shape.
    """
    pool, keys = _Pool(), dict[Side, int]()
    return {
        "universes": [_universe(universe, keys, pool, progress) for universe in universes],
        "attacks": [[attack.name, attack.threat_model.text] for attack in survey.attacks],
        "fairness": _fairness(survey, universes[-1], pool),
        "headlines": {
            a[0] + b[0]: [headline(_FIRST, _SECOND, a, b, sizes) for sizes in ("", _SIZES)]
            for a, b in product(("proved", "refuted", "unknown"), repeat=2)
        },
        "pool": list(pool),
    }


def cited(assumptions: Iterable[Assumption]) -> list[tuple[str, str]]:
    """The place by which a scope names each assumption, and its text."""
    places = {(PurePath(a.span.file).name, a.span.line, a.text): None for a in assumptions}
    return [(f"{file}:{line}", text) for file, line, text in places]


def _described(spec: Spec, decision: Decision) -> list[Any]:
    """In the order in which `evidence` of page.js reads it."""
    low, high, verdict = decision.demand.low, decision.demand.high, decision.verdict
    sections: Sequence[Any] = ()
    if isinstance(verdict, Refuted) and isinstance(verdict.counterexample, Counterexample):
        sections, lines = worlds_parts(spec, low, high, verdict.counterexample)
    else:
        lines = evidence_text(spec, low, high, verdict).split("\n")
    if isinstance(verdict, Unknown):
        lines = [f"reason: {verdict.reason}", " ".join(line.strip() for line in lines)]
    scope = verdict.scope
    sizes = [sizes_text({name: size}) for name, size in sizes_behind(spec, [verdict]).items()]
    rests_on = [scope_text(scope), sizes, cited(scope.assumptions)]
    return [low.text, high.text, verdict.verdict, sections, lines, rests_on]


def _universe(
    universe: Universe, keys: dict[Side, int], pool: _Pool, progress: Progress | None
) -> dict[str, Any]:
    order, spec = universe.order, universe.prover.spec
    position = {name: i for i, name in enumerate(order.names)}

    def letter(low: str, high: str) -> str:
        """In upper case if the pair was not asked about, and so may lack evidence."""
        found = _LETTERS[order.below(low, high)]
        return found if low == high or (low, high) in universe.asked else found.upper()

    return {
        "title": universe.title,
        "oracles": [
            {
                "name": name,
                "key": keys.setdefault(universe.sides[name], len(keys)),
                "parts": pool.add(
                    (f"{each.name} = {each.definition}", each.comment)
                    for each in oracles_named(spec, name)
                ),
            }
            for name in order.names
        ],
        "verdicts": ["".join(letter(low, high) for high in order.names) for low in order.names],
        "larger": {f"{position[a]},{position[b]}": s for (a, b), s in universe.larger.items()},
        "evidence": {
            f"{position[low]},{position[high]}": pool.add(_described(spec, d) for d in found)
            for (low, high), found in evidence(universe, progress).items()
        },
    }


def _fairness(survey: Survey, universe: Universe, pool: _Pool) -> dict[str, int]:
    """What `ieo survey --compare` says of each two attacks, starting from the user's own."""

    def below(low: Side, high: Side) -> bool | None:
        return universe.order.below(low.text, high.text)

    def cells(table: Table) -> list[Any]:
        return [table.caption, table.header, table.rows, str(table.numbers), table.note]

    def nameless(value: Any, first: str, second: str) -> Any:
        """Without the names, most pairs come to the same few texts."""
        if isinstance(value, str):
            return value.replace(first, _FIRST).replace(second, _SECOND)
        return [nameless(item, first, second) for item in value]

    found = {}
    numbered = reversed(list(enumerate(survey.attacks)))
    for (i, first), (j, second) in islice(permutations(numbered, 2), _MOST_ATTACK_PAIRS):
        pair = fairness(survey, first, second, below)
        tables, flags = map(cells, fairness_tables(pair)), (flag.message for flag in pair.flags)
        shown = [fairness_answer(pair), tables, unshared(pair), flags]
        found[f"{i},{j}"] = pool.add(nameless(shown, first.name, second.name))
    return found
