"""Refutations, rebuilt as two real worlds."""
