"""What is found on a list page, and where."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from turbohtml import Element, Node, Text

from mole.documents import Fields


class Place(NamedTuple):
    """Where a value stands, so that a rule can be written for it."""

    element: Element
    attribute: str | None = None  # None means its text
    own_text: Text | None = None  # only this child of the element
    regex: str | None = None  # as a rule's: the value is its first group
    is_a_date: bool = False  # a rule for a custom field needs `type: date`


class ListedItem(NamedTuple):
    row: Element  # the largest element that is this item's alone
    link: Element
    url: str
    # Where no element holds the whole item, as with a <dt> and its <dd>, or a line between two <br>:
    # the siblings of `row`, texts among them, that are the item's too. Both are in the page's order.
    before: tuple[Node, ...] = ()
    after: tuple[Node, ...] = ()

    @property
    def nodes(self) -> tuple[Node, ...]:
        return (*self.before, self.row, *self.after)


class ListRow(NamedTuple):
    element: Element
    fields: Fields  # without those that are unknown. A table's other columns stand under their headers
    places: dict[str, Place]  # by field


class FoundList(NamedTuple):
    rows: Sequence[ListRow]  # in the page's order
    is_clear: bool  # no other part of the page comes near to being its list


class NoList(NamedTuple):
    page_is: Literal["article", "login form", "script shell", "other"]
