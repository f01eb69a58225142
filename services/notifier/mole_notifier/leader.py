"""The notifier under its lock, which only one holds at a time. Its calls block."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING

from mole.database.engine import Database, Session
from mole.database.lock import try_notifier_lock
from mole.database.news import has_alerts
from mole.errors import MoleError, Outage, Standby, first_line
from mole.settings import Settings

if TYPE_CHECKING:
    from mole_notifier.engine import Engine
    from mole_notifier.outbox import Delivery, Outbox, Outcome
    from mole_notifier.problems import Findings

log = logging.getLogger(__name__)


class Leader:
    """An outage ends its lead. Until there is an alert, it loads nothing that alerts need."""

    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings)
        self._opened = ExitStack()
        self._session: Session | None = None
        self._outbox: Outbox | None = None  # outlasts an outage, as its deliveries do
        self.engine: Engine | None = None

    @property
    def leading(self) -> bool:
        return self._session is not None

    def turn(
        self, outcomes: "list[Outcome]", findings: "Findings | None", *, digests: bool, is_last: bool
    ) -> "list[Delivery] | None":
        """None if there is no alert. It takes the outcomes that it has recorded off their list."""
        with self._leading() as session:
            with session.transaction(read_only=True) as connection:
                if not (outcomes or has_alerts(connection)):
                    return None
            self.engine = self.engine or self._new_engine(session)
            self.engine.record(recorded := outcomes[:], time.time())
            del outcomes[: len(recorded)]
            if is_last and self._outbox:
                self._outbox.try_each_once_more()
            return self.engine.turn(time.time(), findings, digests=digests, is_last=is_last)

    def leave(self) -> None:
        if self.engine:
            with suppress(Outage), self.database.explaining_errors():
                self.engine.leave(time.time())
        self._step_down()

    def _new_engine(self, session: Session) -> "Engine":
        from mole.archive.archive import Archive
        from mole_notifier.engine import Engine
        from mole_notifier.outbox import Outbox

        archive, self._outbox = Archive(self.database.settings), self._outbox or Outbox()
        self._opened.callback(archive.close)
        return self._opened.enter_context(closing(Engine(session, archive, self._outbox)))

    @contextmanager
    def _leading(self) -> Iterator[Session]:
        if not self._session:
            if not (locked := try_notifier_lock(self.database)):
                where = self.database.name
                raise Standby(f"another notifier is running on {where}; this one takes over when it stops")
            self._opened.callback(locked.close)
            self._session = Session(locked.connection)
        try:
            with self.database.explaining_errors():
                yield self._session
        except Exception as error:
            self._step_down()
            if isinstance(error, MoleError):
                raise
            # The crawl may share this process, and must go on.
            log.exception("a fault in Mole, in the notifier")
            raise Outage(f"the notifier has failed: {first_line(error)}") from None

    def _step_down(self) -> None:
        self._session = self.engine = None
        with suppress(Outage), self.database.explaining_errors():
            self._opened.close()
