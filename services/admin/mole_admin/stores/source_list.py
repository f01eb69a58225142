"""Choosing among many sources in SQL, so that only the chosen ones are read and checked."""

import re
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Text, and_, case, cast, func, or_, select, text

from mole.database.commands import waiting_tasks
from mole.database.tables import MAY_BE_FLAGGED, source_stats, sources
from mole.secrets.url_credentials import without_password
from mole.spec.model import AUTO, DEFAULT_EVERY, DEFAULT_MAX_EVERY
from mole.units import parse_duration


class Totals(NamedTuple):
    sources: int
    documents: int
    pending: int
    failing: int


def totals(connection: Connection) -> Totals:
    stats = source_stats.c
    sums = map(func.sum, (stats.documents, stats.pending, stats.failed + stats.retrying))
    found = connection.execute(select(*sums).join_from(source_stats, sources, stats.name == sources.c.name))
    count = connection.scalar(select(func.count()).select_from(sources))
    documents, pending, failing = (int(each or 0) for each in found.one())
    return Totals(count or 0, documents, pending + sum(waiting_tasks(connection).values()), failing)


def waiting_work(connection: Connection, now: float) -> tuple[int, int]:
    """The pending tasks, and the polls whose interval has passed. Under `every: auto`, the longest."""
    stats, is_auto = source_stats.c, cast(sources.c.spec, Text).contains(f'"{AUTO}"')
    usual = case((is_auto, parse_duration(DEFAULT_MAX_EVERY)), else_=parse_duration(DEFAULT_EVERY))
    next_poll = func.coalesce(stats.polled_at, 0) + func.coalesce(sources.c.every_seconds, usual)
    is_due = case((and_(sources.c.url.is_not(None), next_poll <= now), 1), else_=0)
    query = select(func.sum(stats.pending), func.sum(is_due)).where(sources.c.enabled)
    joined = query.outerjoin_from(sources, source_stats, stats.name == sources.c.name)
    pending, due = connection.execute(joined).one()
    return int(pending or 0) + sum(waiting_tasks(connection).values()), int(due or 0)


def names_with_most_pending(connection: Connection, most: int) -> list[str]:
    stats = source_stats.c
    query = select(stats.name).where(stats.pending > 0).order_by(stats.pending.desc()).limit(most)
    return list({*connection.scalars(query), *list(waiting_tasks(connection))[:most]})


def names_with_a_url_like(connection: Connection, url: str) -> list[str]:
    """Among them are all that have this URL, however it is spelled in their rows."""
    words = re.findall(
        "[A-Za-z0-9]+", re.sub("%..|xn--[^./]*|:[0-9]+|^[^/]*//[^/]*@", " ", without_password(url))
    )
    has_each = (sources.c.url.icontains(word) for word in words[:20])
    return list(connection.scalars(select(sources.c.name).where(sources.c.url.is_not(None), *has_each)))


def suspect_names(connection: Connection, words: str, most: int) -> list[str]:
    """Those that the scheduler has seen trouble with."""
    suspect = select(source_stats.c.name).where(text(MAY_BE_FLAGGED))
    query = select(sources.c.name).where(sources.c.name.in_(suspect), sources.c.enabled, *_having(words))
    return list(connection.scalars(query.order_by(sources.c.name).limit(most)))


def names_in_order(
    connection: Connection, words: str, enabled: bool | None, but: Collection[str], offset: int, most: int
) -> list[str]:
    query = select(sources.c.name).where(sources.c.name.not_in(but), *_having(words))
    if enabled is not None:
        query = query.where(sources.c.enabled if enabled else ~sources.c.enabled)
    return list(connection.scalars(query.order_by(func.lower(sources.c.name)).offset(offset).limit(most)))


def _having(words: str) -> list[ColumnElement[bool]]:
    columns = sources.c.name, sources.c.url, cast(sources.c.spec, Text)
    return [or_(*(column.icontains(words, autoescape=True) for column in columns))] if words else []
