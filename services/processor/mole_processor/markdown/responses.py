"""The HTML in responses: a page, the article that it embeds, or the entries of a feed or an API."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from typing import Any

from lxml import etree
from msgspec import structs

from mole.errors import PageError
from mole.messages import Body
from mole.spec.model import Source
from mole_processor.article.embedded import embedded_article
from mole_processor.article.found import find_article
from mole_processor.article.metadata import Metadata
from mole_processor.content.content import Content
from mole_processor.content.html_text import html_to_text
from mole_processor.content.html_tree import parse_html, root_of
from mole_processor.content.xml_and_json import parse_json, parse_xml
from mole_processor.markdown.page_index import PageIndex, key_of
from mole_processor.pages.captured_responses import bodies_in


class _Response:
    def __init__(self, page: Content) -> None:
        self._page = page
        self._trees: list[PageIndex] = []
        self._entries: dict[str, str] = {}  # their HTML, by their text
        if page.is_binary or page.is_plain_text:
            return
        if page.format != "html":
            self._entries = {key_of(html_to_text(each)): each for each in _strings(page) if "<" in each}
            return
        tree, metadata = page.tree, Metadata(page.tree)
        if embedded := embedded_article(tree, metadata, find_article(tree, metadata, page.url), page.url):
            self._trees.append(PageIndex(embedded.layout.boxes[-1].element, page.context))
        self._trees.append(PageIndex(root_of(tree), page.context))

    def indexes_for(self, text: str, url: str | None) -> list[PageIndex]:
        key = key_of(text)
        keys = (
            [key] if key in self._entries else [each for each in self._entries if each in key or key in each]
        )
        context = self._page.context
        context = structs.replace(context, base=url) if url and self._page.format == "feed" else context
        entries = (parse_html(self._entries[each]) for each in sorted(keys, key=len, reverse=True))
        return [*self._trees, *(PageIndex(root_of(entry), context) for entry in entries)]


_last: list[_Response] = []  # a list is read once for all of its rows


def indexes_for(text: str, url: str | None, bodies: Sequence[Body], max_body: int) -> list[PageIndex] | None:
    if bodies:
        _last.clear()
        whole = [body.decompressed() for body in bodies]
        parts = [part for body in whole for part in list(bodies_in(body)) or [body]]
        _last.extend([_Response(Content(part, Source(""), max_body)) for part in parts])
    return [index for each in _last for index in each.indexes_for(text, url)] if _last else None


def _strings(page: Content) -> Iterator[str]:
    with suppress(PageError):
        if page.format == "json" or page.text.lstrip().startswith("{"):
            yield from _in_json(parse_json(page.text))
            return
        for element in parse_xml(page.text).iter(etree.Element):
            if len(element) and etree.QName(element).localname in (
                "content",
                "summary",
                "description",
                "encoded",
            ):
                yield etree.tostring(element, encoding="unicode", with_tail=False)
            elif text := element.text:
                yield text if "<" in text else unescape(text)


def _in_json(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _in_json(each)
