"""Repairing a source's rules: gathering what `repair/` needs, and applying what it finds."""
