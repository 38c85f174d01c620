"""DOT text, and what Graphviz makes of it."""

from __future__ import annotations

import hashlib
import math
import os
import re
import subprocess
import sys

from ..core.errors import Diagnostic, InputError
from .picture import Node, Picture

INK, ACCENT, TINT, DOUBT = "#333333", "#b45309", "#fde9b8", "#777777"

_CROWDED = 400  # lines; from here on the layout gives up polish for speed
_TOO_MANY = 10_000  # boxes and lines
_PIXELS = 8000  # the longest side of a PNG
_DPI = 192

# In a process of its own, a long layout can be interrupted, and the warnings that the font
# libraries print stay out of the user's terminal.
_RENDER = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""


def dot(picture: Picture, settings: str = "") -> str:
    """The picture in DOT. Node i is named `n{i}`; `settings` are further graph attributes."""
    lines = [
        'graph [charset="UTF-8", rankdir=BT, nodesep=0.3, ranksep=0.4, pad=0.1];',
        'node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=12,'
        f' color="{INK}", width=0.5, height=0.32, margin="0.12,0.05"];',
        f'edge [dir=none, color="{INK}"];',
    ]
    if len(picture.edges) + len(picture.undecided) > _CROWDED:
        lines.append("graph [splines=line, nslimit=0.2, nslimit1=1, mclimit=0.1, ranksep=1.2];")
    if picture.legend:
        lines.append(f'graph [label="{picture.legend}", fontname=Helvetica, fontsize=10];')
    if settings:
        lines.append(f"graph [{settings}];")
    lines += [f"n{i} [{_attributes(node)}];" for i, node in enumerate(picture.nodes)]
    lines += [f"n{low} -> n{high};" for low, high in picture.edges]
    lines += [
        f"n{low} -> n{high} [style=dashed, dir={'both' if both else 'forward'}, arrowsize=0.7,"
        f' color="{DOUBT}", constraint=false];'
        for low, high, both in picture.doubts
    ]
    return "digraph hasse {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _attributes(node: Node) -> str:
    label = "\\n".join(map(_escaped, node.lines))
    accent = f', fillcolor="{TINT}", color="{ACCENT}", penwidth=2' if node.highlighted else ""
    return f'label="{label}"{accent}'


def _escaped(text: str) -> str:
    text = "".join(c if c.isprintable() else " " for c in text)
    # Graphviz reads `&amp;` and its like as entities even in a plain label.
    return re.sub(r"&(?=[#\w]*;)", "&amp;", text).replace("\\", "\\\\").replace('"', '\\"')


def rendered(picture: Picture, kind: str) -> bytes:
    """The picture laid out, in one of Graphviz's output formats."""
    size = len(picture.nodes) + len(picture.edges) + len(picture.undecided)
    if size > _TOO_MANY:
        hint = "name fewer oracles, or write .dot or .mmd, which need no layout"
        raise InputError(Diagnostic(f"{size} boxes and lines are too many to lay out", hint=hint))
    inches = math.floor(_PIXELS / _DPI)
    settings = f'dpi={_DPI}, size="{inches},{inches}"' if kind == "png" else ""
    done = subprocess.run(
        [sys.executable, "-P", "-c", _RENDER, kind],
        input=dot(picture, settings).encode(),
        capture_output=True,
        env={"SOURCE_DATE_EPOCH": "0", **os.environ},  # or a PDF holds the time of the run
        check=False,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        hint = "write .dot or .mmd, which need no layout"
        raise InputError(Diagnostic(f"Graphviz failed: {cause or done.returncode}", hint=hint))
    if kind == "svg":  # a viewer would show the nodes' numbers as tooltips
        return re.sub(rb"<title>.*</title>\n", b"", done.stdout)
    if kind == "pdf":  # an older cairo dates it regardless; blanks keep the file's offsets
        return re.sub(rb"/CreationDate \(D:[^)]*\)", lambda date: b" " * len(date[0]), done.stdout)
    return done.stdout


def inline_svg(picture: Picture) -> str:
    """The `<svg>` element alone, with ids that differ from those of other pictures on a page."""
    text = rendered(picture, "svg").decode()
    prefix = hashlib.sha256(text.encode()).hexdigest()[:8]
    return text[text.index("<svg") :].replace('<g id="', f'<g id="hasse-{prefix}-')
