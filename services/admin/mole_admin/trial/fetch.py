"""Fetching the pages of a trial, with the fetcher's own address guard and secrets."""

import time
from collections.abc import Callable

from mole.errors import MoleError, Unavailable
from mole.messages import Body, Failed, Job, Order, Page, Redirected, Returned, RobotsRead
from mole.settings import Settings
from mole.spec.model import ROBOTS, Backend, Source
from mole.urls import origin_of
from mole_admin.trial.previewer import PreviewerBackend
from mole_admin.trial.trial import trial_job
from mole_fetcher.backends import FetchBackend, open_backend
from mole_fetcher.browser.backend import BrowserBackend
from mole_scheduler.politeness.robots_txt import RobotsTxt, refusal


class TrialFetcher:
    """Does the scheduler's part for a single page: robots.txt, and following redirects."""

    def __init__(
        self, settings: Settings, source: Source, on_screenshot: Callable[[bytes], None] | None = None
    ) -> None:
        self._on_screenshot = on_screenshot
        self._settings = settings
        self._source = source
        self._backends: dict[Backend, FetchBackend] = {}  # each from its first request
        self._robots: dict[str, str] = {}

    async def aclose(self) -> None:
        for backend in self._backends.values():
            await backend.aclose()

    async def body(self, job: Job) -> Body:
        try:
            page = await self._fetch(job)
        except Unavailable as error:
            raise Unavailable(
                f'"fetch: {self._source.backend(job.kind)}" cannot run here: {error}.'
            ) from None
        assert isinstance(page, Page) and page.body
        return page.body

    async def _fetch(self, job: Job) -> object:
        assert job.url is not None
        url, redirects = job.url, None
        name = self._source.backend(job.kind)
        if name == "external":
            name = "http"  # a trial has no workers
        backend = await self._backend(name)
        while True:
            if self._source.robots and job.kind != ROBOTS:
                await self._obey_robots(url)
            now = time.time()
            outcome = await backend.fetch(
                Order(job, url, now, now + self._settings.fetch_timeout, redirects, backend=name)
            )
            if isinstance(outcome, Failed):
                # What Mole itself refuses, such as for a missing secret, is no fault of a robots.txt.
                place = origin_of(url).url if outcome.refused and job.kind == ROBOTS else url
                raise MoleError(f"{place}: {outcome.reason}.")
            if isinstance(outcome, Redirected):
                url, redirects = outcome.redirects.url, outcome.redirects
            elif not isinstance(outcome, Returned):  # as it is after signing in
                return outcome

    async def _backend(self, name: Backend) -> FetchBackend:
        if name not in self._backends:
            self._backends[name] = self._open_backend(name)
            await self._backends[name].count_slots()  # for its error, before any request
        return self._backends[name]

    def _open_backend(self, name: Backend) -> FetchBackend:
        if name == "browser" and self._settings.previewer:
            return PreviewerBackend(self._settings.previewer, self._settings, self._on_screenshot)
        backend = open_backend(name, self._settings)
        if isinstance(backend, BrowserBackend):
            backend.on_screenshot = self._on_screenshot
        return backend

    async def _obey_robots(self, url: str) -> None:
        origin = origin_of(url).url
        if origin not in self._robots:
            read = await self._fetch(trial_job(self._source, ROBOTS, f"{origin}/robots.txt"))
            assert isinstance(read, RobotsRead)
            self._robots[origin] = read.text
        user_agent = self._source.user_agent(self._settings.user_agent)
        if not RobotsTxt(self._robots[origin]).allows(url, user_agent):
            raise MoleError(f"{url}: {refusal(url)}.")
