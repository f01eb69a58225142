"""What a page says that it is, in its metadata and its URL. Many say nothing, and some are wrong."""

import re
from enum import Enum, auto

from turbohtml import Document

from mole_processor.article.metadata import Metadata


class PageType(Enum):
    ARTICLE = auto()
    THREAD = auto()
    PRODUCT = auto()
    LISTING = auto()
    UNKNOWN = auto()


_THREAD = re.compile(r"DiscussionForumPosting|QAPage")
_ARTICLE = re.compile(r"Article|BlogPosting|Report|Recipe")
_LISTING = re.compile(r"CollectionPage|SearchResultsPage|product[.:]group")
_PRODUCT = re.compile(r"\bProduct(?:Group)?\b|^product\b")
_THREAD_URL = re.compile(
    r"(?:\b|_)(?:forums?|foro|bbs|boards|(?:show|view)(?:thread|topic))\b|/threads?[/-]|/t(?:opic)?/(?:[^/]+/)?\d"
)


def declared_type(tree: Document, metadata: Metadata, url: str) -> PageType:
    types = " ".join((*metadata.tags("og:type")[:1], *metadata.types))
    if _THREAD.search(types):
        return PageType.THREAD
    if _LISTING.search(types):
        return PageType.LISTING
    if _ARTICLE.search(types):
        return PageType.ARTICLE
    items = [item.attr("itemtype") or "" for item in tree.select("[itemtype]")]
    # A newspaper may have a section that is called a forum.
    is_at_a_forum = _THREAD_URL.search(url) and not metadata.tags("article:published_time")
    if is_at_a_forum or _THREAD.search(" ".join(items)):
        return PageType.THREAD
    if _PRODUCT.search(types) or sum(item.endswith("/Product") for item in items) == 1:
        return PageType.PRODUCT
    return PageType.ARTICLE if types.startswith("article") else PageType.UNKNOWN
