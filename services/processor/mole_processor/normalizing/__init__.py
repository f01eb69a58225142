"""Turning what a page has written into absolute URLs, dates in UTC and numbers."""
