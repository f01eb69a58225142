"""What a page asks of a crawler: `noindex`, `nofollow`, and to store another page in its place."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser

from mole_processor.content import Content
from mole_processor.discovery.sessions import without_sessions

_OUR_META = "meta[content]:is([name=robots i], [name=mole i])"
_FOR_ONE_CRAWLER = re.compile(r"(?!max-|unavailable_after)([\w-]+)\s*:(.*)")
_AT_ONCE = re.compile(r"""\s*0\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
_FRONT_PAGE = re.compile(r"/(?:(?:index|default|home)(?:\.\w+)?)?(?:[?#]|$)", re.IGNORECASE)


def robots_directives(tree: LexborHTMLParser, headers: Iterable[str]) -> set[str]:
    texts = [tag.attributes["content"] or "" for tag in tree.css(_OUR_META)]
    for header in headers:
        is_for_us = True
        for part in header.lower().split(","):
            if named := _FOR_ONE_CRAWLER.fullmatch(part := part.strip()):
                is_for_us, part = named[1] == "mole", named[2]
            texts += [part] if is_for_us else []
    # "none" after a colon is a value, as in "max-image-preview: none".
    words = set(re.split(r"[\s,;]+", re.sub(r":\s+", ":", ",".join(texts).lower())))
    return words | {"noindex", "nofollow"} if "none" in words else words


def canonical_link(page: Content) -> str | None:
    """A page that only sends a browser on counts as naming that page."""
    tree = page.tree
    if (refresh := tree.css_first("head meta[http-equiv=refresh i][content]")) and (
        refresh.parent and refresh.parent.tag != "noscript"
    ):
        found = _AT_ONCE.match(refresh.attributes["content"] or "")
        if found and (url := page.context.url(found[1])):
            return without_sessions([url])[0]
    link = tree.css_first("head link[rel~=canonical i][href]")
    if not (url := page.context.url(link.attributes["href"]) if link else None):
        return None
    # A common mistake in a template, by which every page would be lost.
    is_a_mistake = _is_the_front_page(url) and "?" not in url and not _is_the_front_page(page.url)
    return None if is_a_mistake else without_sessions([url])[0]


def _is_the_front_page(url: str) -> bool:
    return bool(_FRONT_PAGE.match(url, url.index("/", 8)))
