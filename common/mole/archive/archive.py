"""The archive as its users see it. Every call blocks, and raises Outage when it cannot be used."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from mole.archive import cleanup, documents, lists
from mole.archive.bucket import Bucket, Uploads
from mole.archive.database import ArchiveDatabase
from mole.archive.documents import Version, read_records
from mole.archive.responses import Responses
from mole.archive.state import ArchiveState, read_state, update_state
from mole.archive.versions import Change, Reading, Record
from mole.archive.writing import Delivered, adopt_all, amend_all, write_all
from mole.database.bulk import chunks
from mole.database.engine import Connection
from mole.documents import Document
from mole.index import DELETIONS_KEPT_FOR, Filter, Write
from mole.keys import url_hash
from mole.runtime.sqlite_files import let_others_write
from mole.settings import Settings
from mole.units import format_time

_PAGE = 200
_LISTS_REMEMBERED_FOR = 30 * 86_400


class _NotUploaded(Exception):
    pass


class Archive:
    def __init__(self, settings: Settings, *, replaces_a_lost_one: bool = False) -> None:
        self.database = ArchiveDatabase(settings, replaces_a_lost_one=replaces_a_lost_one)
        self._bucket = Bucket(settings.archive_url)
        self._maybe_unused: list[str] = []  # the objects of a write that has failed

    def close(self) -> None:
        self.database.close()
        self._bucket.close()

    def state(self) -> ArchiveState:
        with self.database.reading() as connection:
            return read_state(connection)

    def update_state(self, **values: object) -> None:
        with self.database.writing() as connection:
            update_state(connection, **values)

    # Reading.

    def records(self, keys: Iterable[bytes]) -> dict[bytes, Record]:
        with self.database.reading() as connection:
            return read_records(connection, keys)

    def read(self, keys: Sequence[bytes]) -> list[Document]:
        """Those that exist, in that order."""
        found = self.records(keys) if keys else {}
        return [document for key in keys if key in found and (document := found[key].document)]

    def with_url(self, url: str) -> list[Document]:
        with self.database.reading() as connection:
            records = documents.records_with_url(connection, url_hash(url))
        return [document for record in records if (document := record.document)]

    def last_changed(self, most: int, offset: int = 0) -> list[Document]:
        """Of those that have an earlier version, the latest change first."""
        with self.database.reading() as connection:
            records = documents.last_changed(connection, most, offset)
        return [document for record in records if (document := record.document)]

    def scan(self, where: Filter) -> Iterator[Document]:
        """In the order in which they were first stored."""
        for page in self.pages_of_records(where):
            yield from where.admitted(filter(None, (record.document for record in page)))

    def pages_of_records(self, where: Filter) -> Iterator[list[Record]]:
        # A page at a time, since a slow reader's open transaction would let the write-ahead log grow.
        after = 0
        while True:
            with self.database.reading() as connection:
                page = documents.records_after(connection, after, where, _PAGE)
            if not page:
                return
            after = page[-1].number
            yield page

    def history(self, key: bytes, first: int = 1, last: int | None = None) -> Iterator[Version]:
        """Those that are kept, oldest first. Each is shown with the sources that the document now has."""
        if not (record := self.records([key]).get(key)) or not (current := record.document):
            return
        last = record.version if last is None else last
        start, end = first, min(last, record.version - 1)
        while start <= end:
            with self.database.reading() as connection:
                if not (page := documents.earlier_versions(connection, key, start, end, _PAGE)):
                    break
            for version in page:
                version.document.source, version.document.sources = current.source, current.sources
                start = (version.document.version or 0) + 1
                yield version
        if first <= record.version <= last:
            yield Version(current, Reading(record.reading, record.list_scope))

    def oldest_version(self, key: bytes) -> int:
        return next((each.document.version or 1 for each in self.history(key)), 1)

    @contextmanager
    def responses(self) -> Iterator[Responses]:
        """For reading."""
        with self.database.reading() as connection:
            yield self.responses_on(connection)

    def responses_on(self, connection: Connection) -> Responses:
        """Within one of its database's transactions."""
        return Responses(connection, self._bucket)

    # Writing. Each call gives what the index is to hold.

    def write(self, deliveries: Sequence[Delivered], now: float) -> list[Write | None]:
        if self._bucket.url and any(each.response for each in deliveries):
            return self._write_with_uploads(deliveries, format_time(now))
        with self.database.writing() as connection:
            return write_all(connection, self.responses_on(connection), deliveries, format_time(now))

    def amend(
        self, keys: Collection[bytes], amend: Callable[[Document], Document], least_revision: int = 0
    ) -> list[Write]:
        with self.database.writing() as connection:
            return amend_all(connection, keys, amend, least_revision)

    def adopt(self, entries: Sequence[Write], **state: object) -> None:
        with self.database.writing() as connection:
            adopt_all(connection, entries)
            if state:
                update_state(connection, **state)

    def delete(
        self, leases: Mapping[bytes, int], keys_by_scope: Mapping[str, Collection[bytes]], now: float
    ) -> list[Write]:
        """`leases` has the last of each document's task. The lists that show it in those scopes go too."""
        with self.database.writing() as connection:
            readings = documents.list_readings(connection, leases.keys())
            self.responses_on(connection).delete_lists_showing(keys_by_scope, readings)
            # Past the last lease, whose page may be delivered again, and not past the next.
            deletions = [
                Delivered(Change(record.address, max(record.lease, leases[key]) + 1, None))
                for key, record in read_records(connection, leases).items()
            ]
            return list(
                filter(
                    None, write_all(connection, self.responses_on(connection), deletions, format_time(now))
                )
            )

    def delete_other_responses(self, scope: str | None, before: float | None = None) -> None:
        """Those that go with no document: lists, and pages that could not be read."""
        with self.responses() as responses:
            numbers = array("q", responses.without_a_document(scope, before))
        self._delete_responses(numbers)

    def forget_scope(self, scope: str) -> None:
        """What its lists have shown."""
        with self.database.writing() as connection:
            lists.forget_scope(connection, scope)

    def expire_responses(self, before_leases: Mapping[str, int]) -> None:
        """By scope. Many scopes share a transaction, since most have only one or two that are due."""
        scopes = list(before_leases)
        while scopes:
            numbers: list[int] = []
            with self.responses() as responses:
                while scopes and len(numbers) < _PAGE:
                    numbers += (due := responses.leased_before(scopes[-1], before_leases[scopes[-1]], _PAGE))
                    if len(due) < _PAGE:
                        scopes.pop()
            self._delete_responses(numbers)

    def expire_versions(self, keys: Iterable[bytes], before_lease: int) -> None:
        """Those that were replaced by then. The last two stay, so that the latest change can be shown."""
        with self.database.reading() as connection:
            lasts = documents.replaced_before(connection, keys, before_lease)
        for chunk in chunks(lasts, _PAGE):
            with self.database.writing() as connection:
                documents.delete_versions_up_to(connection, chunk)
            let_others_write()

    def tidy(self, now: float, number: int) -> None:
        """`number` is that of a lease at this time."""
        with self.database.writing() as connection:
            # And those from a clock that was ahead, which would otherwise last until it had caught up.
            period = format_time(now - DELETIONS_KEPT_FOR), format_time(now + DELETIONS_KEPT_FOR)
            documents.forget_deletions(connection, *period)
            lists.forget_quiet_lists(connection, number - _LISTS_REMEMBERED_FOR * 10**6)
        self.database.release_space()
        if self._bucket.url:
            cleanup.sweep(self.database, self._bucket, now)
        self.delete_discarded_objects()

    # The bucket.

    def claim_bucket(self) -> None:
        """For a writer. Raises Conflict unless MOLE_ARCHIVE_URL is as this Mole needs it."""
        self._bucket.claim(self.state())
        if self._bucket.url:
            self.update_state(swept_at=0)  # the last writer may have crashed

    def delete_discarded_objects(self) -> None:
        """Those of the responses that have been deleted, by any process."""
        cleanup.delete_discarded(self.database, self._bucket)

    def _write_with_uploads(self, deliveries: Sequence[Delivered], now: str) -> list[Write | None]:
        """Only the write can tell whether a list or a known page has news. If so, it is made twice."""
        self._delete_failed_uploads()  # or each attempt during an outage would leave more
        pages = [each.response for each in deliveries if each.response and not each.response.is_list]
        known = self.records(page.key for page in pages)
        wanted = [page.content for page in pages if page.key not in known or known[page.key].list_scope]
        uploads = Uploads(self._bucket)
        self._maybe_unused = uploads.names
        while True:
            if wanted:
                uploads.upload(self.state(), wanted)
            with suppress(_NotUploaded), self.database.writing() as connection:
                uploads.begin(read_state(connection))
                writes = write_all(connection, Responses(connection, self._bucket, uploads), deliveries, now)
                if wanted := uploads.missing:
                    raise _NotUploaded
                if not uploads.are_all_taken:
                    cleanup.discard_unused(connection, uploads.names)
            if not wanted:
                self._maybe_unused = []
                return writes

    def _delete_failed_uploads(self) -> None:
        if self._maybe_unused:
            with self.database.writing() as connection:
                unused = cleanup.discard_unused(connection, self._maybe_unused)
                update_state(connection, swept_at=0)  # for one that arrives late
            self._bucket.delete(self.state(), unused)
            self._maybe_unused = []

    def _delete_responses(self, numbers: Sequence[int]) -> None:
        for chunk in chunks(numbers, _PAGE):
            with self.database.writing() as connection:
                self.responses_on(connection).delete_numbers(chunk)
            let_others_write()
