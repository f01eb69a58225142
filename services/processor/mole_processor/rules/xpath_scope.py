"""XPath over XML and HTML."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from mole.spec.css import parse_css
from mole.spec.model import Value
from mole_processor.content.html_text import html_to_text
from mole_processor.content.parsing import Element
from mole_processor.rules.scope import Scope, link_of, unusable


class XmlScope:
    page_format = "XML"

    def __init__(self, element: Element, prefixes: dict[str, str]) -> None:
        self._element = element
        self._prefixes = prefixes

    @classmethod
    def of(cls, root: Element) -> "XmlScope":
        """XPath cannot name a default namespace, so that is dropped. Prefixes are the page's own."""
        prefixes: dict[str, str] = {}
        for element in root.iter(etree.Element):
            prefixes |= {prefix: uri for prefix, uri in element.nsmap.items() if prefix and uri}
            if not element.prefix and str(element.tag).startswith("{"):
                element.tag = str(element.tag).rpartition("}")[2]
        return cls(root, prefixes)

    def items(self, each: Value) -> Sequence[Scope]:
        return [
            type(self)(found, self._prefixes) for found in self._select(each) if isinstance(found, Element)
        ]

    def matches(self, value: Value) -> Iterator[Any]:
        if not (value.select or value.xpath):
            yield etree.tostring(self._element, encoding="unicode", with_tail=False)
            return
        for found in self._select(value):
            if isinstance(found, Element):
                yield link_of(found.get, value) or self._text(found, value)
            elif isinstance(found, float):
                yield int(found) if found.is_integer() else found
            else:
                yield found if isinstance(found, bool) else str(found)

    def remove(self, selector: str) -> None:
        for found in self._select(Value(selector)):
            if isinstance(found, Element):
                found.clear(keep_tail=True)
                found.tag = "removed"

    def _text(self, element: Element, value: Value) -> str:
        return "".join(element.itertext())

    def _select(self, value: Value) -> list[Any]:
        return self._xpath(value.xpath or value.select or ".")

    def _xpath(self, expression: str) -> list[Any]:
        try:
            found = self._element.xpath(expression, namespaces=self._prefixes, smart_strings=False)
        except etree.XPathError as error:
            if "prefix" in str(error):
                return []  # this page does not use that namespace
            raise unusable(expression, "XPath", self.page_format, error) from None
        return found if isinstance(found, list) else [found]


class HtmlXPathScope(XmlScope):
    """HTML for a kind that uses XPath. lexbor has none, so lxml takes over, and CSS is translated."""

    page_format = "HTML"

    @classmethod
    def of_html(cls, tree: LexborHTMLParser) -> "HtmlXPathScope":
        parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True)
        return cls(etree.fromstring((tree.html or "<html>").encode(errors="replace"), parser), {})

    def _text(self, element: Element, value: Value) -> str:
        if element.tag in ("script", "style", "title", "textarea"):
            return element.text or ""
        markup = etree.tostring(element, encoding="unicode", method="html", with_tail=False)
        if element.tag in ("tr", "tbody", "thead"):
            markup = f"<table>{markup}</table>"  # or the parser would drop its cells' tags
        return markup if value.type == "html" else html_to_text(markup)

    def _select(self, value: Value) -> list[Any]:
        return self._xpath(value.xpath or _css_to_xpath(value.select or ""))


@lru_cache(maxsize=1024)
def _css_to_xpath(selector: str) -> str:
    from cssselect import HTMLTranslator, SelectorError

    paths = []
    for css, take, attribute in parse_css(selector):
        endings = {
            "element": "",
            "own text": "/text()",
            "all text": "//text()",
            "attribute": f"/@{attribute}",
        }
        try:
            paths.append(f"({HTMLTranslator().css_to_xpath(css) if css else '.'}){endings[take]}")
        except SelectorError as error:
            raise unusable(selector, "CSS", "HTML", error) from None
    return " | ".join(paths)
