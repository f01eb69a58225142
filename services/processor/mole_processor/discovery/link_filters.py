"""Filtering links by their URL alone: files that hold no text for Mole, and other sites."""

import re

from mole.urls import origin_of

DOCUMENT_EXTENSIONS = "pdf|docx?|xlsx?|pptx?|od[tsp]|txt"  # of the files that Mole reads

_DOCUMENT = re.compile(rf"(?i)[^?#]*\.(?:{DOCUMENT_EXTENSIONS})(?:[?#]|$)")
_FILE = re.compile(
    r"[^?#]*\.(?:jpe?g|png|gif|webp|avif|svg|ico|mp[34]|m4[av]|webm|mov|ogg|wav|rtf|epub|zip|rar|gz|7z"
    r"|tar|tgz|bz2|xz|iso|woff2?|ttf|exe|dmg|apk|css|xml|rss|atom|json|ics)(?:[?#]|$)",
    re.IGNORECASE,
)


def may_be_read(url: str) -> bool:
    return not _FILE.match(url, url.index("/", 8))


def names_a_document(url: str) -> bool:
    return bool(_DOCUMENT.match(url))


def site_of(url: str) -> str:
    return origin_of(url).site.removeprefix("www.")
