"""Working with equations: rewriting, undoing and solving them. All results are proposals."""
