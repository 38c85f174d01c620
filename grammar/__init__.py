"""The grammar of the `.ieo` language."""
