"""Finding a site's feed from one of its pages."""

from selectolax.lexbor import LexborHTMLParser

from mole_processor.context import Context

_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml")


def discover_feed(tree: LexborHTMLParser, context: Context) -> str | None:
    """The first feed that the page names. Feeds of comments come later, by convention."""
    for link in tree.css("link[rel~=alternate i][href][type]"):
        is_feed = (link.attributes["type"] or "").lower().startswith(_TYPES)
        if is_feed and (url := context.url(link.attributes["href"])):
            return url
    return None
