"""What is found on a list page, and where."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from turbohtml import Element

from mole.documents import Fields


class Place(NamedTuple):
    """Where a value stands, so that a rule can be written for it."""

    element: Element
    attribute: str | None = None  # None means its text


class ListedItem(NamedTuple):
    row: Element  # the largest element that is this item's alone
    link: Element
    url: str


class ListRow(NamedTuple):
    element: Element
    fields: Fields  # without those that are unknown. A table's other columns stand under their headers
    places: dict[str, Place]  # by field


class FoundList(NamedTuple):
    rows: Sequence[ListRow]  # in the page's order
    is_clear: bool  # no other part of the page comes near to being its list


class NoList(NamedTuple):
    page_is: Literal["article", "login form", "script shell", "other"]
