"""Asking a child process for the rule of a part. The parent imports this, and so it imports no parser."""

from msgspec import Struct

from mole.messages import Body
from mole.spec.model import Kind, Source
from mole_processor.viewing.request import PartId
from mole_processor.workers.protocol import Analysis, Limits


class Picked(Struct, frozen=True):
    rules: Kind
    field: str | None = None  # None if a list was picked


class Pick(Analysis[Picked], frozen=True):
    """A part within a row becomes a field. One outside the rows, or with `as_row`, chooses another list."""

    source: Source
    rules: Kind  # those that read the page so far
    body: Body
    part: PartId
    as_row: bool = False

    @property
    def readings(self) -> int:
        return 4

    def run(self, limits: Limits) -> Picked:
        from mole_processor.picking.picking import pick
        from mole_processor.viewing.numbered_page import NumberedPage

        page = NumberedPage(self.body, self.source, limits)
        return pick(page, self.rules, page.place_of(self.part), as_row=self.as_row)
