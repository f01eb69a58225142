"""From the links and items that a page offers to tasks: one item, one task."""
