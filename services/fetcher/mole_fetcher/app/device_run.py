"""One task on a device. It has a proxy of its own, so no other task's traffic can reach it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import aclosing

from mole.errors import PageError
from mole.settings import Address, Settings
from mole.spec.actions import ActionFailed
from mole.units import format_duration, format_size
from mole_fetcher.app.activity import Activity
from mole_fetcher.app.adb import Device, DeviceError
from mole_fetcher.app.captured_responses import MOST_RESPONSES
from mole_fetcher.app.device_proxy import diverted
from mole_fetcher.app.mitmdump import Event, Mitmdump
from mole_fetcher.app.order import AppOrder
from mole_fetcher.app.step_runner import Driver
from mole_fetcher.app.steps import Step
from mole_fetcher.network.guard_proxy import GuardProxy
from mole_fetcher.network.upstream import Route

log = logging.getLogger(__name__)

_ANY_PORT = Address("127.0.0.1", 0)


class Drive:
    def __init__(self, settings: Settings, app_order: AppOrder, device: Device) -> None:
        self._settings = settings
        self._app_order = app_order
        self._captured = app_order.captured
        self._device = device
        self._activity = Activity()
        self._proxy = Mitmdump(self._hear)
        self._doing = "setting up the proxy"

    async def run(self, steps: Sequence[Step]) -> None:
        """Fills the errand's catch. At the time limit, what it holds is kept."""
        app_order, captured = self._app_order, self._captured
        guard_proxy = GuardProxy(
            Route(self._settings, app_order.home, app_order.proxy), captured.note_unreached
        )
        try:
            async with aclosing(guard_proxy), aclosing(self._proxy), asyncio.timeout(app_order.time_left()):
                await self._proxy.start(
                    _ANY_PORT, await guard_proxy.open(), [captured.pattern], self._settings.max_body
                )
                async with diverted(self._device, self._proxy.port):
                    await self._take(steps)
        except TimeoutError:
            limit = f"{format_duration(self._settings.fetch_timeout)} (MOLE_FETCH_TIMEOUT)"
            if not captured.responses:
                raise ActionFailed(self._doing, f"within {limit}, {captured.why_empty()}") from None
            log.info(
                "%s: %s was cut short at %s; what has loaded is kept", app_order.name, self._doing, limit
            )
        self._check_size()

    async def _take(self, steps: Sequence[Step]) -> None:
        driver = Driver(self._device, self._activity, self._captured, self._app_order.secrets.mask_text)
        for step in steps:
            self._doing = step.name
            try:
                await driver.carry_out(step)
            except DeviceError as error:
                # An app that cannot reach its server shows another screen.
                cause = (
                    ""
                    if self._captured.responses or not self._captured.has_trouble
                    else self._captured.why_empty()
                )
                raise ActionFailed(step.name, f"{error}. So far, {cause}" if cause else str(error)) from None
            self._check_size()
            if not self._proxy.is_running:
                raise PageError(f"mitmdump ended during {step.name}", retry=True)
        await driver.wait_for_a_response()

    def _check_size(self) -> None:
        if self._captured.dropped:
            raise PageError(
                f"the captured responses are larger than {format_size(self._settings.max_body)}"
                f" (MOLE_MAX_BODY), or more than {MOST_RESPONSES:,}"
            )

    def _hear(self, event: Event) -> None:
        self._activity.hear(event, time.monotonic())
        self._captured.hear(event)
