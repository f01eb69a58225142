"""Showing a crawled or kept page within the console."""
