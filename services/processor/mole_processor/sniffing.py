"""What a text is, judged by its start, since servers often give the wrong content type."""

import re
from typing import Literal

_START = 8192
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_FIRST_TAG = re.compile(r"<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)")
_FEED_ROOT = re.compile(r"<(?:[\w.-]+:)?(?:rss|feed|RDF)[\s>]")
_HTML_ROOT = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_JSON = re.compile(r"""\s*(?:\{\s*["}]|\[\s*(?:[\[\]{"\d-]|true|false|null))""")
JSONP_START = re.compile(r"\s*(?:/\*\*/\s*)?[\w$.]+\s*\(\s*(?=[\[{])")


def sniff(text: str, content_type: str) -> Literal["html", "xml", "json", "feed"]:
    """`feed` is a feed in XML. A JSON Feed is `json`."""
    start = text[:_START]
    if _JSON.match(start) or JSONP_START.match(start):
        return "json"
    start = _COMMENT.sub("", start)
    feed, page = _FEED_ROOT.search(start), _HTML_ROOT.search(start)
    if feed and not (page and page.start() < feed.start()):
        return "feed"
    first_tag = _FIRST_TAG.search(start)
    if not first_tag or (page and page.start() <= first_tag.start()):
        return "html"
    return "xml" if start.lstrip().startswith("<?xml") or "xml" in content_type.lower() else "html"
