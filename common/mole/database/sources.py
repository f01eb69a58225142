"""Sources as rows. People may write these with plain SQL, so every row is checked as it is read."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import ColumnClause, Connection, Text, cast, delete, insert, literal_column, select, update

from mole.database.commands import BATCH
from mole.database.identities import PURGE, RULES, Identities, record_of
from mole.database.tables import inbox, source_stats, sources
from mole.errors import BadInput, Conflict, NotFound, did_you_mean
from mole.secrets.url_credentials import printable_url
from mole.spec.model import AUTO, Source
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.spec.start_kind import with_start
from mole.units import format_duration

RELOAD = "reload"
POLL = "poll"
DISMISS = "dismiss"

Saving = Literal["created", "updated", "unchanged"]

_PLAIN_COLUMNS = ("name", "url", "rate", "burst", "concurrency")


class StoredSource(NamedTuple):
    name: str
    url: str | None  # with no credentials
    enabled: bool
    source: Source | None
    problem: str | None = None  # why `source` is None
    written: dict[str, Any] | None = None  # what could be read of it, in that case

    def to_data(self) -> dict[str, Any]:
        """As it was written, credentials and all."""
        return self.source.to_data() if self.source else self.written or {}

    def to_public_data(self) -> dict[str, Any]:
        if self.source:
            return self.source.to_public_data()
        data = self.written or {}
        return data | {key: printable_url(str(data[key])) for key in ("url", "proxy") if key in data}


def read_sources(
    connection: Connection, names: Collection[str] | None = None, *, after: str = "", limit: int | None = None
) -> list[StoredSource]:
    rows = read_rows(connection, names, after=after, limit=limit)
    is_all = names is None and limit is None
    return identified(rows, Identities(connection, None if is_all else [row.name for row in rows]))


def identified(rows: Sequence[StoredSource], identities: Identities) -> list[StoredSource]:
    """An edit by SQL that would store a source's items a second time makes it unusable."""
    found = []
    for row in rows:
        try:
            found.append(row._replace(source=row.source and identities.identify(row.source)))
        except Conflict as error:
            found.append(row._replace(source=None, problem=str(error), written=row.to_data()))
    return found


def read_rows(
    connection: Connection, names: Collection[str] | None = None, *, after: str = "", limit: int | None = None
) -> list[StoredSource]:
    """Without their identities."""
    # Untyped, because SQLite lets any value into any column.
    columns: list[ColumnClause[Any]] = [
        literal_column(name) for name in (*_PLAIN_COLUMNS, "every_seconds", "enabled")
    ]
    query = select(*columns, cast(sources.c.spec, Text).label("spec")).order_by(sources.c.name)
    if names is not None:
        query = query.where(sources.c.name.in_(names))
    if after:
        query = query.where(sources.c.name > after)
    return [_read_row(**row) for row in connection.execute(query.limit(limit)).mappings()]


def source_names(connection: Connection) -> list[str]:
    return list(map(str, connection.scalars(select(sources.c.name).order_by(sources.c.name))))


def sources_by_name(connection: Connection) -> dict[str, StoredSource]:
    return {row.name: row for row in read_sources(connection)}


def is_enabled(value: object) -> bool:
    return str(value).lower() not in ("0", "false", "f", "no", "off")


@lru_cache(maxsize=16_384, typed=True)  # checking rules is slow, and the console reads them all for a page
def _read_row(**row: Any) -> StoredSource:
    name, url = str(row["name"]), row["url"] and printable_url(str(row["url"]))
    enabled = is_enabled(row["enabled"])
    data = {column: row[column] for column in _PLAIN_COLUMNS if row[column] is not None}
    data["enabled"] = enabled
    try:
        spec = json.loads(row["spec"] or "null") or {}
        if not isinstance(spec, dict):
            raise BadInput("spec must be a JSON object.")
        if name != name.strip():
            raise BadInput("name must not start or end with a space.")
        data = with_start(spec) | data
        if (seconds := row["every_seconds"]) is not None:
            data["every"] = format_duration(Node.of(seconds, "every_seconds").number(least=0.1))
        return StoredSource(name, url, enabled, read_source(Node.of(data)))
    except (ValueError, RecursionError) as error:
        return StoredSource(name, url, enabled, None, f"spec is not valid JSON: {error}", data)
    except BadInput as error:
        return StoredSource(name, url, enabled, None, str(error), data)


def plan_saving(
    connection: Connection, given: Sequence[Source], stored: Mapping[str, StoredSource]
) -> Iterator[tuple[Source, Saving]]:
    """Each source as it would be saved. Raises Conflict for an edit that cannot keep a source's items."""
    identities = Identities(connection, [source.name for source in given])
    for source in map(identities.identify, given):
        old = stored.get(source.name)
        if old and old.source:
            source = source.with_credentials_of(old.source)
        if source.enabled is None:
            source = msgspec.structs.replace(source, enabled=old.enabled if old else True)
        # Compared as JSON, since the order of the kinds matters and mappings compare without it.
        is_same = old and old.source and json.dumps(old.to_data()) == json.dumps(source.to_data())
        yield source, "unchanged" if is_same else "updated" if old else "created"


def save_sources(
    connection: Connection, given: Sequence[Source], stored: Mapping[str, StoredSource] | None = None
) -> dict[str, Saving]:
    """`stored` spares reading the sources again."""
    plan = list(plan_saving(connection, given, sources_by_name(connection) if stored is None else stored))
    save_as_planned(connection, plan)
    return {source.name: saving for source, saving in plan}


def save_as_planned(connection: Connection, plan: Sequence[tuple[Source, Saving]]) -> None:
    for source, saving in plan:
        if saving == "created":
            connection.execute(insert(sources), _to_row(source, connection))
        elif saving == "updated":
            connection.execute(
                update(sources).where(sources.c.name == source.name), _to_row(source, connection)
            )


def _to_row(source: Source, connection: Connection) -> dict[str, Any]:
    spec = source.to_data()
    row = {column: spec.pop(column, None) for column in (*_PLAIN_COLUMNS, "enabled")}
    row["every_seconds"] = source.interval if source.every != AUTO and spec.pop("every", None) else None
    if len(source.pages) > 1:
        spec["start"] = source.first_kind  # so that it outlasts an edit through jsonb
    as_text = connection.dialect.name == "sqlite"
    return row | {"spec": (json.dumps(spec, ensure_ascii=False) if as_text else spec) if spec else None}


def find_source(connection: Connection, name: str) -> StoredSource:
    for stored in read_sources(connection, [name]):
        return stored
    hint = did_you_mean(name, source_names(connection)) or " See: mole sources"
    raise NotFound(f'there is no source named "{name}".{hint}')


def usable_source(connection: Connection, name: str) -> Source:
    stored = find_source(connection, name)
    if not stored.source:
        raise BadInput(f"{name}: {stored.problem}")
    return stored.source


def check_ever_existed(connection: Connection, *names: str) -> None:
    """A removed source's documents stay, so its name is still good for finding or purging them."""
    for name in names:
        if not connection.scalar(select(source_stats.c.name).where(source_stats.c.name == name)):
            find_source(connection, name)


def set_enabled(connection: Connection, name: str, enabled: bool) -> None:
    find_source(connection, name)
    connection.execute(update(sources).where(sources.c.name == name).values(enabled=enabled))


def set_enabled_unless_locked(connection: Connection, name: str, enabled: bool) -> None:
    """For the scheduler, which must not wait for a person's open transaction."""
    free = select(sources.c.name).where(sources.c.name == name).with_for_update(skip_locked=True)
    connection.execute(update(sources).where(sources.c.name.in_(free)).values(enabled=enabled))


def poll_now(connection: Connection, name: str) -> None:
    source = usable_source(connection, name)
    if not source.url:
        raise BadInput(f'{name} has no "url" to poll.')
    if not source.enabled:
        raise BadInput(f"{name} is paused. Resume it first.")
    connection.execute(insert(inbox).values(action=POLL, source=name))


def announce_rules(connection: Connection, source: Source) -> None:
    """For a command that makes keys by rules which no scheduler has seen. A later edit must keep them."""
    if source.pages and Identities(connection, [source.name]).note(source):
        record = msgspec.msgpack.encode(record_of(source))
        connection.execute(insert(inbox).values(action=RULES, source=source.name, batch=record))


def dismiss_alarms(connection: Connection, name: str) -> None:
    find_source(connection, name)
    connection.execute(insert(inbox).values(action=DISMISS, source=name))


def remove_source(connection: Connection, name: str, *, purge: bool) -> None:
    check: Callable[[Connection, str], object] = check_ever_existed if purge else find_source
    check(connection, name)
    connection.execute(delete(sources).where(sources.c.name == name))
    if purge:
        connection.execute(delete(inbox).where(inbox.c.action == BATCH, inbox.c.source == name))
        connection.execute(insert(inbox).values(action=PURGE, source=name))
