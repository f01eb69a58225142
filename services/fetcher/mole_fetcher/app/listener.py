"""Listening while a person uses the app. One proxy serves all such sources, and stays up between polls."""

import asyncio
import logging
import socket
import time
from contextlib import suppress

from mole.errors import PageError, Refused
from mole.settings import Address, Settings
from mole.text import one_line
from mole.units import count_of, parse_duration, rough_duration
from mole.urls import Origin
from mole_fetcher.app.capture_store import CaptureStore
from mole_fetcher.app.captured_responses import describe_distrust
from mole_fetcher.app.mitmdump import Event, Mitmdump, certificate_path
from mole_fetcher.app.order import AppOrder
from mole_fetcher.app.shared_route import SharedRoute
from mole_fetcher.network.guard_proxy import GuardProxy
from mole_fetcher.network.upstream import Route
from mole_fetcher.outcomes import Response

log = logging.getLogger(__name__)

_LISTENS_FOR = 30
_MOST_WARNINGS = 50


class Listener:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._orders: dict[object, AppOrder] = {}  # a poll's by its source's name, and it stays
        self._proxy = GuardProxy(SharedRoute(settings, self._orders.values()), self._note_unreached)
        self._upstream = ""
        self._mitmdump = Mitmdump(self._on_event)
        self._store = CaptureStore(settings)
        self._starting = asyncio.Lock()
        self._warned: set[str] = set()

    async def listen(self, order: AppOrder) -> list[Response]:
        """A source's later polls wait for nothing, and take what has been captured since the one before."""
        Route(self._settings, order.home, order.proxy)  # for its error
        key = order.name if order.is_a_poll else order
        earlier = self._orders.get(key) if self._mitmdump.is_running else None
        if key in self._orders:
            order.capture.inherit(self._orders[key].capture)
        self._orders[key] = order
        try:
            await self._ensure_running()
            if not earlier:
                await self._wait(order)
        finally:
            if not order.is_a_poll:
                del self._orders[key]
                self._mitmdump.set_patterns(self._patterns())
        if order.capture.dropped:
            lost = count_of(order.capture.dropped, "captured response")
            log.warning("%s: lost %s, for lack of room (MOLE_MAX_BODY)", order.name, lost)
            order.capture.dropped = 0
        if not order.is_a_poll:
            return order.capture.take()
        self._save(order)
        responses = self._store.take(order.name, order.message)
        if not (earlier or responses):
            log.info("%s: so far, %s", order.name, order.capture.why_empty())
        return responses

    async def aclose(self) -> None:
        await self._mitmdump.aclose()
        await self._proxy.aclose()
        self._store.close()

    def _save(self, order: AppOrder) -> None:
        if order.is_a_poll and order.capture.responses:
            self._store.add(order.name, order.capture.responses, order.secrets)
            order.capture.take()

    async def _ensure_running(self) -> None:
        async with self._starting:
            if not self._mitmdump.is_running:
                await self._start(self._settings.app_listen)
            self._mitmdump.set_patterns(self._patterns())

    async def _start(self, address: Address) -> None:
        await self._mitmdump.aclose()
        _check_free(address)
        self._upstream = self._upstream or await self._proxy.open()
        self._mitmdump = Mitmdump(self._on_event)
        await self._mitmdump.start(address, self._upstream, self._patterns(), self._settings.max_body)

    async def _wait(self, order: AppOrder) -> None:
        pauses = [parse_duration(each.pause) for each in order.kind.actions if each.pause]
        wanted, left = sum(pauses) if pauses else _LISTENS_FOR, order.time_left()
        log.info(
            "%s: listening on %s for %s%s. Make that the device's proxy, install %s on it, and use the app.",
            order.name,
            self._settings.app_listen,
            rough_duration(min(wanted, left)) + (" (MOLE_FETCH_TIMEOUT)" if wanted > left else ""),
            ', and then for as long as Mole runs. What it captures is stored at each poll ("every")'
            * order.is_a_poll,
            certificate_path(),
        )
        await asyncio.sleep(min(wanted, left))

    def _patterns(self) -> set[str]:
        return {order.capture.pattern for order in self._orders.values()}

    def _drop_expired(self) -> None:
        for key, order in list(self._orders.items()):
            if order.is_a_poll and order.expires_at < time.time():
                del self._orders[key]
                self._mitmdump.set_patterns(self._patterns())

    def _on_event(self, event: Event) -> None:
        self._drop_expired()
        for order in self._orders.values():
            order.capture.record(event)
            with suppress(Refused):  # it stays in memory, and the next poll says why
                self._save(order)
        if event.what == "distrusted":
            self._warn_once(describe_distrust(event.host))

    def _note_unreached(self, target: Origin, error: PageError) -> None:
        for order in self._orders.values():
            order.capture.note_unreached(target, error)
        if isinstance(error, Refused):
            self._warn_once(f"A request of the device was refused: {error}")

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(warning)
            log.warning("%s", one_line(warning))


def _check_free(address: Address) -> None:
    """mitmdump's own words for this differ from version to version, and name its own options."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        socket.create_server(address, family=family).close()
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0].lower()
        raise Refused(
            f"it cannot listen on {address}: {reason}. Set MOLE_APP_LISTEN to another address"
        ) from None
