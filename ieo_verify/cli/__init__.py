"""The `ieo` command. `dispatch` is its frame; `options`, `output` and `sweeps` are shared."""

from .dispatch import COMMANDS, main

__all__ = ["COMMANDS", "main"]
