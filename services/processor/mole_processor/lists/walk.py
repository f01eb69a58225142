"""One walk over a page, which gives its boxes, its links, its prose and its dates."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

from mole_processor.article.layout import HEADINGS, size_of
from mole_processor.content.html_text import CELL_TAGS, UNSEEN_TAGS
from mole_processor.lists.boxes import BLOCK_TAGS, Box, Link
from mole_processor.lists.paths import Paths
from mole_processor.lists.regions import MENUS, TEXT_FOR_A_LINK_IN_A_MENU, Region, Regions

_UNSEEN = frozenset(UNSEEN_TAGS) - {"head"}
_ALWAYS_A_BOX = frozenset({"a", "h1", "main", "pre", "time"})
# Only a sign that rows are dated. `fields` reads the dates.
_DATE = re.compile(
    r"[0-9๐-๙۰-۹](?:[-/.]\d\d?[-/.]\d|\d[-/]\d\d(?!\d)|\d?:\d\d|\s?[年月년]|(?:st|nd|rd|th)?,? (?:19|20)\d\d"
    r"|(?:st|nd|rd|th|\.)?[ -](?:de )?[^\W\d]{3,10}\.?,?[ -](?:de )?(?:19|20)\d\d| ?\w{1,8} ago|\w{1,2}前"
    r"| [\u0600-\u06ff\u0e00-\u0e7f.]{2,10} \d\d)"
)
_LONGEST_DATED_TEXT = 200
_PROSE = 100  # the size of the shortest line of it
_LINKS_IN_A_PLAIN_MENU = 8
_MOST_MENUS_AROUND = 3  # deeper ones are walked without a first look, which would be a look at the same text


class Walked(NamedTuple):
    """All are in the page's order."""

    boxes: list[Box]  # not of an element that holds only text
    anchors: list[Link]  # by number, also those that lead nowhere
    prose: list[tuple[Box, int, int]]  # each long line's box, start, and size outside links
    dates: list[int]  # where each stands in the text
    menu_hrefs: list[str]  # of plain menus, which are much of a page, and so are not walked


def walk(body: Element, *, with_noscript: bool = False) -> Walked:
    return _Walk(_UNSEEN - {"noscript"} if with_noscript else _UNSEEN).over(body)


class _Walk:
    def __init__(self, unseen: frozenset[str]) -> None:
        self._unseen, self._walked = unseen, Walked([], [], [], [], [])
        self._anchors, self._dates = self._walked.anchors, self._walked.dates
        self._region_of, self._path_of = Regions().of, Paths().of
        self._size = self._plain = 0  # of all the text so far, and of that outside links
        self._line = self._plain_before_line = self._first_in_line = self._menus_around = 0
        self._is_in_a_line = False
        self._link: Link | None = None

    def over(self, body: Element) -> Walked:
        # One loop with no recursion, since pages nest without limit.
        box, unseen = Box(body, "body", None, 0, Region.CONTENT, 0, 0, 0, 0), self._unseen
        self._walked.boxes.append(box)
        above: list[Iterator[Node]] = []
        following = iter(body)
        while True:
            for node in following:
                if type(node) is Element:
                    if (tag := node.tag) not in unseen and (opened := self._open(node, tag, box)):
                        above.append(following)
                        box, following = opened, iter(node)
                        break
                elif type(node) is Text:
                    if text := node.data.strip():
                        self._add_text(text)
                    if box.tag == "pre" and "\n" in node.data:
                        self._end_line(box)
            else:
                self._close(box)
                if not box.parent:
                    self._end_line(box)
                    return self._walked
                box, following = box.parent, above.pop()

    def _add_text(self, text: str) -> None:
        size = len(text) if text.isascii() and "  " not in text else size_of(" ".join(text.split()))
        if size > _LONGEST_DATED_TEXT:
            if text.startswith('{"'):  # data for a script
                return
        elif _DATE.search(text):
            self._dates.append(self._size)
        self._size += size
        self._is_in_a_line = True
        if not self._link:
            self._plain += size

    def _end_line(self, box: Box) -> None:
        self._line += 1
        self._is_in_a_line = False
        plain, self._plain_before_line = self._plain - self._plain_before_line, self._plain
        if plain >= _PROSE:
            self._walked.prose.append((box, self._size - plain, plain))
        if plain:
            for link in self._anchors[self._first_in_line :]:
                link.text_after = plain - link.text_before
        self._first_in_line = len(self._anchors)

    def _open(self, element: Element, tag: str, parent: Box) -> Box | None:
        """None if nothing is left to walk in it."""
        column = 0
        if is_a_block := tag in BLOCK_TAGS:
            if self._is_in_a_line:
                self._end_line(parent)
            if tag in CELL_TAGS:
                column = parent.cells = parent.cells + 1
                parent.headers += tag == "th"
            if self._link and tag != "br":
                self._link.is_a_card = True
                self._link.is_a_heading |= tag in HEADINGS
        if tag not in _ALWAYS_A_BOX:
            if not (children := len(element)):
                return None
            if children == 1 and type(only := element[0]) is Text and len(text := only.data.strip()) < _PROSE:
                if text:
                    self._add_text(text)
                if is_a_block:
                    self._end_line(parent)
                return None
        classes = element.attr("class") or ""
        region = self._region_of(element, tag, classes)
        if region and region in MENUS:
            if self._menus_around < _MOST_MENUS_AROUND and self._skip_plain_menu(element, region):
                return None
            self._menus_around += 1
        path, links = self._path_of(parent.path, tag, classes, column), len(self._anchors)
        box = Box(element, tag, parent, path, region, self._size, self._plain, links, len(self._dates))
        self._walked.boxes.append(box)
        if parent.is_a_heading or tag in HEADINGS:
            box.is_a_heading = True
        if tag == "a":
            self._add_link(box, element.attr("href"))
        elif tag == "time":
            self._dates.append(self._size)
        return box

    def _add_link(self, box: Box, href: str | None) -> None:
        if href and "{{" not in href:  # that is a script's template
            before = self._plain - self._plain_before_line
            self._link = Link(box, len(self._anchors), self._line, href, before, box.is_a_heading)
            self._anchors.append(self._link)
            self._is_in_a_line = True

    def _skip_plain_menu(self, element: Element, region: Region) -> bool:
        """Unless it may be the content under a wrong name, or hold it."""
        anchors = element.select("a[href]")
        if len(anchors) < _LINKS_IN_A_PLAIN_MENU or element.select_one("main, h1, time"):
            return False
        text = " ".join(element.text.split())
        is_wordy = len(text) >= len(anchors) * TEXT_FOR_A_LINK_IN_A_MENU
        if _DATE.search(text) or (
            region < Region.FOOTER and (is_wordy or element.select_one("h2 a, h3 a, a h2, a h3"))
        ):
            return False
        self._walked.menu_hrefs.extend([anchor.attr("href") or "" for anchor in anchors])
        return True

    def _close(self, box: Box) -> None:
        tag, parent = box.tag, box.parent
        if tag == "a":
            self._link = None
        elif self._is_in_a_line and tag in BLOCK_TAGS:
            self._end_line(box)
        box.end, box.end_plain, box.size = self._size, self._plain, self._size - box.start
        box.end_link, box.end_date = len(self._anchors), len(self._dates)
        if box.region and box.region in MENUS:
            self._menus_around -= 1
        if parent and (box.has_an_h1 or tag == "h1"):
            parent.has_an_h1 = True
        if box.headers and parent and tag != "table":
            parent.headers = max(parent.headers, box.headers)
