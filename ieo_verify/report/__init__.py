"""Results as text, JSON and HTML. Nothing here decides anything."""
