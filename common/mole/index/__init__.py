"""The search index, a view of the archive. Every call blocks, and raises Outage when it cannot serve."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Literal, NamedTuple, Protocol

from mole.documents import Document
from mole.errors import Outage
from mole.index.conditions import Condition
from mole.index.facets import Counting, Counts
from mole.index.query import EVERYTHING, Query
from mole.index.terms import all_terms
from mole.settings import Settings
from mole.units import format_time

MOST_HITS = 10_000  # as deep as a search server pages
DELETIONS_KEPT_FOR = 3600  # so that a late write cannot undo one
POSITIONS = 2**30

Sort = Literal["relevance", "newest", "published"]


class Address(NamedTuple):
    """Where a document lives, for ever."""

    id: str
    first_seen: str

    @classmethod
    def of_task(cls, key: bytes, first_seen: float) -> "Address":
        return cls(key.hex(), format_time(first_seen))


class Write(NamedTuple):
    """The archive gives its revision, so that an older write never overwrites a newer one."""

    address: Address
    revision: int
    document: Document | None  # None deletes
    packed: bytes | None = None  # the same, if the writer has it so
    position: int = 0  # of those first seen in one second, the lowest is listed first


class Owner(NamedTuple):
    installation: int
    index_id: int  # see ArchiveState


class Contents(NamedTuple):
    """What an index says of itself."""

    owners: frozenset[Owner] = frozenset()  # more than one only on a search server, which has several indices
    has_other_documents: bool = False  # with no owner, as Mole 0.1.0 wrote them
    is_outdated: bool = False  # in its format or mapping
    has_stand_ins: bool = False  # outdated parts that answer searches until their replacements are full


class DamagedIndex(Outage):
    pass


class Refusal(NamedTuple):
    reason: str
    lasting: bool  # the document is at fault, so trying again cannot help


class Filter(NamedTuple):
    sources: tuple[str, ...] = ()  # any of them
    since: str | None = None
    before: str | None = None
    conditions: tuple[Condition, ...] = ()
    changed_since: str | None = None
    query: Query = EVERYTHING

    @property
    def all_conditions(self) -> tuple[Condition, ...]:
        changed = [Condition("changed_at", ">=", self.changed_since)] if self.changed_since else []
        return (*self.conditions, *changed)

    @property
    def tests_content(self) -> bool:
        return bool(self.conditions) or self.query != EVERYTHING

    @classmethod
    def of_source(cls, name: str) -> "Filter":
        return cls((name,))

    def admits_any_of(self, sources: Sequence[str]) -> bool:
        return not self.sources or any(name in self.sources for name in sources)

    def admits(self, document: Document) -> bool:
        return bool(self.admitted([document]))

    def admitted(self, documents: Iterable[Document]) -> list[Document]:
        """With a query, many at once cost much less than each alone."""
        kept = list(filter(self._admits_values_of, documents))
        if self.query == EVERYTHING or not kept:
            return kept
        from mole.index.matcher import Matcher

        with closing(Matcher({0: self.query})) as matcher:
            return [kept[place] for place in matcher.match(kept).get(0, [])]

    def _admits_values_of(self, document: Document) -> bool:
        first_seen = document.first_seen or ""
        in_time = (self.since or "") <= first_seen and (self.before is None or first_seen < self.before)
        if not in_time or not self.admits_any_of(document.sources):
            return False
        if (document.changed_at or "") < (self.changed_since or ""):
            return False
        terms = all_terms(document) if self.conditions else ()
        return all(condition.holds(terms) for condition in self.conditions)


class Index(Protocol):
    name: str
    place: str  # the same for the same index, and safe to show

    def contents(self) -> Contents:
        """It creates nothing."""

    def prepare(self, owner: Owner | None = None) -> None:
        """Creates what writing needs, and marks it as the owner's. Reading works without it."""

    def discard_outdated(self) -> None:
        """Empties whatever is outdated or damaged. On a server, what it held can be searched meanwhile."""

    def finish_rebuilding(self) -> None:
        """From now on, searches see all that was written, and nothing that was discarded."""

    def check(self) -> None:
        """Raises DamagedIndex if what is stored is not sound. It may read all of it."""

    def count(self) -> int:
        """Of those that search can see."""

    def entries(self, after: str) -> tuple[list[Write], str]:
        """The next few after a position, in any format, and the position after them. The first is ""."""

    def write(self, writes: Sequence[Write]) -> list[Refusal | None]:
        """One result for each write. One that is older than what is stored succeeds and changes nothing."""

    def read(self, addresses: Sequence[Address]) -> list[Document | None]:
        """The documents as last written, even if search cannot see them yet."""

    def refresh(self) -> None:
        """Makes all that was written searchable."""

    def search(
        self, where: Filter, limit: int, offset: int = 0, sort: Sort = "relevance", enough: int | None = None
    ) -> list[Document]:
        """Ties come newest first, as does all with no word to rank by. The hits end after MOST_HITS.

        With `enough`, it may sort only those that `count_hits` would count, which tells whether they are all.
        """

    def count_hits(self, where: Filter, counting: Counting) -> Counts: ...

    def scan(self, where: Filter) -> Iterator[Document]: ...

    def maintain(self, ended_before: float) -> None:
        """Moves to cold nodes, and merges, the months that ended before this time. It waits for little."""

    def close(self) -> None: ...


def open_index(settings: Settings, timeout: float = 60) -> Index:
    if settings.index_url:
        from mole.index.elasticsearch import ElasticIndex

        return ElasticIndex(settings, timeout)
    from mole.index.sqlite import SqliteIndex

    return SqliteIndex(settings.home / "index.db")


def latest_writes(writes: Sequence[Write]) -> dict[str, Write]:
    """By id, in their order."""
    latest: dict[str, Write] = {}
    for write in writes:
        if write.revision >= latest.get(write.address.id, write).revision:
            latest[write.address.id] = write
    return latest
