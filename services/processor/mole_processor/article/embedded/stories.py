"""The bodies in a page's data, and whether each is the page's own or another story's."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote, urlsplit

from mole_processor.article.embedded.rich_text import as_html, is_a_react_element

_SHORTEST_BODY = 100  # characters of HTML
_BODY = re.compile(
    r"(?:^| )(?:body|content|html|text|story|article|blocks|paragraphs|markdown|cooked|document|description)"
    r"(?: (?:elements|raw|json|rendered))?$"
)
_ELSEWHERE = re.compile(
    r"\b(?:relat|recommend|comment|repl[yi]|popular|trending|similar|suggest|translation|promo|teaser|excerpt"
    r"|cookie|consent|disclaimer|newsletter|paywall|error|banner|footer|sidebar|categor|privacy|legal)"
    r"|\b(?:next|prev|previous|more|latest|most|other|header|menus?|nav|navigation|i18n|messages|locales?"
    r"|dictionary|terms|authors?|bio|ads?|seo|faqs?|modal|not found|settings)\b"
)
_TITLES, _ADDRESSES = (
    ("headline", "headlines", "title", "subject"),
    ("slug", "url", "path", "uri", "permalink"),
)
_DATE = re.compile(r"(?:first |date )?(?:publi(?:sh|cation)\w*|pub)(?: (?:at|on|date|time))?|date")


@dataclass(frozen=True)
class Story:
    """A body, with what the nearest object that has a title or an address says of it."""

    html: str = ""
    title: str = ""
    address: str = ""
    author: str = ""
    date: str = ""
    is_listed: bool = False  # as one of several
    is_a_whole_page: bool = False  # with its menus and all

    def is_at(self, url: str) -> bool:
        own = _last_step(self.address)
        return bool(own) and own in re.split(r"[/=&?.]", unquote(url).lower())

    def is_elsewhere(self, url: str) -> bool:
        """A page's address may add an id to the story's."""
        return _last_step(self.address) not in unquote(url).lower()


def stories_in(values: Iterable[Any]) -> list[Story]:
    found = [story for value in values for story in _stories(value, "", Story())]
    return [story for story in found if len(story.html) >= _SHORTEST_BODY]


def _stories(value: Any, key: str, around: Story) -> Iterator[Story]:
    if isinstance(value, str):
        if _BODY.search(key) or value.count("</p>") > 1:
            # A description with markup is a product's or a job's body.
            is_a_summary = key.endswith("description") and not (around.title and "</" in value)
            if len(value) >= _SHORTEST_BODY and not is_a_summary:
                yield replace(around, html=as_html(value))
    elif is_a_react_element(value):
        if key != "children":
            yield Story(as_html(value), is_a_whole_page=True)
        yield from _stories(value[3], "", around)
    elif isinstance(value, list):
        if _BODY.search(key) and _are_blocks(value):
            yield replace(around, html=as_html(value))
            return
        is_a_list = sum(isinstance(each, dict) and bool(_text(each, _TITLES)) for each in value) > 1
        around = Story(is_listed=True) if is_a_list else around
        for each in value:
            yield from _stories(each, key if key == "children" else "", around)
    elif isinstance(value, dict):
        title, address = _text(value, _TITLES), _text(value, _ADDRESSES)
        if title or (address and not around.title):
            date = _text(value, [name for name in value if _DATE.fullmatch(_words(name))])
            author = _text(value, ("author", "authors", "byline"))
            around = Story("", title, address, author, date, around.is_listed)
        for name, each in value.items():
            is_long = isinstance(each, dict | list) or (isinstance(each, str) and len(each) >= _SHORTEST_BODY)
            if is_long and not _ELSEWHERE.search(words := _words(name).partition("(")[0]):
                is_a_part = _BODY.search(key) and words in ("rendered", "json", "root", "children", "value")
                yield from _stories(each, key if is_a_part else words, around)


def _are_blocks(values: list[Any]) -> bool:
    """Stories have titles, and paragraphs do not."""
    return 2 * sum(isinstance(each, dict) and bool(_text(each, _TITLES)) for each in values) < len(values)


def _text(holder: dict[Any, Any], names: Iterable[str]) -> str:
    for value in map(holder.get, names):
        value = value[0] if isinstance(value, list) and value else value
        if isinstance(value, dict):
            value = _text(value, ("rendered", "name", "basic", "current", "text"))
        if isinstance(value, str) and value:
            return value
    return ""


def _words(key: Any) -> str:
    """Of a name. A key that is an address or an id says nothing of what it holds."""
    if not isinstance(key, str) or re.search(r"[/:]|-.*-", key.partition("(")[0]):
        return ""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]+", " ", key).strip().lower()


def _last_step(address: str) -> str:
    path = urlsplit(address.replace("[", "").replace("]", "")).path if address.isascii() else address
    return unquote(path).rstrip("/").rpartition("/")[2].partition(".")[0].lower()
