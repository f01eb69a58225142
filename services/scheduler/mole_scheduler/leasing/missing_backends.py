"""Which sources wait for a backend that no fetcher offers. It is written down, to outlast the scheduler."""

import logging
from collections import Counter

from sqlalchemy import Connection, bindparam, delete, select

from mole.database.bulk import upsert
from mole.database.tables import shortages
from mole.missing_backends import MissingBackend, describe_missing_backends
from mole.spec.model import BACKENDS, ROBOTS, Backend
from mole_scheduler.leasing.capacity import Capacity
from mole_scheduler.leasing.leases import Leases
from mole_scheduler.politeness.sites import Sites
from mole_scheduler.stores.backend_counts import Backlog
from mole_scheduler.stores.sources import SourceRegistry
from mole_scheduler.stores.stats import Stats

log = logging.getLogger(__name__)

_FORGET = delete(shortages).where(
    shortages.c.backend == bindparam("backend"), shortages.c.source == bindparam("source")
)


class MissingBackends:
    def __init__(
        self,
        connection: Connection,
        registry: SourceRegistry,
        stats: Stats,
        sites: Sites,
        leases: Leases,
        capacity: Capacity,
        *,
        logs: bool,
    ) -> None:
        self._connection = connection
        self._registry = registry
        self._stats = stats
        self._sites = sites
        self._leases = leases
        self._capacity = capacity
        self._logs = logs
        self._logged: set[tuple[Backend, str]] = set()
        self._saved = {MissingBackend(*row) for row in connection.execute(select(shortages))}
        self.current: list[MissingBackend] = []
        self.in_doubt = False  # tasks wait, but a fetcher that serves them may be yet to be heard

    def review(self, now: float) -> None:
        found = [
            MissingBackend(backend, source, queued, self._capacity.lack(backend))
            for backend in BACKENDS
            if self._capacity.is_missing(backend)
            for source, queued in self._waiting_for(backend).items()
            if self._registry.active(source)
        ]
        self.in_doubt = bool(found) and not self._capacity.are_all_heard(now)
        if not self.in_doubt:
            self.current = found
            self._save(set(found))
            if self._logs:
                self._log_news()

    def stranded_polls(self) -> dict[str, Backend]:
        """The sources whose own page is among what waits."""
        return {
            each.source: each.backend
            for each in self.current
            if (known := self._registry.get(each.source))
            and known.poll_key
            and Backlog(each.backend, each.source, known.source.first_kind) in self._stats.backlogs.counts
        }

    def _waiting_for(self, backend: Backend) -> Counter[str]:
        """How many tasks each source has queued, which is 0 if all that wait are orders that went out."""
        waiting = self._waiting_for_http() if backend == "http" else self._stats.backlogs.by_source(backend)
        for lease in self._leases if waiting else ():
            if lease.backend == backend and lease.task.kind != ROBOTS and waiting[lease.task.source]:
                waiting[lease.task.source] -= 1
        return waiting

    def _waiting_for_http(self) -> Counter[str]:
        """Plain fetches have no count of their own, so they are what is pending and nowhere else."""
        if not (self._sites.has_work_for("http") or self._leases.fetching["http"]):
            return Counter()
        pending = Counter({name: self._stats.get(name).pending for name in self._registry.active_names()})
        with_processors = Counter(lease.task.source for lease in self._leases if not lease.fetching)
        waiting = pending - self._stats.backlogs.by_source() - with_processors
        waiting.update({name: 0 for name in self._sites.sources_awaiting_robots() if pending[name]})
        return waiting

    def _save(self, found: set[MissingBackend]) -> None:
        if gone := self._saved - found:
            self._connection.execute(
                _FORGET, [{"backend": each.backend, "source": each.source} for each in gone]
            )
        upsert(self._connection, shortages, [each._asdict() for each in found - self._saved])
        self._saved = found

    def _log_news(self) -> None:
        news = [each for each in self.current if (each.backend, each.source) not in self._logged]
        for sentence in describe_missing_backends(news):
            log.warning("%s", sentence)
        # A browser that cannot start is offered again every minute, which is no news while its tasks wait.
        self._logged &= {(backlog.backend, backlog.source) for backlog in self._stats.backlogs.counts}
        self._logged |= {(each.backend, each.source) for each in self.current}
