"""The search for refutations: worlds that High cannot tell apart and Low can."""
