"""Evidence on oracles with a history, as text and JSON."""
