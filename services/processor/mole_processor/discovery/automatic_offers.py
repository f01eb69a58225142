"""The offers of a page that lists items and has no rules: a feed, a sitemap or a list page."""

import re

from mole_processor.content.content import Content
from mole_processor.discovery.listed import Listed
from mole_processor.discovery.sitemap import sitemap_offers
from mole_processor.feeds import read_feed
from mole_processor.feeds.offers import entry_offers
from mole_processor.rules.rule_run import RuleRun


def automatic_offers(page: Content, run: RuleRun) -> Listed:
    if page.format == "html":
        from mole_processor.discovery.list_page import read_list_page  # slow to import

        return read_list_page(page, run)
    if page.format in ("sitemap", "urls"):
        return Listed(sitemap_offers(page, run))
    entries = read_feed(page.text, page.format, page.context)
    if match := run.source.match:
        entries = [entry for entry in entries if re.search(match, entry.fields.get("url", ""))]
    return Listed(entry_offers(entries, run))
