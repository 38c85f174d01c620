"""A picture as a Mermaid flowchart, which GitHub draws inside Markdown."""

from __future__ import annotations

import re

from .graphviz import ACCENT, TINT
from .picture import Picture

# Labels are read as HTML and as Markdown, where `_` is plain only inside a word, and where a
# line that starts with a sign or with `1.` is an item of a list.
_SPECIAL = re.compile(r"[^\w '=,().+-]|(?<![^\W_])_|_(?![^\W_])|^[-+\d]")
_NAMED = {"&": "amp", '"': "quot", "<": "lt", ">": "gt"}


def mermaid(picture: Picture) -> str:
    lines = [
        f'n{i}("{"<br>".join(map(_escaped, node.lines))}")' for i, node in enumerate(picture.nodes)
    ]
    lines += [f"n{low} --- n{high}" for low, high in picture.edges]
    lines += [
        f"n{low} {'<' if both else ''}-.->|undecided| n{high}" for low, high, both in picture.doubts
    ]
    lines += [
        f"style n{i} fill:{TINT},stroke:{ACCENT},stroke-width:2px,color:#000"
        for i, node in enumerate(picture.nodes)
        if node.highlighted
    ]
    return "flowchart BT\n" + "".join(f"  {line}\n" for line in lines)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"#{_NAMED.get(match[0], ord(match[0]))};", text)
