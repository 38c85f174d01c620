"""Separations as stand-alone pytest files."""
