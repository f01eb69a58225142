"""Feeds: each format is read into the one model in `entry`."""

from mole_processor.context import Context
from mole_processor.feeds.entry import FeedEntry
from mole_processor.feeds.json_feed import read_json_feed
from mole_processor.feeds.mending import mend_feed
from mole_processor.feeds.xml_feed import read_xml_feed
from mole_processor.parsing import parse_json, parse_xml
from mole_processor.sniffing import Sniffed


def read_feed(text: str, sniffed: Sniffed, context: Context) -> list[FeedEntry]:
    if sniffed == "json":
        return read_json_feed(parse_json(text), context)
    return read_xml_feed(parse_xml(text, mend_feed), context)
