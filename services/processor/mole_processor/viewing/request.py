"""Asking a child process for a view of a page. The parent imports this, and so it imports no parser."""

from msgspec import Struct

from mole.messages import Body
from mole.spec.model import Kind, Source, Value
from mole_processor.workers.protocol import Analysis, Limits

# A part of a page is named by its element's number, and a bare text also by its place in that: "41", "41.2".
PartId = str


class Matches(Struct, frozen=True):
    rows: list[PartId] = []
    fields: dict[str, list[PartId]] = {}


class ViewPage(Analysis[str], frozen=True):
    """Gives the content of a `<body>`."""

    body: Body
    encoding: str | None = None
    marked: tuple[tuple[str, Kind, Value], ...] = ()  # a class for what a rule of a kind matches

    def run(self, limits: Limits) -> str:
        from mole_processor.viewing.matches import classes_by_part
        from mole_processor.viewing.numbered_page import NumberedPage
        from mole_processor.viewing.safe_markup import safe_markup

        page = NumberedPage(self.body, Source("", encoding=self.encoding), limits)
        return safe_markup(page, classes_by_part(page, self.marked))


class FindMatches(Analysis[Matches], frozen=True):
    """Where a kind's rows and fields stand, also in automatic mode."""

    source: Source
    kind: str
    body: Body

    @property
    def readings(self) -> int:
        return 2

    def run(self, limits: Limits) -> Matches:
        from mole_processor.viewing.matches import find_matches
        from mole_processor.viewing.numbered_page import NumberedPage

        return find_matches(NumberedPage(self.body, self.source, limits), self.source, self.kind)
