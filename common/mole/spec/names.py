"""Names for sources that were given none."""

import re
from collections.abc import Container

from mole.text import one_line
from mole.urls import SECRET, origin_of

_LONGEST = 120  # leaves room for what makes it unique


def name_from(title: str) -> str:
    return re.sub(r"[/\\]", "-", one_line(title))[:200].strip()


class FreeNames:
    def __init__(self, taken: Container[str]) -> None:
        """`taken` may grow between two names."""
        self._taken = taken
        self._numbers: dict[str, int] = {}  # to count on from, since thousands of feeds may share a path

    def choose(self, url: str, title: str = "") -> str:
        """The title, else the host, with as much more as makes it unique."""
        host = origin_of(url).host.removeprefix("www.").strip("[]")[:_LONGEST]
        path = SECRET.sub("", url.split("/", 3)[3].partition("?")[0])
        longer = (
            f"{title[:_LONGEST]} ({host[:60]})"
            if title
            else "-".join([host, *re.findall(r"[A-Za-z0-9]+", path)])[:180]
        )
        for name in title or host, longer:
            if name not in self._taken:
                return name
        number = self._numbers.get(longer, 2)
        while f"{longer}-{number}" in self._taken:
            number += 1
        self._numbers[longer] = number
        return f"{longer}-{number}"
