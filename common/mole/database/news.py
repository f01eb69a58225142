"""The queue of new versions, which the scheduler fills while there are alerts, and the notifier empties.

A task only knows its last write, and compaction removes it. These rows wait for as long as they must.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from mole.database.bulk import insert_many
from mole.database.tables import news

_EXPIRED = -1


class Write(NamedTuple):
    number: int
    key: bytes
    source: str
    known_version: int  # 0 if the document is new. If it is `version`, a page has completed its row
    version: int  # 0 if all that is new is that `source` has found it too
    cause: int | None  # see Cause

    @classmethod
    def of_further_source(cls, number: int, key: bytes, source: str, cause: int | None) -> "Write":
        return cls(number, key, source, 1, 0, cause)

    @classmethod
    def of_expiry(cls, number: int, key: bytes, source: str) -> "Write":
        """`keep` deletes the document, so the notifier can forget its story."""
        return cls(number, key, source, 1, _EXPIRED, None)

    @property
    def is_an_expiry(self) -> bool:
        return self.version == _EXPIRED

    @property
    def is_a_change(self) -> bool:
        return 0 < self.known_version < self.version


def has_alerts(connection: Connection) -> bool:
    # In plain SQL, since this is all that a crawl without alerts pays for them.
    return connection.exec_driver_sql("SELECT 1 FROM alerts LIMIT 1").first() is not None


def add_news(connection: Connection, writes: Sequence[Write]) -> None:
    if has_alerts(connection):
        insert_many(connection, news, dict(zip(Write._fields, zip(*writes, strict=True), strict=True)))


def oldest_news(connection: Connection, most: int) -> list[Write]:
    return list(map(Write._make, connection.execute(select(news).order_by(news.c.number).limit(most))))


def count_news(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(news)) or 0


def forget_news(connection: Connection, writes: Sequence[Write]) -> None:
    connection.execute(delete(news).where(news.c.number.in_([write.number for write in writes])))
