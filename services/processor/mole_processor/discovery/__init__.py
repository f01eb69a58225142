"""Finding the items of a source that has no rules: feed links, sitemaps and the links on a hub page."""
