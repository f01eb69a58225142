"""The entries of a feed or a sitemap, one at a time. The whole tree would take ten times the text's size."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TypeVar

from lxml import etree

from mole_processor.content.xml_and_json import (
    PARSER_OPTIONS,
    Element,
    first_element,
    recover_xml,
    repaired_xml,
)

T = TypeVar("T")
Reader = Callable[[Element, Iterator[Element]], T]  # takes the root, and its outermost entries

_PIECE = 2**20  # characters
_NAME = re.compile(r"<(?:[\w.-]+:)?([\w.-]+)")


def read_entries(
    text: str, is_entry: Callable[[Element], bool], read: Reader[T], repair: Callable[[str], str]
) -> T:
    """If the XML is broken, `repair` fixes what is peculiar to one format, and `read` starts again."""
    with suppress(etree.XMLSyntaxError):
        return _stream(text, is_entry, read)
    text = repair(repaired_xml(text))
    with suppress(etree.XMLSyntaxError):
        return _stream(text, is_entry, read)
    root = recover_xml(text)
    return read(root, _finished(root, is_entry, is_open=False))


def _stream(text: str, is_entry: Callable[[Element], bool], read: Reader[T]) -> T:
    stages = _growing(text)
    root, is_open = next(stages)

    def entries() -> Iterator[Element]:
        for _, is_still_open in chain([(root, is_open)], stages):
            yield from _finished(root, is_entry, is_open=is_still_open)

    found = entries()
    first = list(islice(found, 1))  # by then the root holds all that stands before the entries
    return read(root, chain(first, found))


def _growing(text: str) -> Iterator[tuple[Element, bool]]:
    """The root after each piece of the text, and whether more is to come."""
    # Without its DOCTYPE, the parser knows no entity that it could fetch or multiply.
    start = first_element(text, 0)
    name = _NAME.match(text, start)
    parser = etree.XMLPullParser(["start"], tag=f"{{*}}{name[1] if name else 'none'}", **PARSER_OPTIONS)
    root = None
    for end in range(start + _PIECE, len(text), _PIECE):
        parser.feed(text[start:end].encode(errors="replace"))
        started = [element for _, element in parser.read_events()]
        start, root = end, next(iter(started), None) if root is None else root
        if isinstance(root, Element):
            yield root, True
    parser.feed(text[start:].encode(errors="replace"))
    yield parser.close(), False


def _finished(parent: Element, is_entry: Callable[[Element], bool], *, is_open: bool) -> Iterator[Element]:
    """Each is emptied and dropped once it has been read. The parser may be adding to the last."""
    children = list(parent.iterchildren(etree.Element))
    for child in children:
        may_grow = is_open and child is children[-1]
        if not is_entry(child):
            yield from _finished(child, is_entry, is_open=may_grow)
        elif not may_grow:
            yield child
            child.clear()
            parent.remove(child)
