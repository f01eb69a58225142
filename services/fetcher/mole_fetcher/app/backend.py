"""Carrying out an order: by driving a device, or by listening."""

import asyncio
import os
from collections.abc import Mapping

from mole.errors import PageError
from mole.messages import Done, Order, Returned
from mole.settings import Settings
from mole.spec.actions import ActionFailed
from mole.spec.model import Source, unpack_source
from mole_fetcher import outcomes
from mole_fetcher.app.device_run import DeviceRun
from mole_fetcher.app.devices import Devices
from mole_fetcher.app.listener import Listener
from mole_fetcher.app.locks import HostLock
from mole_fetcher.app.mitmdump import find_mitmdump
from mole_fetcher.app.order import AppOrder
from mole_fetcher.app.steps import plan
from mole_fetcher.outcomes import Outcome, Response
from mole_fetcher.secrets import Secrets

_SLOTS_BESIDE_DEVICES = 8  # so that a listening source need not wait for a device's tasks


class AppBackend:
    def __init__(self, settings: Settings, environment: Mapping[str, str] = os.environ) -> None:
        self._settings = settings
        self._environment = environment
        self._devices = Devices()
        self._listener = Listener(settings)
        self._listening = HostLock(
            f"listener {settings.app_listen} {settings.namespace} {settings.broker_url}"
        )

    async def count_slots(self) -> int:
        """A missing adb or device fails the tasks that need one, and leaves the queue open to the rest."""
        find_mitmdump()
        return _SLOTS_BESIDE_DEVICES + self._devices.count

    async def aclose(self) -> None:
        await self._listener.aclose()
        self._listening.release()

    async def fetch(self, order: Order) -> Outcome:
        job, source = order.job, unpack_source(order.job.rules)
        secrets = Secrets(source, self._environment)
        try:
            if job.kind not in source.pages:
                raise PageError(f'the source no longer has a page kind "{job.kind}"')
            app = AppOrder(self._settings, order, source, secrets)
            drives = not source.only_listens(job.kind)
            responses = await (self._drive(order, source, app) if drives else self._listen(order, app))
            if responses is None:
                return Returned(job.task, job.lease)
            if responses:
                return outcomes.captured(order, responses, secrets)
            if app.is_a_poll and not drives:
                return Done(job.task, job.lease)  # silence says nothing about the rules
            raise ActionFailed(f'capture ("{app.capture.pattern}")', app.capture.why_empty())
        except PageError as error:
            return outcomes.failure(order, error, secrets)

    async def _drive(self, order: Order, source: Source, app: AppOrder) -> list[Response] | None:
        """None if no device is free in time."""
        steps = list(plan(order, source, app.secrets))
        wait = app.time_left() / 2 if order.job.is_trial else 0  # no scheduler will send it again
        async with self._devices.one_free(by=order.start_by + wait) as device:
            if device:
                await DeviceRun(self._settings, app, device).run(steps)
                return app.capture.take()
        if order.job.is_trial:
            raise PageError("every device is busy with another task")
        return None

    async def _listen(self, order: Order, app: AppOrder) -> list[Response] | None:
        """None if another fetcher of this cluster has the port, and so should get the order."""
        if self._settings.broker_url and not order.job.is_trial and not self._listening.take():
            await asyncio.sleep(0.5)
            return None
        return await self._listener.listen(app)
