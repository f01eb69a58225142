"""Session ids in links, which would make the same pages new at every visit."""

import re
from collections import Counter
from collections.abc import Sequence

_CANDIDATE = re.compile(
    r"[?&;](?:(?P<certain>(?:phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid|cftoken|cfid)=[^&;#?/]*"
    r"|sess(?:ion)?[_-]?(?:id)?=[\w.-]{16,})"
    r"|sess(?:ion)?id=[\w.-]+|(?:sid|sess(?:ion)?(?:[_-]id)?)=[\w.-]{8,}|s=[\w.-]{24,})(?=[&;#?/]|$)",
    re.IGNORECASE,
)


def without_sessions(urls: Sequence[str]) -> list[str]:
    """Takes one page's links. A name such as "sid" may be a story's, unless several share its value."""
    sharing = Counter(
        found[0][1:] for url in {url.partition("#")[0] for url in urls} for found in _CANDIDATE.finditer(url)
    )
    return [_stripped(url, sharing) for url in urls] if sharing else list(urls)


def _stripped(url: str, sharing: Counter[str]) -> str:
    for found in reversed(list(_CANDIDATE.finditer(url))):
        if found["certain"] or sharing[found[0][1:]] > 1:
            rest = url[found.end() :]
            starts_the_query = found[0][0] == "?" and rest.startswith(("&", ";"))
            url = url[: found.start()] + (f"?{rest[1:]}" if starts_the_query else rest)
    return url
