"""A web page with no rules: the rows of its list, its next page, and the feed that it names."""

from mole.errors import PageError
from mole.messages import Listing, Offer
from mole.source_history.feed_comparison import link_mark
from mole.spec.model import AUTO_FEED, AUTO_START, Source
from mole_processor.article import read_main_text
from mole_processor.content.content import Content
from mole_processor.content.html_text import html_title_of, text_of_body
from mole_processor.discovery.feed_link import find_feed
from mole_processor.discovery.listed import Listed
from mole_processor.discovery.no_list import explain_no_list
from mole_processor.error_pages.challenge_and_login import refuse_block_page
from mole_processor.error_pages.detection import refuse_in_place_of_a_list
from mole_processor.feeds.entry import FeedEntry
from mole_processor.feeds.offers import entry_offers
from mole_processor.lists import ListReader
from mole_processor.lists.boxes import Link
from mole_processor.lists.found import ListRow, NoList
from mole_processor.lists.link_targets import Target
from mole_processor.lists.next_page import find_next_page
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.rules.empty_lists import says_it_has_no_items
from mole_processor.rules.rule_run import RuleRun

_FEW_ROWS = 5  # a list page may have a login box, and no text but its links
_LINKS_AT_EACH_END = 250  # where the menus are


def read_list_page(page: Content, run: RuleRun) -> Listed:
    source, is_first = run.source, page.context.page == 1
    if run.job.kind != AUTO_START or (source.read_as == "feed" and not is_first):
        _refuse_error_page(page, rows=0)
        raise PageError("it is a web page, not a feed or a sitemap", retry=True)
    feed = _feed_offer(page, source) if is_first and source.read_as != "list" else None
    if source.read_as == "feed":
        if feed:
            return Listed([feed], Listing(True))
        _refuse_error_page(page, rows=0)
        raise PageError('it is a web page that names no feed, and "read_as" is "feed"', retry=True)
    reader = ListReader(page.tree, page.url, source.match, is_a_list=source.read_as == "list")
    found = read_in_two_passes(reader.read, page.context).value
    if found == NoList("other") and says_it_has_no_items(text_of_body(page.tree)):
        found, feed = [], None
    if not isinstance(found, NoList):
        _refuse_error_page(page, rows=len(found))
        entries = [_entry(page, *each) for each in zip(found, reader.further_links, strict=True)]
        others = _other_links(entries, reader.linked_pages)
        # A backfill is after the pages, which go further back than a feed.
        listing = Listing(True, feed=None if run.cursor.depth else feed, other_links=others)
        return Listed(entry_offers(entries, run, from_list=True), listing, _next_page(page))
    reason = explain_no_list(found, source)
    if feed:
        return Listed([feed], Listing(True, feed=feed, no_list=reason))
    if found.page_is != "login form":  # which has a plainer message
        _refuse_error_page(page, rows=0)
    if is_first:
        raise PageError(reason)
    return Listed([], Listing(True))


def _feed_offer(page: Content, source: Source) -> Offer | None:
    url = find_feed(page.tree, page.context, page.url)
    # An age of zero fetches it at each poll, and unlike `force` keeps the request conditional.
    return Offer(source.page_key(AUTO_FEED, url), AUTO_FEED, url, age=0) if url else None


def _entry(page: Content, row: ListRow, further: list[Link]) -> FeedEntry:
    fields, url = row.fields, row.fields["url"]
    if files := [link.url for link in further if link.target.is_a_document]:
        # With its own, so that they stay the same if another of them becomes its link.
        fields = fields | {"enclosures": sorted([*files, *[url] * Target(url).is_a_document])}
    literal_url = page.context.literal_urls.get(url)
    literal = FeedEntry(None, None, fields | {"url": literal_url}) if literal_url else None
    return FeedEntry(None, None, fields, literal, tuple(link.url for link in further))


def _refuse_error_page(page: Content, rows: int) -> None:
    if rows < _FEW_ROWS:
        refuse_block_page(page.tree, page.text, read_main_text(page.tree))
    refuse_in_place_of_a_list(page, html_title_of(page.tree), has_offers=bool(rows))


def _next_page(page: Content) -> str | None:
    place = find_next_page(page.tree, page.context, page.url)
    return page.context.url(place.element.attr(place.attribute or "href")) if place else None


def _other_links(entries: list[FeedEntry], linked_pages: list[str]) -> tuple[int, ...]:
    own = {url for entry in entries for url in (entry.fields["url"], *entry.further_links)}
    others = [url for url in dict.fromkeys(linked_pages) if url not in own]
    del others[_LINKS_AT_EACH_END:-_LINKS_AT_EACH_END]
    return tuple(sorted(set(map(link_mark, others)) - set(map(link_mark, own))))
