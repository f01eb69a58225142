"""Sources: their model, and reading it from what people write."""
