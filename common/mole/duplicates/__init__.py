"""Near-duplicates: `keys` finds the candidates, and `comparison` decides."""
