"""Session ids in links, which would make the same pages new at every visit."""

import re
from collections import defaultdict
from collections.abc import Sequence

_CANDIDATE = re.compile(
    r"[?&;](?:(?P<certain>phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid|cftoken|cfid)"
    r"|(?P<likely>sess(?:ion)?[_-]?id)|(?P<maybe>sess(?:ion)?|sid)|s)=(?P<value>[\w.!,%-]*)(?=[&;#?/]|$)",
    re.IGNORECASE,
)
_SHORT_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[a-zA-Z])[0-9a-zA-Z]{8,}")


def without_sessions(urls: Sequence[str]) -> list[str]:
    """Takes one page's links."""
    pages: defaultdict[str, set[str]] = defaultdict(set)  # by each name with its value
    values: defaultdict[str, set[str]] = defaultdict(set)  # by each name
    candidates = [(url, found) for url in set(urls) for found in _CANDIDATE.finditer(url)]
    for url, found in candidates:
        pages[found[0][1:]].add(url.partition("#")[0])
        values[_name(found)].add(found["value"])
    parts = {found[0][1:]: found for _, found in candidates}
    sessions = {
        part for part, found in parts.items() if _is_a_session(found, pages[part], len(values[_name(found)]))
    }
    return [_stripped(url, sessions) for url in urls] if sessions else list(urls)


def _name(found: re.Match[str]) -> str:
    return found[0][1:].partition("=")[0]


def _is_a_session(found: re.Match[str], pages: set[str], values: int) -> bool:
    """A "sid" may be a story's. A visit's has one value, like a token, on links to several pages."""
    value, is_shared = found["value"], len(pages) > 1
    if found["certain"] or (found["likely"] and len(value) >= 16) or (is_shared and len(value) >= 24):
        return True
    if values > 1 or not (is_shared and (found["likely"] or found["maybe"])):
        return False
    is_everywhere = found["likely"] and len({page.partition("?")[0] for page in pages}) > 2
    return bool(is_everywhere or (len(value) >= 16 and value.isalnum()) or _SHORT_TOKEN.fullmatch(value))


def _stripped(url: str, sessions: set[str]) -> str:
    for found in reversed(list(_CANDIDATE.finditer(url))):
        if found[0][1:] in sessions:
            rest = url[found.end() :]
            starts_the_query = found[0][0] == "?" and rest.startswith(("&", ";"))
            url = url[: found.start()] + (f"?{rest[1:]}" if starts_the_query else rest)
    return url
