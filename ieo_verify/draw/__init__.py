"""Hasse diagrams as pictures."""
