"""The paper's own survey: the bundled tables, with every printed figure recomputed."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from importlib.resources import files

from ..core.spec import Spec
from .knowledge import read_knowledge, require_paper
from .records import (
    Attack,
    Category,
    Conflict,
    Figure,
    Grant,
    Result,
    Survey,
    Testbed,
    deviation,
    mean,
)

_Row = Mapping[str, str]
_SUMMARY_TABLES = ("4", "10")
_QUANTITIES = {"esr": "ESR", "score": "score", "benign_esr": "benign ESR"}

# Where the prose and a table disagree. No table holds these, so they cannot be computed.
_PROSE = (
    Conflict(
        "PGD (1)",
        "Table 2 grants no defense knowledge and only the loss function. The text below it adds "
        "Full Awareness, and Figure 7 reads the whole training function. The survey follows "
        "Table 2.",
    ),
    Conflict(
        "ACG",
        "Section 6.2.3 says that ACG and A3 share 11 targets. Table 13 lists 12, and its means "
        "are over all 12. The survey follows Table 13.",
    ),
)


def paper_survey(spec: Spec) -> Survey:
    """The survey, with threat models made of this spec's oracles. It must import `paper`."""
    require_paper(spec)
    attacks = tuple(_attack(spec, row) for row in _table("attacks"))
    printings = [(row, _result(row)) for row in _table("results")]
    results = _distinct([result for _, result in printings])
    figures = [
        Figure(_source(row), f"{row['attack']} on {row['target']}", "score", row["score"], r.score)
        for row, r in printings
        if row["score"]
    ]
    for row in _table("summaries"):
        in_table = [result for each, result in printings if each["table"] == row["table"]]
        figures.append(_summary(row, results if row["table"] in _SUMMARY_TABLES else in_table))
    figures.sort(key=lambda figure: (len(figure.source), figure.source))
    return Survey(attacks, results, tuple(figures), (*_conflicts(spec, attacks), *_PROSE))


def _table(name: str) -> list[_Row]:
    text = (files(__package__) / "data" / f"{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def _source(row: _Row) -> str:
    return "Section 6.2.1" if row["table"] == "text" else f"Table {row['table']}"


def _grants(spec: Spec, row: _Row, category: Category) -> tuple[Grant, ...]:
    return read_knowledge(spec, row[category], category) if row.get(category) else ()


def _attack(spec: Spec, row: _Row) -> Attack:
    grants = tuple(grant for category in Category for grant in _grants(spec, row, category))
    metric = "" if row["metric"] == "None" else row["metric"]
    return Attack(row["attack"], grants, row["goal"], metric, _source(row))


def _setting(row: _Row) -> Testbed:
    return Testbed(row["dataset"], row["defended"] == "true")


def _result(row: _Row) -> Result:
    return Result(
        attack=row["attack"],
        setting=_setting(row),
        target=row["target"],
        esr=Fraction(row["esr"]),
        benign_esr=Fraction(row["benign_esr"]) if row["benign_esr"] else None,
        benign_source=row["benign_source"],
        eps=Fraction(row["eps"]) if row["eps"] else None,
        sources=(_source(row),),
    )


def _distinct(printings: Sequence[Result]) -> tuple[Result, ...]:
    """The later printing counts: Table 4 takes LGV (B)'s score from Table 8, not from Table 6."""
    found: dict[tuple[str, Testbed, str, Fraction], Result] = {}
    for result in printings:
        key = (result.attack, result.setting, result.target, result.esr)
        earlier = found[key].sources if key in found else ()
        found[key] = replace(result, sources=earlier + result.sources)
    return tuple(found.values())


def _summary(row: _Row, results: Sequence[Result]) -> Figure:
    by_target: dict[str, Result] = {}
    for result in results:
        if result.setting == _setting(row) and row["attack"] in ("", result.attack):
            by_target.setdefault(result.target, result)
    values = [getattr(result, row["quantity"]) for result in by_target.values()]
    name, statistic = ("mean", mean) if row["statistic"] == "mean" else ("SD of", deviation)
    subject = f"{row['attack'] or 'targets'} on {_setting(row)}"
    quantity = f"{name} {_QUANTITIES[row['quantity']]}"
    return Figure(_source(row), subject, quantity, row["printed"], statistic(values))


def _conflicts(spec: Spec, attacks: Sequence[Attack]) -> Iterator[Conflict]:
    by_name = {attack.name: attack for attack in attacks}
    for row in _table("summary_knowledge"):
        attack = by_name[row["attack"]]
        for category in Category:
            if _grants(spec, row, category) != attack.within(category):
                yield Conflict(
                    attack.name,
                    f'Its {category} knowledge is "{attack.words(category) or "∅"}" in '
                    f'{attack.source} and "{row[category] or "∅"}" in {_source(row)}. '
                    f"The survey follows {attack.source}.",
                )
