"""The HTML page that `ieo report` writes."""
