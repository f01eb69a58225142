"""A list as columns: the parts of its rows, grouped by where they stand in a row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from statistics import median

from turbohtml import Element, Node, Text

from mole.text import one_line
from mole_processor.content.html_text import LINE_TAGS, PARAGRAPH_TAGS, UNSEEN_TAGS, readable_text
from mole_processor.lists.fields.tables import Tables
from mole_processor.lists.fields.wording import wordiness
from mole_processor.lists.found import ListedItem, Place

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCKS = frozenset({*PARAGRAPH_TAGS, *LINE_TAGS, "td", "th"}) - {"br"}
_NOT_READ = frozenset({*UNSEEN_TAGS, "button", "audio", "video", "source", "br", "hr", "input"})
_HIDDEN = re.compile(r"\b(?:sr only|visually ?hidden|screen reader|modal|tooltip|dropdown|material icons)\b")
_STATES = re.compile(r"\d|odd|even|first|last$|alt|active|new|read")  # classes that differ from row to row
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MOST_PARTS, _DEEPEST = 250, 24  # of a row
_SAMPLE, _MOST_CLASSES = 12, 10
_LONGEST_LABEL = 30


class Part:
    """An element of a row, or one of the texts that stand between an element's children."""

    __slots__ = ("_text", "before", "children", "column", "element", "own_text", "parent")

    def __init__(
        self, column: "Column", parent: "Part | None", element: Element, own_text: Text | None, before: str
    ) -> None:
        self.column, self.parent, self.element, self.own_text = column, parent, element, own_text
        self.before = before  # the row's last text before it
        self.children: list[Part] = []
        self._text: str | None = None

    @property
    def text(self) -> str:
        """On one line."""
        if self._text is None:
            only = self.element[0] if len(self.element) == 1 else None
            self._text = one_line(only.data if type(only) is Text else self.lines)
        return self._text

    @property
    def lines(self) -> str:
        return one_line(self.own_text.data) if self.own_text else readable_text(self.element)

    @property
    def label(self) -> str:
        """Such as "Decided:" in the element before."""
        if len(self.before) <= _LONGEST_LABEL:
            return one_line(self.before)
        return " ".join(self.before[-_LONGEST_LABEL:].split()[1:][-1:])

    @property
    def place(self) -> Place:
        return Place(self.element, own_text=self.own_text)

    def lineage(self) -> Iterator["Part"]:
        part: Part | None = self
        while part:
            yield part
            part = part.parent

    def and_descendants(self) -> Iterator["Part"]:
        waiting = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += part.children[::-1]

    def overlaps(self, other: "Part | None") -> bool:
        return other is not None and (other in self.lineage() or self in other.lineage())


class Column:
    """The parts that stand in the same place in their rows."""

    def __init__(self, parent: "Column | None", tag: str, names: str, header: str) -> None:
        self.parent, self.tag = parent, tag
        self.names = names  # the words of its classes
        self.header: str = header or (parent.header if parent else "")
        self.depth: int = parent.depth + 1 if parent else 0
        self.is_a_cell = bool(header)
        self.is_hidden: bool = bool(_HIDDEN.search(names)) or bool(parent and parent.is_hidden)
        self.parts: dict[int, Part] = {}  # by the number of the row
        self.children: dict[tuple[object, ...], Column] = {}
        self._classes: dict[str, set[str]] = {}  # of its children, by tag

    @cached_property
    def sample(self) -> dict[int, Part]:
        """Some parts that have text, from all over the list."""
        parts = list(self.parts.items())
        spread = parts[:: 1 + len(parts) // (4 * _SAMPLE)]
        filled = [(row, part) for row, part in spread if part.own_text or part.element.text.strip()]
        return dict(filled[:: 1 + len(filled) // (_SAMPLE + 1)])

    @cached_property
    def texts(self) -> list[str]:
        return [part.text for part in self.sample.values()]

    @cached_property
    def near_names(self) -> str:
        """Its own, and those of the two elements around it."""
        outer = self.parent.parent if self.parent else None
        return " | ".join(column.names for column in (self, self.parent, outer) if column)

    @cached_property
    def letters(self) -> float:
        return median(map(wordiness, self.texts or [""]))

    @cached_property
    def variety(self) -> float:
        """1 if no two rows have the same text here."""
        return len(set(self.texts)) / max(1, len(self.texts))

    def class_that_counts(self, tag: str, classes: str | None) -> str:
        """Of a child. Where there are many, they name each row's subject, and not a place in the row."""
        if not classes:
            return ""
        name, known = _first_class(classes), self._classes.setdefault(tag, set())
        if len(known) < _MOST_CLASSES:
            known.add(name)
        return name if name in known else ""

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        return is_most(pattern.search(text) for text in self.texts)


class Grid:
    def __init__(self, items: Sequence[ListedItem]) -> None:
        self.items = items
        self.columns: list[Column] = []  # each after the one that holds it
        self.rows: list[list[Part]] = []  # each in the page's order
        self._top = Column(None, "", "", "")
        self._tables = Tables(items)
        self._before = ""
        for item in items:
            self.rows.append([])
            self._before = ""
            self._add_all(item.before, None, "before")
            self._add(item.row, None, ("row", item.row.tag), "")
            self._add_all(item.after, None, "after")

    def _add_all(self, nodes: Iterable[Node], parent: Part | None, side: str = "") -> None:
        seen: dict[tuple[str, str], int] = {}
        outer = parent.column if parent else self._top
        for node in nodes:
            if type(node) is Element and (tag := node.tag) not in _NOT_READ:
                kind = tag, outer.class_that_counts(tag, node.attr("class"))
            elif type(node) is Text and not node.data.isspace():
                kind = "", ""
            else:
                continue
            seen[kind] = count = seen.get(kind, 0) + 1
            self._add(node, parent, (side, kind, count), "")

    def _add(self, node: Node, parent: Part | None, key: tuple[object, ...], header: str) -> None:
        row, outer = self.rows[-1], parent.column if parent else self._top
        element = node if type(node) is Element else node.parent
        if len(row) >= _MOST_PARTS or not isinstance(element, Element):
            return
        own_text = node if type(node) is Text else None
        if not (column := outer.children.get(key)):
            # A row's own classes tell of its subject and its state.
            names = "" if own_text or key[0] == "row" else _names_of(element)
            column = outer.children[key] = Column(outer, "" if own_text else element.tag, names, header)
            self.columns.append(column)
        part = column.parts[len(self.rows) - 1] = Part(column, parent, element, own_text, self._before)
        row.append(part)
        if parent:
            parent.children.append(part)
        if own_text:
            self._before = own_text.data.strip()
        elif len(element) == 1 and type(only := element[0]) is Text:
            self._before = only.data.strip() or self._before
        elif column.tag == "tr" and (cells := self._tables.cells_of(element)):
            for number, (cell, name) in enumerate(cells):
                self._add(cell, part, (name or number,), name)
        elif column.depth < _DEEPEST:
            self._add_all(element, part)


def is_most(verdicts: Iterable[object]) -> bool:
    counted = list(map(bool, verdicts))
    return 2 * sum(counted) > len(counted)


@lru_cache(maxsize=1024)
def _first_class(classes: str) -> str:
    return next((name for name in classes.split() if not _STATES.search(name)), "")


def _names_of(element: Element) -> str:
    names = " ".join(filter(None, map(element.attr, ("class", "itemprop", "rel", "data-testid"))))
    return re.sub(r"[^a-z]+", " ", _HUMP.sub(" ", names).lower())
