"""The links that a row has beside its own, such as a meeting's agenda and its minutes."""

from collections import Counter
from collections.abc import Sequence

from mole_processor.lists.boxes import Link
from mole_processor.lists.outline import Outline
from mole_processor.lists.scoring import RatedRow

_MOST_LINKS = 12  # of a row


def further_links(rows: Sequence[RatedRow], outline: Outline) -> list[list[Link]]:
    """For each row, those that no other has: its files, and in a table its other cells' links."""
    links = [_links_of(row, outline) for row in rows]
    counts = Counter(page for each in links for page in each)
    counts.update(row.link.page for row in rows)
    return [[link for page, link in each.items() if counts[page] == 1] for each in links]


def _links_of(row: RatedRow, outline: Outline) -> dict[str, Link]:
    first = row.box.first_link
    return {
        link.page: link
        for link in outline.anchors[first : min(row.end_link, first + _MOST_LINKS)]
        if link.page and link.page != row.link.page
        if row.box.tag == "tr" or link.target.is_a_document
    }
