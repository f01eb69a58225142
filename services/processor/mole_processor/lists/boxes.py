"""A page's elements and links, with how much text and how many dates each holds."""

from dataclasses import dataclass

from turbohtml import Element

from mole_processor.content.html_text import CELL_TAGS, LINE_TAGS, PARAGRAPH_TAGS
from mole_processor.lists.link_targets import Target
from mole_processor.lists.regions import Region

BLOCK_TAGS = frozenset({*PARAGRAPH_TAGS, *LINE_TAGS, *CELL_TAGS, "tbody", "body"})

_LONGEST_LABEL = 400
_SENTENCE, _LONGEST_DATE = 50, 22


@dataclass(slots=True, eq=False)
class Box:
    """An element. What it holds is the difference between the page's running totals at its end and start."""

    element: Element
    tag: str
    parent: "Box | None"
    path: int
    region: Region
    start: int  # in text
    start_plain: int  # in text outside links
    first_link: int
    first_date: int
    end: int = 0
    size: int = 0
    end_plain: int = 0
    end_link: int = 0
    end_date: int = 0
    cells: int = 0
    is_a_heading: bool = False  # or is in one
    has_an_h1: bool = False
    headers: int = 0  # of a row, its <th> cells. Of a table or a part of one, the most that a row has

    @property
    def is_a_record(self) -> bool:
        """A row of a table that has headers, and so holds data rather than lays out the page."""
        table = self.parent.parent if self.tag == "tr" and self.parent else None
        return table is not None and table.headers > 1 and self.cells > max(1, self.headers)

    def holds(self, link: "Link") -> bool:
        return self.first_link <= link.number < self.end_link


@dataclass(slots=True, eq=False)
class Link:
    box: Box
    number: int
    line: int  # links have the same unless a block or a <br> parts them
    href: str
    text_before: int  # the size of what its line has outside links
    is_a_heading: bool  # or holds one
    text_after: int = 0
    url: str = ""
    page: str = ""  # the canonical URL
    is_a_card: bool = False  # it holds blocks
    _target: Target | None = None
    _label: str | None = None

    @property
    def is_in_a_sentence(self) -> bool:
        before, after = self.text_before, self.text_after
        return before > 0 and after > 0 and before + after >= _SENTENCE and before >= _LONGEST_DATE

    @property
    def is_in_a_header(self) -> bool:
        """Of a table, whose links sort it."""
        box: Box | None = self.box
        while box and box.tag not in CELL_TAGS:
            box = box.parent
        return bool(box and box.parent and box.parent.headers == box.parent.cells > 1)

    @property
    def target(self) -> Target:
        if self._target is None:
            self._target = Target(self.page)
        return self._target

    @property
    def label(self) -> str:
        if self._label is None:
            box = self.box
            is_short = box.size <= _LONGEST_LABEL and box.end_link - box.first_link == 1
            self._label = " ".join(box.element.text.split()) if is_short else self.page
        return self._label
