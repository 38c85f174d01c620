"""The built-in attacks, and those of other libraries."""
