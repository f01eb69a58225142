"""Sitemaps: of pages, of news, of further sitemaps, and in plain text."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from lxml import etree
from msgspec import structs

from mole.documents import Fields
from mole.keys import fingerprint, task_key
from mole.messages import Offer
from mole.rows import Row, item_offer
from mole.spec.model import AUTO_ARTICLE, AUTO_SITEMAP, Detail, Source
from mole.text import one_line
from mole.units import parse_duration
from mole_processor.context import Context
from mole_processor.discovery.pages import may_be_a_page
from mole_processor.parsing import Element, local_name, parse_xml

_DAY = 86_400


class Listed(NamedTuple):
    url: str
    is_sitemap: bool = False
    modified: int | None = None
    news: Fields | None = None


def read_sitemap(text: str, context: Context) -> Iterator[Listed]:
    if "<" not in text:
        yield from (Listed(url) for line in text.split() if (url := context.url(line)))
        return
    for element in parse_xml(text, _without_cut_entry).iterchildren(etree.Element):
        # Not any deeper: an image has a `loc` too.
        parts = _parts(element)
        if "loc" in parts and (url := context.url(parts["loc"].text)):
            modified = _seconds(parts["lastmod"].text, context) if "lastmod" in parts else None
            news = _news(parts["news"], context) if "news" in parts else {}
            yield Listed(
                url, local_name(element) == "sitemap", modified, news | {"url": url} if news else None
            )


def sitemap_offers(
    listed: Iterator[Listed], source: Source, kind: str, detail: Detail | None, now: float, max_text: int
) -> Iterator[Offer]:
    further = kind if source.pages else AUTO_SITEMAP
    target = detail or Detail(AUTO_ARTICLE)
    age = parse_duration(target.age) if target.age else None
    # Edited rules may take other pages from a sitemap that has not changed.
    scope_of_sitemaps = f"{source.name}/{fingerprint(source.pack())}"
    for url, is_sitemap, modified, news in _with_believable_times(list(listed), now):
        if is_sitemap:
            # A `lastmod` may be only a day, so a recent one proves nothing. Some are never updated.
            is_settled = modified is not None and modified < now - 2 * _DAY
            key = task_key(scope_of_sitemaps, further, url)
            yield Offer(key, further, url, age=_DAY if is_settled else 0, modified=modified)
        elif may_be_a_page(url) and (not source.match or re.search(source.match, url)):
            key = source.page_key(target.kind, url)
            if news:
                yield structs.replace(
                    item_offer(key, target.kind, url, Row(news), detail, max_text), modified=modified
                )
            else:
                yield Offer(key, target.kind, url, age=age, force=target.force, modified=modified)


def _with_believable_times(listed: list[Listed], now: float) -> Iterator[Listed]:
    """Some sitemaps give every page the time of their making. A future time would hide later ones."""
    times = [each.modified or 0 for each in listed]
    is_one_time = len(times) > 2 and max(times) - min(times) <= 60 and times[0] > now - 2 * _DAY
    for each in listed:
        yield each._replace(modified=None) if is_one_time or (each.modified or 0) > now + _DAY else each


def _seconds(lastmod: str | None, context: Context) -> int | None:
    return int(datetime.fromisoformat(time).timestamp()) if (time := context.date(lastmod)) else None


def _without_cut_entry(text: str) -> str:
    """One that stops in the middle may stop in the middle of a URL."""
    return text[: text.rfind(">") + 1]


def _parts(element: Element) -> dict[str, Element]:
    return {local_name(child): child for child in element.iterchildren(etree.Element)}


def _news(element: Element, context: Context) -> Fields:
    texts = {local_name(each): one_line(each.text or "") for each in element.iter(etree.Element)}
    fields = {
        "title": texts.get("title"),
        "published_at": context.date(texts.get("publication_date")),
        "language": texts.get("language"),
        "tags": [tag for word in texts.get("keywords", "").split(",") if (tag := word.strip())],
    }
    return {name: value for name, value in fields.items() if value}
