"""Finding the items of a source that has no rules: in a feed, a sitemap or a list page."""
