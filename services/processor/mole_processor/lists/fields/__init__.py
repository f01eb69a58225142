"""Reading the rows of a list: each item's title, date and other fields, and where they stand."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from mole_processor.lists.fields.custom import custom_fields
from mole_processor.lists.fields.date_columns import find_date_columns
from mole_processor.lists.fields.parts import Grid
from mole_processor.lists.fields.published import choose_columns, find_published
from mole_processor.lists.fields.row_extent import narrowed, widened
from mole_processor.lists.fields.teasers import find_authors, find_pictures, summary_columns
from mole_processor.lists.fields.titles import find_titles
from mole_processor.lists.found import ListedItem, ListRow, Place
from mole_processor.normalizing.page_context import PageContext
from mole_processor.rules.values import DAYS_AHEAD


class RowReader:
    """Finds where the fields stand only once, though dates and URLs may have to be read again."""

    def __init__(self, items: Sequence[ListedItem]) -> None:
        self._grid = grid = Grid(widened(narrow := narrowed(items)))
        self._items, self._titles = narrow, find_titles(grid)
        date_columns = find_date_columns(grid, self._titles)
        self._dates = choose_columns(date_columns, grid)
        # The parts of each row that a field is read from.
        taken = [[title.part] if title and title.text else [] for title in self._titles]
        for dates in self._dates:
            for row, part in () if dates.is_in_prose else dates.parts.items():
                taken[row].append(part)
        self._texts: list[tuple[int, str, str | None, Place]] = []
        for column in summary_columns(grid, taken):
            for row, part in column.parts.items():
                self._texts.append((row, "summary", summary := part.lines, part.place))
                taken[row] += [part] if summary else []
        for row, author, place, part in find_authors(grid, taken):
            self._texts.append((row, "author", author, place))
            taken[row].append(part)
        self._pictures = find_pictures(grid)
        self._custom = list(custom_fields(grid, taken, date_columns))

    def read(self, context: PageContext) -> list[ListRow]:
        """One row for each item. Within `read_in_two_passes`, dates such as 06/07/2017 are settled."""
        rows = [
            ListRow(item.row, {"url": _url_of(item, context)}, {"url": Place(item.link, "href")})
            for item in self._items
        ]
        for row, name, value, place in self._values(context):
            if value and name not in rows[row].fields:
                rows[row].fields[name], rows[row].places[name] = value, place
        return rows

    def _values(self, context: PageContext) -> Iterator[tuple[int, str, str | None, Place]]:
        for row, title in enumerate(self._titles):
            if title:
                yield row, "title", title.text, title.place
        for row, published in enumerate(find_published(self._grid, self._dates, self._titles, context)):
            if published:
                yield row, "published_at", *published
        yield from self._texts
        for row, place in self._pictures.items():
            yield row, "image", context.url(place.element.attr(place.attribute or "")), place
        ahead = structs.replace(context, days_ahead=DAYS_AHEAD)
        for row, name, text, place in self._custom:
            yield row, name, ahead.date(text, name) if place.is_a_date else text, place


def _url_of(item: ListedItem, context: PageContext) -> str:
    """Only a session's id or a query's encoding makes it differ from that of the first pass."""
    href = item.link.attr("href") or ""
    may_differ = not context.first_pass and (context.sessions or not href.isascii())
    return (context.url(href) if may_differ else None) or item.url
