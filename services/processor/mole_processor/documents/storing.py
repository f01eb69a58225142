"""Storing a bulk of results: first in the archive, which decides on versions, and then in the index."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from mole.archive.list_readings import kept_readings
from mole.archive.versions import Change, Reading
from mole.archive.writing import Delivered
from mole.documents import Document, hash_document
from mole.errors import PageError
from mole.index import Address, DamagedIndex, Refusal, Write
from mole.messages import AnyReport, Body, Job, Validators
from mole.spec.model import unpack_source
from mole.storage.storage import Storage
from mole_processor.documents.kept_responses import as_kept, delivered_without_document
from mole_processor.documents.merging import needs_stored, ready_to_write
from mole_processor.documents.rereading import mended
from mole_processor.workers.protocol import Extracted, Result, Unreadable


class Work(NamedTuple):
    job: Job
    result: Result  # with no document and no body, the document is made from the job and from what is stored
    body: Body | None = None  # the response, if it was just fetched


class Outcome(NamedTuple):
    result: Result
    document_hash: int | None = None  # None if no document was stored
    version: int = 1

    def report(self, job: Job, validators: Validators | None) -> AnyReport:
        if isinstance(self.result, Unreadable):
            return self.result.report(job)
        report = self.result.report(job, self.document_hash, validators)
        return structs.replace(report, version=self.version) if self.version > 1 else report


def store(storage: Storage, bulk: Sequence[Work], now: float) -> list[tuple[Outcome, Refusal | None]]:
    """It may be called again with any of them."""
    to_read = [work.job.key for work in bulk if _needs_stored(work)]
    stored = {bytes.fromhex(document.id): document for document in storage.archive.read(to_read)}
    results = [_final(work, stored.get(work.job.key), now) for work in bulk]
    deliveries = _with_kept_lists(storage, bulk, list(map(_delivered, bulk, results)))
    is_any = any(each.change or each.response for each in deliveries)
    archived = storage.archive.write(deliveries, now) if is_any else [None] * len(bulk)
    writes = {place: write for place, write in enumerate(archived) if write}
    refusals = dict(zip(writes, _index(storage, list(writes.values())), strict=True))
    outcomes = map(Outcome, results, map(_hash_of, results), map(_version_of, archived))
    return [(outcome, refusals.get(place)) for place, outcome in enumerate(outcomes)]


def _gives_a_write(work: Work) -> bool:
    job, result, body = work
    return isinstance(result, Extracted) and bool(result.document or not (body or job.reread))


def _needs_stored(work: Work) -> bool:
    if not (isinstance(work.result, Extracted) and _gives_a_write(work)):
        return False
    return bool(work.job.reread) or needs_stored(work.job, work.result)


def _final(work: Work, stored: Document | None, now: float) -> Result:
    job, result, _ = work
    if not (isinstance(result, Extracted) and _gives_a_write(work)):
        return result
    try:
        return (mended if job.reread else ready_to_write)(job, result, stored, now)
    except PageError as error:
        return Unreadable.because(error)


def _delivered(work: Work, result: Result) -> Delivered:
    job, body = work.job, work.body
    address = Address.of_task(job.key, job.first_seen)
    if not job.sources:
        deletion = Change(address, job.lease, None) if _gives_a_write(work) else None
        return Delivered(deletion, is_dropped=job.is_dropped)
    if not (isinstance(result, Extracted) and (document := result.document)):
        return delivered_without_document(job, result, body) if body and job.keep_pages else Delivered()
    if body or result.reread:
        reading = Reading(result.reread.lease if result.reread else job.lease)
    elif job.url and document.fetched_at:
        reading = None  # a new row or source, beside the page that it has
    else:
        reading = Reading(job.listed_in, unpack_source(job.rules).own_scope)
    change = Change(address, job.lease, document, reading, job.tags, job.discards_page, job.task)
    is_partly_read = not set(result.missing).isdisjoint(job.kept_fields)
    return Delivered(change, as_kept(job, body) if body and job.keep_pages else None, None, is_partly_read)


def _with_kept_lists(storage: Storage, bulk: Sequence[Work], deliveries: list[Delivered]) -> list[Delivered]:
    by_list: defaultdict[Reading, list[tuple[int, bytes, Change]]] = defaultdict(list)
    for place, (work, (change, *_)) in enumerate(zip(bulk, deliveries, strict=True)):
        if (
            work.job.keep_pages
            and change
            and (reading := change.reading)
            and reading.list_scope
            and reading.lease
        ):
            by_list[reading].append((place, work.job.key, change))
    for offered, rows in by_list.items():
        with storage.archive.database.reading() as connection:
            readings = kept_readings(connection, [key for _, key, _ in rows], offered)
        for place, key, change in rows:
            deliveries[place] = deliveries[place]._replace(change=change._replace(reading=readings[key]))
    return deliveries


def _index(storage: Storage, writes: Sequence[Write]) -> list[Refusal | None]:
    try:
        return storage.index.write(writes) if writes else []
    except DamagedIndex as damage:
        storage.archive.update_state(index_problem=str(damage))  # which has it rebuilt
        raise


def _version_of(write: Write | None) -> int:
    return (write.document.version if write and write.document else None) or 1


def _hash_of(result: Result) -> int | None:
    return hash_document(result.document) if isinstance(result, Extracted) and result.document else None
