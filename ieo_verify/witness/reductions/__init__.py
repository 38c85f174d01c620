"""Live oracles, and witnesses run on them."""
