"""The offers of a page that lists items and has no rules: a feed, a sitemap or a hub."""

import re
from collections.abc import Iterable

from mole.errors import PageError
from mole.messages import Offer
from mole.spec.model import AUTO_ARTICLE, AUTO_FEED, AUTO_START, Source
from mole_processor.article import read_main_text
from mole_processor.content.content import Content
from mole_processor.content.html_text import html_title_of
from mole_processor.discovery.feed_link import find_feed
from mole_processor.discovery.hub import article_links
from mole_processor.discovery.sitemap import sitemap_offers
from mole_processor.error_pages.challenge_and_login import refuse_block_page
from mole_processor.error_pages.detection import refuse_in_place_of_a_list
from mole_processor.feeds import read_feed
from mole_processor.feeds.offers import entry_offers
from mole_processor.rules.rule_run import RuleRun, script_hint

_FEW_LINKS = 5  # a hub may have a login box, and no text but its links


def automatic_offers(page: Content, run: RuleRun) -> Iterable[Offer]:
    source = run.source
    if page.format == "html":
        return _from_web_page(page, source, run.job.kind if page.context.page == 1 else AUTO_FEED)
    if page.format in ("sitemap", "urls"):
        return sitemap_offers(page, run)
    entries = read_feed(page.text, page.format, page.context)
    if source.match:
        entries = [entry for entry in entries if re.search(source.match, entry.fields.get("url", ""))]
    return entry_offers(entries, run)


def _from_web_page(page: Content, source: Source, kind: str) -> list[Offer]:
    tree = page.tree
    if kind == AUTO_START and source.read_as != "list" and (feed := find_feed(tree, page.context, page.url)):
        # An age of zero fetches it at each poll, and unlike `force` keeps the request conditional.
        return [Offer(source.page_key(AUTO_FEED, feed), AUTO_FEED, feed, age=0)]
    may_be_a_hub = kind == AUTO_START and source.read_as != "feed"
    links = article_links(tree, page.context, page.url, source.match) if may_be_a_hub else []
    if len(links) < _FEW_LINKS:
        refuse_block_page(tree, page.text, read_main_text(tree))
    refuse_in_place_of_a_list(page, html_title_of(tree), has_offers=bool(links))
    if kind != AUTO_START:
        raise PageError("it is a web page, not a feed or a sitemap", retry=True)
    if not may_be_a_hub:
        raise PageError('it is a web page that names no feed, and "read_as" is "feed"', retry=True)
    if not links:
        wanted = (
            f'links that fit "match" ({source.match})' if source.match else "links that look like articles"
        )
        raise PageError(
            f"it is a web page with {'' if source.read_as else 'no feed, and '}no {wanted}."
            ' To watch the page itself for changes, set "read_as: page".'
            f' Otherwise it may need rules under "pages"{script_hint(source, kind)}'
        )
    return [Offer(source.page_key(AUTO_ARTICLE, url), AUTO_ARTICLE, url) for url in links]
