"""From syntax trees to typed terms, shapes and claims."""
