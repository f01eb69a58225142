"""Sitemaps: of pages, of news, of further sitemaps, and in plain text."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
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
from mole_processor.content.xml_and_json import Element, local_name
from mole_processor.content.xml_stream import read_entries
from mole_processor.dates import read_date
from mole_processor.discovery.link_filters import may_be_a_page
from mole_processor.normalizing.former_offers import with_former
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.two_passes import read_in_two_passes

_DAY = 86_400
_HOLDERS = ("urlset", "sitemapindex")
_NEWS = ("title", "publication_date", "language", "keywords")


class SitemapEntry(NamedTuple):
    url: str
    is_sitemap: bool = False
    modified: int | None = None
    news: Fields | None = None
    literal_news: Fields | None = None  # if that differs


class _RawEntry(NamedTuple):
    loc: str | None
    is_sitemap: bool = False
    lastmod: str | None = None
    news: dict[str, str] | None = None


def read_sitemap(text: str, context: PageContext) -> Iterator[SitemapEntry]:
    if "<" in text:
        raw = read_entries(text, _is_entry, lambda _, entries: list(map(_raw_entry, entries)), _repair)
    else:
        raw = list(map(_RawEntry, text.split()))
    read = read_in_two_passes(lambda context: [_link_and_news(each, context) for each in raw], context)
    modified = cache(partial(_seconds, context))
    for each, (url, news), (_, literal) in zip(raw, read.value, read.literal, strict=True):
        if url:
            yield SitemapEntry(
                url, each.is_sitemap, modified(each.lastmod), news, None if literal == news else literal
            )


def sitemap_offers(
    entries: Iterator[SitemapEntry],
    source: Source,
    kind: str,
    detail: Detail | None,
    now: float,
    max_text: int,
) -> Iterator[Offer]:
    further = kind if source.pages else AUTO_SITEMAP
    target = detail or Detail(AUTO_ARTICLE)
    age = parse_duration(target.age) if target.age else None
    # Edited rules may take other pages from a sitemap that has not changed.
    scope_of_sitemaps = f"{source.name}/{fingerprint(source.pack())}"
    for url, is_sitemap, modified, news, literal in _with_believable_times(list(entries), now):
        if is_sitemap:
            # A `lastmod` may be only a day, so a recent one proves nothing. Some are never updated.
            is_settled = modified is not None and modified < now - 2 * _DAY
            key = task_key(scope_of_sitemaps, further, url)
            yield Offer(key, further, url, age=_DAY if is_settled else 0, modified=modified)
        elif may_be_a_page(url) and (not source.match or re.search(source.match, url)):
            key = source.page_key(target.kind, url)
            if news:
                offer = item_offer(key, target.kind, url, Row(news), detail, max_text)
                if literal:
                    former_key = source.page_key(target.kind, literal["url"])
                    former = item_offer(
                        former_key, target.kind, literal["url"], Row(literal), detail, max_text
                    )
                    offer = with_former(offer, former, is_exact=True)
                yield structs.replace(offer, modified=modified)
            else:
                yield Offer(key, target.kind, url, age=age, force=target.force, modified=modified)


def _with_believable_times(entries: list[SitemapEntry], now: float) -> Iterator[SitemapEntry]:
    """Some sitemaps give every page the time of their making. A future time would hide later ones."""
    times = [each.modified or 0 for each in entries]
    is_one_time = len(times) > 2 and max(times) - min(times) <= 60 and times[0] > now - 2 * _DAY
    for each in entries:
        yield each._replace(modified=None) if is_one_time or (each.modified or 0) > now + _DAY else each


def _seconds(context: PageContext, lastmod: str | None) -> int | None:
    start = read_date(lastmod, context.zone, context.now).start if lastmod else None
    return int(datetime.fromisoformat(start).timestamp()) if start else None


def _repair(text: str) -> str:
    """One that stops in the middle may stop in the middle of a URL. Several may stand end to end."""
    text = text[: text.rfind(">") + 1]
    return f"<urlset>{re.sub(r'<[?]xml [^<>]*>', '', text)}</urlset>" if text.count("</urlset>") > 1 else text


def _is_entry(element: Element) -> bool:
    return local_name(element) not in _HOLDERS


def _raw_entry(entry: Element) -> _RawEntry:
    # Not any deeper: an image has a `loc` too.
    parts = {local_name(child): child for child in entry.iterchildren(etree.Element)}
    loc, lastmod = (parts[name].text if name in parts else None for name in ("loc", "lastmod"))
    within = parts["news"].iter(etree.Element) if "news" in parts else ()
    news = {name: one_line(each.text or "") for each in within if (name := local_name(each)) in _NEWS}
    return _RawEntry(loc, local_name(entry) == "sitemap", lastmod, news or None)


def _link_and_news(entry: _RawEntry, context: PageContext) -> tuple[str | None, Fields | None]:
    if not ((url := context.url(entry.loc)) and (texts := entry.news)):
        return url, None
    fields = {
        "title": texts.get("title"),
        "published_at": context.date(texts.get("publication_date")),
        "language": texts.get("language"),
        "tags": [tag for word in texts.get("keywords", "").split(",") if (tag := word.strip())],
    }
    news = {name: value for name, value in fields.items() if value}
    return url, news | {"url": url} if news else None
