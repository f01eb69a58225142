"""One running Chromium: its sources' contexts, its health, and when it is due to be replaced."""

import asyncio
import mmap
import os
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from mole.errors import PageError
from mole.settings import Settings
from mole_fetcher.browser.context import Context
from mole_fetcher.browser.protocol import AUTO_ATTACH, BackgroundTasks, Event, Session
from mole_fetcher.programs.program import Program

_MOST_CONTEXTS = 8
_POLL_EVERY = 1
_TAB_CLOSES_WITHIN = 1
_ANSWERS_WITHIN = 20
_LEAST_FOR_A_TAB = 512 * 2**20
_NEW_TABS = AUTO_ATTACH | {"filter": [{"type": "page"}]}
# A closing tab's interception ends first, and Chromium would send its favicon request and beacons unchecked.
_OUTLIVE_A_TAB = ("Other", "Ping", "XHR", "Fetch", "CSPViolationReport")


def most_for_a_tab(settings: Settings) -> int:
    return max(settings.browser_memory, _LEAST_FOR_A_TAB)


class Chromium:
    def __init__(self, settings: Settings, program: Program, session: Session) -> None:
        self._settings = settings
        self._program = program
        self.session = session
        self._contexts: dict[bytes, Context] = {}  # by their sources' rules, the least recently used first
        self._background = BackgroundTasks()
        self._new_tabs: dict[str, Session] = {}
        self._allow_checks: set[Callable[[Event], bool]] = set()  # one for each open tab
        self._pages = 0
        self._is_unhealthy = False
        self.open_pages = 0
        session.on("Target.attachedToTarget", self._on_new_tab)
        session.on("Fetch.requestPaused", self._background.handler(self._send_if_allowed))
        self._background.start(self._watch())

    async def prepare(self) -> None:
        await self.session.send("Fetch.enable", {"patterns": [{"resourceType": t} for t in _OUTLIVE_A_TAB]})
        await self.session.send("Target.setAutoAttach", _NEW_TABS)

    @property
    def needs_replacing(self) -> bool:
        return self.session.ended.done() or self._is_unhealthy or self._pages >= self._settings.browser_pages

    def page_begins(self) -> None:
        self._pages += 1
        self.open_pages += 1

    @asynccontextmanager
    async def blank_tab(
        self, context: str, has_allowed: Callable[[Event], bool]
    ) -> AsyncIterator[tuple[Session, str]]:
        """Its session and its main frame. It is paused until it is told to run."""
        # A window of its own, since a tab in the background draws nothing, and so loads nothing lazily.
        wanted = {"url": "about:blank", "browserContextId": context, "newWindow": True}
        target = await self.session.send("Target.createTarget", wanted)
        self._allow_checks.add(has_allowed)
        try:
            yield self._new_tabs.pop(target["targetId"]), target["targetId"]  # attached before the reply
        finally:
            self._allow_checks.remove(has_allowed)
            await self._close_tab(target)

    def context_of(self, rules: bytes) -> Context | None:
        return self._contexts.get(rules)

    def keep(self, rules: bytes, context: Context) -> None:
        """Makes it the source's context, and the last to be dropped."""
        if (replaced := self._contexts.pop(rules, None)) is not context:
            context.hold()
            if replaced:
                self.release(replaced)
        self._contexts[rules] = context
        if len(self._contexts) > _MOST_CONTEXTS:
            self.release(self._contexts.pop(next(iter(self._contexts))))

    def release(self, context: Context) -> None:
        if context.release():
            self._background.start(context.aclose())

    async def aclose(self) -> None:
        self.session.disconnect()
        while self._contexts:
            self.release(self._contexts.popitem()[1])
        await asyncio.gather(self._program.stop(), self._background.finish())

    async def _close_tab(self, target: Event) -> None:
        try:
            async with asyncio.timeout(_TAB_CLOSES_WITHIN):
                with suppress(PageError):
                    await self.session.send("Target.closeTarget", target)
        except TimeoutError:  # it may have frozen, so the next page does not wait to find out
            self._is_unhealthy = True

    async def _send_if_allowed(self, paused: Event) -> None:
        """The browser sees a request after its tab has."""
        if any(has_allowed(paused) for has_allowed in self._allow_checks):
            await self.session.answer("Fetch.continueRequest", paused)
        else:
            await self.session.answer("Fetch.failRequest", paused, errorReason="BlockedByClient")

    def _on_new_tab(self, event: Event) -> None:
        session, target = self.session.attached(event["sessionId"]), event["targetInfo"]
        if target.get("openerId"):
            self._background.start(self._close_pop_up(session, target["targetId"]))
        else:
            self._new_tabs[target["targetId"]] = session

    async def _close_pop_up(self, pop_up: Session, target: str) -> None:
        """It must be let run, or its opener would hang. Its requests are held for good."""
        await asyncio.gather(
            pop_up.send("Fetch.enable"),
            pop_up.send("Runtime.runIfWaitingForDebugger"),
            self.session.send("Target.closeTarget", {"targetId": target}),
            return_exceptions=True,
        )

    async def _watch(self) -> None:
        while not (await asyncio.wait([self.session.ended], timeout=_POLL_EVERY))[0]:
            if self.open_pages:
                with suppress(PageError):
                    await self._check_health()
        await self._program.stop()

    async def _check_health(self) -> None:
        try:
            async with asyncio.timeout(_ANSWERS_WITHIN):
                processes = (await self.session.send("SystemInfo.getProcessInfo"))["processInfo"]
        except TimeoutError:
            self.session.disconnect()
            return
        sizes = [_own_bytes(process["id"]) for process in processes]
        self._is_unhealthy |= sum(sizes) > self._settings.browser_memory
        for process, size in zip(processes, sizes, strict=True):
            if process["type"] == "renderer" and size > most_for_a_tab(self._settings):
                with suppress(OSError):
                    os.kill(process["id"], signal.SIGKILL)


def _own_bytes(pid: int) -> int:
    """Without the program's code, which all its processes share. Zero on a system other than Linux."""
    try:
        _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_bytes().split())
    except (OSError, ValueError):
        return 0
    return (resident - shared) * mmap.PAGESIZE
