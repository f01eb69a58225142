"""Session ids in links, which would make the same pages new at every visit."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

_CANDIDATE = re.compile(
    r"[?&;](?:(?P<certain>phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid|cftoken|cfid)"
    r"|(?P<likely>sess(?:ion)?[_-]?id)|(?P<maybe>sess(?:ion)?|sid)|s)=(?P<value>[\w.!,%-]*)(?=[&;#?/]|$)",
    re.IGNORECASE,
)
_IN_A_PATH = re.compile(r"/\((?:[A-Z]\([\w-]+\))+\)(?=/)")  # ASP.NET's, for visitors with no cookies
_SHORT_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[a-zA-Z])[0-9a-zA-Z]{8,}")
_LONG_TOKEN = re.compile(r"[0-9a-z]{26}|[0-9a-f]{32}")  # as PHP and its forums make them
_NAMES_AN_ITEM = re.compile(
    r"[?&;](?:[tp]|id|(?:show)?t(?:opic|hread)(?:_?id)?)=\d|(?<!/)/[^/?.]*(?:\d|\w-\w)[^/?.]*(?:\.html?|/)?(?:\?|$)"
)


def without_sessions(urls: Sequence[str]) -> list[str]:
    """Takes one page's links."""
    sessions = find_sessions(urls)
    return [without_session_ids(url, sessions) for url in urls] if sessions else list(urls)


def find_sessions(urls: Iterable[str]) -> frozenset[str]:
    """Among one page's links. Each is a name with its value."""
    urls = set(urls)
    in_paths = frozenset(part for url in urls if "/(" in url for part in _IN_A_PATH.findall(url))
    candidates = [(url, found) for url in urls if "=" in url for found in _CANDIDATE.finditer(url)]
    if not candidates:
        return in_paths
    pages: defaultdict[str, set[str]] = defaultdict(set)  # by each name with its value
    values: defaultdict[str, set[str]] = defaultdict(set)  # by each name
    alike: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by name, and the rest of the link
    for url, found in candidates:
        page = url.partition("#")[0]
        pages[found[0][1:]].add(page)
        values[_name(found)].add(found["value"])
        alike[_name(found), page[: found.start()] + page[found.end() :]].add(found["value"])
    # What alone tells two links apart names their items, such as the sessions of a conference.
    ids = {name for (name, _), its_values in alike.items() if len(its_values) > 1}
    return in_paths.union(
        part
        for part, found in {found[0][1:]: found for _, found in candidates}.items()
        if found["certain"]
        or (_name(found) not in ids and _is_a_session(found, pages[part], len(values[_name(found)])))
    )


def _name(found: re.Match[str]) -> str:
    return found[0][1:].partition("=")[0]


def _is_a_session(found: re.Match[str], pages: set[str], values: int) -> bool:
    """A "sid" may be a story's. A visit's has one value, like a token, on links to several pages."""
    value, is_shared = found["value"], len(pages) > 1
    if (found["likely"] and len(value) >= 16) or (is_shared and len(value) >= 24):
        return True
    if values == 1 and _LONG_TOKEN.fullmatch(value):  # on one link, which names its item without it
        return bool(_NAMES_AN_ITEM.search(without_session_ids(min(pages), {found[0][1:]})))
    if values > 1 or not (is_shared and (found["likely"] or found["maybe"])):
        return False
    is_everywhere = found["likely"] and len({page.partition("?")[0] for page in pages}) > 2
    return bool(is_everywhere or (len(value) >= 16 and value.isalnum()) or _SHORT_TOKEN.fullmatch(value))


def without_session_ids(url: str, sessions: Collection[str]) -> str:
    for found in reversed(list(_CANDIDATE.finditer(url))):
        if found[0][1:] in sessions:
            rest = url[found.end() :]
            starts_the_query = found[0][0] == "?" and rest.startswith(("&", ";"))
            url = url[: found.start()] + (f"?{rest[1:]}" if starts_the_query else rest)
    return _IN_A_PATH.sub("", url)
