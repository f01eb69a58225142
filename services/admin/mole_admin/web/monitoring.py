"""`/healthz` for readiness, `/livez` for liveness, and `/metrics`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from mole.runtime.concurrency import in_own_thread
from mole_admin.web.base_handler import BaseHandler


class Monitor:
    def __init__(
        self, problem: Callable[[], str | None], more_metrics: Callable[[], Iterable[Metric]] = tuple
    ) -> None:
        """`problem` names the server that the process is waiting for. Both may block."""
        self._problem = problem
        self._more_metrics = more_metrics
        self._checking: asyncio.Task[str | None] | None = None
        self._scraping = asyncio.Lock()

    def routes(self) -> list[Any]:
        handlers = {"/healthz": _Health, "/livez": _Liveness, "/metrics": _Metrics}
        return [(path, handler, {"monitor": self}) for path, handler in handlers.items()]

    async def problem(self) -> str | None:
        """Concurrent requests share one check, since `/healthz` needs no token."""
        if not self._checking or self._checking.done():
            self._checking = asyncio.create_task(in_own_thread(self._problem))
        return await asyncio.shield(self._checking)

    async def metrics(self) -> bytes:
        async with self._scraping:
            return await in_own_thread(partial(generate_latest, self))

    def collect(self) -> Iterable[Metric]:
        yield from REGISTRY.collect()
        yield GaugeMetricFamily("mole_healthy", "1 if /healthz answers 200.", int(not self._problem()))
        yield from self._more_metrics()


class _Monitoring(BaseHandler):
    def initialize(self, monitor: Monitor) -> None:
        self.monitor = monitor

    def head(self) -> Awaitable[None] | None:
        return self.get()


class _Health(_Monitoring):
    is_public = True

    async def get(self) -> None:
        if problem := await self.monitor.problem():
            self.set_status(503)
            problem = problem if self.is_signed_in else "unavailable"  # it names servers
        self.write(f"{problem or 'ok'}\n")


class _Liveness(_Monitoring):
    """It is answered by the loop that runs the services. A restart would not bring a server back."""

    is_public = True

    def get(self) -> None:
        self.write("ok\n")


class _Metrics(_Monitoring):
    readable = ("GET",)

    async def get(self) -> None:
        text = await self.monitor.metrics()
        self.set_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
        self.write(text)
