"""From `.ieo` text to a typed spec, and back.

In reading order: `sources` and `text` get the characters, `parsing` makes `syntax` trees,
`loading` runs their declarations through `terms`, `shapes` and `claims`, and `conditions` says
what is left for the prover to show. `printing` goes the other way.
"""

from .loading import load, parse, parse_side
from .printing import show, show_shape
from .reading.sources import Sources

__all__ = ["Sources", "load", "parse", "parse_side", "show", "show_shape"]
