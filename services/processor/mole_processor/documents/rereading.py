"""`mole reread`: a task's kept responses, read by today's rules."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from mole.archive.archive import Archive
from mole.archive.responses import Response
from mole.archive.versions import Reading
from mole.documents import Document
from mole.errors import PageError
from mole.messages import Body, Job, PageCursor, RereadResult
from mole.source_history.proposals import AppliedRepair
from mole.spec.model import unpack_source
from mole_processor.documents.kept_responses import is_a_list
from mole_processor.documents.merging import ready_to_write
from mole_processor.documents.replaced_rules import Extract, with_working_rules
from mole_processor.error_pages.overwrite_check import doubt_about, with_kept_fields
from mole_processor.workers.protocol import Extracted, Result


class Kept(NamedTuple):
    a_list: Response | None = None
    stored: Document | None = None
    pages: Sequence[Response] = ()  # that it was read from
    pending: Sequence[Response] = ()  # later ones, which could not be read


def load_kept(archive: Archive, job: Job) -> Kept:
    assert job.reread is not None
    if not (job.sources and (kind := unpack_source(job.rules).kind(job.kind))):
        return Kept()
    record = archive.records([job.key]).get(job.key)
    with archive.responses() as responses:
        if is_a_list(job, kind):
            return Kept(responses.latest_list(job.key, job.reread.since, job.reread.before))
        pending = responses.pending(job.key)
        pages = responses.behind(job.key, Reading(record.reading)) if record else []
    # Its row may have changed though its page is older, and perhaps of a design that other rules were for.
    pages = pages if pages and pages[-1].fetched_at >= job.reread.since else []
    return Kept(None, record.document if record else None, pages, pending)


async def reread(
    job: Job, kept: Kept, extract: Extract, applied: Sequence[AppliedRepair] = ()
) -> tuple[Extracted, str | None]:
    """The result, and why a response could not be read. That changes nothing."""
    assert job.reread is not None
    asked, job = job.reread.asked, structs.replace(job, page_cursor=None)
    if response := kept.a_list:
        cursor = PageCursor(response.page, response.body.url) if response.page > 1 else None
        job = await with_working_rules(
            structs.replace(job, page_cursor=cursor), response.body, applied, extract
        )
        result = await extract(job, response.body)
        read, problem = (result, None) if isinstance(result, Extracted) else (Extracted(), result.reason)
        return structs.replace(
            read, document=None, reread=RereadResult(asked, response.lease, response.number)
        ), problem
    problem = None
    for pages in filter(None, (kept.pending, kept.pages)):
        result = await _read_pages(
            await with_working_rules(job, pages[0].body, applied, extract), pages, extract
        )
        if not isinstance(result, Extracted):
            problem = problem or result.reason
        elif result.document and (pages is kept.pages or _is_the_item(job, result, kept.stored)):
            ended = RereadResult(asked, pages[-1].lease, was_unread=pages is kept.pending)
            return structs.replace(result, reread=ended), None
    return Extracted(reread=RereadResult(asked)), problem


def mended(job: Job, page: Extracted, stored: Document | None, now: float) -> Extracted:
    """What to store. A rule that finds nothing changes nothing, since it may be made for a later design."""
    if stored and stored.fetched_at and page.document:
        page.document.fetched_at = max(stored.fetched_at, page.document.fetched_at or "")
        page = with_kept_fields(structs.replace(job, kept_fields=page.missing), page, stored)
    # Other rules may well give another text, so that is no reason for doubt.
    return ready_to_write(structs.replace(job, has_document=False, is_a_second_look=True), page, stored, now)


async def _read_pages(job: Job, pages: Sequence[Response], extract: Extract) -> Result:
    result = await extract(job, pages[0].body)
    bodies = (response.body for response in pages[1:])
    while isinstance(result, Extracted) and not result.document and result.next and result.next.joins:
        # An empty page ends it, where today's rules would go on beyond what was kept.
        body = next(bodies, None) or Body(result.next.url or "", b"", fetched_at=pages[-1].fetched_at)
        result = await extract(structs.replace(job, page_cursor=result.next), body)
    return result


def _is_the_item(job: Job, page: Extracted, stored: Document | None) -> bool:
    """For a page that was never stored, and so may be a notice in its place."""
    if not (stored and stored.fetched_at and job.has_document):
        return True
    try:
        doubt = doubt_about(structs.replace(job, is_a_second_look=False), page, stored)
    except PageError:
        return False
    return not (doubt and doubt.digest)
