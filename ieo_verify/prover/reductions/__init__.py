"""The search for witnesses: reductions that answer for Low from High's answers."""
