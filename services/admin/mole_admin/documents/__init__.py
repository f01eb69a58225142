"""Searching, exporting and deleting documents."""
