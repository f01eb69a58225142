"""Each source's proposed and applied repairs as rows, and what a repair needs to know of its tasks."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import msgpack
from sqlalchemy import Connection, Text, cast, delete, select, text, update

from mole.database.bulk import chunks, upsert
from mole.database.tables import MAY_BE_FLAGGED, aliases, repairs, source_stats, sources, tasks
from mole.source_history.history import History
from mole.source_history.proposals import AppliedRepair, Proposal

_MOST_APPLIED = 20


class RepairRecord(NamedTuple):
    proposal: Proposal | None = None
    applied: Sequence[AppliedRepair] = ()  # the oldest first


class SourceState(NamedTuple):
    history: History
    documents: int = 0
    pending: int = 0
    poll_error: str | None = None


class ItemTask(NamedTuple):
    key: bytes
    kind: str
    url: str | None
    row: bytes | None


def read_repairs(connection: Connection, scopes: Collection[str] | None = None) -> dict[str, RepairRecord]:
    query = select(repairs) if scopes is None else select(repairs).where(repairs.c.scope.in_(scopes))
    return {
        scope: RepairRecord(
            msgpack.decode(proposal, type=Proposal) if proposal else None,
            msgpack.decode(applied, type=list[AppliedRepair]) if applied else (),
        )
        for scope, proposal, applied in connection.execute(query)
    }


def repairs_of(connection: Connection, scope: str) -> RepairRecord:
    return read_repairs(connection, [scope]).get(scope, RepairRecord())


def save_proposal(connection: Connection, scope: str, proposal: Proposal) -> None:
    upsert(connection, repairs, [{"scope": scope, "proposal": msgpack.encode(proposal)}])


def note_applied(connection: Connection, scope: str, applied: AppliedRepair) -> None:
    kept = [*repairs_of(connection, scope).applied, applied][-_MOST_APPLIED:]
    upsert(connection, repairs, [{"scope": scope, "proposal": None, "applied": msgpack.encode(kept)}])


def scopes_with_a_proposal(connection: Connection) -> set[str]:
    return set(connection.scalars(select(repairs.c.scope).where(repairs.c.proposal.is_not(None))))


def forget_proposals(connection: Connection, scopes: Collection[str]) -> None:
    for chunk in chunks(scopes):
        connection.execute(delete(repairs).where(repairs.c.scope.in_(chunk), repairs.c.applied.is_(None)))
        connection.execute(update(repairs).where(repairs.c.scope.in_(chunk)).values(proposal=None))


def forget_repairs(connection: Connection, scope: str) -> None:
    connection.execute(delete(repairs).where(repairs.c.scope == scope))


def lock_source(connection: Connection, name: str) -> None:
    """Until the transaction ends, nobody else can edit it."""
    connection.execute(select(sources.c.name).where(sources.c.name == name).with_for_update())


def suspect_sources(connection: Connection) -> list[str]:
    """The names of those that may be flagged and may have rules."""
    suspect = select(source_stats.c.name).where(text(MAY_BE_FLAGGED))
    has_rules = cast(sources.c.spec, Text).contains('"pages"')
    return list(connection.scalars(select(sources.c.name).where(sources.c.name.in_(suspect), has_rules)))


def state_of(connection: Connection, name: str) -> SourceState:
    return states_of(connection, [name]).get(name) or SourceState(History())


def states_of(connection: Connection, names: Collection[str]) -> dict[str, SourceState]:
    query = select(*source_stats.c[("name", *SourceState._fields)]).where(source_stats.c.name.in_(names))
    return {
        name: SourceState(History.unpack(history), *others)
        for name, history, *others in connection.execute(query)
    }


def latest_items(connection: Connection, source: str, seen_before: float, most: int) -> list[ItemTask]:
    query = select(*tasks.c[ItemTask._fields]).where(tasks.c.source == source, ~tasks.c.deleted)
    query = query.where(tasks.c.first_seen < seen_before)
    return list(map(ItemTask._make, connection.execute(query.order_by(tasks.c.id.desc()).limit(most))))


def items_with_keys(connection: Connection, keys: Collection[bytes]) -> dict[bytes, ItemTask]:
    query = select(*tasks.c[ItemTask._fields]).where(~tasks.c.deleted)
    rows = (row for chunk in chunks(keys) for row in connection.execute(query.where(tasks.c.key.in_(chunk))))
    return {row.key: ItemTask._make(row) for row in rows}


def seen_keys(connection: Connection, keys: Collection[bytes]) -> set[bytes]:
    """Those that are a task's, or an alias of one."""
    return {
        key
        for chunk in chunks(keys)
        for table in (tasks, aliases)
        for key in connection.scalars(select(table.c.key).where(table.c.key.in_(chunk)))
    }


def is_any_deleted(connection: Connection, keys: Collection[bytes]) -> bool:
    query = select(tasks.c.id).where(tasks.c.deleted).limit(1)
    return any(connection.scalar(query.where(tasks.c.key.in_(chunk))) for chunk in chunks(keys))
