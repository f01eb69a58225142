"""Each site's rate and throttle as the scheduler last saved them, and its robots.txt."""

from collections import defaultdict
from typing import Any, NamedTuple

from sqlalchemy import Connection, select, text

from mole.database.queue_names import split_queue_name
from mole.database.tables import IS_SLOWED, robots, site_sources, sites


class Site(NamedTuple):
    name: str
    rate: float
    full_at: float  # of its token bucket
    slowdown: float
    paused_until: float
    crawl_delay: float


_SELECT = select(*sites.c[Site._fields])


def site_of_queue(connection: Connection, queue: str) -> Site | None:
    row = connection.execute(_SELECT.where(sites.c.name == queue)).first()
    return _site(*row) if row else None


def slowed_sites(connection: Connection, now: float) -> dict[str, list[Site]]:
    """By source, the longest pause first. A site whose bucket is full is not being held back."""
    query = (
        _SELECT.add_columns(site_sources.c.source)
        .join_from(sites, site_sources, site_sources.c.site == sites.c.name)
        .where(text(IS_SLOWED), sites.c.full_at > now)
        .order_by(sites.c.paused_until.desc())
    )
    found = defaultdict(list)
    for *row, source in connection.execute(query):
        found[source].append(_site(*row))
    return found


def robots_text(connection: Connection, origin: str) -> str | None:
    """None if it has not been fetched."""
    found: str | None = connection.scalar(select(robots.c.text).where(robots.c.origin == origin))
    return found


def _site(queue: str, *values: Any) -> Site:
    return Site(split_queue_name(queue)[1], *values)
