"""What a page asks of a crawler: `noindex`, `nofollow`, and to store another page in its place."""

import re
from collections.abc import Iterable

from turbohtml import Document

from mole.urls import canonical
from mole_processor.content.content import Content
from mole_processor.normalizing.session_ids import without_sessions

_OUR_META = "meta[content]:is([name=robots i], [name=mole i])"
_FOR_ONE_CRAWLER = re.compile(r"(?!max-|unavailable_after)([\w-]+)\s*:(.*)")
_AT_ONCE = re.compile(r"""\s*0\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
_INDEX = re.compile(r"/(?:index|default|home)(?:\.\w+)?(?=\?|$)", re.IGNORECASE)
_NAMES_A_PAGE = re.compile(r"(?:^|&)(?:\w*id|p|q|t|page|title|view)=", re.IGNORECASE)


def robots_directives(tree: Document, headers: Iterable[str]) -> set[str]:
    texts = [tag.attr("content") or "" for tag in tree.select(_OUR_META)]
    for header in headers:
        is_for_us = True
        for part in header.lower().split(","):
            if named := _FOR_ONE_CRAWLER.fullmatch(part := part.strip()):
                is_for_us, part = named[1] == "mole", named[2]
            texts += [part] if is_for_us else []
    # "none" after a colon is a value, as in "max-image-preview: none".
    words = set(re.split(r"[\s,;]+", re.sub(r":\s+", ":", ",".join(texts).lower())))
    return words | {"noindex", "nofollow"} if "none" in words else words


def canonical_link(page: Content, start: str | None) -> str | None:
    """A page that only sends a browser on counts as naming that page."""
    tree = page.tree
    refresh = tree.select_one("head meta[http-equiv=refresh i][content]")
    if refresh and not refresh.matches("noscript > *"):
        found = _AT_ONCE.match(refresh.attr("content") or "")
        if found and (url := page.context.url(found[1])):
            return without_sessions([url])[0]
    link = tree.select_one("head link[rel~=canonical i][href]")
    if not (url := page.context.url(link.attr("href")) if link else None):
        return None
    return None if _is_a_mistake(url, page.url, start) else without_sessions([url])[0]


def _is_a_mistake(named: str, page: str, start: str | None) -> bool:
    """Templates often name the front page on every page, and the whole site would be lost."""
    folder, _, named_query = _address(named).partition("?")
    if named_query or folder not in ("/", start and _address(start)):
        return False
    path, _, query = _address(page).partition("?")
    return path != folder or bool(_NAMES_A_PAGE.search(query))


def _address(url: str) -> str:
    return _INDEX.sub("/", canonical(url)[url.index("/", 8) :])
