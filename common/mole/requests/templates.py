"""Templates. Each is filled in one pass, so crawled text is never expanded, and is encoded for its place."""

import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote

from mole.urls import SECRET

PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
VALUE = "value"

_FORMULA = re.compile(r"(?:page|\(page([+-][0-9]{1,9})\))(?:\*([0-9]{1,9}))?([+-][0-9]{1,9})?")
_FACTOR_FIRST = re.compile(r"^([0-9]+)\*(page|\(.*\))")
_ENDS_IN_A_HOST = re.compile(r"(?:https?:)?//[^/?#]*[\w\]]", re.IGNORECASE)
_HOST_GOES_ON = re.compile(r"[\w-]*\.[\w-]+(?:\.\w|[:/])")  # as ".example.com" does, and ".json" does not
_VISIBLE_ASCII = bytes(range(32, 127))


class TemplateValues(NamedTuple):
    """What the placeholders stand for."""

    page: int
    values: Mapping[str, Any]
    expand_secret: Callable[[str], str] = str  # only a fetcher knows more than the placeholder

    def get(self, placeholder: str) -> Any:
        if SECRET.fullmatch(placeholder):
            return self.expand_secret(placeholder)
        name = placeholder[2:-1].strip()
        if formula := _formula(name):
            shift, times, plus = formula
            return (self.page + shift) * times + plus
        return self.values.get(name)


@lru_cache(maxsize=4096)
def names_in(template: str) -> tuple[str, ...]:
    """The crawled values that it needs: `value`, and fields."""
    names = (name.strip() for name in PLACEHOLDER.findall(SECRET.sub("", template)))
    return tuple(name for name in names if not _formula(name))


def counts_pages(template: str) -> bool:
    return any(map(_formula, PLACEHOLDER.findall(template)))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def fill(template: str, blanks: TemplateValues, encode: Callable[[Any, re.Match[str]], str]) -> str:
    return PLACEHOLDER.sub(lambda found: encode(blanks.get(found[0]), found), template)


def fill_value(template: str, blanks: TemplateValues) -> Any:
    """Text, unless it is only a placeholder, whose value keeps its type."""
    if PLACEHOLDER.fullmatch(template):
        return blanks.get(template)
    return fill(template, blanks, lambda value, _: as_text(value))


def fill_header(name: str, template: str, blanks: TemplateValues) -> str:
    safe = _VISIBLE_ASCII.replace(b";", b"") if name.lower() == "cookie" else _VISIBLE_ASCII

    def encode(value: Any, found: re.Match[str]) -> str:
        return value if SECRET.fullmatch(found[0]) else quote(as_text(value), safe)

    return fill(template, blanks, encode)


def fill_url(template: str, blanks: TemplateValues, as_link: Callable[[str], str]) -> str | None:
    """A link, which may be relative. `as_link` is handed crawled text that stays unencoded."""
    literals = PLACEHOLDER.split(template)[::2]
    url = literals[0]
    for found, literal in zip(PLACEHOLDER.finditer(template), literals[1:], strict=True):
        text = as_text(blanks.get(found[0]))
        after_the_host = _ENDS_IN_A_HOST.fullmatch(url) and not _HOST_GOES_ON.match(literal)
        if SECRET.fullmatch(found[0]):
            url += text
        elif not url or after_the_host:
            link = as_link("/" + text.removeprefix("/") if url else text)
            url += link.partition("#")[0] if literal else link
            literal = "&" + literal[1:] if literal.startswith("?") and "?" in url else literal
        elif text in (".", "..") and not re.search("[?#]", url):
            return None  # a parser takes these for steps in the path, however they are escaped
        else:
            url += quote(text, safe="")
        url += literal
    return url


@lru_cache(maxsize=1024)
def _formula(name: str) -> tuple[int, int, int] | None:
    found = _FORMULA.fullmatch(_FACTOR_FIRST.sub(r"\2*\1", name.replace(" ", "")))
    return found and (int(found[1] or 0), int(found[2] or 1), int(found[3] or 0))
