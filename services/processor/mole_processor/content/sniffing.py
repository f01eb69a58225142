"""What a body is, judged by its start, since servers often give the wrong content type."""

import re
from typing import Literal

Sniffed = Literal["html", "xml", "json", "feed", "sitemap", "urls"]

_START = 16_384
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_PROLOGUE = re.compile(r"(?:\s++|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^\[>]*\[.*?\]\s*>)*+", re.DOTALL)
_FIRST_TAG = re.compile(r"<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)")
XML_ROOT = re.compile(r"<(?:[\w.-]+:)?(?:rss|feed|RDF|(?P<sitemap>urlset|sitemapindex))[\s/>]", re.IGNORECASE)
_HTML_ROOT = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_PLAINLY_HTML = re.compile(r"\s*+<(?:!doctype html(?: [^\[>]*)?>|html[\s>])", re.IGNORECASE)
_DECLARATION_AFTER_A_PAGE = re.compile(r"</html>\s*<\?xml ", re.IGNORECASE)  # a script's warning, then a feed
_JSON = re.compile(r"""\s*(?:\{\s*["}]|\[\s*(?:[\[\]{"\d-]|true|false|null))""")
# A call, perhaps behind a check that its function exists; an assignment; or a guard against either.
JSONP_START = re.compile(
    r"\s*+(?:/\*\*/\s*+)?(?:try\s*\{\s*)?"
    r"""(?:(?:[^;(){}<\n]{1,200}&&\s*)?[\w$.]*+\s*+\(|(?:(?:var|let|const)\s+)?[\w$.\[\]"']++\s*+=|\)\]\}',?)"""
    r"\s*+(?=[\[{])"
)
_HTML_TAG = re.compile(
    r"a|p|br|div|span|[uod]l|li|table|t[rd]|h[1-6]|script|style|meta|link|title|svg|section|article"
)
_ANY_TAG = re.compile(r"</[a-z]\w*>|<(?:!doctype|html|body|br|p|div|img|meta)[\s/>]", re.IGNORECASE)
_URLS = re.compile(r"(?:https?://[^\s<]++\s*+)++")


def has_tags(text: str) -> bool:
    return bool(_ANY_TAG.search(text, 0, _START))


def sniff(text: str, content_type: str) -> Sniffed:
    """`feed` is a feed in XML. A JSON Feed is `json`."""
    if _PLAINLY_HTML.match(text) and text[-20:].rstrip().endswith("</html>"):
        return "html"
    start = text.lstrip()[:_START]
    if _JSON.match(start) or JSONP_START.match(start):
        return "json"
    if start.startswith("http") and _URLS.fullmatch(text.strip()):
        return "urls"
    rest = prologue.end() if (prologue := _PROLOGUE.match(text)) else 0  # which can be of any length
    declared, start = start.startswith("<?xml"), _COMMENT.sub("", text[rest : rest + _START])
    page = _HTML_ROOT.search(start)
    root = XML_ROOT.search(start, 0, page.start() if page else _START)
    if page and not root and "<?xml " in start and (after := _DECLARATION_AFTER_A_PAGE.search(start)):
        root = XML_ROOT.search(start, after.end())
    if root:
        return "sitemap" if root["sitemap"] else "feed"
    first_tag = _FIRST_TAG.search(start)
    if not first_tag or (page and page.start() <= first_tag.start()):
        return "html"
    has_cdata = "<![CDATA[" in start and not _HTML_TAG.fullmatch(first_tag[1].lower())
    return "xml" if declared or has_cdata or "xml" in content_type.lower() else "html"
