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
    MANUAL = auto()
    UNKNOWN = auto()


_THREAD = re.compile(r"DiscussionForumPosting|QAPage")
_NEWS = re.compile(r"NewsArticle|BlogPosting")
_ARTICLE = re.compile(r"Article|BlogPosting|Report|Recipe")
_LISTING = re.compile(r"CollectionPage|SearchResultsPage|product[.:]group")
_PRODUCT = re.compile(r"\bProduct(?:Group)?\b|^product\b")
_PRODUCT_URL = re.compile(r"/product/[^/?]*\d")
_MANUAL_URL = re.compile(r"//(?:docs?|wiki)\.|/(?:docs?|documentation|manual|reference|api)/(?!\d{5})")
_FEWEST_LISTED = 6
_THREAD_URL = re.compile(
    r"(?:\b|_)(?:forums?|foro|bbs|boards|(?:show|view)(?:thread|topic))\b|/threads?[/-]|/t(?:opic)?/(?:[^/]+/)?\d"
    r"|/(?:questions|discussions?)/\d|/comments/\w|//(?:community|discuss(?:ions?)?)\.(?!.*/blog)"
)
# How the common forum programs mark a thread, whatever its URL.
_THREAD_MARKUP = (
    "html[data-template^=thread_view], body.section-viewtopic, body[data-pagecontroller=topic],"
    " body.template-topic, body.bbpress.single-topic, body.pg_viewthread"
)


def declared_type(tree: Document, metadata: Metadata, url: str) -> PageType:
    types = " ".join((*metadata.tags("og:type")[:1], *metadata.types))
    if _THREAD.search(types) and not _NEWS.search(types):  # a story's comments may be marked as posts
        return PageType.THREAD
    if _LISTING.search(types):
        return PageType.LISTING
    if url.count("/") == 3 and url.endswith("/") and not _PRODUCT.search(types):
        return PageType.UNKNOWN  # a front page may describe the articles that it lists
    if "TechArticle" in types or (_MANUAL_URL.search(url) and not _THREAD_URL.search(url)):
        return PageType.MANUAL
    if _ARTICLE.search(types):
        return PageType.ARTICLE
    items = [item.attr("itemtype") or "" for item in tree.select("[itemtype]")]
    # A newspaper may have a section that is called a forum.
    is_dated = bool(metadata.tags("article:published_time"))
    is_at_a_forum = _THREAD_URL.search(url) and not is_dated
    if is_at_a_forum or _THREAD.search(" ".join(items)) or tree.select_one(_THREAD_MARKUP):
        return PageType.THREAD
    # A listing may describe each of its products.
    if sum("Product" in each for each in metadata.types) >= _FEWEST_LISTED and "Group" not in types:
        return PageType.UNKNOWN if types.startswith("product") else PageType.LISTING
    if (
        _PRODUCT.search(types)
        or sum(item.endswith("/Product") for item in items) == 1
        or _PRODUCT_URL.search(url)
    ):
        return PageType.PRODUCT
    # Site builders call every page an article, but date only the real ones.
    return PageType.ARTICLE if is_dated and types.startswith("article") else PageType.UNKNOWN
