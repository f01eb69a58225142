"""The search for one kind's repair, as a child process runs it."""

from contextlib import suppress

from msgspec import Struct, structs

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import Body, Job, Offer
from mole.repairs import KeptPage, Repair
from mole.rows import Row, pack_row, unpack_row
from mole.source_history.proposals import repaired
from mole.spec.edits import identity_after
from mole.spec.model import unpack_source
from mole.text import one_line
from mole_processor.workers.protocol import Analysis, Limits

_READINGS_OF_A_SEARCH = 3
_LONGEST_LABEL = 100


class ListedItem(Struct, frozen=True):
    """What the repaired rules find in a list."""

    keys: tuple[bytes, ...]  # its own first, and then any other that it may be known by
    label: str
    fetched_at: float  # of the list


class SearchResult(Struct, frozen=True):
    repair: Repair | None = None
    items: tuple[ListedItem, ...] = ()


class RepairSearch(Analysis[SearchResult], frozen=True):
    """Its bodies are still compressed. `find_repair` describes the arguments."""

    rules: bytes
    kind: str
    pages: list[KeptPage]
    known: list[Fields]
    before: list[Body]
    lists: list[Body]  # to read by the repaired rules

    @property
    def readings(self) -> int:
        return _READINGS_OF_A_SEARCH

    def run(self, limits: Limits) -> SearchResult:
        from mole_processor.extraction import extract
        from mole_processor.rule_search import find_repair

        source = unpack_source(self.rules)
        pages = [structs.replace(page, body=page.body.decompressed()) for page in self.pages]
        before = [body.decompressed() for body in self.before]
        if not (repair := find_repair(source, self.kind, pages, self.known, limits, before)):
            return SearchResult()
        mended = repaired(source, [repair])
        rules = structs.replace(mended, identity=identity_after(source, mended)).pack()
        row = pack_row(Row(pages[-1].row)) if pages[-1].row else None
        items: dict[bytes, ListedItem] = {}
        for body in self.lists:
            job = Job(0, 0, b"", rules, self.kind, body.url, row, (source.name,), (), 0)
            with suppress(PageError):  # a reread passes over it too
                for offer in extract(job, body.decompressed(), limits).offers:
                    items.setdefault(offer.key, _listed(offer, body))
        return SearchResult(repair, tuple(items.values()))


def _listed(offer: Offer, body: Body) -> ListedItem:
    fields = unpack_row(offer.row).fields
    label = fields.get("title") or offer.url or ", ".join(map(str, fields.values()))
    earlier = (each.key for each in offer.earlier_keys)
    keys = filter(None, (offer.key, offer.listed_as, *offer.former_keys, *earlier))
    return ListedItem(tuple(keys), one_line(str(label)[:_LONGEST_LABEL]), body.fetched_at or 0)
