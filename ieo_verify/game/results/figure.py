"""Figure 6: the relative performance score over both success rates."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ...core.errors import InputError
from ...core.files import write_whole
from .result import Figures

_MARKERS = "osD^v"


def picture_format(path: str | os.PathLike[str]) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("svg", "png", "pdf"):
        raise InputError(f"{path}: a plot's name must end in .svg, .png or .pdf")
    return kind


def score_figure(games: Sequence[tuple[str, Figures]] = ()) -> Figure:
    """The score as contours, with each named game at its two rates and their intervals."""
    figure = Figure(figsize=(6.4, 5.4 + 0.14 * len(games)), layout="constrained")
    axes = figure.add_subplot(aspect="equal")
    benign, attacked = np.meshgrid(np.linspace(0, 1, 201), np.linspace(0, 1, 201))
    score = attacked**2 - benign**2
    filled = axes.contourf(benign, attacked, score, np.linspace(-1, 1, 21), cmap="RdBu_r")
    figure.colorbar(filled, label="score = ESR² − (benign ESR)²", ticks=np.linspace(-1, 1, 5))
    axes.plot([0, 1], [0, 1], color="0.35", linewidth=0.8, linestyle="--")
    axes.set(xlabel="benign ESR", ylabel="ESR", xlim=(0, 1), ylim=(0, 1))
    axes.set_title("Relative performance score", pad=12)
    marks = []
    for n, (_, figures) in enumerate(games):
        x, y = figures.benign_esr, figures.esr
        for xs, ys in (([x.low, x.high], [y.value] * 2), ([x.value] * 2, [y.low, y.high])):
            axes.plot(xs, ys, color="0.15", linewidth=0.7)
        marks += axes.plot(
            x.value,
            y.value,
            _MARKERS[n % len(_MARKERS)],
            markerfacecolor=("white", "gold")[n // len(_MARKERS) % 2],
            markeredgecolor="black",
            clip_on=False,
            zorder=5,
        )
    if games:
        names = [f"{name}: {figures.score.value:.3f}" for name, figures in games]
        columns = 1 if len(games) == 1 else 2
        legend = figure.legend(marks, names, loc="outside lower center", ncols=columns)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def plot_scores(path: str | os.PathLike[str], games: Sequence[tuple[str, Figures]] = ()) -> None:
    kind, drawn = picture_format(path), io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with matplotlib.rc_context({"svg.hashsalt": "ieo", "text.usetex": False}):
        score_figure(games).savefig(drawn, format=kind, dpi=150, metadata=undated)
    write_whole(path, drawn.getvalue())
