"""One walk over a page, which gives its boxes, its links, its prose and its dates."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

from mole_processor.article.layout import HEADINGS, size_of
from mole_processor.content.html_text import CELL_TAGS
from mole_processor.lists.boxes import BLOCK_TAGS, Box, Link
from mole_processor.lists.paths import Paths
from mole_processor.lists.regions import Region, Regions

_UNSEEN = frozenset(
    {"script", "style", "template", "noscript", "svg", "iframe", "select", "textarea", "noembed", "noframes"}
)
# Only a sign that rows are dated. `fields` reads the dates.
_DATE = re.compile(
    r"\d(?:[-/.]\d\d?[-/.]\d|\d[-/]\d\d(?!\d)|\d?:\d\d|\s?[年月년]|(?:st|nd|rd|th)?,? (?:19|20)\d\d"
    r"|(?:st|nd|rd|th|\.)?[ -](?:de )?[^\W\d]{3,10}\.?,?[ -](?:de )?(?:19|20)\d\d| ?\w+ ago|\w{1,2}前)"
)
_LONGEST_DATED_TEXT = 200
_PROSE = 100  # the size of the shortest line of it


class Walked(NamedTuple):
    """All are in the page's order."""

    boxes: list[Box]
    anchors: list[Link]  # by number, also those that lead nowhere
    prose: list[tuple[Box, int, int]]  # each long line's box, start, and size outside links
    dates: list[int]  # where each stands in the text


def walk(body: Element, *, with_noscript: bool = False) -> Walked:
    return _Walk(_UNSEEN - {"noscript"} if with_noscript else _UNSEEN).over(body)


class _Walk:
    def __init__(self, unseen: frozenset[str]) -> None:
        self._unseen = unseen
        self._boxes, self._anchors, self._prose, self._dates = self._walked = Walked([], [], [], [])
        self._region_of, self._path_of = Regions().of, Paths().of
        self._size = self._plain = 0  # of all the text so far, and of that outside links
        self._line = self._plain_before_line = self._first_in_line = 0
        self._link: Link | None = None

    def over(self, body: Element) -> Walked:
        # One loop with no recursion, since pages nest without limit.
        box = Box(body, "body", None, 0, Region.CONTENT, 0, 0, 0, 0)
        self._boxes.append(box)
        above: list[Iterator[Node]] = []
        following = iter(body)
        while True:
            node = next(following, None)
            if type(node) is Text:
                if not (text := node.data).isspace():
                    self._add_text(text.strip())
                if box.tag == "pre" and "\n" in text:
                    self._end_line(box, "br")
            elif type(node) is Element:
                if (tag := node.tag) not in self._unseen and (opened := self._open(node, tag, box)):
                    above.append(following)
                    box, following = opened, iter(node)
            elif node is None:
                self._close(box)
                if not box.parent:
                    return self._walked
                box, following = box.parent, above.pop()

    def _add_text(self, text: str) -> None:
        if text.startswith('{"'):  # data for a script
            return
        size = size_of(" ".join(text.split()) if "  " in text or "\t" in text else text)
        if size <= _LONGEST_DATED_TEXT and _DATE.search(text):
            self._dates.append(self._size)
        self._size += size
        if not self._link:
            self._plain += size

    def _end_line(self, box: Box, tag: str) -> None:
        self._line += 1
        plain, self._plain_before_line = self._plain - self._plain_before_line, self._plain
        if plain >= _PROSE:
            self._prose.append((box, self._size - plain, plain))
        if self._first_in_line < len(self._anchors):
            for link in self._anchors[self._first_in_line :]:
                link.text_after = plain - link.text_before
            self._first_in_line = len(self._anchors)
        if self._link and tag != "br":
            self._link.is_a_card = True
            self._link.is_a_heading |= tag in HEADINGS

    def _open(self, element: Element, tag: str, parent: Box) -> Box | None:
        """None if it is empty."""
        column = 0
        if tag in BLOCK_TAGS:
            self._end_line(parent, tag)
            if tag in CELL_TAGS:
                column = parent.cells = parent.cells + 1
                parent.headers += tag == "th"
        if not len(element) and tag != "a":
            return None
        classes = element.attr("class") or ""
        path, region = (
            self._path_of(parent.path, tag, classes, column),
            self._region_of(element, tag, classes),
        )
        box = Box(
            element, tag, parent, path, region, self._size, self._plain, len(self._anchors), len(self._dates)
        )
        box.is_a_heading = parent.is_a_heading or tag in HEADINGS
        self._boxes.append(box)
        if tag == "time":
            self._dates.append(self._size)
        elif (
            tag == "a" and (href := element.attr("href")) and "{{" not in href
        ):  # that is a script's template
            before = self._plain - self._plain_before_line
            self._link = Link(
                box, len(self._anchors), self._line, href, before, is_a_heading=box.is_a_heading
            )
            self._anchors.append(self._link)
        return box

    def _close(self, box: Box) -> None:
        tag, parent = box.tag, box.parent
        if tag in BLOCK_TAGS or not parent:
            self._end_line(box, tag)
        elif self._link and self._link.box is box:
            self._link = None
        box.end, box.end_plain, box.end_link, box.end_date = (
            self._size,
            self._plain,
            len(self._anchors),
            len(self._dates),
        )
        if parent and (box.has_an_h1 or tag == "h1"):
            parent.has_an_h1 = True
        if parent and box.headers and tag != "table":
            parent.headers = max(parent.headers, box.headers)
