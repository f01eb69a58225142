"""Writing a text's lines as clean HTML, in the elements that they have in their page."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import takewhile

import turbohtml
from turbohtml import Markdown

from mole.text import printable
from mole_processor.markdown.page_index import PageIndex, key_of
from mole_processor.markdown.structure import INLINE, Path, Structure, Tag

_STYLE = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    links=Markdown.Links(autolink=False),
)


def write_html(text: str, indexes: Sequence[PageIndex], title: str | None) -> str:
    writer = _Writer()
    for gap, runs in _lines(printable(text), indexes, key_of(title or "")):
        writer.add_line(gap, runs)
    return writer.finish()


def to_markdown(html: str) -> str:
    return turbohtml.parse(html).to_markdown(_STYLE)


def _lines(
    text: str, indexes: Sequence[PageIndex], title: str
) -> Iterator[tuple[str, list[tuple[str, Path]]]]:
    """Each with the line feeds before it, and cut into runs that have one path."""
    lines = re.findall(r"(\n*)([^\n]+)", text)
    keys = [*(key_of(line) for _, line in lines), ""]
    pages = [(index, Structure(index.context)) for index in indexes]
    after = {index: index.start_of_row(title, keys[0]) for index in indexes}
    for number, (gap, line) in enumerate(lines):
        runs: list[tuple[str, Path]] = [(line, ())]
        for place, (index, structure) in enumerate(pages):
            if found := index.find(keys[number], keys[number + 1], after[index]):
                after[index], pieces = found[-1] + 1, [index.pieces[each] for each in found]
                parts = _cut(line, [len(piece.key) for piece in pieces])
                runs = list(zip(parts, (structure.path_of(piece.element) for piece in pieces), strict=True))
                pages.insert(0, pages.pop(place))  # the next line is likely in the same page
                break
        yield gap, runs


def _cut(line: str, sizes: list[int]) -> Iterator[str]:
    """Into parts with so many characters, not counting spaces."""
    ends, start, count = [each.end() for each in re.finditer(r"\S", line)], 0, 0
    for size in sizes[:-1]:
        count += size
        yield line[start : (start := ends[count - 1])]
    yield line[start:]


class _Writer:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._open: Path = ()
        self._paragraph = Tag("p")
        self._columns = 0  # that the open row has filled

    def add_line(self, gap: str, runs: list[tuple[str, Path]]) -> None:
        self._paragraph = Tag("p") if len(gap) > 1 else self._paragraph
        for number, (text, path) in enumerate(runs):
            blocks = tuple(takewhile(lambda tag: tag.name not in INLINE, path))
            innermost = blocks[-1].name if blocks else "blockquote"
            if innermost in ("blockquote", "li"):
                path = (*blocks, self._paragraph, *path[len(blocks) :])
            words = text if innermost == "pre" else text.lstrip()
            between = text[: len(text) - len(words)] if number else gap if innermost == "pre" else "<br>"
            shared = self._close_all_but(path)
            if number or shared > len(blocks) - (innermost not in ("blockquote", "li")):
                self._parts.append(between)
            for tag in path[shared:]:
                self._start(tag)
            self._open = path
            self._parts.append(escape(words))

    def finish(self) -> str:
        self._close_all_but(())
        return "".join(self._parts)

    def _close_all_but(self, path: Path) -> int:
        shared = len(list(takewhile(lambda pair: pair[0] is pair[1], zip(self._open, path, strict=False))))
        self._parts += [tag.end for tag in reversed(self._open[shared:])]
        return shared

    def _start(self, tag: Tag) -> None:
        if tag.name == "tr":
            self._columns = 0
        elif tag.name == "td":  # an empty cell has no text, and yet has its place
            self._parts.append("<td></td>" * (tag.column - self._columns))
            self._columns = tag.column + 1
        self._parts.append(tag.start)
