"""XPath over XML."""

from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree

from mole.spec.model import Value
from mole_processor.content.xml_and_json import Element
from mole_processor.rules.scope import Scope, link_of, unusable, xpath_value


class XmlScope:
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
        return [XmlScope(found, self._prefixes) for found in self._select(each) if isinstance(found, Element)]

    def matches(self, value: Value) -> Iterator[Any]:
        if not (value.select or value.xpath):
            yield etree.tostring(self._element, encoding="unicode", with_tail=False)
            return
        for found in self._select(value):
            if isinstance(found, Element):
                yield link_of(found.get, value) or "".join(found.itertext())
            else:
                yield xpath_value(found)

    def remove(self, selector: str) -> None:
        for found in self._select(Value(selector)):
            if isinstance(found, Element):
                found.clear(keep_tail=True)
                found.tag = "removed"

    def _select(self, value: Value) -> list[Any]:
        expression = value.xpath or value.select or "."
        try:
            found = self._element.xpath(expression, namespaces=self._prefixes, smart_strings=False)
        except etree.XPathError as error:
            if "prefix" in str(error):
                return []  # this page does not use that namespace
            raise unusable(expression, "XPath", "XML", error) from None
        return found if isinstance(found, list) else [found]
