"""Finding a page's list by its repeated structure, with no rules.

`walk` reads the page once, and `outline` tells its content from its menus. `groups` gathers the links that
stand at one place in repeated markup, and `scoring` rates each group. `choosing` takes the best that passes
`eligibility`, with its other `blocks`. `page_type` says whether the page is there for that list,
with the signs in `subjects`. `fields` reads the rows.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from turbohtml import Document

from mole_processor.lists.boxes import Link
from mole_processor.lists.choosing import Choice, content_lists
from mole_processor.lists.fields import RowReader
from mole_processor.lists.found import FoundList, ListRow, NoList
from mole_processor.lists.further_links import further_links
from mole_processor.lists.matching import matching_rows
from mole_processor.lists.outline import Outline
from mole_processor.lists.page_type import other_than_a_list
from mole_processor.lists.regions import Region
from mole_processor.lists.scoring import RatedRow
from mole_processor.lists.siblings import listed_items
from mole_processor.normalizing.page_context import PageContext

_FEWEST_CLEAR_ROWS = 3
_CLEAR_LEAD = 3  # how many times the next list's score


class ListReader:
    """For `read_in_two_passes`. The list is chosen once, and a second pass reads only its dates and URLs."""

    def __init__(
        self, tree: Document, url: str, match: str | None = None, *, is_a_list: bool = False
    ) -> None:
        """With `is_a_list`, the source says so, and no amount of prose makes the page an article."""
        self._tree, self._url, self._match, self._is_a_list = tree, url, match, is_a_list
        self.linked_pages: list[str] = []  # once it is read: all that the page leads to, menus first
        self.further_links: list[list[Link]] = []  # likewise, for each row
        self._rows: RowReader | NoList | None = None
        self._best: Choice | None = None
        self._others: Iterator[Choice] = iter(())

    def read(self, context: PageContext) -> list[ListRow] | NoList:
        self._rows = self._rows or self._choose(context)
        return self._rows if isinstance(self._rows, NoList) else self._rows.read(context)

    @cached_property
    def is_clear(self) -> bool:
        """Once it is read. A poll does not ask, and so does not look for a second list."""
        return self._best is not None and _is_clear(self._best, next(self._others, None))

    def _choose(self, context: PageContext) -> RowReader | NoList:
        outline = Outline(self._tree, context, self._url)
        self.linked_pages = [*sorted(outline.in_menus), *(link.page for link in outline.anchors if link.page)]
        if self._match and (rows := matching_rows(outline, self._match)):
            return self._reader_of(rows, outline)
        self._others = content_lists(outline)
        best = self._best = next(self._others, None)
        no_list = other_than_a_list(self._tree, outline, best)
        if self._is_a_list and best and no_list == NoList("article"):
            no_list = None
        if no_list or self._match or not best:
            return no_list or NoList("other")
        return self._reader_of(best.rows, outline)

    def _reader_of(self, rows: Sequence[RatedRow], outline: Outline) -> RowReader:
        self.further_links = further_links(rows, outline)
        return RowReader(listed_items(rows))


def find_list(
    tree: Document, context: PageContext, url: str, match: str | None = None, *, is_a_list: bool = False
) -> FoundList | NoList:
    """In one pass."""
    reader = ListReader(tree, url, match, is_a_list=is_a_list)
    rows = reader.read(context)
    return rows if isinstance(rows, NoList) else FoundList(rows, reader.is_clear)


def _is_clear(best: Choice, second: Choice | None) -> bool:
    """Its rows are plainly items, it is one block, and no other list comes near."""
    main = best.main
    are_items = main.is_dated or main.is_titled or main.are_files
    is_one_block = len(best.rows) >= _FEWEST_CLEAR_ROWS and best.score <= best.main_score * 1.5
    leads = not second or best.score >= second.score * _CLEAR_LEAD
    return are_items and is_one_block and leads and main.region is Region.CONTENT
