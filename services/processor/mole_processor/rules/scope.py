"""A page, or one item of it, in which selectors can be run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from mole.errors import PageError, first_line
from mole.spec.css import xpath_hint
from mole.spec.model import Value


class Scope(Protocol):
    def items(self, each: Value) -> Sequence["Scope"]: ...

    def matches(self, value: Value) -> Iterator[Any]:
        """Text, or JSON's own values. With no selector, the scope's own source text."""


def link_of(attribute: Callable[[str], str | None], value: Value) -> str | None:
    """An element that is read as a URL gives what it links to, and not its text."""
    wants_a_link = value.type == "url" and not (value.regex or value.template)
    return (attribute("href") or attribute("src")) if wants_a_link else None


def xpath_value(found: object) -> object:
    """XPath has only floats, even for a count."""
    if isinstance(found, float):
        return int(found) if found.is_integer() else found
    return found if isinstance(found, bool) else str(found)


def unusable(selector: str | None, language: str, page_format: str, error: Exception) -> PageError:
    hint = xpath_hint(selector or "") if language == "CSS" else ""
    cause = first_line(error).rstrip(".")
    return PageError(f'the page is {page_format}, and "{selector}" fails as {language}: {cause}{hint}')
