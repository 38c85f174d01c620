"""The bundled `.ieo` libraries."""
