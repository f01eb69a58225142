"""Finding the items of a source that has no rules and is not a feed."""
