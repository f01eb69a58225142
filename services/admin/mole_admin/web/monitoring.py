"""`/healthz` and `/metrics`."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from ipaddress import ip_address
from typing import Any, NamedTuple

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from mole.concurrency import in_own_thread
from mole_admin.web.guarded import Guarded


class Monitor(NamedTuple):
    """Both may block."""

    problem: Callable[[], str | None]  # the server that the process is waiting for
    more_metrics: Callable[[], Iterable[Metric]] = tuple

    def collect(self) -> Iterable[Metric]:
        yield from REGISTRY.collect()
        yield GaugeMetricFamily("mole_healthy", "1 if /healthz answers 200.", int(not self.problem()))
        yield from self.more_metrics()


class _Monitoring(Guarded):
    def initialize(self, monitor: Monitor) -> None:
        self.monitor = monitor

    def head(self) -> Awaitable[None] | None:
        return self.get()


class _Health(_Monitoring):
    is_open = True

    async def get(self) -> None:
        if problem := await in_own_thread(self.monitor.problem):
            self.set_status(503)
            # It names servers, which is not for strangers.
            is_trusted = self.is_signed_in or ip_address(self.request.remote_ip or "").is_loopback
            problem = problem if is_trusted else "unavailable"
        self.write(f"{problem or 'ok'}\n")


class _Metrics(_Monitoring):
    async def get(self) -> None:
        text = await in_own_thread(partial(generate_latest, self.monitor))
        self.set_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
        self.write(text)


def monitoring_routes(monitor: Monitor) -> list[Any]:
    return [("/healthz", _Health, {"monitor": monitor}), ("/metrics", _Metrics, {"monitor": monitor})]
