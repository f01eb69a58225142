"""What has been heard stays on disk until a poll has read it, since only the app can ask for it again."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mole import sqlite_files
from mole.errors import Refused
from mole.messages import Job, Order
from mole.settings import Settings
from mole_fetcher.app.catch import MOST_RESPONSES
from mole_fetcher.outcomes import Response
from mole_fetcher.secrets import Secrets

_TABLE = """CREATE TABLE IF NOT EXISTS responses (
    id INTEGER PRIMARY KEY,
    poll TEXT NOT NULL,
    lease INTEGER,  -- under which it was last sent
    url TEXT NOT NULL,
    content_type TEXT NOT NULL,
    secrets TEXT NOT NULL,
    content BLOB NOT NULL
)"""


class Spool:
    def __init__(self, settings: Settings) -> None:
        self._path = settings.home / "heard.db"
        self._max_body = settings.max_body
        self._db: sqlite3.Connection | None = None

    def add(self, job: Job, responses: Iterable[Response], secrets: Secrets) -> None:
        with self._transaction() as db:
            for response in responses:
                content, echoed = secrets.mask(response.content)
                db.execute(  # the app has asked again
                    "DELETE FROM responses WHERE poll = ? AND lease IS NULL AND url = ? AND content = ?",
                    (_poll_of(job), response.url, content),
                )
                db.execute(
                    "INSERT INTO responses VALUES (NULL, ?, NULL, ?, ?, ?, ?)",
                    (_poll_of(job), response.url, response.content_type, " ".join(echoed), content),
                )

    def take(self, order: Order) -> list[Response]:
        """The oldest, as many as fit in one page. They stay until a later order says that they were read."""
        poll, responses, size = _poll_of(order.job), [], 0
        with self._transaction() as db:
            db.execute("DELETE FROM responses WHERE poll = ? AND lease = ?", (poll, order.last_read))
            sizes = "SELECT id, length(content) FROM responses WHERE poll = ? ORDER BY id LIMIT ?"
            for number, length in db.execute(sizes, (poll, MOST_RESPONSES)).fetchall():
                if (size := size + length) > self._max_body and size > length:
                    break
                db.execute("UPDATE responses SET lease = ? WHERE id = ?", (order.job.lease, number))
                columns = "SELECT url, content_type, content, secrets FROM responses WHERE id = ?"
                url, content_type, content, echoed = db.execute(columns, (number,)).fetchone()
                responses.append(Response(url, content_type, content, tuple(echoed.split())))
        sqlite_files.shrink(db)
        return responses

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with (db := self._db or sqlite_files.connect(self._path)):
                self._db = db
                db.execute("BEGIN IMMEDIATE")
                db.execute(_TABLE)
                yield db
        except (sqlite3.Error, OSError) as error:
            raise Refused(f"what it hears cannot be kept in {self._path} (MOLE_HOME): {error}") from None


def _poll_of(job: Job) -> str:
    """A source that is purged and added again starts with nothing."""
    return f"{job.key.hex()} {job.first_seen:.0f}"
