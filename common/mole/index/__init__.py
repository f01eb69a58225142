"""The search index. Every call blocks, and raises Outage when the index cannot serve."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from mole.documents import Document
from mole.index.conditions import Condition
from mole.index.terms import all_terms
from mole.settings import Settings
from mole.units import format_time

MOST_HITS = 10_000  # as deep as a search server pages


class Address(NamedTuple):
    """Where a document lives, for ever."""

    id: str
    first_seen: str

    @classmethod
    def of_task(cls, key: bytes, first_seen: float) -> "Address":
        return cls(key.hex(), format_time(first_seen))


class Write(NamedTuple):
    """Its version is its task's lease, so that an older fetch never overwrites a newer one."""

    address: Address
    version: int
    document: Document | None  # None deletes


class Refusal(NamedTuple):
    reason: str
    lasting: bool  # the document is at fault, so trying again cannot help


class Filter(NamedTuple):
    sources: tuple[str, ...] = ()  # any of them
    since: str | None = None
    before: str | None = None
    conditions: tuple[Condition, ...] = ()

    @classmethod
    def of_source(cls, name: str) -> "Filter":
        return cls((name,))

    def admits_any_of(self, sources: Sequence[str]) -> bool:
        return not self.sources or any(name in self.sources for name in sources)

    def admits(self, document: Document) -> bool:
        first_seen = document.first_seen or ""
        in_time = (self.since or "") <= first_seen and (self.before is None or first_seen < self.before)
        if not in_time or not self.admits_any_of(document.sources):
            return False
        terms = all_terms(document) if self.conditions else ()
        return all(condition.holds(terms) for condition in self.conditions)


class Index(Protocol):
    def prepare(self) -> None:
        """Creates what writing needs. Reading works without it."""

    def write(self, writes: Sequence[Write]) -> list[Refusal | None]:
        """One result for each write. One that is older than what is stored succeeds and changes nothing."""

    def read(self, addresses: Sequence[Address]) -> list[Document | None]:
        """The documents as last written, even if search cannot see them yet."""

    def find(self, ids: Sequence[str]) -> list[Document]:
        """Those that exist, of documents whose addresses are not known. It costs more than `read`."""

    def refresh(self) -> None:
        """Makes all that was written searchable."""

    def search(self, phrases: Sequence[str], where: Filter, limit: int, offset: int = 0) -> list[Document]:
        """The best documents that hold every one of the phrases, or with no phrases the newest.

        The phrases come from `parse_query`. Ties keep their order, and the hits end after MOST_HITS.
        """

    def scan(self, where: Filter) -> Iterator[Document]: ...

    def purge(self, source: str) -> int:
        """Deletes the documents that belong to this source alone, and counts them."""

    def maintain(self, ended_before: float) -> None:
        """Moves to cold nodes, and merges, the months that ended before this time. It waits for little."""

    def close(self) -> None: ...


def open_index(settings: Settings) -> Index:
    if settings.index_url:
        from mole.index.elasticsearch import ElasticIndex

        return ElasticIndex(settings.index_url, settings.namespace, settings.refresh_interval)
    from mole.index.sqlite import SqliteIndex

    return SqliteIndex(settings.home / "index.db")


def other_text(document: Document) -> str:
    """What is searched besides the title and the text. A change needs a new format of the embedded index."""
    # A summary is often the text's opening, cut short.
    repeats = (document.text or "").startswith((document.summary or "").rstrip(" .…[]"))
    values = [None if repeats else document.summary, document.author, *document.tags]
    for value in document.fields.values():
        values += value if isinstance(value, list) else [value]
    return "\n".join(str(value) for value in values if value is not None and not isinstance(value, bool))
