"""Machine-checked domination between information extraction oracles."""
