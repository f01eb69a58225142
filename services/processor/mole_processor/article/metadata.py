"""A page's metadata, from JSON-LD and meta tags."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from html import unescape
from typing import Any

from turbohtml import Document

from mole.errors import PageError
from mole.text import one_line
from mole_processor.content.xml_and_json import as_list, parse_json

Thing = dict[str, Any]

_ARTICLE_TYPE = re.compile(r"article|posting|report|review\b|recipe", re.IGNORECASE)
_PAGE_TYPE = re.compile(r"page\b|episode", re.IGNORECASE)
_A_REMARK = re.compile(r"comment|answer|\breview\b", re.IGNORECASE)
_OF_A_STORY = ("headline", "title", "name", "url")
_NAMING = ("property", "name", "itemprop", "http-equiv")


class Metadata:
    def __init__(self, tree: Document) -> None:
        self._tags: dict[str, list[str]] = {}
        for tag in tree.select("meta"):
            if content := tag.attr("content"):
                for key in _NAMING:
                    if name := tag.attr(key):
                        self._tags.setdefault(name.lower(), []).append(content)
        self._things = list(_things(tree))
        # Any further article is one that the page lists.
        self._subjects = [
            thing
            for kind in (_ARTICLE_TYPE, _PAGE_TYPE)
            if (thing := next((each for each in self._things if kind.search(str(each.get("@type")))), None))
        ]

    @cached_property
    def site_names(self) -> list[str]:
        return [*self.tags("og:site_name", "application-name"), *self.linked("publisher")]

    @property
    def types(self) -> list[str]:
        """Of each thing in JSON-LD."""
        return [str(thing.get("@type")) for thing in self._things]

    def with_a_body(self, longer_than: int) -> list[Thing]:
        """The things in JSON-LD that hold such a text, each without the things in it."""
        return [
            {"body": body, **{key: thing[key] for key in _OF_A_STORY if key in thing}}
            for thing in self._things
            if (body := _body_of(thing)) and len(str(body)) > longer_than
        ]

    def tags(self, *names: str) -> list[str]:
        """The contents of the meta tags with the first of these names that has any."""
        for name in names:
            if name in self._tags and (texts := list(filter(None, map(_text, self._tags[name])))):
                return texts
        return []

    def linked(self, key: str, inner: str = "name") -> list[str]:
        """A property of the article in JSON-LD. Of one that is itself a thing, its `inner` property."""
        for subject in self._subjects:
            if texts := [text for value in as_list(subject.get(key)) if (text := self._value(value, inner))]:
                return texts
        return []

    def _value(self, value: Any, inner: str) -> str:
        if not isinstance(value, dict):
            return _text(value)
        same = [thing for thing in self._things if "@id" in value and thing.get("@id") == value["@id"]]
        found = (each for thing in (value, *same) for each in as_list(thing.get(inner, thing.get("@value"))))
        return next(filter(None, map(_text, found)), "")


def _body_of(thing: Thing) -> Any:
    """An article's description is only its summary."""
    body = thing.get("articleBody") or thing.get("text")
    if thing.get("@type") in ("JobPosting", "Product", "Event"):
        return body or thing.get("description")
    return body if body and not _A_REMARK.search(str(thing.get("@type"))) else None


def _things(tree: Document) -> Iterator[Thing]:
    for script in tree.select('script[type*="ld+json" i]'):
        waiting = list(as_list(_parse(script.text)))
        for thing in waiting:
            if isinstance(thing, dict):
                yield thing
                waiting += [*as_list(thing.get("@graph")), *as_list(thing.get("mainEntity"))]


def _parse(text: str) -> Any:
    # Pages wrap it in CDATA or a comment, and end it with a semicolon.
    for attempt in (text, f"[{text[text.find('{') : text.rfind('}') + 1]}]"):
        with suppress(PageError):
            return parse_json(attempt)
    return None


def _text(value: Any) -> str:
    return one_line(unescape(value)) if isinstance(value, str) else ""
