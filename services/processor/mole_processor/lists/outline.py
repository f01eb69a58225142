"""A page's links, the boxes around them, and how much text and how many dates each box holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from turbohtml import Document, Element, Node, Text

from mole.urls import canonical
from mole_processor.article.layout import HEADINGS, size_of
from mole_processor.content.html_text import CELL_TAGS, LINE_TAGS, PARAGRAPH_TAGS
from mole_processor.lists.link_targets import Target
from mole_processor.lists.paths import Paths
from mole_processor.lists.regions import Region, Regions
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.session_ids import without_sessions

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
    first_prose: int
    end: int = 0
    end_link: int = 0
    end_date: int = 0
    end_prose: int = 0
    cells: int = 0
    is_a_heading: bool = False  # or is in one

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
    url: str = ""
    page: str = ""  # the canonical URL
    is_a_heading: bool = False  # or holds one
    is_a_card: bool = False  # it holds blocks

    @cached_property
    def target(self) -> Target:
        return Target(self.page)

    @cached_property
    def label(self) -> str:
        return " ".join(self.box.element.text.split()) if self.box.size <= _LONGEST_LABEL else self.page


class Outline:
    def __init__(self, tree: Document, context: PageContext, url: str) -> None:
        self.page = canonical(url)
        self.target = Target(self.page)
        self.boxes: list[Box] = []  # in the page's order
        self.anchors: list[Link] = []  # by number, also those that lead nowhere
        self.prose: list[tuple[Box, int, int]] = []  # each long line's box, start and size outside links
        self.headline: Box | None = None
        if body := tree.select_one("body"):
            self._walk(body)
            self._settle_regions()
        self.links = self._resolve(context)

    def _walk(self, body: Element) -> None:
        # One loop with no recursion: this is most of the cost, and pages nest without limit.
        boxes, anchors, region_of, path_of = self.boxes, self.anchors, Regions().of, Paths().of
        box = Box(body, "body", None, 0, 0, Region.CONTENT, 0, 0, 0, 0)
        boxes.append(box)
        above: list[Iterator[Node]] = []
        following, link = iter(body), None
        size = dates = prose = line = unlinked = 0
        while True:
            node = next(following, None)
            if type(node) is Text:
                if text := node.data.strip():
                    length = size_of(" ".join(text.split()) if "  " in text or "\t" in text else text)
                    size += length
                    if not link:
                        unlinked += length
                    if length <= _LONGEST_DATED_TEXT and _DATE.search(text):
                        dates += 1
                continue
            if node is None:
                tag = box.tag
            elif type(node) is not Element or (tag := node.tag) in _UNSEEN:
                continue
            if tag in BLOCK_TAGS:
                line += 1
                if unlinked >= _PROSE:
                    prose += unlinked
                    self.prose.append((box, size - unlinked, unlinked))
                unlinked = 0
                if link and tag != "br":
                    link.is_a_card = True
                    link.is_a_heading |= tag in HEADINGS
            if node is None:
                box.end, box.end_link, box.end_date, box.end_prose = size, len(anchors), dates, prose
                if link and link.box is box:
                    link = None
                if not box.parent:
                    return
                box, following = box.parent, above.pop()
                continue
            assert isinstance(node, Element)
            column = 0
            if tag in CELL_TAGS:
                column = box.cells = box.cells + 1
            if not len(node) and tag != "a":
                continue
            classes = node.attr("class") or ""
            box = Box(
                *(node, tag, box, box.depth + 1, path_of(box.path, tag, classes, column)),
                *(region_of(node, tag, classes), size, len(anchors), dates, prose),
                is_a_heading=box.is_a_heading or tag in HEADINGS,
            )
            boxes.append(box)
            above.append(following)
            following = iter(node)
            if tag == "time":
                dates += 1
            elif tag == "a" and (href := node.attr("href")):
                link = Link(box, len(anchors), line, href, is_a_heading=box.is_a_heading)
                anchors.append(link)

    def _settle_regions(self) -> None:
        """Whatever holds the main part of the page is content, though its class may name a sidebar."""
        main = next((box for box in self.boxes if box.tag == "main"), None)
        headlines = [box for box in self.boxes if box.tag == "h1" and box.size]
        self.headline = next(
            (box for box in headlines if not main or main.start <= box.start < main.end), None
        )
        for around in main, self.headline:
            while around:
                around.region, around = Region.CONTENT, around.parent
        for box in self.boxes:
            if box.parent and box.parent.region > box.region:
                box.region = box.parent.region

    def _resolve(self, context: PageContext) -> list[Link]:
        """Leaves out the links to the page itself."""
        urls = {href: url for href in {link.href: 0 for link in self.anchors} if (url := context.url(href))}
        resolved = {
            href: (url, canonical(url))
            for href, url in zip(urls, without_sessions(list(urls.values())), strict=True)
        }
        for link in self.anchors:
            link.url, link.page = resolved.get(link.href, ("", ""))
        return [link for link in self.anchors if link.page and link.page != self.page]
