"""Choosing among many sources in SQL, so that only the chosen ones are read and checked."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Select, Text, case, cast, func, or_, select, text

from mole.database.commands import waiting_tasks
from mole.database.tables import MAY_BE_FLAGGED, source_stats, sources
from mole.secrets.url_credentials import printable_url, without_password
from mole.spec.model import AUTO, DEFAULT_EVERY, DEFAULT_MAX_EVERY
from mole.units import parse_duration
from mole_admin.stores.source_stats import HAS_FAILURES

_AT_ONCE = 500
_stats, _spec = source_stats.c, cast(sources.c.spec, Text)


def count_sources(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(sources)) or 0


def count_pending(connection: Connection) -> int:
    """The tasks of the sources that are not paused."""
    is_enabled = select(sources.c.enabled).where(sources.c.name == _stats.name).scalar_subquery()
    pending = connection.scalar(select(func.sum(_stats.pending)).where(_stats.pending > 0, is_enabled))
    submitted = waiting_tasks(connection)
    enabled = select(sources.c.name).where(sources.c.name.in_(list(submitted)[:_AT_ONCE]), sources.c.enabled)
    return int(pending or 0) + sum(submitted[name] for name in connection.scalars(enabled))


def failing_names(connection: Connection, offset: int, most: int) -> list[str]:
    query = select(_stats.name).join(sources, sources.c.name == _stats.name).where(HAS_FAILURES)
    return list(connection.scalars(query.order_by(_stats.name).offset(offset).limit(most)))


def has_a_due_poll(connection: Connection, now: float) -> bool:
    """Under `every: auto`, the longest interval counts."""
    is_auto = _spec.contains(f'"{AUTO}"')
    usual = case((is_auto, parse_duration(DEFAULT_MAX_EVERY)), else_=parse_duration(DEFAULT_EVERY))
    polled_at = select(_stats.polled_at).where(_stats.name == sources.c.name).scalar_subquery()
    next_poll = func.coalesce(polled_at, 0) + func.coalesce(sources.c.every_seconds, usual)
    query = select(sources.c.name).where(sources.c.enabled, sources.c.url.is_not(None), next_poll <= now)
    return connection.scalar(query.limit(1)) is not None


def names_with_most_pending(connection: Connection, most: int) -> list[str]:
    query = select(_stats.name).where(_stats.pending > 0).order_by(_stats.pending.desc()).limit(most)
    return list({*connection.scalars(query), *list(waiting_tasks(connection))[:most]})


def names_with_a_url_like(connection: Connection, url: str) -> list[str]:
    """Among them are all that have this URL, however it is spelled in their rows."""
    words = re.findall(
        "[A-Za-z0-9]+", re.sub("%..|xn--[^./]*|:[0-9]+|^[^/]*//[^/]*@", " ", without_password(url))
    )
    # SQLite's LIKE ignores case by itself, and lower() would take most of the time.
    has = sources.c.url.contains if connection.dialect.name == "sqlite" else sources.c.url.icontains
    has_each = map(has, words[:20])
    return list(connection.scalars(select(sources.c.name).where(sources.c.url.is_not(None), *has_each)))


def names_with_rules_or_keys(connection: Connection) -> list[str]:
    """All but those that are only a URL with no credentials, and a pace."""
    is_special = or_(func.length(_spec) > len("null"), *map(sources.c.url.contains, "@?"))
    return list(connection.scalars(select(sources.c.name).where(is_special)))


def suspect_names(connection: Connection, words: str = "") -> Iterator[str]:
    """Of those that are not paused, and that the scheduler has seen trouble with."""
    query = select(_stats.name).join(sources, sources.c.name == _stats.name)
    return _in_order(connection, query.where(text(MAY_BE_FLAGGED), sources.c.enabled), words)


def other_names(connection: Connection, words: str, *, only_paused: bool) -> Iterator[str]:
    is_suspect = select(_stats.may_be_flagged).where(_stats.name == sources.c.name).scalar_subquery()
    wanted = ~sources.c.enabled if only_paused else or_(~sources.c.enabled, is_suspect.is_not(True))
    return _in_order(connection, select(sources.c.name).where(wanted), words)


def _in_order(connection: Connection, names: Select[Any], words: str) -> Iterator[str]:
    """Those with `words` in their name, URL or tags, read as they are asked for."""
    name, columns = names.selected_columns[0], (sources.c.name, sources.c.url, _spec)
    query, after, words = names.order_by(name).limit(_AT_ONCE), "", words.casefold()
    if words:  # SQLite knows the case of ASCII only, so SQL merely narrows them down
        part = max(re.findall("[a-z0-9]*", words), key=len)
        query = query.add_columns(*columns[1:]).where(or_(*(each.icontains(part) for each in columns)))
    while rows := connection.execute(query.where(name > after)).all():
        yield from (row[0] for row in rows if not words or _has(words, *row))
        after = rows[-1][0]


def _has(words: str, name: str, url: str | None = None, spec: str | None = None) -> bool:
    texts = [name, printable_url(str(url)) if url and words in str(url).casefold() else ""]
    with suppress(ValueError, TypeError, KeyError):  # a row written with SQL can hold anything
        texts += json.loads(spec)["tags"] if spec and '"tags"' in spec else []
    return any(words in str(each).casefold() for each in texts)
