"""The survey as text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ...core.demands import Comparison
from ...core.evidence import Unknown
from ...survey.fairness import Extra, Fairness
from ...survey.knowledge import in_order
from ...survey.matches import Match
from ...survey.records import CREDIT, Attack, Category, Survey
from ...survey.standings import Ranking, Unbeaten
from ..layout import WIDTH, columns
from ..verdicts.scopes import joint_scope, scope_text
from .tables import Table, figures_table, knowledge_table, match_table, results_table, rounded

CAUTION = (
    "More knowledge does not make a given attack stronger: these figures describe particular "
    "attacks, not their threat models."
)
_UNOPPOSED = "no attack that knows as little was run on its targets"
_CAVEATS = {
    "norm": "different norms",
    "eps": "different budgets",
    "goal": "different goals",
    "borrowed-benign": "borrowed benign rate",
    "missing-benign": "no benign rate",
    "different-benign": "different benign rates",
}


def survey_text(survey: Survey, attacks: Sequence[Attack], width: int | None) -> str:
    """With fewer than all `attacks`, their rows alone. `width` is the terminal's, if any."""
    blocks = _attack_tables(survey, attacks, width, knowledge=True)
    if len(attacks) == len(survey.attacks):
        counts = f"{len(survey.attacks)} attack variants and {len(survey.results)} measurements."
        blocks = [counts, *blocks, *_corrections(survey)]
    return "\n\n".join([*blocks, _wrapped(f"The survey is from {CREDIT}.")])


def _attack_tables(
    survey: Survey, attacks: Sequence[Attack], width: int | None, knowledge: bool
) -> list[str]:
    """In the paper's words if they fit the width, or else in oracles with a key."""

    def blocks(short: bool) -> list[str]:
        tables = [knowledge_table(attacks, short)] * knowledge
        tables += [results_table(survey, dataset, attacks, short) for dataset in survey.datasets]
        return [_table(table) for table in tables if table.rows]

    wide = blocks(short=False)
    if width is None or all(len(line) <= width for block in wide for line in block.split("\n")):
        return wide
    grants = [g for attack in attacks for g in attack.grants if g.words != g.side.text]
    key = dict.fromkeys(f"{grant.side.text} = {grant.words}" for grant in in_order(grants))
    return [*blocks(short=True), _wrapped("; ".join(key) + ".")]


def tally(survey: Survey) -> str:
    differing, unchecked = len(survey.discrepancies), len(survey.unchecked)
    agreeing = len(survey.figures) - differing - unchecked
    return (
        f"Of {len(survey.figures)} printed figures, {agreeing} match when recomputed, "
        f"{differing} differ and {unchecked} cannot be checked"
    )


def _corrections(survey: Survey) -> Iterator[str]:
    yield _table(figures_table(tally(survey), (*survey.discrepancies, *survey.unchecked)))
    conflicts = (_wrapped(f"{each.attack}: {each.text}", "  ") for each in survey.conflicts)
    yield "\n".join(["Where the paper disagrees with itself", *conflicts])


def fairness_text(fairness: Fairness, comparison: Comparison) -> str:
    """`comparison` is of the threat models, with the first as the lower side."""
    lines = [_wrapped(f"{comparison.relation}: {fairness_answer(fairness)}")]
    for verdict in (comparison.forward, comparison.backward):
        if isinstance(verdict, Unknown):
            lines.append(_wrapped(f"{verdict.reason}: {verdict.hint}", "  "))
    scope = joint_scope([comparison.forward.scope, comparison.backward.scope])
    lines.append(_wrapped(f"scope: {scope_text(scope)}", "  "))
    blocks = ["\n".join(lines), *map(_table, fairness_tables(fairness)), *unshared(fairness)]
    if fairness.flags:
        blocks.append("\n".join(["Flags", *(_wrapped(f.message, "  ") for f in fairness.flags)]))
    return "\n\n".join([*blocks, _wrapped(CAUTION)])


def fairness_answer(fairness: Fairness) -> str:
    first, second = fairness.first.name, fairness.second.name
    match fairness.below:
        case True, True:
            caveat = ", but see the flags" if fairness.flags else ""
            return f"{first} and {second} have the same knowledge: a fair baseline{caveat}."
        case True, False:
            return f"{first} knows strictly less than {second}, so they are not on equal terms."
        case False, True:
            return f"{first} knows strictly more than {second}, so they are not on equal terms."
        case False, False:
            return f"{first} and {second} each know something that the other does not."
    return f"the prover could not order the threat models of {first} and {second}."


def fairness_tables(fairness: Fairness) -> list[Table]:
    return [_knowledge(fairness), *map(match_table, fairness.matches)]


def unshared(fairness: Fairness) -> list[str]:
    """A sentence, if the attacks have no results to set side by side."""
    names = f"{fairness.first.name} and {fairness.second.name}"
    return [] if fairness.matches else [f"{names} share no target: no results are compared."]


def _knowledge(fairness: Fairness) -> Table:
    attacks = (fairness.first, fairness.second)
    rows = [
        (
            category.title(),
            *(attack.words(category) or "∅" for attack in attacks),
            "; ".join(
                line
                for attack, extra in zip(attacks, fairness.extra, strict=True)
                for line in _extra(attack, extra, category)
            )
            or "none",
        )
        for category in Category
        if category is not Category.OTHER or any(attack.within(category) for attack in attacks)
    ]
    rows.append(("Oracles", *(attack.threat_model.text for attack in attacks), ""))
    return Table("Knowledge", ("", *(a.name for a in attacks), "Extra knowledge"), tuple(rows))


def _extra(attack: Attack, extra: Extra, category: Category) -> Iterator[str]:
    for grants, mark in ((extra.certain, ""), (extra.undecided, " (undecided)")):
        if words := [grant.words for grant in grants if grant.category is category]:
            yield f"{attack.name}: {' & '.join(words)}{mark}"


def standings_text(survey: Survey, standings: Iterable[Ranking], width: int | None) -> str:
    """The survey has the results on one data set alone."""
    blocks = _attack_tables(survey, survey.attacks, width, knowledge=False)
    for standing in standings:
        lines = [str(standing.setting)]
        for title, entries in standing_lists(standing):
            lines += [f"  {title}", *(_wrapped(entry, "    ") for entry in entries)]
        blocks.append("\n".join(lines))
    return "\n\n".join([*blocks, _wrapped(f"Attacks meet on shared targets only. {CAUTION}")])


def standing_lists(standing: Ranking) -> list[tuple[str, list[str]]]:
    """Titled lists of sentences. The first two are there even when they are empty."""
    unbeaten = [_unbeaten(each) for each in standing.unbeaten]
    lists = [
        ("Not beaten by any attack with as little knowledge", unbeaten or ["none"]),
        ("More knowledge, and a worse result", [*map(_lost, standing.upsets)] or ["none"]),
        ("The same knowledge, and a worse result", [*map(_lost, standing.among_equals)]),
        ("A worse result, with the order undecided", [*map(_lost, standing.undecided)]),
    ]
    return [(title, entries) for title, entries in lists if entries]


def _unbeaten(unbeaten: Unbeaten) -> str:
    attack = unbeaten.summary.attack
    rivals = ", ".join(rival.name for rival in unbeaten.rivals)
    record = f"did at least as well as {rivals}" if rivals else _UNOPPOSED
    return f"{attack.name}, with {attack.threat_model.text}: {record}"


def _lost(match: Match) -> str:
    scored = match.measure == "score"
    better, worse = (rounded(v, 3 if scored else 2) for v in match.means(match.measure) or ())
    where = match.pairs[0][0].target if len(match.pairs) == 1 else f"{len(match.pairs)} targets"
    caveats = ", ".join(dict.fromkeys(_CAVEATS[flag.kind] for flag in match.flags))
    return (
        f"{match.second.name} did worse than {match.first.name} on {where}: "
        f"{'score' if scored else 'ESR'} {worse} against {better}" + f" ({caveats})" * bool(caveats)
    )


def _table(table: Table) -> str:
    rows = [list(row) for row in (table.header, *table.rows)]
    for position in range(len(table.header) - table.numbers, len(table.header)):
        # Keep the digits in line when only some have a mark after them.
        marked = any(row[position].endswith("*") for row in rows)
        cells = [row[position] + " " * (marked and row[position][-1] != "*") for row in rows]
        width = max(map(len, cells))
        for row, cell in zip(rows, cells, strict=True):
            row[position] = cell.rjust(width)
    lines = [*columns(rows), *filter(None, [table.note])]
    return "\n".join([table.caption, *(f"  {line}".rstrip() for line in lines)])


def _wrapped(text: str, margin: str = "") -> str:
    hanging = margin + "  " * bool(margin)
    return textwrap.fill(
        text, WIDTH, initial_indent=margin, subsequent_indent=hanging, break_on_hyphens=False
    )
