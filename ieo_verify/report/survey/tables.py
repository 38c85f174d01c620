"""The survey's tables as plain cells, for the terminal, the page and the exports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...survey.matches import Match
from ...survey.records import Attack, Category, Figure, Survey
from ...survey.summaries import Summary, summaries

NO_KNOWLEDGE = "∅"
NOT_AVAILABLE = "N/A"
BORROWED = "* uses a benign rate that is borrowed from another experiment."
_PAPER_TABLES = {"ImageNet": "Table 4", "CIFAR-10": "Table 10"}


@dataclass(frozen=True)
class Table:
    """The last `numbers` columns hold numbers."""

    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    numbers: int = 0

    @property
    def note(self) -> str:
        cells = (cell for row in self.rows for cell in row[len(row) - self.numbers :])
        return BORROWED if any(cell.endswith("*") for cell in cells) else ""


def rounded(value: Fraction | None, digits: int) -> str:
    """Halves go away from zero, as in the paper."""
    if value is None:
        return NOT_AVAILABLE
    units = int(abs(value) * 10**digits + Fraction(1, 2))
    whole, rest = divmod(units, 10**digits)
    return ("-" if value < 0 and units else "") + f"{whole}" + (f".{rest:0{digits}}" * (digits > 0))


def score_cell(score: Fraction | None, borrowed: bool) -> str:
    return rounded(score, 3) + "*" * borrowed


def knowledge_table(attacks: Sequence[Attack], short: bool = False) -> Table:
    """As Tables 2, 3 and 15. A `short` table has oracles in place of the paper's words."""
    categories = _categories(attacks)
    header = ("Attack", *(category.title() for category in categories), "Goal", "Metric")
    rows = (
        (attack.name, *_knowledge(attack, categories, short), attack.goal, attack.metric or "None")
        for attack in attacks
    )
    return Table("Adversary knowledge", header, tuple(rows))


def results_table(
    survey: Survey, dataset: str, attacks: Sequence[Attack], short: bool = False
) -> Table:
    """As Tables 4 and 10: the mean ESR and score of those attacks that have results."""
    found = {(s.attack, s.setting): s for s in summaries(survey) if s.setting.dataset == dataset}
    measured = {attack for attack, _ in found}
    attacks = [attack for attack in attacks if attack in measured]
    settings = sorted(
        {setting for attack, setting in found if attack in attacks},
        key=lambda setting: (setting.targeted, setting.defended),
    )
    categories = _categories(attacks)
    header = ["Attack", *(category.title() for category in categories)]
    for setting in settings:
        name = ("Def." if setting.defended else "Und.") + " targeted" * setting.targeted
        header += [f"{name} ESR (%)", f"{name} score"]
    rows = [
        (
            attack.name,
            *_knowledge(attack, categories, short),
            *(cell for setting in settings for cell in _means(found.get((attack, setting)))),
        )
        for attack in attacks
    ]
    models = list(dict.fromkeys(row[1] for row in rows))
    rows.sort(key=lambda row: models.index(row[1]))
    caption = f"{dataset}: mean results on undefended (Und.) and defended (Def.) targets"
    if dataset in _PAPER_TABLES:
        caption += f", after {_PAPER_TABLES[dataset]}"
    return Table(caption, tuple(header), tuple(rows), 2 * len(settings))


def figures_table(caption: str, figures: Sequence[Figure]) -> Table:
    rows = (
        (
            figure.source,
            figure.subject,
            figure.quantity + " (cut off)" * figure.truncated,
            figure.printed,
            rounded(figure.recomputed, figure.digits + figure.truncated),
        )
        for figure in figures
    )
    return Table(caption, ("Where", "What", "Figure", "Printed", "Recomputed"), tuple(rows), 2)


def match_table(match: Match) -> Table:
    names = (match.first.name, match.second.name)
    header = ("Target", *(f"{name} {column}" for name in names for column in ("ESR (%)", "score")))
    rows = [
        (
            pair[0].target,
            *(cell for r in pair for cell in (rounded(r.esr, 2), score_cell(r.score, r.borrowed))),
        )
        for pair in match.pairs
    ]
    if len(rows) > 1:
        esr, score = (match.means(measure) or (None, None) for measure in ("esr", "score"))
        means = ["Mean"]
        for i in (0, 1):
            borrowed = score[i] is not None and any(pair[i].borrowed for pair in match.pairs)
            means += [rounded(esr[i], 2), score_cell(score[i], borrowed)]
        rows.append(tuple(means))
    return Table(f"Shared targets: {match.setting}", header, tuple(rows), 4)


def _categories(attacks: Sequence[Attack]) -> list[Category]:
    """Like the paper, leave the defense column out where no attack has anything in it."""
    used = {grant.category for attack in attacks for grant in attack.grants}
    used |= {Category.MODEL, Category.DATA, Category.TRAIN}
    return [category for category in Category if category in used]


def _knowledge(attack: Attack, categories: Sequence[Category], short: bool) -> list[str]:
    return [
        " & ".join(g.side.text if short else g.words for g in attack.within(category))
        or NO_KNOWLEDGE
        for category in categories
    ]


def _means(summary: Summary | None) -> tuple[str, str]:
    if summary is None:
        return NOT_AVAILABLE, NOT_AVAILABLE
    return rounded(summary.mean("esr"), 2), score_cell(summary.mean("score"), summary.borrowed)
