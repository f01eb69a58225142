"""Repairing a source's rules: gathering what `rule_search/` needs, and applying what it finds."""
