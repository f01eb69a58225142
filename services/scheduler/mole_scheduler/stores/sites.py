"""What is kept of each site: its bucket and throttle, the sources that fetch from it, and its robots.txt."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, insert, select, text

from mole.database.bulk import upsert
from mole.database.tables import robots, site_sources, sites


class SiteRow(NamedTuple):
    name: str  # of one of its queues
    has_queue: bool
    rate: float
    full_at: float
    paused_until: float
    slowdown: float
    crawl_delay: float
    answers: bool


class SiteStore:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def queues_with_tasks(self) -> Sequence[str]:
        return self._connection.scalars(select(sites.c.name).where(text("has_queue"))).all()

    def read(self, names: Collection[str]) -> list[SiteRow]:
        query = select(*sites.c[SiteRow._fields]).where(sites.c.name.in_(names))
        return [SiteRow(*row) for row in self._connection.execute(query)]

    def save(self, rows: Iterable[SiteRow]) -> None:
        upsert(self._connection, sites, [row._asdict() for row in rows])

    def sources_at(self, names: Collection[str]) -> list[tuple[str, str]]:
        query = select(site_sources).where(site_sources.c.site.in_(names))
        return [(row.site, row.source) for row in self._connection.execute(query)]

    def add_sources(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._connection.execute(
            insert(site_sources), [{"site": site, "source": name} for site, name in pairs]
        )

    def robots_txt(self, origin: str) -> tuple[str, float] | None:
        """With the time at which it was fetched."""
        row = self._connection.execute(select(robots).where(robots.c.origin == origin)).first()
        return (row.text, row.fetched_at) if row else None

    def save_robots_txt(self, origin: str, content: str, now: float) -> None:
        upsert(self._connection, robots, [{"origin": origin, "text": content, "fetched_at": now}])
