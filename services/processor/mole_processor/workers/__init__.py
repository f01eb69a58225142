"""The child processes that read pages, and their limits."""
