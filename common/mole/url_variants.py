"""URLs that probably name one page, though they are different requests. No key is made from these."""

import re
from collections.abc import Iterable
from itertools import product

from mole.urls import canonical, origin_of

_SUFFIXES = ("", "/", ".html", ".htm", ".php", "/index.html")
_SUFFIX = re.compile(r"(?:/(?:index|default))?\.(?:s?html?|php|aspx?|jsp|cfm)$", re.IGNORECASE)
_FRONT = re.compile(r"(?:/[a-z]{2}(?:[-_][a-z]{2})?)?(?:/(?:home|index))?", re.IGNORECASE)
_NAMES_A_PAGE = re.compile(r"(?:^|&)(?:\w*id|p|q|t|page|title|view)=", re.IGNORECASE)


def split_address(url: str) -> tuple[str, str]:
    """The path, and the query with its question mark."""
    address = canonical(url)[url.index("/", 8) :]
    path = address.partition("?")[0].partition("#")[0]
    return path, address[len(path) :]


def bare_path(url: str) -> str:
    """Without a last slash or a suffix. That of the front page is empty."""
    return _without_suffix(split_address(url)[0])


def bare_address(url: str) -> str:
    """What is left of a URL that has changed its scheme, host, last slash or suffix."""
    path, query = split_address(url)
    return _without_suffix(path) + query


def _without_suffix(path: str) -> str:
    path = path.rstrip("/")
    return _SUFFIX.sub("", path) if "." in path else path


def bare_host(url: str) -> str:
    return origin_of(url).site.removeprefix("www.")


def folder_of(url: str) -> str:
    """Its host and folder without their numbers, which the items of one section share."""
    return bare_host(url) + re.sub(r"\d+", "", bare_path(url).rpartition("/")[0])


def other_spellings(url: str, hosts: Iterable[str]) -> list[str]:
    """With another scheme or host, or with another ending."""
    site, (path, query) = origin_of(url).site, split_address(url)
    sites = {site, bare_host(url), f"www.{bare_host(url)}", *hosts}
    bare = bare_path(url)
    paths = {path, *(bare + suffix for suffix in _SUFFIXES)}
    spellings = product(("http", "https"), sites, filter(lambda each: each.startswith("/"), paths))
    return sorted({f"{scheme}://{host}{each}{query}" for scheme, host, each in spellings} - {canonical(url)})


def is_a_front_page(url: str) -> bool:
    """Of a site, or of one of its languages."""
    query = split_address(url)[1]
    return bool(_FRONT.fullmatch(bare_path(url))) and not ("#" in query or _NAMES_A_PAGE.search(query[1:]))


def has_fallen_to_the_front_page(asked: str, landed: str) -> bool:
    """As sites do with what they no longer have."""
    if asked == landed or not is_a_front_page(landed) or bare_host(asked) != bare_host(landed):
        return False
    lost_its_query = bool(split_address(asked)[1]) and not split_address(landed)[1]
    return lost_its_query or not is_a_front_page(asked)
