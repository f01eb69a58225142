"""Which workers are alive, for `mole status` and for telling an outage from a bad task."""

from msgspec import structs

from mole.messages import Heartbeat
from mole.runtime.reporter import SILENT_AFTER, worker_name
from mole.spec.model import Backend
from mole_scheduler.leasing.capacity import Capacity
from mole_scheduler.leasing.leases import Leases
from mole_scheduler.stores.status import StageRow, StatusStore


class WorkerRegistry:
    def __init__(self, status: StatusStore, leases: Leases, capacity: Capacity) -> None:
        self._status = status
        self._leases = leases
        self._name = worker_name()
        self._workers: dict[str, tuple[Heartbeat, float]] = {}
        self._capacity = capacity

    def record_heartbeat(self, heartbeat: Heartbeat, now: float) -> None:
        if heartbeat.leaving:
            self._workers.pop(heartbeat.worker, None)
        else:
            self._workers[heartbeat.worker] = self._still_serving_http(heartbeat), now
            self._leases.renew(heartbeat.held, now)
        if heartbeat.stage == "fetcher":
            self._capacity.update(self._alive("fetcher"), now)

    @property
    def heartbeats(self) -> list[Heartbeat]:
        return [heartbeat for heartbeat, _ in self._workers.values()]

    @property
    def has_processor(self) -> bool:
        return bool(self._alive("processor"))

    def has_served(self, backend: Backend, since: float) -> bool:
        return self._capacity.served_since(backend, since)

    def save(self, broker_problem: str | None, now: float, *, leaving: bool = False) -> None:
        self._workers = {name: last for name, last in self._workers.items() if now - last[1] < SILENT_AFTER}
        self._capacity.update(self._alive("fetcher"), now)
        if broker_problem:
            self._capacity.lose_broker(now)
        fetching = self._leases.in_flight
        rows = [StageRow("scheduler", [] if leaving else [self._name], 0, broker_problem)]
        for stage, leased in ("fetcher", fetching), ("processor", len(self._leases) - fetching):
            alive = self._alive(stage)
            problem = next((heartbeat.problem for heartbeat in alive if heartbeat.problem), None)
            rows.append(StageRow(stage, [heartbeat.worker for heartbeat in alive], leased, problem))
        self._status.save_stages(rows, now)

    def _alive(self, stage: str) -> list[Heartbeat]:
        return [heartbeat for heartbeat in self.heartbeats if heartbeat.stage == stage]

    def _still_serving_http(self, heartbeat: Heartbeat) -> Heartbeat:
        """A fetcher withdraws plain HTTP only as it stops, which is no reason to raise an alarm."""
        before, _ = self._workers.get(heartbeat.worker, (heartbeat, 0))
        if "http" in before.slots and "http" not in heartbeat.slots:
            return structs.replace(heartbeat, slots={**heartbeat.slots, "http": before.slots["http"]})
        return heartbeat
