"""A kind's actions, carried out in a tab."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial

from mole.errors import PageError, Refused
from mole.requests.templates import TemplateValues, as_text, fill
from mole.spec.actions import Action, ActionFailed
from mole.spec.model import Source
from mole.urls import SECRET, origin_of, resolve
from mole_fetcher.browser import page_scripts
from mole_fetcher.browser.protocol import Event, ProtocolError
from mole_fetcher.browser.repeated_actions import Repeat, Stopped
from mole_fetcher.browser.snapshots import Snapshots
from mole_fetcher.browser.tab import POLL_EVERY, ScriptError, Tab
from mole_fetcher.secrets import is_trusted, withheld

log = logging.getLogger(__name__)

# After the page is idle. Only `wait` may take all the time that is left.
_APPEARS_WITHIN = 5
_MAY_APPEAR_WITHIN = 0.5


class _Missing(PageError):
    pass


class ActionRunner:
    def __init__(
        self, tab: Tab, snapshots: Snapshots, source: Source, blanks: TemplateValues, *, is_trial: bool
    ) -> None:
        self._tab = tab
        self._snapshots = snapshots
        self._source = source
        self._blanks = blanks
        self._is_trial = is_trial
        self.step: str | None = None  # the one under way

    async def act(self, number: int, action: Action) -> None:
        self.step = step = action.name(number)
        try:
            await self._act(action)
        except ScriptError as error:
            raise ActionFailed(step, str(error)) from None
        except _Missing as error:
            if not action.times:
                hint = '. If it is not always there, add "times: 1"' if action.click else ""
                raise ActionFailed(step, f"{error}{hint}") from None
            if self._is_trial:
                log.warning("%s did nothing: %s", step, error)
        self.step = None

    async def _act(self, action: Action) -> None:
        tab = self._tab
        tab.interceptor.navigation.action_begins()
        if action.scroll:
            return await self._repeat(action.scroll, None)
        if action.click and action.times:
            return await self._repeat(action.times, action.click)
        if action.click:
            await self._click(action.click, _APPEARS_WITHIN)
        elif action.wait:
            await self._when_there(action.wait, float("inf"), page_scripts.WAIT)
        elif action.fill:
            await self._fill(action.fill, action.text or "")
        elif action.press:
            await tab.session.press(action.press)
        elif action.script:
            with suppress(ProtocolError):  # it has led to another page
                await tab.run(action.script)
        return await tab.settle()

    async def _repeat(self, times: int, css: str | None) -> None:
        """Clicks, or with no selector, scrolls."""
        repeat = Repeat(self._tab, self._snapshots if times > 1 or not css else None)
        try:
            await repeat.run(times, partial(self._click, css, _MAY_APPEAR_WITHIN) if css else repeat.scroll)
        except (Stopped, _Missing) as why:
            if isinstance(why, _Missing) and not repeat.done:
                raise
            by_a_limit = isinstance(why, Stopped) and why.by_a_limit
            if by_a_limit or self._is_trial:
                since = "since " * isinstance(why, _Missing)
                message = f"{self.step} stopped after {repeat.done}, {since}{why}"
                message = message if self._is_trial else f"{self._source.name}: {message}"
                log.log(logging.WARNING if by_a_limit else logging.INFO, "%s", message)

    async def _click(self, css: str, within: float) -> None:
        if point := (await self._when_there(css, within, page_scripts.CLICK)).get("point"):
            await self._tab.session.click(*point)

    async def _fill(self, css: str, template: str) -> None:
        text = fill(template, self._blanks, lambda value, _: as_text(value))
        found = await self._when_there(css, _APPEARS_WITHIN, page_scripts.FILL, None, None)
        while origin := found.get("origin"):
            url = resolve(f"{origin}/", "about:blank")
            if (secret := SECRET.search(template)) and not (url and is_trusted(origin_of(url), self._source)):
                raise Refused(f"{self.step} holds {withheld(secret[0], origin)}")
            found = await self._when_there(css, _APPEARS_WITHIN, page_scripts.FILL, text, origin)
        if problem := found.get("problem"):
            raise ScriptError(problem)

    async def _when_there(self, css: str, within: float, function: str, *arguments: object) -> Event:
        give_up_at, selector = time.time() + within, page_scripts.selector(css)
        while True:
            try:
                found: Event = await self._tab.call(function, selector, *arguments)
            except ProtocolError:
                found = {"missing": "the page keeps leaving for another"}
            if "missing" not in found:
                return found
            if self._tab.is_late:
                raise _Missing(f"{found['missing']} within the time limit (MOLE_FETCH_TIMEOUT)")
            if time.time() > give_up_at:
                raise _Missing(found["missing"])
            await asyncio.sleep(POLL_EVERY)
