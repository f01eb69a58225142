"""Trying a source that is being edited.

Requests are made only for the button, a pasted URL, a pick that leads to a new page, and a link to the editor
within the console. While a person types, the rules read the pages that were fetched. So a site sees no
request for each key, and no secret goes to a half-typed host.
"""

import asyncio
import time
from contextlib import aclosing, suppress
from typing import Literal, NamedTuple

import msgspec

from mole.decoding import is_binary
from mole.errors import BadInput, MoleError, NotFound
from mole.keys import fingerprint
from mole.messages import Body, Job
from mole.requests.page_request import PageRequest
from mole.settings import Settings
from mole.spec.model import AUTO_ARTICLE, Kind, Source
from mole.spec.node import Node
from mole.urls import parse_source_url
from mole_admin.sources.kinds import kind_to_submit
from mole_admin.trial.fetch import TrialFetcher
from mole_admin.trial.report import TrialReport
from mole_admin.trial.trial import NoSuchPage, try_page
from mole_processor.content.sniffing import sniff
from mole_processor.workers.pool import ExtractionPool

_MOST_KINDS = 4
_CACHED_FOR, _CACHED_PAGES, _CACHED_BYTES = 1800, 50, 48 * 2**20
_FETCHES_AT_ONCE = 2
_SNIFFED = 16_384


class Sample(NamedTuple):
    """A page to read in place of the source's own."""

    url: str = ""
    kind: str = ""


class WebPage(NamedTuple):
    """One that was fetched, and can be shown."""

    id: str
    kind: str
    body: Body


class Preview(NamedTuple):
    reports: list[TrialReport]
    problem: str | None = None  # why it ends there
    needs_fetch: bool = False
    pages: tuple[WebPage, ...] = ()  # one of each kind


Fetching = Literal["all", "missing", "none"]


class _NotFetched(Exception):
    pass


class Previewer:
    def __init__(self, settings: Settings, pool: ExtractionPool) -> None:
        self._settings = settings
        self._pool = pool
        self._cache: dict[bytes, tuple[float, Body | MoleError]] = {}  # the oldest first
        self._fetch_slots = asyncio.Semaphore(_FETCHES_AT_ONCE)

    async def preview(self, source: Source, sample: Sample, fetching: Fetching) -> Preview:
        """One page of each kind, as far as the source's own page leads."""
        kinds, url = _pages_to_try(source, sample)
        fresh_since = time.monotonic() - (0 if fetching == "all" else _CACHED_FOR)
        preview, pages = Preview([]), dict[str, WebPage]()

        async def body_of(job: Job) -> Body:
            body = await self._body(source, None if fetching == "none" else fetcher, fresh_since, job)
            if _is_a_web_page(body):
                pages[job.kind] = WebPage(_id_of(body), job.kind, body)
            return body

        async with aclosing(TrialFetcher(self._settings, source)) as fetcher:
            try:
                for kind in kinds:
                    with suppress(NoSuchPage):
                        tried = await try_page(self._pool, body_of, source, kind, url)
                        preview.reports.append(TrialReport(source, *tried))
            except _NotFetched:
                preview = preview._replace(needs_fetch=True)
            except MoleError as error:
                problem = str(error).replace("where the fetcher runs", "where the console runs")
                preview = preview._replace(problem=problem)
        return preview._replace(pages=tuple(pages.values()))

    def fetched(self, id: str) -> Body:
        for body in self._bodies():
            if _id_of(body) == id:
                return body
        raise NotFound("this page is no longer at hand. Press Preview to fetch it again.")

    async def _body(self, source: Source, fetcher: TrialFetcher | None, fresh_since: float, job: Job) -> Body:
        key = _request_key(source, job)
        fetched, outcome = self._cache.get(key, (0, None))
        if outcome is None or fetched < fresh_since:
            if not fetcher:
                raise _NotFetched
            async with self._fetch_slots:
                try:
                    outcome = await fetcher.body(job)
                except MoleError as error:  # kept too, since a page is still read if its feed fails
                    outcome = error
            self._keep(key, outcome)
        if isinstance(outcome, MoleError):
            raise outcome.with_traceback(None)
        return outcome

    def _keep(self, key: bytes, outcome: Body | MoleError) -> None:
        self._cache.pop(key, None)
        self._cache[key] = time.monotonic(), outcome
        while len(self._cache) > _CACHED_PAGES or sum(each.size for each in self._bodies()) > _CACHED_BYTES:
            del self._cache[next(iter(self._cache))]

    def _bodies(self) -> list[Body]:
        return [each for _, each in self._cache.values() if isinstance(each, Body)]


def _id_of(body: Body) -> str:
    return str(fingerprint(f"{body.url} {body.fetched_at}"))


def _is_a_web_page(body: Body) -> bool:
    """As far as can be told without parsing it."""
    start = body.content[:_SNIFFED].decode(errors="replace")
    return not is_binary(body.content, body.content_type) and sniff(start, body.content_type) == "html"


def _pages_to_try(source: Source, sample: Sample) -> tuple[list[str], str | None]:
    if not sample.url:
        if not source.url:
            raise BadInput('The source has no URL. Under "Try another page", name one to read.')
        articles = [AUTO_ARTICLE] if source.full_text and not source.crawling else []
        kinds = list(source.pages) or [source.first_kind, *articles]
        return kinds[:_MOST_KINDS], None
    kind = kind_to_submit(source, sample.kind or None, "Page kind")
    if needs := source.needs(kind):
        raise BadInput(
            f'"{kind}" needs "${{{needs[0]}}}" from the page that leads to it, so it cannot be tried alone.'
        )
    return [kind], Node(sample.url, "Page to try").parsed(parse_source_url)


def _request_key(source: Source, job: Job) -> bytes:
    """All that decides what is sent, and whether it may be."""
    request = PageRequest(source, job.kind, job.variables)
    sent = job.url, request.method, request.headers, job.variables, request.has_body and request.body()
    kind, backend = source.pages.get(job.kind, Kind()), source.backend(job.kind)
    driven = backend != "http" and (backend, kind.actions, kind.capture, source.encoding)
    access = source.url, source.login, source.credentials, source.hosts, source.proxy, source.robots
    return msgspec.msgpack.encode((sent, access, driven))
