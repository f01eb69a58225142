"""Fetching the pages of a trial, with the fetcher's own guard and secrets."""

import time

from mole.errors import MoleError
from mole.messages import Body, Failed, Job, Order, Page, Redirected, RobotsRead
from mole.settings import Settings
from mole.spec.model import ROBOTS, Backend, Source
from mole.urls import origin_of
from mole_admin.trial import trial_job
from mole_fetcher.backends import Fetching, open_backend
from mole_scheduler.robots_txt import RobotsTxt, refusal


class Visit:
    """Does the scheduler's part for a single page: robots.txt, and following redirects."""

    def __init__(self, settings: Settings, source: Source) -> None:
        self._settings = settings
        self._source = source
        self._backends: dict[Backend, Fetching] = {}  # each from its first request
        self._robots: dict[str, str] = {}

    async def aclose(self) -> None:
        for backend in self._backends.values():
            await backend.aclose()

    async def body(self, job: Job) -> Body:
        page = await self._fetch(job)
        assert isinstance(page, Page) and page.body
        return page.body

    async def _fetch(self, job: Job) -> object:
        assert job.url is not None
        url, hop = job.url, None
        backend = await self._backend(self._source.backend(job.kind))
        while True:
            if self._source.robots and job.kind != ROBOTS:
                await self._obey_robots(url)
            now = time.time()
            outcome = await backend.fetch(Order(job, url, now, now + self._settings.fetch_timeout, hop))
            if isinstance(outcome, Failed):
                raise MoleError(f"{url}: {outcome.reason}.")
            if not isinstance(outcome, Redirected):
                return outcome
            url, hop = outcome.hop.url, outcome.hop

    async def _backend(self, name: Backend) -> Fetching:
        if name not in self._backends:
            self._backends[name] = open_backend(name, self._settings)
            await self._backends[name].count_slots()  # for its error
        return self._backends[name]

    async def _obey_robots(self, url: str) -> None:
        origin = origin_of(url).url
        if origin not in self._robots:
            read = await self._fetch(trial_job(self._source, ROBOTS, f"{origin}/robots.txt"))
            assert isinstance(read, RobotsRead)
            self._robots[origin] = read.text
        if not RobotsTxt(self._robots[origin]).allows(url, self._source, self._settings.user_agent):
            raise MoleError(f"{url}: {refusal(url)}.")
