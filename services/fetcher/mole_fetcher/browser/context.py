"""What one source has to itself in the browser: cookies, storage, a cache and a guard proxy."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from secrets import token_urlsafe

from mole.errors import PageError
from mole.settings import Settings
from mole.urls import Origin
from mole_fetcher.browser.protocol import Event, ProtocolError, Session
from mole_fetcher.network.guard_proxy import GuardProxy
from mole_fetcher.network.upstream import Route

PROXY_PASSWORD = token_urlsafe()  # Chromium gets it through its pipe, and no page or site sees it

_CACHE_LASTS = 60


class Context:
    def __init__(self, browser: Session, settings: Settings, home: Origin | None, proxy: str | None) -> None:
        self._browser = browser
        self._proxy = GuardProxy(Route(settings, home, proxy), self._notify, PROXY_PASSWORD)
        self._holders = 0
        self._opening: asyncio.Task[str] | None = None
        self._loaded: set[str] = set()
        self._cache_since = time.monotonic()
        self.listeners: set[Callable[[Origin, PageError], None]] = set()  # to the guard proxy's failures

    def hold(self) -> None:
        self._holders += 1

    def release(self) -> bool:
        """Whether that was its last holder."""
        self._holders -= 1
        return not self._holders

    async def open(self, cookies: list[Event]) -> str:
        """Gives its id. Only the first call's cookies count."""
        self._opening = self._opening or asyncio.create_task(self._open(cookies))
        return await asyncio.shield(self._opening)

    async def cookies(self) -> list[Event]:
        reply = await self._browser.send("Storage.getCookies", {"browserContextId": await self.open([])})
        return list(reply["cookies"])

    def is_stale_for(self, url: str) -> bool:
        """The cache spares a site its scripts for each page, but a page that is read again must be new."""
        if is_stale := url in self._loaded or time.monotonic() > self._cache_since + _CACHE_LASTS:
            self._loaded, self._cache_since = set(), time.monotonic()
        self._loaded.add(url)
        return is_stale

    async def aclose(self) -> None:
        if self._opening:
            with suppress(PageError):
                context = {"browserContextId": await self._opening}
                await self._browser.send("Target.disposeBrowserContext", context)
        await self._proxy.aclose()

    async def _open(self, cookies: list[Event]) -> str:
        proxy = {"proxyServer": await self._proxy.open(), "proxyBypassList": "<-loopback>"}
        context: Event = await self._browser.send("Target.createBrowserContext", proxy)
        await self._browser.send("Browser.setDownloadBehavior", context | {"behavior": "deny"})
        for cookie in cookies:
            with suppress(ProtocolError):
                await self._browser.send("Storage.setCookies", context | {"cookies": [cookie]})
        return str(context["browserContextId"])

    def _notify(self, target: Origin, error: PageError) -> None:
        for listener in self.listeners:
            listener(target, error)
