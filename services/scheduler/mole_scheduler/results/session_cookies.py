"""The cookies that a source's lists have set, which its other pages are asked for with. No I/O."""

from mole.messages import Cookies
from mole.spec.model import Source
from mole.urls import origin_of

_MOST_BYTES = 8192  # what servers take in a header


def with_cookies(jar: Cookies, fresh: Cookies, source: Source) -> Cookies:
    """The latest of each name and site, but none that would compete with the source's own Cookie header."""
    header = next((text for name, text in source.headers.items() if name.lower() == "cookie"), "")
    stated = [pair for pair in header.split(";") if pair.strip()]
    if not all("=" in pair for pair in stated):  # a secret may hold any name
        return ()
    latest = {(origin_of(url).host, _name(cookie)): (url, cookie) for url, cookie in (*jar, *fresh)}
    kept, room = [], _MOST_BYTES
    for (_, name), (url, cookie) in reversed(latest.items()):
        if name not in map(_name, stated) and (room := room - len(cookie)) >= 0:
            kept.append((url.partition("?")[0], cookie))
    return tuple(reversed(kept))


def _name(cookie: str) -> str:
    return cookie.partition("=")[0].strip()
