"""CSS and XPath over HTML."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from turbohtml import Document, Element, Node

from mole.spec.css import css_to_xpath, needs_translation, parse_css
from mole.spec.model import Value
from mole_processor.content.html_text import RAW_TEXT_TAGS, html_to_text, readable_text
from mole_processor.content.html_tree import markup_of, own_texts, select_from
from mole_processor.rules.scope import Scope, link_of, unusable, xpath_value


class CssScope:
    def __init__(self, element: Element) -> None:
        self._element = element

    def items(self, each: Value) -> Sequence[Scope]:
        return [
            CssScope(found) for query in parse_css(each.select or "") for found in self._select(query.css)
        ]

    def matches(self, value: Value) -> Iterator[Any]:
        if not value.select:
            yield markup_of(self._element)
            return
        for css, take, attribute in parse_css(value.select):
            for element in self._select(css):
                if take == "attribute":
                    yield element.attr(attribute) or None
                elif take == "own text":
                    yield from own_texts(element)
                elif take == "all text":
                    yield from element.strings
                elif link := link_of(element.attr, value):
                    yield link
                elif value.type == "html" and element.tag != "script":
                    yield markup_of(element)
                else:
                    yield readable_text(element)

    def remove(self, selector: str) -> None:
        for query in parse_css(selector):
            for element in self._select(query.css):
                if element.tag != "html":
                    element.extract()

    def _select(self, css: str) -> Sequence[Element]:
        """Each match once, in the page's order."""
        element = self._element
        if not css:
            return [element]
        if needs_translation(css):
            return [found for found in _evaluate(element, _translate(css)) if isinstance(found, Element)]
        try:
            # A document has an index of its tags, where an element would visit every node.
            page = element.parent
            return page.select(css) if isinstance(page, Document) else select_from(element, css)
        except ValueError as error:
            raise unusable(css, "CSS", "HTML", ValueError(str(error).removeprefix("xpath: "))) from None


class XPathScope:
    """For a kind that uses XPath or `:contains()` anywhere. Its CSS is translated."""

    def __init__(self, element: Element) -> None:
        self._element = element

    def items(self, each: Value) -> Sequence[Scope]:
        return [XPathScope(found) for found in self._select(each) if isinstance(found, Element)]

    def matches(self, value: Value) -> Iterator[Any]:
        if not (value.select or value.xpath):
            yield self._element.html
            return
        for found in self._select(value):
            if isinstance(found, Element):
                yield link_of(found.attr, value) or _text(found, value)
            elif not isinstance(found, Node):
                yield xpath_value(found)

    def _select(self, value: Value) -> Sequence[object]:
        return _evaluate(self._element, value.xpath or _translate(value.select or ""))


def _text(element: Element, value: Value) -> str:
    if element.tag in RAW_TEXT_TAGS:
        return element.text
    # Outside a table, the parser would drop the tags of cells.
    markup = f"<table>{element.html}</table>" if element.tag in ("tr", "tbody", "thead") else element.html
    return markup if value.type == "html" else html_to_text(markup)


def _evaluate(element: Element, xpath: str) -> Sequence[object]:
    try:
        found = element.xpath(xpath.replace("@viewbox", "@viewBox"))  # as SVG spells it
    except (ValueError, TypeError) as error:
        if "prefix" in str(error):
            return []  # HTML has no namespaces
        raise unusable(xpath, "XPath", "HTML", ValueError(str(error).removeprefix("xpath: "))) from None
    return found if isinstance(found, list) else [found]


@lru_cache(maxsize=1024)
def _translate(selector: str) -> str:
    from cssselect import SelectorError

    try:
        return css_to_xpath(selector)
    except SelectorError as error:
        raise unusable(selector, "CSS", "HTML", ValueError(str(error).removeprefix("xpath: "))) from None
