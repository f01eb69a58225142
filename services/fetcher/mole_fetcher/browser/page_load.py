"""One order in one tab, from the first request to what the processor gets."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import NoReturn

from msgspec import structs

from mole.errors import PageError, Refused
from mole.messages import Order, Redirected
from mole.requests.page_request import PageRequest
from mole.runtime.concurrency import until_first_ends
from mole.runtime.spool import Budget
from mole.settings import Settings
from mole.spec.actions import ActionFailed
from mole.spec.model import Kind, unpack_source
from mole.units import format_size
from mole.urls import Origin, origin_of, resolve
from mole_fetcher import outcomes
from mole_fetcher.browser import page_scripts
from mole_fetcher.browser.actions import ActionRunner
from mole_fetcher.browser.capture import Capture
from mole_fetcher.browser.chromium import Chromium, most_for_a_tab
from mole_fetcher.browser.context import Context
from mole_fetcher.browser.interception import Interceptor
from mole_fetcher.browser.navigation import DirectResponse, Navigation
from mole_fetcher.browser.plan import Plan
from mole_fetcher.browser.protocol import Event, ProtocolError
from mole_fetcher.browser.request_policy import RequestPolicy
from mole_fetcher.browser.sign_in_form import SignedOut, asks_for_the_password, note_the_form, refuse_the_form
from mole_fetcher.browser.snapshots import Snapshot, Snapshots
from mole_fetcher.browser.storage_state import StorageState
from mole_fetcher.browser.tab import Tab
from mole_fetcher.http.cookies import as_set_cookie, cookies_for_a_browser
from mole_fetcher.http.exchange import HttpResponse, TimedOut, TooLarge, time_limit
from mole_fetcher.outcomes import Outcome, Response
from mole_fetcher.secrets import Secrets, is_trusted

log = logging.getLogger(__name__)

_SCREENSHOT_WITHIN = 10
_MOST_REFUSALS_SHOWN = 3
# A mark, since it outranks the source's `encoding` and the page's own label, and neither holds any more.
_UTF8_MARK = "\ufeff"


class PageLoad:
    def __init__(
        self, settings: Settings, order: Order, plan: Plan, secrets: Secrets, state: StorageState
    ) -> None:
        self._state = state
        self._settings, self._order, self._plan, self._secrets = settings, order, plan, secrets
        job = order.job
        self._source = source = unpack_source(job.rules)
        self._asked = PageRequest(source, job.kind, job.variables, job.page_cursor)
        self._interceptor = Interceptor(
            settings,
            RequestPolicy(source, self._asked, secrets, job),
            Navigation(settings, order.url, source.encoding, follows_redirects=plan.signs_in),
            Capture(plan.capture, settings.max_body) if plan.capture else None,
        )
        self._runner: ActionRunner | None = None

    async def run(
        self,
        browser: Chromium,
        context: Context,
        deadline: float,
        on_screenshot: Callable[[bytes], None] | None,
    ) -> Outcome:
        soft_deadline = deadline - min(5, self._settings.fetch_timeout / 4)
        cookies_before = await context.cookies()
        context.listeners.add(self._note_failure)
        try:
            blank_tab = browser.blank_tab(await context.open([]), self._interceptor.has_allowed)
            async with aclosing(self._interceptor), blank_tab as (session, frame):
                tab = Tab(session, frame, self._interceptor, soft_deadline)
                try:
                    async with asyncio.timeout(deadline - time.time()):
                        loading = self._load_and_act(tab, context)
                        outcome = await until_first_ends(self._await_interruption(tab), loading)
                except TimeoutError:
                    raise self._timed_out(tab) from None
                finally:
                    if on_screenshot and tab.has_page:
                        with suppress(PageError, TimeoutError):
                            on_screenshot(await asyncio.wait_for(tab.screenshot(), _SCREENSHOT_WITHIN))
        except DirectResponse as direct:
            # Chromium shows no Set-Cookie header. A signed-in session stays with its fetcher.
            set_now = [each for each in await context.cookies() if each not in cookies_before]
            return self._interpret(direct, [] if self._plan.needs_sign_in else set_now)
        except PageError as error:
            # A request that was stopped is the likely cause of whatever is missing.
            if others := [each for each in self._refusals() if each not in str(error)]:
                error.args = (f"{error}. A request of the page was stopped: {others[0]}",)
            raise
        finally:
            context.listeners.discard(self._note_failure)
        for refusal in self._refusals() if self._order.job.is_trial else ():
            log.warning("a request of the page was stopped: %s", self._secrets.mask_text(refusal))
        return outcome

    async def _await_interruption(self, tab: Tab) -> NoReturn:
        limit = format_size(most_for_a_tab(self._settings))
        crash = PageError(f"its tab crashed, or took more than {limit} (MOLE_BROWSER_MEMORY)", retry=True)
        tab.session.on("Inspector.targetCrashed", lambda _: self._interceptor.end(crash))
        raise await asyncio.shield(self._interceptor.interruption)

    async def _load_and_act(self, tab: Tab, context: Context) -> Outcome:
        order = self._order
        await tab.prepare(None if self._plan.afresh else self._state.storage)
        if context.is_stale_for(order.url):
            await tab.session.send("Network.clearBrowserCache")
        for cookie in cookies_for_a_browser(order.redirects.cookies if order.redirects else ()):
            with suppress(ProtocolError):
                await tab.session.send("Network.setCookie", cookie)
        is_own = is_trusted(origin_of(order.url), self._source)
        await tab.load(self._secrets.expand(order.url, in_url=True) if is_own else order.url)
        blanks = self._asked.blanks(self._secrets.expand)
        snapshots = Snapshots(tab, self._source.pages.get(order.job.kind, Kind()), self._settings.max_body)
        self._runner = ActionRunner(tab, snapshots, self._source, blanks, is_trial=order.job.is_trial)
        if self._plan.needs_sign_in:
            await refuse_the_form(tab, self._state, self._source, order.url)
        await self._act(tab, self._runner)
        while True:
            try:
                if self._plan.signs_in:
                    self._state.storage = await tab.call(page_scripts.STORAGE)
                return await self._read(tab, snapshots.kept)
            except ProtocolError:  # it has left for another page just now
                await tab.settle()

    async def _act(self, tab: Tab, runner: ActionRunner) -> None:
        signs_in = self._plan.signs_in
        first_fill = next((number for number, action in self._plan.steps if action.fill), None)
        for number, action in self._plan.steps:
            try:
                await runner.act(number, action)
            except ActionFailed as error:
                if signs_in and action.wait and await asks_for_the_password(tab, self._source):
                    hint = "The page still asks for a password, so check the name and the secret"
                    error.args = (f"{error}. {hint}",)
                raise
            if signs_in and number == first_fill:
                await note_the_form(tab, self._state)

    async def _read(self, tab: Tab, earlier: list[Snapshot]) -> Outcome:
        capture, limit = self._interceptor.capture, self._settings.max_body
        address, markup = await tab.call(page_scripts.MARKUP, limit if capture is None else 0)
        if capture is not None:
            responses = [Response(self._masked(address), *response) for response in capture.responses()]
            return outcomes.captured(self._order, responses, self._secrets)
        snapshots = [self._as_response(snapshot) for snapshot in (*earlier, Snapshot(address, markup or ""))]
        if markup is None or sum(len(snapshot.content) for snapshot in snapshots) > limit:
            raise TooLarge(limit)
        if earlier:
            return outcomes.captured(self._order, snapshots, self._secrets)
        response = self._with_headers(self._interceptor.navigation.headers)
        return outcomes.page(self._order, snapshots[0], self._secrets, response)

    def _with_headers(self, headers: list[Event]) -> HttpResponse:
        response = HttpResponse(self._settings, Budget(0))
        response.add_headers(f"{each['name']}:{each['value']}".encode(errors="replace") for each in headers)
        return response

    def _as_response(self, snapshot: Snapshot) -> Response:
        content = (_UTF8_MARK + snapshot.markup).encode(errors="replace")
        return Response(self._masked(snapshot.address), "text/html; charset=utf-8", content)

    def _interpret(self, direct: DirectResponse, cookies: list[Event]) -> Outcome:
        order, secrets = self._order, self._secrets
        response = self._with_headers(direct.headers)
        response.status = direct.status
        response.headers["set-cookie"] = list(as_set_cookie(cookies, origin_of(direct.url).host))
        if self._runner and self._runner.step:
            raise ActionFailed(self._runner.step, f"it led to {outcomes.describe_status(response.status)}")
        here = structs.replace(order, url=self._masked(direct.url))
        if sent_on := outcomes.redirect(here, response, secrets, self._settings.max_redirects):
            if not isinstance(sent_on, Redirected):
                return sent_on
            if self._plan.needs_sign_in and self._state.leads_to_the_form(order.url, sent_on.redirects.url):
                raise SignedOut
            if "#" in order.url and "#" not in (redirects := sent_on.redirects).url:
                route = structs.replace(redirects, url=f"{redirects.url}#{order.url.partition('#')[2]}")
                return structs.replace(sent_on, redirects=route)  # as a browser keeps it
            return sent_on
        if response.status >= 300:
            return outcomes.bad_status(order, response, b"")
        content_type = secrets.mask_text(response.header("content-type") or "")[:1024]
        return outcomes.page(order, Response(here.url, content_type, direct.body), secrets, response)

    def _masked(self, address: str) -> str:
        masked, echoed = self._secrets.mask(address.encode(errors="replace"))
        if not (url := resolve(masked.decode(), self._order.url, echoed)):
            raise PageError(f'it ends at "{masked.decode()[:200]}", which is not an http or https URL')
        return url

    def _timed_out(self, tab: Tab) -> PageError:
        limit = f"within {time_limit(self._settings)}"
        if self._runner and self._runner.step:
            return ActionFailed(self._runner.step, f"it did not end {limit}")
        if not tab.has_page:
            return TimedOut(f"no answer {limit}")
        return TimedOut(f"the page or its scripts did not finish {limit}", unending=True)

    def _note_failure(self, target: Origin, error: PageError) -> None:
        self._interceptor.navigation.note_failure(target, error)
        if isinstance(error, Refused):
            self._interceptor.refusals[str(error)] = None

    def _refusals(self) -> list[str]:
        return list(self._interceptor.refusals)[:_MOST_REFUSALS_SHOWN]
