"""Reading the rows of a list: each item's title, date and other fields, and where they stand."""

from collections.abc import Sequence

from mole.documents import Fields
from mole.text import one_line
from mole_processor.content.html_text import readable_text
from mole_processor.lists.found import ListedItem, ListRow, Place
from mole_processor.normalizing.page_context import PageContext


def read_rows(items: Sequence[ListedItem], context: PageContext) -> list[ListRow]:
    """One row for each item. Call it within `read_in_two_passes`, which settles dates such as 06/07/2017."""
    return [_read(item, context) for item in items]


def _read(item: ListedItem, context: PageContext) -> ListRow:
    fields: Fields = {"url": item.url}
    places = {"url": Place(item.link, "href")}
    if title := one_line(readable_text(item.link)):
        fields["title"], places["title"] = title, Place(item.link)
    for element in item.row.select("time, td, span"):
        if time := context.date(readable_text(element), "published_at"):
            fields["published_at"], places["published_at"] = time, Place(element)
            break
    return ListRow(item.row, fields, places)
