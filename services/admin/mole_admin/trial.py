"""Running the fetcher and the processor on single pages, with nothing stored."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing, suppress

from msgspec import structs

from mole.documents import STANDARD_FIELDS, Document
from mole.errors import MoleError, PageError
from mole.keys import task_key
from mole.messages import Body, Failed, Job, Offer, Order, Page, Redirected, RobotsRead
from mole.settings import Settings
from mole.spec.model import AUTO_ARTICLE, AUTO_FEED, ROBOTS, Source, type_of
from mole.urls import origin_of
from mole_processor.content import Content
from mole_processor.merging import build_document, merge
from mole_processor.pool import ExtractionPool
from mole_processor.rows import unpack_row
from mole_processor.rules.offers import describe_rule
from mole_processor.work import Extracted, Unreadable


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
    key = task_key(source.scope(kind), kind, url)
    return Job(
        0, 0, key, source.pack(), kind, url, None, (source.name,) if source.name else (), source.tags, 0
    )


def automatic_kind(body: Body, max_body: int) -> str:
    """Saved bytes are a feed or an article, whatever feed the article may name."""
    with suppress(PageError):
        if Content(body, Source(""), max_body).format != "html":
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


def rule_warnings(source: Source, job: Job, page: Extracted, documents: Sequence[Document]) -> Iterator[str]:
    """The rules that gave nothing on this page."""
    yield from page.warnings
    if not (kind := source.pages.get(job.kind)):
        return
    if kind.each and not documents and not page.warnings:
        yield f"{describe_rule(f'{job.kind}.each', kind.each)} gave no item"
    for name, rule in kind.fields.items() if documents else ():
        if not any(
            getattr(each, name) if name in STANDARD_FIELDS else name in each.fields for each in documents
        ):
            yield f"{describe_rule(f'{job.kind}.fields.{name}', rule)} gave no {type_of(name, rule)}"
    for link in kind.follow:
        if not any(offer.kind == (link.kind or job.kind) and not offer.row for offer in page.offers):
            yield f"{describe_rule(f'{job.kind}.follow', link)} gave no link"


async def try_page(settings: Settings, source: Source, kind: str, url: str) -> tuple[Job, Extracted]:
    """Fetches and reads one page, and the feed that it names if it is an automatic source's."""
    async with extraction_pool(settings) as pool:
        with closing(_Visit(settings, source)) as visit:
            while True:
                job = trial_job(source, kind, url)
                page = await read_page(pool, job, await visit.body(job), url)
                if not (page.offers and page.offers[0].kind == AUTO_FEED and page.offers[0].url):
                    return job, page
                kind, url = AUTO_FEED, page.offers[0].url


class _Visit:
    """Does the scheduler's part for a single page: robots.txt, and following redirects."""

    def __init__(self, settings: Settings, source: Source) -> None:
        from mole_fetcher.http_backend import HttpBackend

        self._settings = settings
        self._source = source
        self._backend = HttpBackend(settings)
        self._robots: dict[str, str] = {}

    def close(self) -> None:
        self._backend.close()

    async def body(self, job: Job) -> Body:
        page = await self._fetch(job)
        assert isinstance(page, Page) and page.body
        return page.body

    async def _fetch(self, job: Job) -> object:
        assert job.url is not None
        url, hop = job.url, None
        while True:
            if self._source.robots and job.kind != ROBOTS:
                await self._obey_robots(url)
            now = time.time()
            outcome = await self._backend.fetch(Order(job, url, now, now + self._settings.fetch_timeout, hop))
            if isinstance(outcome, Failed):
                raise MoleError(f"{url}: {outcome.reason}.")
            if not isinstance(outcome, Redirected):
                return outcome
            url, hop = outcome.hop.url, outcome.hop

    async def _obey_robots(self, url: str) -> None:
        from mole_scheduler.robots_txt import RobotsTxt, refusal

        origin = origin_of(url).url
        if origin not in self._robots:
            read = await self._fetch(trial_job(self._source, ROBOTS, f"{origin}/robots.txt"))
            assert isinstance(read, RobotsRead)
            self._robots[origin] = read.text
        if not RobotsTxt(self._robots[origin]).allows(url, self._source, self._settings.user_agent):
            raise MoleError(f"{url}: {refusal(url)}.")
