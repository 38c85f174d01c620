"""Machine-checked domination between information extraction oracles."""

__version__ = "0.1.0"
