"""How much a page has to do with a topic, and the score of each link on it."""

import re
from functools import lru_cache
from urllib.parse import unquote

from turbohtml import Document

from mole_processor.content.html_text import text_of_body

_HALF_RELEVANT = 1 / 1000  # the topic's words, for each character of a page
_LABEL_WEIGHS = 0.6  # the rest is for the page that the link is on


def relevance_of(tree: Document, topic: tuple[str, ...]) -> float:
    text = text_of_body(tree).casefold()
    density = sum(len(word.findall(text)) for word in _patterns(topic)) / max(len(text), 1)
    return density / (density + _HALF_RELEVANT)


def link_score(label: str, url: str, relevance: float, topic: tuple[str, ...]) -> float:
    """`relevance` is that of the page with the link. The first word that the link names counts most."""
    text = f"{label} {unquote(url[url.index('/', 8) :])}".casefold()
    named = sum(bool(word.search(text)) for word in _patterns(topic))
    return _LABEL_WEIGHS * (1 - 0.3**named) + (1 - _LABEL_WEIGHS) * relevance


@lru_cache(maxsize=64)
def _patterns(topic: tuple[str, ...]) -> list[re.Pattern[str]]:
    return [re.compile(_pattern(word.casefold())) for word in topic]


def _pattern(word: str) -> str:
    """It may start a longer word, unless it is very short. From Thai on, scripts may have no spaces."""
    if ord(word[0]) >= 0x0E00:
        return re.escape(word)
    end = r"(?![^\W\d_\u0e00-\uffff])" if len(word) < 3 else ""
    return r"(?<![^\W_\u0e00-\uffff])" + r"[\W_]+".join(map(re.escape, word.split())) + end
