"""The survey as text, JSON and exported tables."""
