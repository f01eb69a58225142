"""Keeping credentials out of URLs, pages and all that is stored."""
