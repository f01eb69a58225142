"""One robots.txt, by RFC 9309."""

import re
from functools import lru_cache

from protego import Protego

from mole.urls import origin_of

_LONGEST_CRAWL_DELAY = 3600
_AGENT_LINE = re.compile(r"(?im)^([ \t]*user[- ]?agent[ \t]*:[ \t]*)([a-z_][\w-]*).*")
_INDEX_ALLOWED = re.compile(r"(?im)^([ \t]*allow[ \t]*:[ \t]*\S*/index\.html)(?=\s|#|$)")
_PRODUCT = re.compile(r"(?:^|(?<=compatible; ))[\w-]+|(?<![\w./-])[\w-]+(?=/)")


class RobotsTxt:
    def __init__(self, text: str) -> None:
        # Protego takes a group for "mo" or "crawler" to be ours, and "/index.html" to allow "/" too.
        text = _INDEX_ALLOWED.sub(r"\1*", _AGENT_LINE.sub(r"\1\2/", text))
        self._parser = Protego.parse(text) if text.strip() else None
        self._delays: dict[str, float] = {}

    def allows(self, url: str, user_agent: str) -> bool:
        return self._parser is None or self._parser.can_fetch(url, _products(user_agent))

    def crawl_delay(self, user_agent: str) -> float:
        if user_agent not in self._delays:
            delay = self._parser.crawl_delay(_products(user_agent)) if self._parser else None
            self._delays[user_agent] = min(delay or 0, _LONGEST_CRAWL_DELAY)
        return self._delays[user_agent]


def refusal(url: str) -> str:
    return f'{origin_of(url).url}/robots.txt forbids it ("robots: false" in the source overrides that)'


@lru_cache(maxsize=256)
def _products(user_agent: str) -> str:
    """Each ends in a slash, as the groups' names do, so that only a whole name matches."""
    return " ".join(f"{product}/" for product in _PRODUCT.findall(user_agent))
