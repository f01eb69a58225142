"""An article's title, author, date, language and image: from JSON-LD, meta tags, then the page."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from mole.documents import Fields
from mole.errors import PageError
from mole.text import one_line
from mole_processor.context import Context
from mole_processor.parsing import parse_json

_ARTICLE_TYPE = re.compile(r"Article|Posting|Report")
_DATE_TAGS = ("article:published_time", "datepublished", "pubdate", "publishdate", "date", "dc.date")


def read_metadata(tree: LexborHTMLParser, context: Context) -> Fields:
    tags = _meta_tags(tree)
    nodes = list(_json_ld_nodes(tree))
    article = next((node for node in nodes if _ARTICLE_TYPE.search(str(node.get("@type")))), {})
    time = tree.css_first("time[datetime]")
    dates = [
        _text(article.get("datePublished")),
        *map(tags.get, _DATE_TAGS),
        time.attributes["datetime"] if time else None,
    ]
    authors = (_authors(article, nodes), tags.get("author"), tags.get("article:author"))
    return {
        "title": _title(tree, _text(article.get("headline")) or tags.get("og:title")),
        "summary": tags.get("og:description") or tags.get("description"),
        "author": next((name for name in authors if name and not name.startswith("http")), None),
        "published_at": next(filter(None, map(context.date, dates)), None),
        "language": one_line(tree.root.attributes.get("lang") or "") if tree.root else None,
        "image": context.url(tags.get("og:image") or tags.get("twitter:image")),
    }


def _meta_tags(tree: LexborHTMLParser) -> dict[str, str]:
    tags: dict[str, str] = {}
    for tag in tree.css("meta[content]"):
        attributes = tag.attributes
        name = attributes.get("property") or attributes.get("name") or attributes.get("itemprop")
        if name and (content := one_line(attributes["content"] or "")):
            tags.setdefault(name.lower(), content)
    return tags


def _json_ld_nodes(tree: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    for script in tree.css('script[type="application/ld+json"]'):
        try:
            data = parse_json(script.text())
        except PageError:
            continue
        for node in _listed(data):
            if isinstance(node, dict):
                yield from (each for each in [node, *_listed(node.get("@graph"))] if isinstance(each, dict))


def _authors(article: dict[str, Any], nodes: list[dict[str, Any]]) -> str:
    by_id = {_text(node.get("@id")): node.get("name") for node in nodes if "@id" in node}
    names = (
        _text(
            author.get("name") or by_id.get(_text(author.get("@id"))) if isinstance(author, dict) else author
        )
        for author in _listed(article.get("author"))
    )
    return ", ".join(dict.fromkeys(filter(None, names)))


def _title(tree: LexborHTMLParser, declared: str | None) -> str | None:
    tag = tree.css_first("title")
    title = declared or (one_line(tag.text()) if tag else "")
    headings = [text for heading in tree.css("h1") if (text := one_line(heading.text()))]
    # A heading that makes up much of the title is the title without the site's name.
    within = [heading for heading in headings if heading in title and len(heading) * 2 >= len(title)]
    return max(within, key=len, default=title) or next(iter(headings), None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    return one_line(unescape(value)) if isinstance(value, str) else ""
