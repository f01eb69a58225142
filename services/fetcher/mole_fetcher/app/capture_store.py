"""Captured responses stay on disk until a poll has read them, since only the app can request them again."""

import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mole.errors import Refused
from mole.messages import Order
from mole.runtime import sqlite_files
from mole.settings import Settings
from mole.units import count_of
from mole_fetcher.app.captured_responses import MOST_RESPONSES
from mole_fetcher.outcomes import Response
from mole_fetcher.secrets import Secrets

log = logging.getLogger(__name__)

_MOST_PAGES = 20  # for each source, of MOLE_MAX_BODY each
_KEPT_FOR = 30 * 86_400
_SPLITS_INTO = 8
_TABLE = """CREATE TABLE IF NOT EXISTS responses (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    heard_at REAL NOT NULL,
    lease INTEGER,  -- under which it was last sent
    most INTEGER NOT NULL,  -- how many may be sent together
    url TEXT NOT NULL,
    content_type TEXT NOT NULL,
    secrets TEXT NOT NULL,
    content BLOB NOT NULL
)"""


class CaptureStore:
    def __init__(self, settings: Settings) -> None:
        self._path = settings.home / "heard.db"
        self._max_body = settings.max_body
        self._db: sqlite3.Connection | None = None

    def add(self, source: str, responses: Iterable[Response], secrets: Secrets) -> None:
        with self._transaction() as db:
            for url, content_type, unmasked, _ in responses:
                content, echoed = secrets.mask(unmasked)
                db.execute(  # the app has asked again
                    "DELETE FROM responses WHERE source = ? AND lease IS NULL AND url = ? AND content = ?",
                    (source, url, content),
                )
                row = source, time.time(), MOST_RESPONSES, url, content_type, " ".join(echoed), content
                db.execute("INSERT INTO responses VALUES (NULL, ?, ?, NULL, ?, ?, ?, ?, ?)", row)
            totals = (
                "SELECT id, sum(length(content)) OVER (ORDER BY id DESC) n FROM responses WHERE source = ?"
            )
            oldest, room = f"id IN (SELECT id FROM ({totals}) WHERE n > ?)", _MOST_PAGES * self._max_body
            _drop(db, f"of {source}, for lack of room (MOLE_MAX_BODY)", oldest, source, room)

    def take(self, source: str, order: Order) -> list[Response]:
        """The oldest, as many as fit in one page. They stay until a later order says that they were read."""
        responses: list[Response] = []
        with self._transaction() as db:
            _apply_last_outcome(db, source, order)
            size, sizes = 0, "SELECT id, most, length(content) FROM responses WHERE source = ? ORDER BY id"
            for number, most, length in db.execute(sizes, (source,)).fetchall():
                size += length
                if responses and (size > self._max_body or len(responses) >= most):
                    break
                db.execute("UPDATE responses SET lease = ? WHERE id = ?", (order.job.lease, number))
                columns = "SELECT url, content_type, content, secrets FROM responses WHERE id = ?"
                url, content_type, content, echoed = db.execute(columns, (number,)).fetchone()
                responses.append(Response(url, content_type, content, tuple(echoed.split())))
                if most == 1:
                    break
        sqlite_files.shrink(db)
        return responses

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._db = self._db or self._open()
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield self._db
        except (sqlite3.Error, OSError) as error:
            raise Refused(f"what it captures cannot be kept in {self._path} (MOLE_HOME): {error}") from None

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch(0o600)  # a response may hold the app's own tokens
        db = sqlite_files.connect(self._path)
        db.execute("PRAGMA secure_delete = ON")
        db.execute(_TABLE)
        return db


def _apply_last_outcome(db: sqlite3.Connection, source: str, order: Order) -> None:
    """Responses that have failed together are sent again in smaller groups, since they may be too many."""
    sent, failed = "source = ? AND lease = ?", (source, order.last_failed)
    db.execute(f"DELETE FROM responses WHERE {sent}", (source, order.last_read))
    [count] = db.execute(f"SELECT count(*) FROM responses WHERE {sent}", failed).fetchone()
    if count == 1:
        _drop(db, f"of {source}, which cannot be read", sent, *failed)
    most = max(1, count // _SPLITS_INTO)
    db.execute(f"UPDATE responses SET lease = NULL, most = ? WHERE {sent}", (most, *failed))
    of_others = "source != ? AND heard_at < ?"
    _drop(db, "of sources that are polled no more", of_others, source, time.time() - _KEPT_FOR)


def _drop(db: sqlite3.Connection, why: str, where: str, *values: object) -> None:
    if count := db.execute(f"DELETE FROM responses WHERE {where}", values).rowcount:
        log.warning("dropped %s %s", count_of(count, "captured response"), why)
