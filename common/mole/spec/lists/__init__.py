"""Subscription lists: OPML, CSV and plain lists of URLs. Unlike a source file, a list says only a little."""
