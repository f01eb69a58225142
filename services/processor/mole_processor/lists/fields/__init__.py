"""Reading the rows of a list: each item's title, date and other fields, and where they stand."""

from collections.abc import Sequence

from mole_processor.lists.fields.custom import custom_fields
from mole_processor.lists.fields.date_columns import find_date_columns
from mole_processor.lists.fields.parts import Grid, Part
from mole_processor.lists.fields.published import choose_columns, find_published
from mole_processor.lists.fields.row_extent import narrowed, widened
from mole_processor.lists.fields.teasers import find_authors, find_pictures, summary_columns
from mole_processor.lists.fields.titles import find_titles
from mole_processor.lists.found import ListedItem, ListRow, Place
from mole_processor.normalizing.page_context import PageContext


def read_rows(items: Sequence[ListedItem], context: PageContext) -> list[ListRow]:
    """One row for each item. Call it within `read_in_two_passes`, which settles dates such as 06/07/2017."""
    items = narrowed(items)
    grid = Grid(widened(items))
    rows = [ListRow(item.row, {"url": item.url}, {"url": Place(item.link, "href")}) for item in items]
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
    chosen = choose_columns(date_columns, grid)
    for row, published in enumerate(find_published(grid, chosen, titles, context)):
        if published:
            put(row, "published_at", *published)
        taken[row] += [each.parts[row] for each in chosen if row in each.parts and not each.is_in_prose]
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
