"""The frontier under the lock: taking it, losing it, and surviving a report that cannot be applied."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from mole.database.engine import Database
from mole.database.lock import LockedConnection, try_lock
from mole.errors import MoleError, Outage, first_line
from mole.messages import AnyReport, Failed, Heartbeat
from mole.settings import Settings
from mole_scheduler.dispatch import Dispatched
from mole_scheduler.frontier import Frontier, Progress
from mole_scheduler.summary import Summary, summarize

log = logging.getLogger(__name__)


class Leader:
    """Its calls block. An outage ends its lead."""

    def __init__(self, settings: Settings, *, once: bool, shared_broker: bool) -> None:
        self.database = Database(settings)
        self._settings = settings
        self._once = once
        # In-process queues died with their last holder. Later, this one's own workers may be busy.
        self._free_leases = not shared_broker
        self._progress = Progress()
        self._locked: LockedConnection | None = None
        self._frontier: Frontier | None = None

    @property
    def leading(self) -> bool:
        return self._locked is not None

    @property
    def frontier(self) -> Frontier:
        assert self._frontier is not None
        return self._frontier

    def take_lock(self) -> bool:
        self._locked = try_lock(self.database)
        if self._locked:
            self._load()
        return self.leading

    def turn(
        self, reports: Sequence[AnyReport | Heartbeat], *, dispatch: bool, problem: str | None
    ) -> Dispatched:
        try:
            with self.database.explaining_errors():
                return self.frontier.turn(reports, time.time(), dispatch=dispatch, broker_problem=problem)
        except MoleError:
            self._step_down()
            raise
        except Exception as error:
            # Reports are delivered again, so one that cannot be applied would stop every scheduler for good.
            culprit = reports[0] if len(reports) == 1 else None
            if not reports or isinstance(culprit, Heartbeat | Failed):
                raise
            self._load()
            if culprit:
                log.exception("a fault in Mole, while applying a report")
                reason = f"its result could not be saved: {first_line(error)}"
                reports = [Failed(culprit.task, culprit.lease, reason, retry=False)]
        for report in reports:
            self.turn([report], dispatch=False, problem=problem)
        return self.turn([], dispatch=dispatch, problem=problem)

    def leave(self) -> None:
        if self.leading:
            with suppress(Outage), self.database.explaining_errors():
                self.frontier.leave(time.time())
        self._step_down()

    def summary(self) -> Summary:
        return summarize(self._frontier, self._progress, time.time())

    def _load(self) -> None:
        assert self._locked is not None
        connection, free = self._locked.connection, self._free_leases
        try:
            with self.database.explaining_errors():
                self._frontier = Frontier(
                    connection, self._settings, self._progress, time.time(), once=self._once, free_leases=free
                )
        except BaseException:
            self._step_down()
            raise
        self._free_leases = False

    def _step_down(self) -> None:
        locked, self._locked = self._locked, None
        if locked:
            with suppress(Outage), self.database.explaining_errors():
                locked.close()
