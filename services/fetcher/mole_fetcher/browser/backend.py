"""Carrying out an order in the browser: with which cookies, and whether to sign in first."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from functools import lru_cache

from msgspec import structs

from mole.errors import PageError
from mole.messages import Failed, Order, Returned
from mole.requests.page_request import poll_key
from mole.settings import Settings
from mole.spec.model import Source, unpack_source
from mole_fetcher import outcomes
from mole_fetcher.browser.chromium import Chromium
from mole_fetcher.browser.context import Context
from mole_fetcher.browser.launch import find_chromium
from mole_fetcher.browser.page_load import PageLoad
from mole_fetcher.browser.plan import Plan, plan_page, plan_sign_in
from mole_fetcher.browser.pool import Pool
from mole_fetcher.browser.sign_in_form import SignedOut
from mole_fetcher.browser.storage_state import StorageState
from mole_fetcher.http.exchange import time_limit
from mole_fetcher.outcomes import Outcome
from mole_fetcher.secrets import Secrets

_CLEAN_UP_WITHIN = 1.5


class BrowserBackend:
    def __init__(self, settings: Settings, environment: Mapping[str, str] = os.environ) -> None:
        self._settings = settings
        self._pool = Pool(settings)
        self._secrets = lru_cache(1024)(lambda rules: Secrets(unpack_source(rules), environment))
        self._states = lru_cache(1000)(lambda _rules: StorageState())
        self._signing_in: dict[bytes, asyncio.Event] = {}
        self.on_screenshot: Callable[[bytes], None] | None = None  # is given a PNG of each page

    async def count_slots(self) -> int:
        find_chromium(self._settings)
        return self._settings.browser_tabs

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def fetch(self, order: Order) -> Outcome:
        job, source = order.job, unpack_source(order.job.rules)
        is_poll = job.key == poll_key(source) and not (job.page_cursor and job.page_cursor.page > 1)
        plan = plan_page(source, job.kind, is_poll=is_poll)
        deadline = min(order.finish_by, time.time() + self._settings.fetch_timeout)
        within = None if self.on_screenshot else deadline + _CLEAN_UP_WITHIN - time.time()
        try:
            async with asyncio.timeout(within):
                if plan.needs_sign_in and not self._states(job.rules).is_signed_in(time.monotonic()):
                    return await self._sign_in(order, source, deadline)
                return await self._load(order, plan, deadline)
        except TimeoutError:
            error = PageError(f"the browser did not answer within {time_limit(self._settings)}", retry=True)
        except PageError as raised:
            error = raised
        return outcomes.failure(order, error, self._secrets(job.rules))

    async def _sign_in(self, order: Order, source: Source, deadline: float) -> Outcome:
        """That is a page load, so it uses up the order, and the task goes back for another."""
        job, plan, state = order.job, plan_sign_in(source), self._states(order.job.rules)
        assert plan and source.url
        if backoff := state.backoff_left(time.monotonic()):
            return Failed(job.task, job.lease, state.failure, retry=True, retry_after=backoff, refused=True)
        if another := self._signing_in.get(job.rules):
            await another.wait()
            return Returned(job.task, job.lease)
        own_page = structs.replace(job, kind=source.first_kind, variables=None, page_cursor=None)
        sign_in = structs.replace(order, job=own_page, url=source.url, redirects=None)
        self._signing_in[job.rules] = ended = asyncio.Event()
        try:
            outcome = await self._load(sign_in, plan, deadline)
        except PageError as error:
            outcome = outcomes.failure(order, error, self._secrets(job.rules))
        finally:
            self._signing_in.pop(job.rules, None)
            ended.set()
        if not isinstance(outcome, Failed):
            return Returned(job.task, job.lease)
        now = time.monotonic()
        state.note_failure(f"signing in at {source.url} failed: {outcome.reason}", now)
        backoff = max(outcome.retry_after, state.backoff_left(now))
        return Failed(job.task, job.lease, state.failure, True, None, backoff, timed_out=outcome.timed_out)

    async def _load(self, order: Order, plan: Plan, deadline: float) -> Outcome:
        async with self._pool.browser() as browser:
            return await self._load_in(browser, order, plan, deadline)

    async def _load_in(self, browser: Chromium, order: Order, plan: Plan, deadline: float) -> Outcome:
        rules, source = order.job.rules, unpack_source(order.job.rules)
        secrets, state, began = self._secrets(rules), self._states(rules), time.monotonic()
        load = PageLoad(self._settings, order, plan, secrets, state)
        if plan.afresh or not (context := browser.context_of(rules)):
            proxy = secrets.proxy() or self._settings.proxy
            context = Context(browser.session, self._settings, source.home, proxy)
        context.hold()
        try:
            if not plan.afresh:
                browser.keep(rules, context)
            await context.open([] if plan.afresh else state.cookies)
            outcome = await load.run(browser, context, deadline, self.on_screenshot)
            if isinstance(outcome, Failed):
                if outcome.status in (401, 403):
                    state.sign_out(began)
                return outcome
            if plan.afresh:
                browser.keep(rules, context)
            if browser.context_of(rules) in (context, None):  # or a later sign-in has replaced it
                state.cookies = await context.cookies()
            if plan.signs_in:
                state.note_sign_in(time.monotonic())
            return outcome
        except SignedOut:
            state.sign_out(began)
            raise
        finally:
            browser.release(context)
