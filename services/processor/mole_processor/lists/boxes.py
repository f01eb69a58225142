"""One walk over a page: its elements and links, and how much text and how many dates each holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from turbohtml import Element, Node, Text

from mole_processor.article.layout import HEADINGS, size_of
from mole_processor.content.html_text import CELL_TAGS, LINE_TAGS, PARAGRAPH_TAGS
from mole_processor.lists.link_targets import Target
from mole_processor.lists.paths import Paths
from mole_processor.lists.regions import Region, Regions

BLOCK_TAGS = frozenset({*PARAGRAPH_TAGS, *LINE_TAGS, *CELL_TAGS, "tbody", "body"})

_UNSEEN = frozenset(
    {"script", "style", "template", "noscript", "svg", "iframe", "select", "textarea", "noembed", "noframes"}
)
# Only a sign that rows are dated. `fields` reads the dates.
_DATE = re.compile(
    r"\d(?:[-/.]\d\d?[-/.]\d|\d[-/]\d\d(?!\d)|\d?:\d\d|\s?[年月년]|(?:st|nd|rd|th)?,? (?:19|20)\d\d"
    r"|(?:st|nd|rd|th|\.)?[ -](?:de )?[^\W\d]{3,10}\.?,?[ -](?:de )?(?:19|20)\d\d| ?\w+ ago|\w{1,2}前)"
)
_LONGEST_DATED_TEXT = 200
_LONGEST_LABEL = 400
_SENTENCE, _LONGEST_DATE = 50, 22
_PROSE = 100  # the size of the shortest line of it


@dataclass(slots=True, eq=False)
class Box:
    """An element. What it holds is the difference between the page's running totals at its end and start."""

    element: Element
    tag: str
    parent: "Box | None"
    depth: int
    path: int
    region: Region
    start: int  # in text
    first_link: int
    first_date: int
    end: int = 0
    end_link: int = 0
    end_date: int = 0
    cells: int = 0
    is_a_heading: bool = False  # or is in one
    has_an_h1: bool = False  # as a child

    @property
    def size(self) -> int:
        return self.end - self.start

    def holds(self, link: "Link") -> bool:
        return self.first_link <= link.number < self.end_link


@dataclass(eq=False)
class Link:
    box: Box
    number: int
    line: int  # links have the same unless a block or a <br> parts them
    href: str
    text_before: int  # the size of what its line has outside links
    text_after: int = 0
    url: str = ""
    page: str = ""  # the canonical URL
    is_a_heading: bool = False  # or holds one
    is_a_card: bool = False  # it holds blocks

    @property
    def is_in_a_sentence(self) -> bool:
        before, after = self.text_before, self.text_after
        return before > 0 and after > 0 and before + after >= _SENTENCE and before >= _LONGEST_DATE

    @cached_property
    def target(self) -> Target:
        return Target(self.page)

    @cached_property
    def label(self) -> str:
        box = self.box
        is_short = box.size <= _LONGEST_LABEL and box.end_link - box.first_link == 1
        return " ".join(box.element.text.split()) if is_short else self.page


class Walked(NamedTuple):
    """All are in the page's order."""

    boxes: list[Box]
    anchors: list[Link]  # by number, also those that lead nowhere
    prose: list[tuple[Box, int, int]]  # each long line's box, start, and size outside links
    dates: list[int]  # where each stands in the text


def walk(body: Element) -> Walked:
    # One loop with no recursion: this is most of the cost, and pages nest without limit.
    walked = Walked([], [], [], [])
    boxes, anchors, prose, dates = walked
    region_of, path_of = Regions().of, Paths().of
    box = Box(body, "body", None, 0, 0, Region.CONTENT, 0, 0, 0)
    boxes.append(box)
    above: list[Iterator[Node]] = []
    following, link = iter(body), None
    size = line = unlinked = first_in_line = 0
    while True:
        node = next(following, None)
        if type(node) is Text:
            if (text := node.data.strip()) and not text.startswith('{"'):  # data for a script
                length = size_of(" ".join(text.split()) if "  " in text or "\t" in text else text)
                size += length
                if not link:
                    unlinked += length
                if length <= _LONGEST_DATED_TEXT and _DATE.search(text):
                    dates.append(size - length)
            continue
        if node is None:
            tag = box.tag
        elif type(node) is not Element or (tag := node.tag) in _UNSEEN:
            continue
        if tag in BLOCK_TAGS:
            line += 1
            if unlinked >= _PROSE:
                prose.append((box, size - unlinked, unlinked))
            while first_in_line < len(anchors):
                anchors[first_in_line].text_after = unlinked - anchors[first_in_line].text_before
                first_in_line += 1
            unlinked = 0
            if link and tag != "br":
                link.is_a_card = True
                link.is_a_heading |= tag in HEADINGS
        if node is None:
            box.end, box.end_link, box.end_date = size, len(anchors), len(dates)
            if link and link.box is box:
                link = None
            if not box.parent:
                return walked
            box, following = box.parent, above.pop()
            continue
        assert isinstance(node, Element)
        column = 0
        box.has_an_h1 |= tag == "h1"
        if tag in CELL_TAGS:
            column = box.cells = box.cells + 1
        if not len(node) and tag != "a":
            continue
        classes = node.attr("class") or ""
        box = Box(
            *(node, tag, box, box.depth + 1, path_of(box.path, tag, classes, column)),
            *(region_of(node, tag, classes), size, len(anchors), len(dates)),
            is_a_heading=box.is_a_heading or tag in HEADINGS,
        )
        boxes.append(box)
        above.append(following)
        following = iter(node)
        if tag == "time":
            dates.append(size)
        elif tag == "a" and (href := node.attr("href")):
            link = Link(box, len(anchors), line, href, unlinked, is_a_heading=box.is_a_heading)
            anchors.append(link)
