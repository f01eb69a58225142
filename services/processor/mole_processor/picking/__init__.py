"""Writing the rule for a part of a page that a person has pointed at."""
