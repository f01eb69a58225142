"""Trying a source that is being edited.

Only the button, and following a link to the editor within the console, make requests. While a person
types, the rules read the pages that were fetched. So a site sees no request for each key, and no secret goes
to a half-typed host.
"""

import asyncio
import time
from contextlib import aclosing
from functools import partial
from typing import NamedTuple

import msgspec

from mole.errors import BadInput, MoleError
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
from mole_processor.workers.pool import ExtractionPool

_MOST_KINDS = 4
_CACHED_FOR, _CACHED_PAGES, _CACHED_BYTES = 1800, 50, 48 * 2**20
_FETCHES_AT_ONCE = 2


class Sample(NamedTuple):
    """A page to read in place of the source's own."""

    url: str = ""
    kind: str = ""


class Preview(NamedTuple):
    reports: list[TrialReport]
    problem: str | None = None  # why it ends there
    needs_fetch: bool = False


class _NotFetched(Exception):
    pass


class Previewer:
    def __init__(self, settings: Settings, pool: ExtractionPool) -> None:
        self._settings = settings
        self._pool = pool
        self._cache: dict[bytes, tuple[float, Body]] = {}  # the oldest first
        self._fetch_slots = asyncio.Semaphore(_FETCHES_AT_ONCE)

    async def preview(self, source: Source, sample: Sample, *, may_fetch: bool) -> Preview:
        """One page of each kind, as far as the source's own page leads."""
        kinds, url = _pages_to_try(source, sample)
        reports: list[TrialReport] = []
        async with aclosing(TrialFetcher(self._settings, source)) as fetcher:
            body = partial(self._body, source, fetcher if may_fetch else None, time.monotonic())
            for kind in kinds:
                try:
                    reports.append(TrialReport(source, *await try_page(self._pool, body, source, kind, url)))
                except _NotFetched:
                    return Preview(reports, needs_fetch=True)
                except NoSuchPage:
                    continue
                except MoleError as error:
                    return Preview(
                        reports, str(error).replace("where the fetcher runs", "where the console runs")
                    )
        return Preview(reports)

    async def _body(self, source: Source, fetcher: TrialFetcher | None, began: float, job: Job) -> Body:
        key = _request_key(source, job)
        fetched, body = self._cache.get(key, (0, None))
        if body and fetched >= (began if fetcher else began - _CACHED_FOR):
            return body
        if not fetcher:
            raise _NotFetched
        async with self._fetch_slots:
            self._cache.pop(key, None)
            body = await fetcher.body(job)
        self._cache[key] = time.monotonic(), body
        while (
            len(self._cache) > _CACHED_PAGES
            or sum(len(each.content) for _, each in self._cache.values()) > _CACHED_BYTES
        ):
            del self._cache[next(iter(self._cache))]
        return body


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
