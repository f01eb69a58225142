"""Running one order on a device. It has a proxy of its own, so no other task's traffic can reach it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import aclosing

from mole.errors import PageError
from mole.settings import Address, Settings
from mole.spec.actions import ActionFailed
from mole.units import format_size
from mole_fetcher.app.activity import Activity
from mole_fetcher.app.adb import Device, DeviceError
from mole_fetcher.app.captured_responses import MOST_RESPONSES
from mole_fetcher.app.device_proxy import proxied
from mole_fetcher.app.mitmdump import Event, Mitmdump
from mole_fetcher.app.order import AppOrder
from mole_fetcher.app.step_runner import StepRunner
from mole_fetcher.app.steps import Step
from mole_fetcher.http.exchange import time_limit
from mole_fetcher.network.guard_proxy import GuardProxy
from mole_fetcher.network.upstream import Route

log = logging.getLogger(__name__)

_ANY_PORT = Address("127.0.0.1", 0)


class DeviceRun:
    def __init__(self, settings: Settings, order: AppOrder, device: Device) -> None:
        self._settings = settings
        self._order = order
        self._capture = order.capture
        self._device = device
        self._activity = Activity()
        self._mitmdump = Mitmdump(self._on_event)
        self._step = "setting up the proxy"

    async def run(self, steps: Sequence[Step]) -> None:
        """Fills the order's capture. At the time limit, what has been captured is kept."""
        order, capture = self._order, self._capture
        proxy = GuardProxy(Route(self._settings, order.home, order.proxy), capture.note_unreached)
        try:
            async with aclosing(proxy), aclosing(self._mitmdump), asyncio.timeout(order.time_left()):
                upstream = await proxy.open()
                await self._mitmdump.start(_ANY_PORT, upstream, [capture.pattern], self._settings.max_body)
                async with proxied(self._device, self._mitmdump.port):
                    await self._run_steps(steps)
        except TimeoutError:
            limit = time_limit(self._settings)
            if not capture.responses:
                raise ActionFailed(self._step, f"within {limit}, {capture.why_empty()}") from None
            log.info("%s: %s was cut short at %s; what has loaded is kept", order.name, self._step, limit)
        self._check_size()

    async def _run_steps(self, steps: Sequence[Step]) -> None:
        runner = StepRunner(self._device, self._activity, self._capture, self._order.secrets.mask_text)
        for step in steps:
            self._step = step.name
            try:
                await runner.run(step)
            except DeviceError as error:
                reason = str(error)
                if self._capture.has_errors and not self._capture.responses:
                    # An app that cannot reach its server shows another screen.
                    reason += f". So far, {self._capture.why_empty()}"
                raise ActionFailed(step.name, reason) from None
            self._check_size()
            if not self._mitmdump.is_running:
                raise PageError(f"mitmdump ended during {step.name}", retry=True)
        await runner.wait_for_a_response()

    def _check_size(self) -> None:
        if self._capture.dropped:
            raise PageError(
                f"the captured responses are larger than {format_size(self._settings.max_body)}"
                f" (MOLE_MAX_BODY), or more than {MOST_RESPONSES:,}"
            )

    def _on_event(self, event: Event) -> None:
        self._activity.record(event, time.monotonic())
        self._capture.record(event)
