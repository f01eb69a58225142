"""Queueing pages, and explaining what became of them."""
