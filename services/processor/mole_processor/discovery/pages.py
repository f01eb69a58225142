"""Telling a file from a page by its URL, so that it is not fetched in vain."""

import re

_FILE = re.compile(
    r"[^?#]*\.(?:jpe?g|png|gif|webp|avif|svg|ico|mp[34]|m4[av]|webm|mov|pdf|docx?|xlsx?|pptx?|epub|zip|rar|gz|7z"
    r"|exe|dmg|apk|css|xml|rss|atom|json|ics)(?:[?#]|$)",
    re.IGNORECASE,
)


def may_be_a_page(url: str) -> bool:
    return not _FILE.match(url, url.index("/", 8))
