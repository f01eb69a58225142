"""A page as a flat list of lines of text, and the boxes that hold runs of them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from msgspec import Struct
from turbohtml import Document, Element, Node, Text

from mole.text import one_line
from mole_processor.article.closed_boxes import ClosedBoxes
from mole_processor.article.letters import size_of as size_of
from mole_processor.article.page_type import PageType
from mole_processor.article.roles import Role, role_of
from mole_processor.content.formulas import find_formulas
from mole_processor.content.html_text import CELL_TAGS, LINE_TAGS, PARAGRAPH_TAGS, is_a_gutter, readable_text

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_SPACE, _NEW_LINE, _NEW_PARAGRAPH = 1, 2, 3
_GAP_TEXT = ("", " ", "\n", "\n\n")
_GAPS = {
    **dict.fromkeys(CELL_TAGS, _SPACE),
    **dict.fromkeys(LINE_TAGS, _NEW_LINE),
    **dict.fromkeys(PARAGRAPH_TAGS, _NEW_PARAGRAPH),
}
_NEVER_TEXT = {
    *("script", "style", "template", "noscript", "noembed", "noframes", "title", "annotation", "rt", "rp"),
    *("svg", "iframe", "video", "audio", "canvas", "nav", "dialog", "button", "select", "textarea"),
}
_NOTED = frozenset({"a", "abbr", "time"})
_LEAST_IN_MAIN, _LEAST_SHARE_IN_MAIN = 300, 0.3
_MOST_BYLINES, _LONGEST_BYLINE = 40, 300
_HOME = re.compile(r"(?:(?:https?:)?//[^/]++/?|/)(?:index\.\w+)?")


class Box(Struct, eq=False):
    element: Element
    tag: str
    classes: str
    role: Role
    parent: "Box | None"
    start: int  # its lines are those from `start` to before `end`
    end: int = 0

    @property
    def kind(self) -> tuple[str, str]:
        """The same for boxes that one template has made."""
        return self.tag, self.classes.lstrip().partition(" ")[0]

    def holds(self, line: int | None) -> bool:
        return line is not None and self.start <= line < self.end

    def lineage(self) -> Iterator["Box"]:
        """Itself, and then each box around it."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent


class Line(Struct, eq=False):
    text: str
    size: int  # see size_of
    linked: int  # of its size
    box: Box
    gap: int  # between it and the line before

    @property
    def heading(self) -> str | None:
        box = self.box
        if box.tag in HEADINGS:
            return box.tag
        return box.parent.tag if box.parent and box.parent.tag in HEADINGS else None


def _is_in_an_entry(box: Box) -> bool:
    return any(each.tag in ("article", "li", "blockquote") for each in islice(box.lineage(), 3))


def _wraps_code(element: Element) -> bool:
    """A highlighter may name such a box for the toolbar that it adds."""
    return element.tag == "div" and any(type(child) is Element and child.tag == "pre" for child in element)


class Layout:
    def __init__(self, tree: Document, page_type: PageType = PageType.ARTICLE) -> None:
        self.page_type = page_type
        self.lines: list[Line] = []
        self.boxes: list[Box] = []  # those that hold any line, each after all that it holds
        self.times: list[tuple[int, str]] = []  # those that markup states, each with its line
        self.authors: list[tuple[int, str]] = []  # likewise
        self.home_links: list[str] = []  # their text, which is often the site's name
        self.images: list[tuple[int, Element]] = []  # each with the line that follows it
        self.links: list[tuple[int, Element]] = []  # each with the line that it starts in
        self._main: Element | None = None
        self._pieces: list[str] = []
        self._linked = 0
        self._gap = _NEW_PARAGRAPH
        if body := tree.select_one("body"):
            self._main = body.select_one("main:not([hidden]), [role=main]")
            self._walk(body, ClosedBoxes(body, self._main, page_type))

    @cached_property
    def main(self) -> Box | None:
        """The box that the page marks as its main part, if that is credible."""
        box = next((box for box in reversed(self.boxes) if box.element == self._main), None)
        plain = [line.size - line.linked for line in self.lines]
        size = sum(plain[box.start : box.end]) if box else 0
        has_the_headline = bool(self._main and self._main.select_one("h1"))
        is_credible = size >= _LEAST_SHARE_IN_MAIN * sum(plain) or (
            has_the_headline and size >= _LEAST_IN_MAIN
        )
        return box if is_credible else None

    def text(self, numbers: Sequence[int]) -> str:
        """These lines, with the breaks that the page has between them."""
        parts: list[str] = []
        for place, number in enumerate(numbers):
            if place:
                between = self.lines[numbers[place - 1] + 1 : number + 1]
                parts.append(_GAP_TEXT[max([line.gap for line in between])])
            parts.append(self.lines[number].text)
        return "".join(parts)

    def _walk(self, body: Element, closed: ClosedBoxes) -> None:
        # One loop with no recursion: this is much of an article's cost, and pages nest without limit.
        pieces, lines = self._pieces, self.lines
        box = Box(body, "body", "", Role.PLAIN, None, 0)
        closed_roles, formulas = closed.roles, find_formulas(body)
        above: list[tuple[Iterator[Node], Box, bool]] = []
        following, in_link = iter(body), False
        while True:
            for node in following:
                if type(node) is not Element:
                    if type(node) is Text and (not (text := node.data).isspace() or pieces):
                        pieces.append(text)
                        if in_link:
                            self._linked += len(" ".join(text.split()))
                    continue
                if formulas and node in formulas:
                    pieces.append(formulas[node])
                    continue
                if (tag := node.tag) in _NEVER_TEXT:
                    continue
                gap = _GAPS.get(tag, 0)
                if not len(node):
                    if gap:
                        self._end_line(box, _NEW_PARAGRAPH if tag == "br" and not pieces else gap)
                    elif tag in ("img", "time"):
                        self._note(node, tag, Role.PLAIN)
                    continue
                classes = node.attr("class") or ""
                role = Role.ABOUT if tag == "footer" and _is_in_an_entry(box) else role_of(tag, node, classes)
                if role is Role.BOILERPLATE and _wraps_code(node):
                    role = Role.PLAIN
                # Within a sentence, a class may only be styling it.
                stands_alone = gap or (
                    role
                    and not pieces
                    and not (type(after := node.next_sibling) is Text and after.data.strip())
                )
                is_closed = role in closed_roles and (stands_alone or role >= Role.COLLAPSED)
                if is_closed and not closed.is_worth_opening(node, role):
                    if gap:
                        self._end_line(box, gap)
                    continue
                if tag == "figure" and not node.select_one("table, pre, blockquote, code"):
                    role = max(role, Role.CAPTION)
                elif tag == "pre":
                    self._add_code(node, box)
                    continue
                above.append((following, box, in_link))
                following = iter(node)
                if not gap:
                    if tag == "a" and node.attr("href") is not None:
                        in_link = True
                        self.links.append((len(lines), node))
                    if role or tag in _NOTED:
                        self._note(node, tag, role)
                if stands_alone and tag != "a":
                    if pieces or gap > self._gap:
                        self._end_line(box, gap or _SPACE)
                    box = Box(node, tag, classes, role, box, len(lines))
                break  # to its children
            else:
                if not above or above[-1][1] is not box:
                    gap = _GAPS.get(box.tag, _SPACE)
                    if pieces or gap > self._gap:
                        self._end_line(box, gap)
                    box.end = len(lines)
                    if box.end > box.start:
                        self.boxes.append(box)
                if not above:
                    return
                following, box, in_link = above.pop()

    def _end_line(self, box: Box, gap: int) -> None:
        if self._pieces:
            if text := one_line("".join(self._pieces)):
                size = size_of(text)
                linked = self._linked and min(size, self._linked * size // len(text))
                self.lines.append(Line(text, size, linked, box, self._gap))
                self._gap = _SPACE
            self._pieces.clear()
            self._linked = 0
        if gap > self._gap:
            self._gap = gap

    def _add_code(self, node: Element, parent: Box) -> None:
        self._end_line(parent, _NEW_PARAGRAPH)
        if (text := readable_text(node)) and not is_a_gutter(node):
            box = Box(node, "pre", "", Role.PLAIN, parent, len(self.lines), len(self.lines) + 1)
            self.lines.append(Line(text, size_of(text), 0, box, _NEW_PARAGRAPH))
            self.boxes.append(box)

    def _note(self, node: Element, tag: str, role: Role) -> None:
        line = len(self.lines)
        if tag == "img":
            self.images.append((line, node))
        elif tag == "time" or (tag == "abbr" and "published" in (node.attr("class") or "")):
            self.times.append((line, node.attr("datetime") or node.attr("title") or ""))
        elif role is Role.BYLINE or node.attr("rel") == "author":
            if len(self.authors) < _MOST_BYLINES:  # they may nest without end
                self.authors.append((line, one_line(node.text[:_LONGEST_BYLINE])))
        elif tag == "a" and _HOME.fullmatch(node.attr("href") or ""):
            self.home_links.append(node.text)
