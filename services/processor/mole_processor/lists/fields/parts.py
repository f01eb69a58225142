"""A list as columns: the parts of its rows, grouped by where they stand in a row."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from statistics import median
from typing import TypeVar, cast

from msgspec import Struct
from turbohtml import Element, Node, Text

from mole.text import one_line
from mole_processor.content.html_text import LINE_TAGS, PARAGRAPH_TAGS, UNSEEN_TAGS, readable_text
from mole_processor.lists.fields.tables import Tables
from mole_processor.lists.fields.wording import wordiness
from mole_processor.lists.found import ListedItem, Place

BLOCKS = frozenset({*PARAGRAPH_TAGS, *LINE_TAGS, "td", "th"}) - {"br"}
BOXES = BLOCKS - {"p"}
_NOT_READ = frozenset({*UNSEEN_TAGS, "button", "audio", "video", "source", "br", "hr", "input"})
_NOT_INLINE = frozenset({*BLOCKS, *_NOT_READ})
_HIDDEN = re.compile(r"\b(?:sr only|visually ?hidden|screen reader|modal|tooltip|dropdown|material icons)\b")
_STATES = re.compile(r"\d|odd|even|first|last$|alt|active|new|read")  # classes that differ from row to row
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NO_LETTERS = re.compile("[^a-z]+")
_MOST_PARTS, _DEEPEST = 250, 24  # of a row
_SAMPLE, _MOST_CLASSES = 12, 10
_LONGEST_LABEL = 30
_UNKNOWN_SIZE = 1000
_T = TypeVar("_T")


class Part(Struct, eq=False):
    """An element of a row, or one of the texts that stand between an element's children."""

    column: "Column"
    parent: "Part | None"
    element: Element
    own_text: Text | None
    before: str  # the row's last text before it
    children: "list[Part]" = []
    size: int = 0  # about the length of its text, which is known without reading that
    is_inline: bool = True  # it holds no line break and nothing unseen, so its text is its lines
    _text: str | None = None

    @property
    def text(self) -> str:
        """On one line."""
        if self._text is None:
            self._text = one_line((self.own_text or self.element).text if self.is_inline else self.lines)
        return self._text

    @property
    def lines(self) -> str:
        return self.text if self.is_inline else readable_text(self.element)

    @property
    def is_a_box(self) -> bool:
        """It holds blocks other than paragraphs."""
        return not (self.is_inline or BOXES.isdisjoint([each.column.tag for each in self.children]))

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
        if other is None:
            return False
        inner, outer = (self, other) if self.column.depth > other.column.depth else (other, self)
        while inner.parent and inner.column.depth > outer.column.depth:
            inner = inner.parent
        return inner is outer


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
        self._counting: dict[tuple[str, str], str] = {}

    @cached_property
    def sample(self) -> dict[int, Part]:
        """Some parts that have text, from all over the list."""
        parts = list(self.parts.items())
        spread = parts[:: 1 + len(parts) // (4 * _SAMPLE)]
        filled = [(row, part) for row, part in spread if part.size]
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

    def class_that_counts(self, tag: str, classes: str) -> str:
        """Of a child. Where there are many, they name each row's subject, and not a place in the row."""
        if (name := self._counting.get((tag, classes))) is None:
            name, known = _first_class(classes), self._classes.setdefault(tag, set())
            if len(known) < _MOST_CLASSES:
                known.add(name)
            name = self._counting[tag, classes] = name if name in known else ""
        return name

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        return holds_for_most(pattern.search, self.texts)


class Grid:
    def __init__(self, items: Sequence[ListedItem]) -> None:
        self.items = items
        self.columns: list[Column] = []  # each after the one that holds it
        self.rows: list[list[Part]] = []  # each in the page's order
        self._top = Column(None, "", "", "")
        self._tables = Tables(items)
        self._before = ""
        self._row: list[Part] = []
        for self._number, item in enumerate(items):
            self._row, self._before = [], ""
            self.rows.append(self._row)
            self._add_all(item.before, None, "before")
            self._add(item.row, None, self._column(self._top, ("row", item.row.tag), item.row))
            self._add_all(item.after, None, "after")

    def __del__(self) -> None:
        """Parts and columns refer to each other, and would keep the whole page until a collection."""
        for column in (self._top, *self.columns):
            column.children.clear()
            column.parts.clear()
            column.__dict__.pop("sample", None)
        for part in chain.from_iterable(self.rows):
            part.parent = None

    def _add_all(self, nodes: Iterable[Node], parent: Part | None, side: str = "") -> None:
        seen: dict[tuple[str, str], int] = {}
        outer, is_inline = parent.column if parent else self._top, True
        for node in nodes:
            if type(node) is Element:
                if (tag := node.tag) in _NOT_INLINE:
                    is_inline = False
                    if tag in _NOT_READ:
                        continue
                kind = tag, outer.class_that_counts(tag, classes) if (classes := node.attr("class")) else ""
            elif type(node) is Text and not node.data.isspace():
                kind = "", ""
            else:
                continue
            if len(self._row) >= _MOST_PARTS:
                is_inline = False
                break
            seen[kind] = count = seen.get(kind, 0) + 1
            key = side, kind, count
            self._add(node, parent, outer.children.get(key) or self._column(outer, key, node))
        if parent and not is_inline:
            parent.is_inline = False

    def _column(self, outer: Column, key: tuple[object, ...], node: Node, header: str = "") -> Column:
        if key not in outer.children:
            # A row's own classes tell of its subject and its state.
            names = _names_of(node) if type(node) is Element and key[0] != "row" else ""
            outer.children[key] = Column(outer, node.tag if type(node) is Element else "", names, header)
            self.columns.append(outer.children[key])
        return outer.children[key]

    def _add(self, node: Element | Text, parent: Part | None, column: Column) -> None:
        if type(node) is Element:
            part = Part(column, parent, node, None, self._before)
            self._row.append(part)
            # Not by `len`, which walks all the children.
            first = next(iter(node), None)
            if type(first) is Text and first.next_sibling is None:
                if text := first.data.strip():
                    self._before, part.size = text, len(text)
                part.is_inline = column.tag != "pre"
            elif first is not None:
                self._add_children(part)
        else:
            part = Part(column, parent, cast("Element", node.parent), node, self._before)
            self._row.append(part)
            self._before = node.text.strip()
            part.size = len(self._before)
        column.parts[self._number] = part
        if parent is not None:
            parent.children.append(part)
            parent.size += part.size
            if not part.is_inline:
                parent.is_inline = False

    def _add_children(self, part: Part) -> None:
        element, column = part.element, part.column
        part.is_inline = column.tag not in ("pre", "tr")
        if column.tag == "tr" and (cells := self._tables.cells_of(element)):
            for number, (cell, name) in enumerate(cells[: max(0, _MOST_PARTS - len(self._row))]):
                key = (name or number,)
                self._add(cell, part, column.children.get(key) or self._column(column, key, cell, name))
        elif column.depth < _DEEPEST:
            self._add_all(element, part)
        else:
            part.is_inline, part.size = False, _UNKNOWN_SIZE


def is_most(verdicts: Iterable[object]) -> bool:
    return holds_for_most(bool, list(verdicts))


def holds_for_most(test: Callable[[_T], object], sample: Collection[_T]) -> bool:
    """For more than half. It stops once that is settled."""
    passed = failed = 0
    for each in sample:
        if test(each):
            passed += 1
        else:
            failed += 1
        if 2 * passed > len(sample) or 2 * failed >= len(sample):
            break
    return 2 * passed > len(sample)


@lru_cache(maxsize=1024)
def _first_class(classes: str) -> str:
    return next((name for name in classes.split() if not _STATES.search(name)), "")


def _names_of(element: Element) -> str:
    names = " ".join(filter(None, map(element.attr, ("class", "itemprop", "rel", "data-testid"))))
    return names and _NO_LETTERS.sub(" ", _HUMP.sub(" ", names).lower())
