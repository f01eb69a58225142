"""Feeds: each format is read into the one model in `entry`."""

from functools import partial

from mole_processor.content.sniffing import Sniffed
from mole_processor.content.xml_and_json import parse_json
from mole_processor.feeds.entry import FeedEntry
from mole_processor.feeds.json_feed import read_json_feed
from mole_processor.feeds.xml_feed import read_xml_feed
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.page_wide_formats import read_in_two_passes


def read_feed(text: str, sniffed: Sniffed, context: PageContext) -> list[FeedEntry]:
    """Session ids stay, since guids hold them too."""
    read = partial(read_json_feed, parse_json(text)) if sniffed == "json" else partial(read_xml_feed, text)
    entries, literal, *_ = read_in_two_passes(read, context, drops_sessions=False)
    if entries is literal:
        return entries
    return [
        former if entry == former else entry._replace(literal=former)
        for entry, former in zip(entries, literal, strict=True)
    ]
