"""One page to explore it all, with nothing to fetch."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from importlib.resources import as_file, files
from itertools import permutations
from pathlib import PurePath

import jinja2
from markupsafe import Markup

from ..core.demands import Status, overall
from ..core.shapes import parts
from ..core.spec import Diagram, Side
from ..language import load
from ..order.discovery import Progress
from ..prover import Prover
from ..report.survey.tables import figures_table, knowledge_table
from ..report.survey.text import CAUTION, standing_lists, tally
from ..survey.records import CREDIT, Survey
from . import sections
from .evidence import page_data
from .layout import Button, hasse
from .pairs import Pair


@dataclass(frozen=True)
class Page:
    """`status` is that of all the claims on it."""

    html: str
    status: Status


def page(
    bundled: Prover,
    own: Sequence[Prover],
    survey: Survey,
    surveyor: Prover,
    overrides: Mapping[str, int | Fraction],
    timeout: float,
    progress: Progress | None = None,
) -> Page:
    """There is a prover for the bundled libraries and for each of the user's files.

    `surveyor` has the spec of the survey's threat models, and may be `bundled` itself.
    """
    figures, findings = (_library(name, overrides, timeout) for name in ("figures", "findings"))
    diagrams = [each.check.claim for each in figures if isinstance(each.check.claim, Diagram)]
    threat_models = [attack.threat_model for attack in survey.attacks]
    catalog = sections.oracles_of(bundled.spec)
    nodes = [node for diagram in diagrams for node in diagram.nodes]
    # Counting queries against every oracle of the catalog would take minutes.
    unlimited = [side for side in threat_models if len(parts(side.shape)) == 1]
    sides = [*catalog, *nodes, *sections.shared(bundled.spec, unlimited)]
    featured = _pairs([diagram.nodes for diagram in diagrams])
    # One prover for both spares a user's file most of its search.
    alike = (prover for prover in own if sections.adds_nothing_to(bundled.spec, prover.spec))
    home = sections.universe(
        "the bundled libraries", next(alike, bundled), sides, featured, progress
    )
    # Of the many incomparable pairs, only those from which the rest follow get their own evidence.
    chained = (pair for pair in _pairs([catalog]) if home.order.below(*pair))
    home = replace(home, featured=[*featured, *(p for pair in chained for p in (pair, pair[::-1]))])
    names = [PurePath(prover.spec.file).name for prover in own]
    titles = (name + f" ({i + 1})" * (names.count(name) > 1) for i, name in enumerate(names))
    own_files = [sections.own_file(next(titles), prover, home, progress) for prover in own]
    grants = [grant.side for attack in survey.attacks for grant in attack.grants]
    surveyed = sections.universe(
        "the survey",
        surveyor,
        [*threat_models, *grants, *sections.shared(surveyor.spec, nodes)],
        _pairs([threat_models]),
        progress,
    )
    universes = [home, *(file.universe for file in own_files), surveyed]
    html = _template().render(
        data=page_data(universes, survey, progress),
        own_files=own_files,
        figures=list(zip(figures, map(sections.figure, diagrams), strict=True)),
        catalog=hasse(home.order, {side.text: Button(side.text) for side in catalog}),
        oracles=bundled.spec.oracles.values(),
        constants=bundled.spec.constants,
        survey=survey,
        survey_universe=len(universes) - 1,
        attack_diagram=sections.attack_diagram(survey, surveyed.order),
        results=sections.results(survey, surveyed.order),
        knowledge=knowledge_table(survey.attacks),
        corrections=figures_table(tally(survey), (*survey.discrepancies, *survey.unchecked)),
        standing_lists=standing_lists,
        findings=findings,
        caution=CAUTION,
        credit=CREDIT,
    )
    claims = [*figures, *findings, *(claim for file in own_files for claim in file.claims)]
    return Page(html, overall(claim.check.status for claim in claims))


def _pairs(groups: Sequence[Sequence[Side]]) -> list[Pair]:
    """The ordered pairs within each group."""
    names = (dict.fromkeys(side.text for side in group) for group in groups)
    return [pair for group in names for pair in permutations(group, 2)]


def _library(
    name: str, overrides: Mapping[str, int | Fraction], timeout: float
) -> list[sections.ShownClaim]:
    with as_file(files("ieo_verify.library") / f"{name}.ieo") as path:
        prover = Prover(load(path, overrides), timeout=timeout)
        return sections.checked(prover, path.read_text(encoding="utf-8"))


def _prose(text: str) -> Markup:
    """The text, with what stands between backticks set as code."""
    pieces = re.split(r"`([^`]+)`", text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(p) if i % 2 else p for i, p in enumerate(pieces))


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("page.html")
