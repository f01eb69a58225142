"""Of the elements around a text, those that Markdown can show."""

import re
from dataclasses import dataclass
from html import escape
from itertools import count

from turbohtml import Element

from mole_processor.content.html_tree import parent_of
from mole_processor.normalizing.page_context import PageContext

INLINE = frozenset({"a", "strong", "em", "del", "code"})
_SAME_AS = {"b": "strong", "i": "em", "s": "del", "tt": "code", "kbd": "code", "samp": "code", "th": "td"}
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = _HEADINGS | {"ul", "ol", "li", "blockquote", "pre", "table", "tr", "td"}
_LANGUAGE = re.compile(r"\b(?:lang(?:uage)?|highlight(?:-source)?)-([\w+#]{1,20})")
_DEEPEST, _WIDEST = 12, 100


@dataclass(eq=False, slots=True)
class Tag:
    name: str
    attributes: str = ""
    column: int = 0

    @property
    def start(self) -> str:
        return f"<pre><code{self.attributes}>" if self.name == "pre" else f"<{self.name}{self.attributes}>"

    @property
    def end(self) -> str:
        return "</code></pre>" if self.name == "pre" else f"</{self.name}>"


Path = tuple[Tag, ...]  # the blocks from the outermost in, and then the inline tags


class Structure:
    def __init__(self, context: PageContext) -> None:
        self._context = context
        self._paths: dict[Element, Path] = {}
        self._columns: dict[Element, int] = {}  # of each cell in a table of data

    def path_of(self, element: Element) -> Path:
        unknown, known = [], element
        while known not in self._paths and (parent := parent_of(known)):
            unknown.append(known)
            known = parent
        path = self._paths.get(known, ())
        for each in reversed(unknown):
            path = self._paths[each] = self._extended(path, each)
        return path

    def _extended(self, path: Path, element: Element) -> Path:
        name = _SAME_AS.get(element.tag, element.tag)
        if name not in INLINE and name not in _BLOCKS:
            return path
        names = {tag.name for tag in path}
        if len(path) >= _DEEPEST or "pre" in names:
            return path
        if name in INLINE:
            if name in names or "code" in names:
                return path
            if name != "a":
                return (*path, Tag(name))
            link = self._context.url(element.attr("href"))  # which is absolute, and HTTP
            return (*path, Tag("a", f' href="{escape(link)}"')) if link else path
        blocks = tuple(tag for tag in path if tag.name not in INLINE)
        if not (tag := self._block(name, element, blocks[-1].name if blocks else "")):
            return path
        return (*blocks, tag, *(() if name == "pre" else path[len(blocks) :]))

    def _block(self, name: str, element: Element, within: str) -> Tag | None:
        if within == "td" or within in _HEADINGS:
            return None
        match name:
            case "table":
                return Tag(name) if self._note_columns(element) else None
            case "tr":
                return Tag(name) if within == "table" else None
            case "td":
                return Tag(name, column=self._columns.get(element, 0)) if within == "tr" else None
            case "li":
                return Tag(name) if within in ("ul", "ol") else None
            case "ul" | "ol" if element.select_one("article, li > div > div > p"):  # of posts, or a layout
                return None
            case "ol" if re.fullmatch("[0-9]{1,6}", start := element.attr("start") or ""):
                return Tag(name, f' start="{start}"')
            case "pre":
                near = (element, element.select_one("code"), *element.ancestors)[:4]
                classes = " ".join(each.attr("class") or "" for each in near if isinstance(each, Element))
                language = _LANGUAGE.search(classes)
                return Tag(name, f' class="language-{language[1]}"' if language else "")
        return Tag(name)

    def _note_columns(self, table: Element) -> bool:
        """False if it lays out a page, and holds no data."""
        rows = table.select("tr")
        if table.attr("role") == "presentation" or table.select_one("table, pre, h1, h2, td > p + p + p"):
            return False
        taken: set[tuple[int, int]] = set()
        for number, row in enumerate(rows):
            free = (column for column in count() if (number, column) not in taken)
            for cell in row.select("td, th"):
                column = self._columns[cell] = next(free)
                across, down = (_span(cell.attr(name)) for name in ("colspan", "rowspan"))
                taken.update((number + y, column + x) for x in range(across) for y in range(down))
        return len(rows) > 1 and any(len(row.select("td, th")) > 1 for row in rows)


def _span(stated: str | None) -> int:
    return min(_WIDEST, max(1, int(stated))) if stated and re.fullmatch("[0-9]{1,4}", stated) else 1
