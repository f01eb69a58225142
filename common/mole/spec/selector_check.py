"""Refusing selectors that cannot work, before a source is saved."""

import re
from collections.abc import Callable
from functools import lru_cache

from mole.errors import first_line
from mole.requests.templates import PLACEHOLDER
from mole.spec.css import CONTAINS, css_to_xpath, needs_translation, parse_css, xpath_hint
from mole.spec.node import Node

# XPath would take `li:frist-child` for an element with a namespace prefix.
_LOOKS_LIKE_CSS = re.compile(
    r"(?:a|p|b|i|li|ul|ol|dl|dd|dt|div|span|h[1-6]|tr|td|th|table|img|input|article|section|[\w-]+\.[\w.-]+):\w"
)

Check = Callable[[str], str | None]  # gives the problem, if there is one

_remembered = lru_cache(maxsize=1024)  # many sources share their selectors


class Selectors:
    """Those that read one page, and so must be in one language."""

    def __init__(self) -> None:
        self._selects: list[Node] = []
        self._xpaths: list[Node] = []

    def select(self, node: Node) -> str:
        if PLACEHOLDER.search(selector := node.exact_text()):
            node.refuse(
                f'a selector cannot hold a placeholder. For a template, write {{template: "{selector}"}}.'
            )
        if selector.startswith("$"):
            node.refuse(
                f'"{selector}" looks like JSONPath. JSON is read with JMESPath, which has no "$." in front.'
            )
        self._selects.append(node)
        return selector

    def to_remove(self, node: Node) -> str:
        if re.search(rf"::(?:text|attr)|{re.escape(CONTAINS)}", selector := self.select(node)):
            node.refuse('"remove" drops whole elements, and takes no ::text, ::attr() or :contains().')
        return selector

    def xpath(self, node: Node) -> str:
        self._xpaths.append(node)
        return node.exact_text()

    def check(self, page_format: str | None) -> None:
        """A format that is sniffed is not known yet, so any one language will do."""
        for node in self._xpaths:
            if page_format == "json":
                node.refuse('"xpath" cannot read JSON. Use "select" with a JMESPath expression.')
            if problem := _xpath_problem(node.text()):
                node.refuse(f'"{node.text()}" is not valid XPath: {problem}.')
        translated = bool(self._xpaths) or any(CONTAINS in node.text() for node in self._selects)
        failures = []
        for name, check in _languages(page_format, bool(self._xpaths), translated).items():
            failed = [
                (node, name, problem) for node in self._selects if (problem := check(node.text())) is not None
            ]
            if not failed:
                return
            failures.append(failed)
        for node, name, problem in min(failures, key=len):
            hint = xpath_hint(node.text()) if name == "CSS" else ""
            node.refuse(f'"{node.text()}" is not a valid {name} selector{problem and ": "}{problem}{hint}.')


def read_element_selector(node: Node) -> str:
    """CSS that a browser is to find elements with."""
    selector = Selectors().select(node)
    if re.search("::(?:text|attr)", selector):
        node.refuse(f'"{node.name}" acts on an element, and takes no ::text or ::attr().')
    problem = (_translated_css_problem if CONTAINS in selector else _css_problem)(selector)
    if problem is not None:
        node.refuse(f'"{selector}" is not a valid CSS selector{problem and ": "}{problem}.')
    return selector


def _languages(page_format: str | None, has_xpath: bool, translated: bool) -> dict[str, Check]:
    css: dict[str, Check] = {"CSS": _translated_css_problem if translated else _css_problem}
    if page_format in ("html", "article"):
        return css
    if page_format == "xml":
        return {"XPath": _xpath_problem}
    if page_format == "json":
        return {"JMESPath": _jmespath_problem}
    xpath = {
        "XPath": lambda text: "it looks like CSS" if _LOOKS_LIKE_CSS.match(text) else _xpath_problem(text)
    }
    return css | xpath | ({} if has_xpath else {"JMESPath": _jmespath_problem})


@_remembered
def _css_problem(selector: str) -> str | None:
    from cssselect import SelectorError
    from turbohtml import Element

    for query in parse_css(selector):
        if not query.css and query.take == "element":
            return "one of its alternatives is empty"
        if "::" in re.sub(r"""(["']).*?\1""", "", query.css):
            return "the endings are ::text and ::attr(NAME)"
        if query.css.count("[") > query.css.count("]") or query.css.count("(") > query.css.count(")"):
            return "a bracket is not closed"
        try:
            if needs_translation(query.css):
                css_to_xpath(query.css)
            else:
                Element("html").select(query.css or "*")
        except (ValueError, SelectorError):
            return ""
    return None


@_remembered
def _translated_css_problem(selector: str) -> str | None:
    """In a kind that also uses XPath, CSS is run as XPath."""
    from cssselect import SelectorError

    try:
        css_to_xpath(selector)
    except SelectorError as error:
        return first_line(error)
    return None if CONTAINS in selector else _css_problem(selector)


@_remembered
def _xpath_problem(selector: str) -> str | None:
    from lxml import etree

    # Prefixes get their meaning from each page.
    prefixes = dict.fromkeys(re.findall(r"([^\W\d][\w.-]*):(?!:)", selector), "urn:any")
    try:
        etree.XPath(selector, namespaces=prefixes)(etree.Element("page"))
    except etree.XPathError as error:
        return first_line(error).lower()
    return None


@_remembered
def _jmespath_problem(selector: str) -> str | None:
    import jmespath
    from jmespath.exceptions import ArityError, JMESPathError, JMESPathTypeError, UnknownFunctionError

    try:
        jmespath.compile(selector).search({})
    except JMESPathTypeError:
        return None  # the empty object's fault
    except (ArityError, UnknownFunctionError) as error:
        return first_line(error)
    except (JMESPathError, ValueError) as error:
        return first_line(error).partition(":")[0].lower()
    return None
