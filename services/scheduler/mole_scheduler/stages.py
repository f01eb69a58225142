"""Which workers are alive, for `mole status` and for telling an outage from a bad task."""

import math

from sqlalchemy import Connection

from mole.database.many_rows import upsert
from mole.database.tables import stages
from mole.messages import Heartbeat
from mole.reporter import SILENT_AFTER, worker_name
from mole_scheduler.leases import Leases


class Stages:
    def __init__(self, connection: Connection, leases: Leases) -> None:
        self._connection = connection
        self._leases = leases
        self._name = worker_name()
        self._workers: dict[str, tuple[Heartbeat, float]] = {}
        self.fetchers_up_since = math.inf

    def hear(self, heartbeat: Heartbeat, now: float) -> None:
        if heartbeat.leaving:
            self._workers.pop(heartbeat.worker, None)
        else:
            self._workers[heartbeat.worker] = heartbeat, now
            self._leases.renew(heartbeat.held, now)

    @property
    def has_processor(self) -> bool:
        return any(heartbeat.stage == "processor" for heartbeat, _ in self._workers.values())

    def save(self, broker_problem: str | None, now: float, *, leaving: bool = False) -> None:
        self._workers = {
            name: heard for name, heard in self._workers.items() if now - heard[1] < SILENT_AFTER
        }
        fetching = self._leases.fetching
        rows = [_row("scheduler", [] if leaving else [self._name], 0, broker_problem)]
        for stage, leased in ("fetcher", fetching), ("processor", len(self._leases) - fetching):
            alive = [heartbeat for heartbeat, _ in self._workers.values() if heartbeat.stage == stage]
            problem = next((heartbeat.problem for heartbeat in alive if heartbeat.problem), None)
            rows.append(_row(stage, [heartbeat.worker for heartbeat in alive], leased, problem))
            if stage == "fetcher":
                self.fetchers_up_since = (
                    min(self.fetchers_up_since, now) if alive and not broker_problem else math.inf
                )
        upsert(self._connection, stages, [row | {"seen_at": now} for row in rows])


def _row(stage: str, workers: list[str], leased: int, problem: str | None) -> dict[str, object]:
    names = "\n".join(sorted(workers))
    return {
        "name": stage,
        "workers": len(workers),
        "worker_names": names,
        "leased": leased,
        "problem": problem,
    }
