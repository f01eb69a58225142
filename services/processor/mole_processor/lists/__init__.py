"""Finding a page's list by its repeated structure, with no rules."""

import re

from turbohtml import Document

from mole_processor.lists.choosing import possible_lists
from mole_processor.lists.fields import read_rows
from mole_processor.lists.found import FoundList, ListedItem, NoList
from mole_processor.lists.groups import Row, rows_of
from mole_processor.lists.outline import Outline
from mole_processor.lists.regions import Region
from mole_processor.normalizing.page_context import PageContext


def find_list(tree: Document, context: PageContext, url: str, match: str | None = None) -> FoundList | NoList:
    outline = Outline(tree, context, url)
    if match:
        links = {
            link.page: link
            for link in outline.links
            if link.box.region is Region.CONTENT and re.search(match, link.url)
        }
        rows = rows_of(sorted(links.values(), key=lambda link: link.number))
    else:
        best = next(possible_lists(outline), None)
        rows = best.rows if best else []
    return FoundList(read_rows(_items(rows), context), is_clear=True) if rows else NoList("other")


def candidate_lists(tree: Document, context: PageContext, url: str) -> list[list[ListedItem]]:
    """The best first."""
    return [_items(choice.rows) for choice in possible_lists(Outline(tree, context, url))]


def _items(rows: list[Row]) -> list[ListedItem]:
    return [ListedItem(box.element, link.box.element, link.url) for link, box in rows]
