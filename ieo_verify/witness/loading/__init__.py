"""A user's classifier and inputs, from the forms in which they are kept."""
