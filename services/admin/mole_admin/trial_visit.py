"""Fetching the pages of a trial, with the fetcher's own guard and secrets."""

import time

from mole.errors import MoleError
from mole.messages import Body, Failed, Job, Order, Page, Redirected, RobotsRead
from mole.settings import Settings
from mole.spec.model import ROBOTS, Source
from mole.urls import origin_of
from mole_admin.trial import trial_job
from mole_fetcher.http_backend import HttpBackend
from mole_scheduler.robots_txt import RobotsTxt, refusal


class Visit:
    """Does the scheduler's part for a single page: robots.txt, and following redirects."""

    def __init__(self, settings: Settings, source: Source) -> None:
        self._settings = settings
        self._source = source
        self._backend: HttpBackend | None = None  # until the first request
        self._robots: dict[str, str] = {}

    def close(self) -> None:
        if self._backend:
            self._backend.close()

    async def body(self, job: Job) -> Body:
        page = await self._fetch(job)
        assert isinstance(page, Page) and page.body
        return page.body

    async def _fetch(self, job: Job) -> object:
        assert job.url is not None
        url, hop = job.url, None
        self._backend = self._backend or HttpBackend(self._settings)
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
        origin = origin_of(url).url
        if origin not in self._robots:
            read = await self._fetch(trial_job(self._source, ROBOTS, f"{origin}/robots.txt"))
            assert isinstance(read, RobotsRead)
            self._robots[origin] = read.text
        if not RobotsTxt(self._robots[origin]).allows(url, self._source, self._settings.user_agent):
            raise MoleError(f"{url}: {refusal(url)}.")
