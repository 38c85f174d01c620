"""Hasse diagrams as pictures and tables."""
