"""Terms, shapes, specs and evidence: immutable values that every other part shares."""
