"""Which sources wait for a backend that no fetcher offers. It is written down, to outlast the scheduler."""

import logging
from collections import Counter

from mole.missing_backends import MissingBackend, describe_missing_backends
from mole.spec.model import BACKENDS, ROBOTS, Backend
from mole_scheduler.leasing.capacity import Capacity
from mole_scheduler.leasing.leases import Leases
from mole_scheduler.politeness.active_sites import ActiveSites
from mole_scheduler.stores.backend_counts import Backlog
from mole_scheduler.stores.stores import Stores

log = logging.getLogger(__name__)


class MissingBackends:
    def __init__(
        self, stores: Stores, sites: ActiveSites, leases: Leases, capacity: Capacity, *, logs: bool
    ) -> None:
        self._sources, self._stats, self._status = stores.sources, stores.stats, stores.status
        self._counts = stores.stats.backend_counts
        self._sites, self._leases, self._capacity, self._logs = sites, leases, capacity, logs
        self._logged: set[tuple[Backend, str]] = set()
        self.current: list[MissingBackend] = []
        self.is_undecided = False  # tasks wait, but a fetcher that serves them may be yet to report

    def review(self, now: float) -> None:
        found = [
            MissingBackend(backend, source, queued, self._capacity.lack(backend))
            for backend in BACKENDS
            if self._capacity.is_missing(backend)
            for source, queued in self._waiting_for(backend).items()
            if self._sources.active(source)
        ]
        self.is_undecided = bool(found) and not self._capacity.have_all_reported(now)
        if not self.is_undecided:
            self.current = found
            self._status.save_missing_backends(set(found))
            if self._logs:
                self._log_news()

    def blocked_polls(self) -> dict[str, Backend]:
        """The sources whose own page is among what waits."""
        return {
            each.source: each.backend
            for each in self.current
            if (known := self._sources.get(each.source))
            and known.poll_key
            and Backlog(each.backend, each.source, known.source.first_kind) in self._counts.counts
        }

    def _waiting_for(self, backend: Backend) -> Counter[str]:
        """How many tasks each source has queued, which is 0 if all that wait are orders that went out."""
        waiting = self._waiting_for_http() if backend == "http" else self._counts.by_source(backend)
        for lease in self._leases if waiting else ():
            if lease.backend == backend and lease.task.kind != ROBOTS and waiting[lease.task.source]:
                waiting[lease.task.source] -= 1
        return waiting

    def _waiting_for_http(self) -> Counter[str]:
        """Plain fetches have no count of their own, so they are what is pending and nowhere else."""
        if not (self._sites.has_work_for("http") or self._leases.fetching["http"]):
            return Counter()
        pending = Counter({name: self._stats.get(name).pending for name in self._sources.active_names()})
        with_processors = Counter(lease.task.source for lease in self._leases if not lease.fetching)
        waiting = pending - self._counts.by_source() - with_processors
        waiting.update({name: 0 for name in self._sites.sources_awaiting_robots() if pending[name]})
        return waiting

    def _log_news(self) -> None:
        news = [each for each in self.current if (each.backend, each.source) not in self._logged]
        for sentence in describe_missing_backends(news):
            log.warning("%s", sentence)
        # A browser that cannot start is offered again every minute, which is no news while its tasks wait.
        self._logged &= {(backlog.backend, backlog.source) for backlog in self._counts.counts}
        self._logged |= {(each.backend, each.source) for each in self.current}
