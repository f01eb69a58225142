"""Finding a site's feed from one of its pages."""

import re
from collections.abc import Iterator

from turbohtml import Document

from mole_processor.normalizing.page_context import PageContext

_FEED_TYPE = re.compile(
    r"\s*(?:application|text)/(?:x[.-])?(?:(?:rss|atom|rdf)\+xml|feed\+json)", re.IGNORECASE
)
_GENERAL_TYPE = re.compile(r"\s*(?:application|text)/(?:xml|json)\b", re.IGNORECASE)
_NAMED_A_FEED = re.compile(r"\b(?:rss|atom|feed)", re.IGNORECASE)
_OF_COMMENTS = re.compile(r"\bcomments?(?:[ /-](?:feed|rss|atom|default)|\.xml| on\b)", re.IGNORECASE)


def find_feed(tree: Document, context: PageContext, page: str) -> str | None:
    """The page's own feed, such as a category's, or else the first that it names."""
    feeds, below = list(_feeds(tree, context)), page.rstrip("/") + "/"
    return next((feed for feed in feeds if feed.startswith(below)), feeds[0] if feeds else None)


def _feeds(tree: Document, context: PageContext) -> Iterator[str]:
    for link in tree.select("link[href]:is([rel~=alternate i], [rel~=feed i])"):
        media_type = link.attr("type") or ""
        names = f"{link.attr('title') or ''} {link.attr('href')}"
        is_feed = _FEED_TYPE.match(media_type) or (
            _GENERAL_TYPE.match(media_type) and _NAMED_A_FEED.search(names) and "oembed" not in names.lower()
        )
        if is_feed and not _OF_COMMENTS.search(names) and (url := context.url(link.attr("href"))):
            yield url
