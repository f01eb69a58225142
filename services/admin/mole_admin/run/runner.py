"""Running any set of the services in one process, until the work ends or a signal comes."""

import asyncio
import logging
import math
from collections.abc import Callable, Collection, Coroutine
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, Literal

from mole.broker import Broker
from mole.broker.memory import MemoryBroker
from mole.errors import Outage
from mole.runtime.allocator import end_start_up, return_large_blocks
from mole.runtime.concurrency import in_own_thread, stop_signal, until_first_ends
from mole.runtime.outage_retry import OutageRetry
from mole.settings import Settings
from mole.spec.model import OWN_BACKENDS, Backend

if TYPE_CHECKING:
    from mole.broker.membership import Membership
    from mole_fetcher.external.backend import ExternalBackend
    from mole_fetcher.service import Fetcher
    from mole_notifier.problems import Findings
    from mole_notifier.service import Notifier
    from mole_processor.service import Processor
    from mole_scheduler.service import Scheduler

log = logging.getLogger(__name__)

Role = Literal["scheduler", "fetcher", "processor", "notifier"]
ALL_ROLES: tuple[Role, ...] = ("scheduler", "fetcher", "processor", "notifier")

_ONCE_WAITS_FOR_A_SERVER = 30
SHUTDOWN_WITHIN = 6  # closing connections may take three more


class Runner:
    def __init__(
        self,
        settings: Settings,
        roles: Collection[Role],
        *,
        once: bool = False,
        backends: Collection[Backend] = OWN_BACKENDS,
        external: "ExternalBackend | None" = None,
    ) -> None:
        self._external = external
        self._backends = backends
        self._settings = settings
        self._roles = roles
        self._once = once
        self.scheduler: Scheduler | None = None
        self._fetcher: Fetcher | None = None
        self._processor: Processor | None = None
        self._notifier: Notifier | None = None
        self._outage_retries: list[OutageRetry] = []
        self._broker = self._open_broker()
        self.interrupted = False

    @property
    def problem(self) -> str | None:
        """What this process is waiting for."""
        problems = (each.problem for each in self._outage_retries)
        return self._broker.problem or next(filter(None, problems), None)

    async def run(self, *companions: Callable[[], Coroutine[Any, Any, None]]) -> None:
        return_large_blocks()
        stop = stop_signal()
        if self._once:  # it does not wait for a server that is away from the start
            await until_first_ends(stop.wait(), self._broker.check())
        await until_first_ends(stop.wait(), in_own_thread(self._check_storage))
        if stop.is_set():
            self.interrupted = True
            return
        services = self._build()
        end_start_up()
        try:
            await until_first_ends(
                self._broker.run(),
                *(service.run() for service in services),
                *(companion() for companion in companions),
                self._until_done(stop),
            )
        finally:
            await asyncio.gather(*(service.close() for service in services))

    def _outage_retry(self) -> OutageRetry:
        self._outage_retries.append(OutageRetry(_ONCE_WAITS_FOR_A_SERVER if self._once else math.inf))
        return self._outage_retries[-1]

    def _open_broker(self) -> Broker:
        if not self._settings.broker_url or set(self._roles) == {"notifier"}:
            return MemoryBroker()
        from mole.broker.rabbitmq import RabbitBroker

        return RabbitBroker(
            self._settings.broker_url, self._settings, self._outage_retry(), self._membership()
        )

    def _membership(self) -> "Membership | None":
        if set(self._roles) == {"fetcher"}:
            return None
        from mole.broker.membership import Membership
        from mole.database.engine import Database
        from mole.database.installation import read_installation

        database = Database(self._settings)

        def installation() -> int:
            with database.transaction(read_only=True) as connection:
                return read_installation(connection).id

        return Membership(lambda: in_own_thread(installation), database.name, "scheduler" in self._roles)

    def _check_storage(self) -> None:
        """Before any work is taken, so that parts which do not belong together are refused."""
        if "processor" not in self._roles:
            return
        from mole.storage.storage import Storage
        from mole.storage.upkeep import prepare_to_write, repair_if_needed

        # A service waits for a server that is away, and its processor checks then.
        with closing(Storage.of(self._settings)) as storage, suppress(*([] if self._once else [Outage])):
            prepare_to_write(storage)
            if self._once:
                repair_if_needed(storage)

    def _build(self) -> "list[Scheduler | Fetcher | Processor | Notifier]":
        # Each is imported only if it is wanted, since a fetcher has no use for SQLAlchemy's memory.
        if "scheduler" in self._roles:
            from mole_scheduler.service import Scheduler

            self.scheduler = Scheduler(self._settings, self._broker, self._outage_retry(), once=self._once)
        if "fetcher" in self._roles:
            from mole_fetcher.service import Fetcher

            self._fetcher = Fetcher(self._settings, self._broker, self._backends, self._external)
        if "processor" in self._roles:
            from mole_processor.service import Processor

            self._processor = Processor(self._settings, self._broker, self._outage_retry())
        if "notifier" in self._roles:
            from mole_notifier.service import Notifier

            self._notifier = Notifier(
                self._settings, self._find_problems, self._outage_retry(), once=self._once
            )
        return [each for each in (self.scheduler, self._fetcher, self._processor, self._notifier) if each]

    def _find_problems(self) -> "Findings":
        from mole.database.engine import Database
        from mole_admin.status.problems import find_problems

        return find_problems(Database(self._settings))

    async def _finished(self, scheduler: "Scheduler") -> None:
        """What a repair brings arrives in the same run."""
        await scheduler.finished.wait()
        while self._processor and (repaired := await self._processor.repair_sources()):
            await scheduler.poll_again(repaired)
            await scheduler.finished.wait()

    async def _until_done(self, stop: asyncio.Event) -> None:
        await until_first_ends(stop.wait(), *([self._finished(self.scheduler)] if self.scheduler else []))
        if not stop.is_set() and self._processor:
            await until_first_ends(stop.wait(), self._processor.finish_run())
        if not stop.is_set() and self._notifier:
            await until_first_ends(stop.wait(), self._notifier.finish_run())
        if stop.is_set():
            self.interrupted = True
            log.info("stopping")
        if self.scheduler:
            self.scheduler.stop_dispatching()
        # In the order of the pipeline. Whatever is cut short is still a task in the database.
        with suppress(TimeoutError):
            async with asyncio.timeout(SHUTDOWN_WITHIN):
                for service in self._fetcher, self._processor, self.scheduler, self._notifier:
                    if service:
                        await service.drain()
