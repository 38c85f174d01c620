"""The evidence about random answers, as text and as JSON."""
