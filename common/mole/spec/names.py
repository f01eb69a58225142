"""Names for sources that were given none."""

import re
from collections.abc import Container
from itertools import chain, count

from mole.text import one_line
from mole.urls import SECRET, origin_of

_LONGEST = 120  # leaves room for what makes it unique


def name_from(title: str) -> str:
    return re.sub(r"[/\\]", "-", one_line(title))[:200].strip()


def free_name(url: str, taken: Container[str], title: str = "") -> str:
    """The title, else the host, with as much more as makes it unique."""
    host = origin_of(url).host.removeprefix("www.").strip("[]")[:_LONGEST]
    path = SECRET.sub("", url.split("/", 3)[3].partition("?")[0])
    longer = (
        f"{title[:_LONGEST]} ({host[:60]})"
        if title
        else "-".join([host, *re.findall(r"[A-Za-z0-9]+", path)])[:180]
    )
    candidates = chain([title or host, longer], (f"{longer}-{n}" for n in count(2)))
    return next(name for name in candidates if name not in taken)
