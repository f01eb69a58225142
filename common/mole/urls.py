"""URLs: resolving them as a browser does, and telling when two are the same request."""

import re
from base64 import b64encode
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import ada_url

from mole.errors import BadInput
from mole.secrets.url_credentials import PREFIX, printable_url, split_login

SECRET = re.compile(r"\$\{(MOLE_SECRET_[A-Za-z0-9_]+)\}")
_LONGEST_URL = 8192
_LONGEST_HOST = 253  # as DNS allows

_SECRET_NAME = re.compile(r"MOLE_SECRET_[A-Za-z0-9_]*")
_ESCAPED_SECRET = re.compile(r"\$%7B(MOLE_SECRET_[A-Za-z0-9_]+)%7D")
_PLAIN_PATH = re.compile(r"/(?:[\w-][\w.-]*(?:/[\w-][\w.-]*)*/?)?(?:\?[\w.=&%+-]+)?", re.ASCII)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")
_TRACKING = re.compile(
    r"(?:utm_\w+|fbclid|gclid|dclid|gbraid|wbraid|msclkid|yclid|twclid|igshid|mc_cid|mc_eid"
    r"|_hsenc|_hsmi|mkt_tok|_ga|_gl)(?:=|$)",
    re.IGNORECASE,
)


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int
    site: str  # the host, with the port unless it is the scheme's own

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.site}"


def resolve(href: str, base: str, secrets: Collection[str] = ()) -> str | None:
    """The absolute form of a crawled link, or None unless it is a usable http(s) URL.

    A page must not be able to ask for a secret. A placeholder survives only if it comes from
    the base or is one of `secrets`, which Mole itself has put into the page. A login does not
    survive, unless its password is a secret that the source names.
    """
    url = _absolute(href, base, secrets)
    if not url or "@" not in url:
        return url
    bare, login = split_login(url)
    named = SECRET.search((login or "").rpartition(":")[2])
    return url if named and not named[1].startswith(PREFIX) else bare


def _absolute(href: str, base: str, secrets: Collection[str]) -> str | None:
    if "$" in href or "$" in base:
        href = with_no_secret_but(secrets, href)
    try:
        url = _join(base, href)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")) or len(url) > _LONGEST_URL:
        return None
    if len(url) > _LONGEST_HOST and len(origin_of(url).host) > _LONGEST_HOST:
        return None
    return _ESCAPED_SECRET.sub(r"${\1}", url) if "$" in url else url


def _join(base: str, href: str) -> str:
    """Most links are plain paths on their own site, which need no parsing."""
    root = _root_of(base)
    path = href.removeprefix(root)
    return root + path if root and _PLAIN_PATH.fullmatch(path) else ada_url.join_url(base, href)


@lru_cache(maxsize=16)
def _root_of(base: str) -> str:
    """All before its path. Empty unless it is a web page's URL."""
    try:
        return ada_url.join_url(base, "/")[:-1] if base.startswith(("http://", "https://")) else ""
    except ValueError:
        return ""


def with_no_secret_but(secrets: Collection[str], href: str) -> str:
    """The same link, in which no other secret's name can make a placeholder."""
    return _SECRET_NAME.sub(
        lambda name: name[0] if name[0] in secrets else "%4D" + name[0][1:], re.sub(r"[\t\n\r]", "", href)
    )


def lacks_only_a_scheme(text: str) -> bool:
    return bool(
        re.fullmatch(r"(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--\w+|(?<=\d\.)\d+(?=[:/]))(?::\d+)?(?:[/?]\S*)?", text)
    )


def parse_source_url(text: str) -> str:
    """Checks a URL that a user typed, and gives it in normal form, with any login that it has."""
    text = text.strip()
    if not re.match(r"https?://", text, re.IGNORECASE):
        shown = printable_url(text)
        hint = f' Did you mean "https://{shown}"?' if lacks_only_a_scheme(text) else ""
        raise BadInput(f'"{shown}" is not a URL that starts with http:// or https://.{hint}')
    url = _absolute(text, "about:blank", SECRET.findall(text))
    if url is None or not re.fullmatch(r"[\w.-]+|\[[0-9a-f:]+\]", origin_of(url).host):
        hint = ' In a password, write "/", "?" and "#" as %2F, %3F and %23.' if "@" in text else ""
        shown = printable_url(text)[:200]
        raise BadInput(f'"{shown}" is not a valid URL. Check its host, port and length.{hint}')
    return url


def origin_of(url: str) -> Origin:
    """Takes a URL from `resolve` or `parse_source_url`, whose path always starts with a slash."""
    return _parse_origin(url[: url.index("/", 8)])


@lru_cache(maxsize=4096)
def _parse_origin(prefix: str) -> Origin:
    scheme, _, authority = prefix.partition("://")
    site = authority.rpartition("@")[2]
    host, colon, port = site.rpartition(":")
    if colon and not site.endswith("]"):
        return Origin(scheme, host, int(port), site)
    return Origin(scheme, site, 443 if scheme == "https" else 80, site)


@lru_cache(maxsize=1024)  # a row's key, its hashes and its mark each ask for it
def canonical(url: str) -> str:
    """The URL as dedup sees it: no tracking parameters, and no fragment unless it is a route."""
    url, _, fragment = url.partition("#")
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    url, _, query = url.partition("?")
    if query and (kept := [pair for pair in query.split("&") if pair and not _TRACKING.match(pair)]):
        # The sort is stable and by name only, since the order of a repeated name can matter.
        url += "?" + "&".join(sorted(kept, key=lambda pair: pair.partition("=")[0]))
    return f"{url}#{fragment}" if fragment.startswith(("/", "!")) else url


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if character in _UNRESERVED else match[0].upper()


def basic_authorization(url: str) -> str | None:
    """The value of an Authorization header for the user and password in the URL, if it has them."""
    parts = urlsplit(url)
    if not (parts.username or parts.password):
        return None
    credentials = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    return "Basic " + b64encode(credentials.encode()).decode()


def split_urls(text: str) -> list[str]:
    """A list with commas, which a password may hold too."""
    return re.split(r"\s*,\s*(?=\w+://|[^@]*$)", text)


def without_credentials(url: str) -> str:
    """A server's URL in a form that is safe to print."""
    return re.sub(r"(?<=://).*@", "", url, flags=re.DOTALL).partition("?")[0]


def resolving_names(proxy: str) -> str:
    """A proxy's URL in the form that has libcurl leave names to the proxy."""
    return re.sub("(?i)^socks5:", "socks5h:", proxy)
