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
from mole_fetcher.app.capture_store import Spool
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
        self._app_orders: dict[object, AppOrder] = {}  # a poll's by its source's name, and it stays
        self._guard_proxy = GuardProxy(SharedRoute(settings, self._app_orders.values()), self._note_unreached)
        self._upstream = ""
        self._proxy = Mitmdump(self._hear)
        self._spool = Spool(settings)
        self._starting = asyncio.Lock()
        self._warned: set[str] = set()

    async def listen(self, app_order: AppOrder) -> list[Response]:
        """A source's later polls wait for nothing, and take what has been heard since the one before."""
        Route(self._settings, app_order.home, app_order.proxy)  # for its error
        key = app_order.name if app_order.is_a_poll else app_order
        earlier = self._app_orders.get(key) if self._proxy.is_running else None
        if key in self._app_orders:
            app_order.captured.inherit(self._app_orders[key].captured)
        self._app_orders[key] = app_order
        try:
            await self._stay_up()
            if not earlier:
                await self._wait(app_order)
        finally:
            if not app_order.is_a_poll:
                del self._app_orders[key]
                self._proxy.capture(self._patterns())
        if app_order.captured.dropped:
            lost = count_of(app_order.captured.dropped, "captured response")
            log.warning("%s: lost %s, for lack of room (MOLE_MAX_BODY)", app_order.name, lost)
            app_order.captured.dropped = 0
        if not app_order.is_a_poll:
            return app_order.captured.take()
        self._save(app_order)
        responses = self._spool.take(app_order.name, app_order.order)
        if not (earlier or responses):
            log.info("%s: so far, %s", app_order.name, app_order.captured.why_empty())
        return responses

    async def aclose(self) -> None:
        await self._proxy.aclose()
        await self._guard_proxy.aclose()
        self._spool.close()

    def _save(self, app_order: AppOrder) -> None:
        if app_order.is_a_poll and app_order.captured.responses:
            self._spool.add(app_order.name, app_order.captured.responses, app_order.secrets)
            app_order.captured.take()

    async def _stay_up(self) -> None:
        async with self._starting:
            if not self._proxy.is_running:
                await self._start(self._settings.app_listen)
            self._proxy.capture(self._patterns())

    async def _start(self, address: Address) -> None:
        await self._proxy.aclose()
        _check_free(address)
        self._upstream = self._upstream or await self._guard_proxy.open()
        self._proxy = Mitmdump(self._hear)
        try:
            await self._proxy.start(address, self._upstream, self._patterns(), self._settings.max_body)
        except BaseException:
            await self._proxy.aclose()
            raise

    async def _wait(self, app_order: AppOrder) -> None:
        pauses = [parse_duration(each.pause) for each in app_order.kind.actions if each.pause]
        wanted, left = sum(pauses) if pauses else _LISTENS_FOR, app_order.time_left()
        log.info(
            "%s: listening on %s for %s%s. Make that the device's proxy, install %s on it, and use the app.",
            app_order.name,
            self._settings.app_listen,
            rough_duration(min(wanted, left)) + (" (MOLE_FETCH_TIMEOUT)" if wanted > left else ""),
            ', and then for as long as Mole runs. What it hears is stored at each poll ("every")'
            * app_order.is_a_poll,
            certificate_path(),
        )
        await asyncio.sleep(min(wanted, left))

    def _patterns(self) -> set[str]:
        return {app_order.captured.pattern for app_order in self._app_orders.values()}

    def _forget_the_unpolled(self) -> None:
        for key, app_order in list(self._app_orders.items()):
            if app_order.is_a_poll and app_order.given_up_at < time.time():
                del self._app_orders[key]
                self._proxy.capture(self._patterns())

    def _hear(self, event: Event) -> None:
        self._forget_the_unpolled()
        for app_order in self._app_orders.values():
            app_order.captured.hear(event)
            with suppress(Refused):  # it stays in memory, and the next poll says why
                self._save(app_order)
        if event.what == "distrusted":
            self._warn_once(describe_distrust(event.host))

    def _note_unreached(self, target: Origin, error: PageError) -> None:
        for app_order in self._app_orders.values():
            app_order.captured.note_unreached(target, error)
        if isinstance(error, Refused):
            self._warn_once(f"A request of the device was refused: {error}")

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(warning)
            log.warning("%s", one_line(warning))


def _check_free(address: Address) -> None:
    """mitmdump's own words for this differ from version to version, and name its own options."""
    try:
        socket.create_server(
            address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET
        ).close()
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0].lower()
        raise Refused(
            f"it cannot listen on {address}: {reason}. Set MOLE_APP_LISTEN to another address"
        ) from None
