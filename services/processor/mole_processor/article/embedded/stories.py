"""The bodies in a page's data, and whether each is the page's own or another story's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

from mole_processor.article.embedded.rich_text import as_html, is_a_react_element
from mole_processor.article.embedded.script_data import as_data

_SHORTEST_BODY = 40  # characters of HTML
_BODY = re.compile(
    r"(?:^| )(?:body|content|html|text|story|article|blocks|paragraphs|markdown|cooked|document|description)"
    r"(?: (?:elements|raw|json|rendered))?$"
)
_ELSEWHERE = re.compile(
    r"\b(?:relat|recommend|comment|repl[yi]|popular|trending|similar|suggest|translation|promo|teaser|excerpt"
    r"|cookie|consent|disclaimer|newsletter|paywall|error|banner|footer|sidebar|categor|privacy|legal)"
    r"|\b(?:next|prev|previous|more|latest|most|other|header|menus?|nav|navigation|i18n|messages|locales?"
    r"|dictionary|terms|authors?|bio|ads?|seo|faqs?|modal|not found|settings|meta|head|variants|images)\b"
)
_TITLES, _ADDRESSES = (
    ("headline", "headlines", "title", "subject"),
    ("slug", "url", "path", "uri", "permalink"),
)
_NAMING = frozenset(_TITLES + _ADDRESSES)
_PARTS = frozenset({"rendered", "json", "root", "children", "value"})  # of a body
_LOOKED_AT = 20  # of a list's values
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
    found: list[Story] = []
    for value in values:
        _gather(value, "", Story(), found)
    return [story for story in found if len(story.html) >= _SHORTEST_BODY]


def _gather(value: Any, key: str, around: Story, found: list[Story]) -> None:
    """`key` is the words of the name that it stands under."""
    value = as_data(value) if type(value) is str else value
    if type(value) is dict:
        _gather_from_object(value, key, around, found)
    elif type(value) is str:
        # A description with markup is a product's or a job's body.
        is_a_summary = key.endswith("description") and not (around.title and "</" in value)
        if len(value) >= _SHORTEST_BODY and not is_a_summary and (_is_a_body(key) or value.count("</p>") > 1):
            found.append(replace(around, html=as_html(value)))
    elif type(value) is not list:
        return
    elif is_a_react_element(value):
        if key != "children":
            found.append(Story(as_html(value), is_a_whole_page=True))
        _gather(value[3], "", around, found)
    elif _is_a_body(key) and _are_blocks(value):
        found.append(replace(around, html=as_html(value)))
    else:
        around = Story(is_listed=True) if sum(map(_has_a_title, value[:_LOOKED_AT])) > 1 else around
        for each in value:
            _gather(each, key if key == "children" else "", around, found)


def _gather_from_object(value: dict[Any, Any], key: str, around: Story, found: list[Story]) -> None:
    inner = [
        (words, each)
        for name, each in value.items()
        if (len(each) >= _SHORTEST_BODY if type(each) is str else each and type(each) in (dict, list))
        and not _is_elsewhere(words := _words(name))
    ]
    if inner and not _NAMING.isdisjoint(value):
        title, address = _text(value, _TITLES), _text(value, _ADDRESSES)
        if title or (address and not around.title):
            date = _text(value, filter(_is_a_date, value))
            author = _text(value, ("author", "authors", "byline"))
            around = Story("", title, address, author, date, around.is_listed)
    for words, each in inner:
        _gather(each, key if words in _PARTS and _is_a_body(key) else words, around, found)


def _has_a_title(value: Any) -> bool:
    return type(value) is dict and not _NAMING.isdisjoint(value) and bool(_text(value, _TITLES))


def _are_blocks(values: list[Any]) -> bool:
    """Stories have titles, and paragraphs do not."""
    return 2 * sum(map(_has_a_title, values)) < len(values)


def _text(holder: dict[Any, Any], names: Iterable[str]) -> str:
    for value in map(holder.get, names):
        value = value[0] if isinstance(value, list) and value else value
        if isinstance(value, dict):
            value = _text(value, ("rendered", "name", "basic", "current", "text"))
        if isinstance(value, str) and value:
            return value
    return ""


# A page's data has few names, each of them many times.
_is_a_body, _is_elsewhere = lru_cache(2048)(_BODY.search), lru_cache(2048)(_ELSEWHERE.search)


@lru_cache(2048)
def _is_a_date(key: Any) -> bool:
    return bool(_DATE.fullmatch(_words(key)))


@lru_cache(2048)
def _words(key: Any) -> str:
    """Of a name. A key that is an address or an id says nothing of what it holds."""
    if not isinstance(key, str) or re.search(r"[/:]|-.*-", key := key.partition("(")[0]):
        return ""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]+", " ", key).strip().lower()


def _last_step(address: str) -> str:
    path = urlsplit(address.replace("[", "").replace("]", "")).path if address.isascii() else address
    return unquote(path).rstrip("/").rpartition("/")[2].partition(".")[0].lower()
