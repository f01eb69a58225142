"""When each source is polled, and what its polls teach."""
