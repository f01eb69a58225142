"""The HTML in responses: a page, the article that it embeds, or the entries of a feed or an API."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from typing import Any, NamedTuple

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


class _Entry(NamedTuple):
    html: str
    beside: list[str]  # the other values of its item


class _Response:
    def __init__(self, page: Content) -> None:
        self._page = page
        self._trees: list[PageIndex] = []
        self._entries: dict[str, list[_Entry]] = {}  # by their text
        if page.is_binary or page.is_plain_text:
            return
        if page.format != "html":
            for entry in (each for each in _strings(page) if "<" in each.html):
                self._entries.setdefault(key_of(html_to_text(entry.html)), []).append(entry)
            return
        tree, metadata = page.tree, Metadata(page.tree)
        if embedded := embedded_article(tree, metadata, find_article(tree, metadata, page.url), page.url):
            self._trees.append(PageIndex(embedded.layout.boxes[-1].element, page.context))
        self._trees.append(PageIndex(root_of(tree), page.context))

    def indexes_for(self, text: str, url: str | None, title: str | None) -> list[PageIndex]:
        key = key_of(text)
        keys = (
            [key] if key in self._entries else [each for each in self._entries if each in key or key in each]
        )
        context = self._page.context
        context = structs.replace(context, base=url) if url and self._page.format == "feed" else context
        own = (_own_html(self._entries[each], url, title) for each in sorted(keys, key=len, reverse=True))
        entries = map(parse_html, filter(None, own))
        return [*self._trees, *(PageIndex(root_of(entry), context) for entry in entries)]


_last: list[_Response] = []  # a list is read once for all of its rows


def indexes_for(
    text: str, url: str | None, title: str | None, bodies: Sequence[Body], max_body: int
) -> list[PageIndex] | None:
    if bodies:
        _last.clear()
        whole = [body.decompressed() for body in bodies]
        parts = [part for body in whole for part in list(bodies_in(body)) or [body]]
        _last.extend([_Response(Content(part, Source(""), max_body)) for part in parts])
    return [index for each in _last for index in each.indexes_for(text, url, title)] if _last else None


def _own_html(entries: list[_Entry], url: str | None, title: str | None) -> str | None:
    """Many entries may say only "Comments", each with a link of its own. No link is better than another's."""
    for name in (url, title):
        entries = [each for each in entries if name in each.beside] or entries
    return entries[0].html if len({each.html for each in entries}) == 1 else None


def _strings(page: Content) -> Iterator[_Entry]:
    with suppress(PageError):
        if page.format == "json" or page.text.lstrip().startswith("{"):
            yield from _in_json(parse_json(page.text))
            return
        for item in parse_xml(page.text).iter(etree.Element):
            children = list(item.iterchildren(etree.Element))
            values = [(each.text or each.get("href") or "").strip() for each in children]
            for each, text in zip(children, values, strict=True):
                if len(each) and str(each.tag).endswith(("content", "summary", "description", "encoded")):
                    text = etree.tostring(each, encoding="unicode", with_tail=False)
                yield _Entry(text if "<" in text else unescape(text), values)


def _in_json(value: Any) -> Iterator[_Entry]:
    inner = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    texts = [each for each in inner if isinstance(each, str)]
    yield from (_Entry(text, texts) for text in texts)
    for each in inner:
        yield from _in_json(each)
