"""Making documents of pages and rows, and writing them to the index."""
