"""When an article was published."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import get_args

from msgspec import structs
from turbohtml import Document

from mole.spec.model import DateOrder
from mole.text import visible
from mole_processor.article.byline import Byline
from mole_processor.article.metadata import Metadata
from mole_processor.article.roles import Role
from mole_processor.dates import parse_date
from mole_processor.dates.order import dates_in_numbers
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.page_wide_formats import read_in_two_passes

_DATE_TAGS = (
    *("article:published_time", "datepublished", "og:published_time", "og:article:published_time"),
    *("article:published", "article.published", "published_time", "published_at", "publication_date"),
    *("pubdate", "pub_date", "publishdate", "publish-date", "publish_date", "og:release_date"),
    *("citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued", "dcterms.created"),
    *("parsely-pub-date", "sailthru.date", "dc.date", "dcterms.date", "date"),
)
_DAY_IN_URL = re.compile(r"/((?:19|20)\d\d)[/-]([01]?\d|[a-z]{3})[/-]([0-3]?\d)(?=[/-]|$)")
_PUBLISHED = re.compile(r"(?:\bpublished|发布(?:时间|日期))\W*", re.IGNORECASE)
_LONGEST_DATE, _LONGEST_VAGUE_DATE = 60, 25


def date_candidates(
    tree: Document, metadata: Metadata, bylines: Callable[[], list[Byline]], url: str
) -> Iterator[str]:
    """Texts that may hold the date, the likeliest first."""
    yield from metadata.linked("datePublished")
    for name in _DATE_TAGS:
        yield from metadata.tags(name)[:1]
    yield from _labelled(bylines())
    yield from (text for line in bylines() if not line.is_an_update for text in _whole_dates(line))
    if stated := tree.select_one("[itemprop~=datePublished], time[pubdate]"):
        yield stated.attr("datetime") or stated.attr("content") or stated.text
    if day := _DAY_IN_URL.search(url):
        yield "-".join(day.groups())
    yield from metadata.linked("dateCreated")
    for line in bylines():  # with no year, or relative
        if not line.is_an_update and (len(line.label) <= _LONGEST_VAGUE_DATE or Role.ABOUT in line.roles):
            yield line.label
    yield from (text for line in bylines() if line.is_an_update for text in _whole_dates(line))


def publication_date(candidates: Iterator[str], context: PageContext) -> str | None:
    """For one such as 06/07/2017, the page's other dates are asked before its language."""
    for text in candidates:
        if not _is_open(text):
            if time := context.date(text):
                return time
            continue
        others = list(candidates)
        if not context.date_order:
            readings = {parse_date(visible(text), context.zone, order=order) for order in get_args(DateOrder)}
            days = {time[:10] for each in others if (time := parse_date(each, context.zone))}
            if len(agreed := [time for time in readings if time and time[:10] in days]) == 1:
                return agreed[0]
        # One article's habits say nothing of the next one's.
        context = structs.replace(context, notations={})
        return read_in_two_passes(partial(_first_of, [text, *others]), context).value
    return None


def _is_open(text: str) -> bool:
    return any(dates_in_numbers(text)) and not parse_date(visible(text))


def _first_of(texts: list[str], context: PageContext) -> str | None:
    return next(filter(None, [context.date(text) for text in texts]), None)


def _labelled(bylines: list[Byline]) -> Iterator[str]:
    for line in bylines:
        if label := _PUBLISHED.search(line.label):
            if label.start() == 0:
                yield from line.times[:1]
            # In a table, the date is in the next cell.
            if _holds_a_date(text := line.label[label.end() :] or line.following[:_LONGEST_DATE]):
                yield text


def _whole_dates(line: Byline) -> list[str]:
    return [*line.times, line.label] if _holds_a_date(line.label) else line.times


def _holds_a_date(text: str) -> bool:
    return parse_date(visible(text), order="dmy") is not None
