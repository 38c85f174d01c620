"""From the bytes of a file to syntax trees."""
