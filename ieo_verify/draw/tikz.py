"""A picture as TikZ, at the places that Graphviz chose."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from .graphviz import ACCENT, DOUBT, INK, TINT, rendered
from .latex import latex
from .picture import Node, Picture

_LARGEST = 8000  # points; TeX has no length over 16383

# LaTeX undefines \@nodocument at \begin{document}, so one file serves both uses.
_OPENING = r"""% Compile this file with pdflatex, or \input it in a document that loads tikz.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\ieoshow#1{#1}%
\else
  \documentclass{article}
  \usepackage{tikz}
  \begin{document}
  \def\ieoshow#1{\setbox0\hbox{#1}%
    \pdfpagewidth=\dimexpr\wd0+8pt\relax \pdfpageheight=\dimexpr\ht0+\dp0+8pt\relax
    \hoffset=\dimexpr4pt-1in\relax \voffset=\hoffset \shipout\box0 \end{document}}
\fi
"""


def tikz(picture: Picture) -> str:
    spaced = replace(picture, nodes=tuple(map(_as_wide_as_in_tex, picture.nodes)))
    layout = json.loads(rendered(spaced, "json0"))
    _, _, width, height = map(float, layout["bb"].split(","))
    scale = min(1, _LARGEST / max(width, height, 1))
    colours = {"ink": INK, "accent": ACCENT, "tint": TINT, "doubt": DOUBT}
    lines = [
        r"\ieoshow{\begin{tikzpicture}[x=1bp, y=1bp,",
        r"    oracle/.style={draw=ieoink, fill=white, rounded corners, align=center,",
        r"      inner sep=3bp, font=\normalsize},",
        r"    new/.style={draw=ieoaccent, fill=ieotint, very thick},",
        r"    covers/.style={draw=ieoink}, undecided/.style={draw=ieodoubt, dashed, >=stealth}]",
        *(
            rf"  \definecolor{{ieo{name}}}{{HTML}}{{{c[1:].upper()}}}"
            for name, c in colours.items()
        ),
    ]
    lines += [_line(edge, scale) for edge in layout.get("edges", ())]
    boxes = {box["name"]: box for box in layout.get("objects", ())}
    lines += [_box(node, boxes[f"n{i}"], scale) for i, node in enumerate(picture.nodes)]
    if picture.legend:
        at = _point(layout["lp"], scale)
        lines.append(rf"  \node[font=\footnotesize] at {at} {{{picture.legend}}};")
    return _OPENING + "\n".join(lines) + "\n\\end{tikzpicture}}%\n"


def _as_wide_as_in_tex(node: Node) -> Node:
    """Make room for the letters that are spelt out as code points."""
    lines = (line + "0" * 7 * latex(line).count("<U+") for line in node.lines)
    return replace(node, lines=tuple(lines))


def _box(node: Node, box: dict[str, Any], scale: float) -> str:
    width, height = (72 * float(box[side]) for side in ("width", "height"))
    options = ["oracle", *["new"] * node.highlighted]
    options += [f"minimum width={width:.1f}bp", f"minimum height={height:.1f}bp"]
    if scale < 1:
        options.append(f"scale={scale:.4f}")
    label = r"\\".join(map(latex, node.lines))
    return rf"  \node[{', '.join(options)}] at {_point(box['pos'], scale)} {{{label}}};"


def _line(edge: dict[str, Any], scale: float) -> str:
    """Graphviz gives a chain of Bézier curves, after the tips of the arrows as `s,` and `e,`."""
    words = edge["pos"].split()
    tips = {word[0]: _point(word[2:], scale) for word in words if word[0] in "se"}
    path, *rest = (_point(word, scale) for word in words if word[0] not in "se")
    for i in range(0, len(rest), 3):
        path += f" .. controls {rest[i]} and {rest[i + 1]} .. {rest[i + 2]}"
    path = " -- ".join(filter(None, (tips.get("s"), path, tips.get("e"))))
    style = f"undecided, {'<' * ('s' in tips)}->" if tips else "covers"
    return rf"  \draw[{style}] {path};"


def _point(text: str, scale: float) -> str:
    x, y = (float(number) * scale for number in text.split(","))
    return f"({x:.1f},{y:.1f})"
