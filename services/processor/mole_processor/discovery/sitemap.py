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
from mole.spec.model import AUTO_ARTICLE, AUTO_SITEMAP, Detail
from mole.text import one_line
from mole.units import parse_duration
from mole_processor.content.content import Content
from mole_processor.content.xml_and_json import Element, local_name
from mole_processor.content.xml_stream import read_entries
from mole_processor.dates import read_date
from mole_processor.discovery.link_filters import may_be_read
from mole_processor.normalizing.earlier_keys import with_former
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.rules.rule_run import RuleRun

_DAY = 86_400
_HOLDERS = ("urlset", "sitemapindex")
_NEWS = ("title", "publication_date", "language", "keywords")


class _Entry(NamedTuple):
    """As it is written."""

    loc: str | None
    is_sitemap: bool = False
    lastmod: str | None = None
    news: dict[str, str] | None = None


def sitemap_offers(page: Content, run: RuleRun) -> Iterator[Offer]:
    source, detail = run.source, run.kind.detail
    further = run.job.kind if source.pages else AUTO_SITEMAP
    target = detail or Detail(AUTO_ARTICLE)
    age = parse_duration(target.age) if target.age else None
    # Edited rules may take other pages from a sitemap that has not changed.
    scope_of_sitemaps = f"{source.name}/{fingerprint(source.pack())}"

    def news_offer(news: Fields) -> Offer:
        key = source.page_key(target.kind, news["url"])
        return item_offer(key, target.kind, news["url"], Row(news), detail, run.limits.max_text)

    entries = _entries(page.text)
    read = read_in_two_passes(
        lambda context: [_link_and_news(each, context) for each in entries], page.context
    )
    linked = [
        (entry, url, news, None if literal == news else literal)
        for entry, (url, news), (_, literal) in zip(entries, read.value, read.literal, strict=True)
        if url
    ]
    times = _believable_times([entry.lastmod for entry, *_ in linked], page)
    for (entry, url, news, literal), modified in zip(linked, times, strict=True):
        if entry.is_sitemap:
            # A `lastmod` may be only a day, so a recent one proves nothing. Some are never updated.
            is_settled = modified is not None and modified < page.now - 2 * _DAY
            key = task_key(scope_of_sitemaps, further, url)
            yield Offer(key, further, url, age=_DAY if is_settled else 0, modified=modified)
        elif not may_be_read(url) or (source.match and not re.search(source.match, url)):
            continue
        elif news:
            offer = structs.replace(news_offer(news), modified=modified)
            yield with_former(offer, news_offer(literal), is_exact=True) if literal else offer
        else:
            key = source.page_key(target.kind, url)
            yield Offer(key, target.kind, url, age=age, force=target.force, modified=modified)


def _entries(text: str) -> list[_Entry]:
    if "<" not in text:
        return list(map(_Entry, text.split()))
    return read_entries(text, _is_entry, lambda _, entries: list(map(_entry, entries)), _repair)


def _believable_times(lastmods: list[str | None], page: Content) -> list[int | None]:
    """Some sitemaps give every page the time of their making. A future time would hide later ones."""
    times = list(map(cache(partial(_seconds, page.context)), lastmods))
    known = [time or 0 for time in times]
    is_one_time = len(known) > 2 and max(known) - min(known) <= 60 and known[0] > page.now - 2 * _DAY
    return [None if is_one_time or (time or 0) > page.now + _DAY else time for time in times]


def _seconds(context: PageContext, lastmod: str | None) -> int | None:
    start = read_date(lastmod, context.zone, context.now).start if lastmod else None
    return int(datetime.fromisoformat(start).timestamp()) if start else None


def _repair(text: str) -> str:
    """One that stops in the middle may stop in the middle of a URL. Several may stand end to end."""
    text = text[: text.rfind(">") + 1]
    return f"<urlset>{re.sub(r'<[?]xml [^<>]*>', '', text)}</urlset>" if text.count("</urlset>") > 1 else text


def _is_entry(element: Element) -> bool:
    return local_name(element) not in _HOLDERS


def _entry(entry: Element) -> _Entry:
    # Not any deeper: an image has a `loc` too.
    parts = {local_name(child): child for child in entry.iterchildren(etree.Element)}
    loc, lastmod = (parts[name].text if name in parts else None for name in ("loc", "lastmod"))
    within = parts["news"].iter(etree.Element) if "news" in parts else ()
    news = {name: one_line(each.text or "") for each in within if (name := local_name(each)) in _NEWS}
    return _Entry(loc, local_name(entry) == "sitemap", lastmod, news or None)


def _link_and_news(entry: _Entry, context: PageContext) -> tuple[str | None, Fields | None]:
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
