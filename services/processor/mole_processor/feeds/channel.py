"""What a feed says of itself: its next page (RFC 5005, JSON Feed), its successor and its `ttl`."""

import re
from typing import NamedTuple

from mole_processor.content.content import Content
from mole_processor.content.xml_and_json import local_name, parse_json, parse_xml

_FIRST_ENTRY = re.compile(r"<(?:[\w.-]+:)?(?:item|entry)[\s>]")
_MAY_SAY = re.compile(r"""["'](?:next|prev-archive)["']|new-feed-url|newLocation""")
_TTL = re.compile(r"<ttl>\s*(?:<!\[CDATA\[\s*)?([0-9]{1,9})(?:\s*\]\]>)?\s*</ttl>")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Channel(NamedTuple):
    next_page: str | None = None
    successor: str | None = None


def read_channel(page: Content) -> Channel:
    if page.format == "json":
        link = parse_json(page.text).get("next_url") if '"next_url"' in page.text else None
        return Channel(page.context.url(link) if isinstance(link, str) else None)
    if page.format != "feed" or not _MAY_SAY.search(text := _without_entries(page.text)):
        return Channel()
    root, found = parse_xml(text), {}
    context = page.context.with_xml_base(root.get(_XML_BASE))
    for element in root.iter("{*}*"):
        is_a_link = local_name(element) == "link"
        name = element.get("rel") if is_a_link else local_name(element)
        found[name] = element.get("href") if is_a_link else element.text
    successor = context.url(found.get("new-feed-url") or found.get("newlocation"))
    return Channel(context.url(found.get("next") or found.get("prev-archive")), successor)


def read_ttl(text: str) -> float | None:
    """For how many seconds it may be kept. A `ttl` among the items is part of an item."""
    first, last = text.find("<item"), text.rfind("</item>")
    found = _TTL.search(text, 0, first) or _TTL.search(text, last) if 0 <= first < last else _TTL.search(text)
    return 60 * int(found[1]) if found else None


def _without_entries(text: str) -> str:
    if not (first := _FIRST_ENTRY.search(text)):
        return text
    end = text.rfind(last := f"</{first[0][1:-1]}>")
    return text[: first.start()] + (text[end + len(last) :] if end > first.start() else "")
