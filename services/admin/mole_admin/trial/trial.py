"""Running the processor on single pages, with nothing stored."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress

from msgspec import structs

from mole.documents import Document
from mole.errors import MoleError, PageError
from mole.messages import Body, Job, Listing, Offer
from mole.requests.page_request import PageRequest, pack_login, pack_variables
from mole.rows import unpack_row
from mole.secrets.url_credentials import split_login
from mole.settings import Settings
from mole.source_history.list_record import FeedChoice
from mole.spec.model import AUTO_ARTICLE, AUTO_FEED, Source
from mole_processor.content.content import Content
from mole_processor.documents.merging import build_document, merge
from mole_processor.workers.pool import ExtractionPool
from mole_processor.workers.protocol import Extracted, TrialNotes, Unreadable


class NoSuchPage(MoleError):
    pass


@asynccontextmanager
async def extraction_pool(settings: Settings) -> AsyncIterator[ExtractionPool]:
    pool = ExtractionPool(settings)
    running = asyncio.create_task(pool.run())
    try:
        yield pool
    finally:
        running.cancel()
        await asyncio.wait([running])


def trial_job(source: Source, kind: str, url: str) -> Job:
    """With no page that led to it, whatever its request would take from one is empty."""
    needs = source.needs(kind)
    url, login = split_login(source.as_submitted(url))
    variables = pack_variables(needs, dict.fromkeys(needs, "")) or pack_login(login)
    key, names = PageRequest(source, kind, variables).key(url), (source.name,) if source.name else ()
    return Job(
        0, 0, key, source.pack(), kind, url, None, names, source.tags, 0, variables=variables, is_trial=True
    )


def automatic_kind(body: Body, max_body: int) -> str:
    """Saved bytes are a feed, a file or an article, whatever feed the article may name."""
    with suppress(PageError):
        page = Content(body, Source(""), max_body)
        if not page.is_binary and page.format != "html":
            return AUTO_FEED
    return AUTO_ARTICLE


async def read_page(pool: ExtractionPool, job: Job, body: Body, place: str) -> Extracted:
    result = await pool.extract(job, body)
    if isinstance(result, Unreadable):
        raise MoleError(f"{place}: {result.reason}.")
    return result


def documents_of(job: Job, page: Extracted) -> Iterator[tuple[Document, Offer | None]]:
    """The page's own document, then each item's as its row alone would make it."""
    if page.document:
        yield structs.replace(page.document, first_seen=None), None
    for offer in page.offers:
        if offer.row:
            document = build_document(
                structs.replace(job, key=offer.key), merge({}, unpack_row(offer.row), {}), None
            )
            yield structs.replace(document, first_seen=None), offer


async def _follow_meta_refreshes(
    pool: ExtractionPool, fetch: Callable[[Job], Awaitable[Body]], job: Job
) -> Extracted:
    body = await fetch(job)
    while redirects := (page := await read_page(pool, job, body, job.url or "")).refresh:
        body = structs.replace(await fetch(structs.replace(job, url=redirects.url)), redirects=redirects)
    return page


async def try_page(
    pool: ExtractionPool, fetch: Callable[[Job], Awaitable[Body]], source: Source, kind: str, url: str | None
) -> tuple[Job, Extracted]:
    """Reads one page of the kind. With no URL, it takes the first that the source's own page leads to."""
    start = url or source.url
    assert start is not None
    job, passed = trial_job(source, kind if url else source.first_kind, start), set()
    while True:
        page = await _follow_meta_refreshes(pool, fetch, job)
        passed.add(job.kind)
        if page.listing and page.listing.feed:
            job, page = await _page_or_its_feed(pool, fetch, job, page, page.listing)
            passed.add(job.kind)
        ways = {each.kind: each for each in reversed(page.offers) if each.url and each.kind not in passed}
        if kind in passed and AUTO_FEED not in ways:
            return job, page
        if not (offer := ways.get(kind) or next(iter(ways.values()), None)):
            raise NoSuchPage(f'{job.url} leads to no page of the kind "{kind}".')
        job = _job_for(offer, job)


async def _page_or_its_feed(
    pool: ExtractionPool, fetch: Callable[[Job], Awaitable[Body]], job: Job, page: Extracted, listing: Listing
) -> tuple[Job, Extracted]:
    """As the scheduler chooses."""
    assert listing.feed and listing.feed.url
    choice, feed_job = FeedChoice(listing.feed.url), _job_for(listing.feed, job)
    choice.note_rows(() if listing.no_list else page.offers)
    try:
        feed = await _follow_meta_refreshes(pool, fetch, feed_job)
    except MoleError as error:
        reason = str(error).removeprefix(f"{choice.url}: ").removesuffix(".")
        if listing.no_list:
            raise MoleError(
                f"{job.url}: {listing.no_list}. Its feed {choice.url} cannot be read ({reason})."
            ) from None
        choice.note_failure(reason, 0)
    else:
        if choice.rows:
            choice.note_entries(feed.offers, 0)
        if choice.uses_feed:
            offers = choice.with_lacking(feed.offers, page.offers)
            job, page = feed_job, structs.replace(feed, offers=offers)
    notes = structs.replace(page.notes or TrialNotes(), choice=choice.describe())
    return job, structs.replace(page, notes=notes)


def _job_for(offer: Offer, parent: Job) -> Job:
    return structs.replace(
        parent, key=offer.key, kind=offer.kind, url=offer.url, row=offer.row, variables=offer.variables
    )
