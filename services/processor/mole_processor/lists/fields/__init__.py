"""Reading the rows of a list: each item's title, date and other fields, and where they stand."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from turbohtml import Element

from mole_processor.lists.fields.custom import custom_fields
from mole_processor.lists.fields.date_columns import find_date_columns
from mole_processor.lists.fields.parts import Grid, Part
from mole_processor.lists.fields.published import choose_columns, find_published
from mole_processor.lists.fields.teasers import find_authors, find_pictures, summary_columns
from mole_processor.lists.fields.titles import find_titles
from mole_processor.lists.found import ListedItem, ListRow, Place
from mole_processor.normalizing.page_context import PageContext

_ROW_TAGS = ("tr", "li", "article")
_DEEPEST_LINK = 12


def read_rows(items: Sequence[ListedItem], context: PageContext) -> list[ListRow]:
    """One row for each item. Call it within `read_in_two_passes`, which settles dates such as 06/07/2017."""
    grid = Grid(_alike(items))
    rows = [ListRow(item.row, {"url": item.url}, {"url": Place(item.link, "href")}) for item in grid.items]
    taken: list[list[Part]] = [[] for _ in rows]

    def put(row: int, name: str, value: str | None, place: Place, part: Part | None = None) -> None:
        if value and name not in rows[row].fields:
            rows[row].fields[name], rows[row].places[name] = value, place
            taken[row] += [part] if part else []

    titles = find_titles(grid)
    for row, title in enumerate(titles):
        if title:
            put(row, "title", *title)
    date_columns = find_date_columns(grid, titles)
    chosen = choose_columns(date_columns, len(rows))
    for row, published in enumerate(find_published(grid, chosen, context)):
        if published:
            put(row, "published_at", *published)
        taken[row] += [each.parts[row] for each in chosen if row in each.parts]
    for column in summary_columns(grid, taken):
        for row, part in column.parts.items():
            put(row, "summary", part.lines, part.place, part)
    for row, author, place, part in find_authors(grid, taken):
        put(row, "author", author, place, part)
    for row, place in find_pictures(grid).items():
        put(row, "image", context.url(place.element.attr(place.attribute or "")), place)
    for row, name, value, place in custom_fields(grid, taken, date_columns, context):
        put(row, name, value, place)
    return rows


def _alike(items: Sequence[ListedItem]) -> list[ListedItem]:
    """An item that is alone in its group has the whole group for a row, with its heading."""
    paths = [_path(item) for item in items]
    tags = [tuple(element.tag for element in path) for path in paths]
    counts = Counter(tags)
    usual = {
        path for path, count in counts.items() if path and (path[-1] in _ROW_TAGS or 2 * count > len(items))
    }
    usual = {path for path in usual if len(path) > 1}
    alike = []
    for item, path, its_tags in zip(items, paths, tags, strict=True):
        depth = next((depth for depth in range(2, len(path)) if its_tags[:depth] in usual), None)
        alike.append(ListedItem(path[depth - 1], item.link, item.url) if depth else item)
    return alike


def _path(item: ListedItem) -> list[Element]:
    """From the link up to the row. Empty if that is far, or the link is beside the row."""
    path = []
    for element in (item.link, *islice(item.link.ancestors, _DEEPEST_LINK)):
        if isinstance(element, Element):
            path.append(element)
        if element == item.row:
            return path
    return []
