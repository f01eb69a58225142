"""From a page to a source with rules, which are run on the page and compared with automatic mode."""

import gc
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import Body, Job
from mole.rows import unpack_row
from mole.spec.model import DateOrder, Detail, Kind, Source
from mole.urls import resolve
from mole_processor.content.content import Content
from mole_processor.discovery.feed_link import find_feed
from mole_processor.extraction import extract
from mole_processor.lists import find_list
from mole_processor.lists.found import FoundList
from mole_processor.lists.next_page import find_next_page
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.suggesting.each_rule import each_rules
from mole_processor.suggesting.field_rules import field_rules
from mole_processor.suggesting.next_rule import next_rule
from mole_processor.suggesting.request import Comparison, Refresh, Suggestion
from mole_processor.workers.protocol import Extracted, Limits

_NEEDS_NO_RULES = 'which needs no rules. Subscribe to it with "mole add"'
_STATES_ITS_URL = ("link[rel~=canonical i]", "href"), ("meta[property='og:url']", "content"), ("base", "href")


def suggest(source: Source, body: Body, limits: Limits) -> Suggestion | Refresh:
    """Raises PageError if the page has no list."""
    # One time for all readings, or "3 hours ago" would differ between them.
    body = structs.replace(body, fetched_at=body.fetched_at or time.time())
    page = Content(body, source, limits.max_body)
    _refuse_other_formats(page)
    feed = _feed_named_by(page.unparsed())
    try:
        automatic = _read(structs.replace(source, read_as="list"), body, limits)
    except PageError as error:
        raise PageError(f"{error}. It names a feed, {feed}, {_NEEDS_NO_RULES}") if feed else error from None
    if automatic.refresh:
        return Refresh(automatic.refresh)
    tried: list[Suggestion] = []
    # A copy and a list, so that its tree is freed before the next reading. A long list needs the memory.
    for ruled, orders in list(_sources_for(page.unparsed(), source)):
        for order in source.date_order, *orders:
            dated = structs.replace(ruled, date_order=order)
            tried.append(Suggestion(dated, _compare(automatic, _read(dated, body, limits)), feed))
            if "published_at" not in tried[-1].comparison.other_values:
                break
        if tried[-1].comparison.has_the_same_rows:
            return tried[-1]
    if not tried:
        raise PageError("no selector leads from its rows to their links")
    return min(tried, key=lambda each: _size(each.comparison))


def stated_url(body: Body, limits: Limits) -> str | None:
    page = Content(body, Source(""), limits.max_body)
    _refuse_other_formats(page)
    for selector, attribute in _STATES_ITS_URL:
        href = (element := page.tree.select_one(selector)) and element.attr(attribute)
        if (
            href
            and href.strip().lower().startswith(("http://", "https://"))
            and (url := resolve(href, page.url))
        ):
            return url
    return None


def _feed_named_by(page: Content) -> str | None:
    return find_feed(page.tree, page.context, page.url)


def _refuse_other_formats(page: Content) -> None:
    if page.is_binary:
        raise PageError(f"it is not text ({page.content_type or 'no content type'})")
    if not page.text.strip():
        raise PageError("it is empty")
    if page.format == "feed" or (page.format == "json" and "jsonfeed.org" in page.text):
        raise PageError(f"it is a feed, {_NEEDS_NO_RULES}")
    if page.format in ("sitemap", "urls"):
        raise PageError(f"it is a sitemap, {_NEEDS_NO_RULES}")
    if page.format != "html":
        raise PageError(f"it is {page.format.upper()}, and rules are suggested only for web pages")


def _sources_for(page: Content, source: Source) -> Iterator[tuple[Source, list[DateOrder]]]:
    """Each with the date orders to try. What showed the order may be in a part that no rule reads."""
    gc.collect()
    tree = page.tree
    found = read_in_two_passes(
        partial(find_list, tree, url=page.url, match=source.match, is_a_list=source.read_as == "list"),
        page.context,
    )
    assert isinstance(found.value, FoundList)
    orders = sorted(
        {order for order in found.context.column_orders.values() if order and not source.date_order}
    )
    link = find_next_page(tree, page.context, page.url)
    to_next = next_rule(tree, link.element) if link else None
    detail, item = (Detail("item"), {"item": Kind(format="article")}) if source.full_text else (None, {})
    for each, rows in each_rules(tree, found.value.rows):
        fields = field_rules(rows, found.context, source.match, as_xpath=bool(to_next and to_next.uses_xpath))
        if "url" in fields:
            pages = {"list": Kind(each=each, fields=fields, detail=detail, next=to_next)} | item
            yield structs.replace(source, pages=pages, read_as=None, match=None, full_text=True), orders


def _read(source: Source, body: Body, limits: Limits) -> Extracted:
    job = Job(0, 0, b"", source.pack(), source.first_kind, body.url, None, (source.name,), (), 0)
    gc.collect()  # the parts of an earlier reading's rows refer to each other
    return extract(job, body, limits)


def _compare(automatic: Extracted, by_rules: Extracted) -> Comparison:
    wanted, given = _rows(automatic), _rows(by_rules)
    wanted_urls, given_urls = (Counter(row["url"] for row in rows) for rows in (wanted, given))
    by_url = {row["url"]: row for row in given}
    other_values = Counter(
        name
        for row in wanted
        if given_urls[row["url"]] == 1 and (other := by_url[row["url"]])
        for name in row | other
        if row.get(name) != other.get(name)
    )
    return Comparison(
        len(wanted),
        missing=(wanted_urls - given_urls).total(),
        extra=(given_urls - wanted_urls).total(),
        repeated=sum(count for url, count in (given_urls - wanted_urls).items() if url in wanted_urls),
        is_reordered=wanted_urls == given_urls and list(wanted_urls) != list(given_urls),
        other_values=dict(other_values),
        misses_next_page=(automatic.next and automatic.next.url) != (by_rules.next and by_rules.next.url),
    )


def _rows(page: Extracted) -> list[Fields]:
    return [unpack_row(offer.row).fields for offer in page.offers if offer.row]


def _size(comparison: Comparison) -> int:
    values = (count for name, count in comparison.other_values.items() if name in ("title", "published_at"))
    return 3 * (comparison.missing + comparison.extra) + sum(values)
