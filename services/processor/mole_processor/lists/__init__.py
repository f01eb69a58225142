"""Finding a page's list by its repeated structure, with no rules."""
