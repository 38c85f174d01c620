"""What a game came to, with its statistics, warnings and stored form."""
