"""What a page that lists items has given."""

from collections.abc import Iterable
from typing import NamedTuple

from mole.messages import Listing, Offer


class Listed(NamedTuple):
    offers: Iterable[Offer]
    listing: Listing | None = None  # these two only of a web page
    next_page: str | None = None
