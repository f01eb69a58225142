"""Putting a source's or a kind's new name on all that is stored."""

import logging
from collections.abc import Mapping
from itertools import chain, count

from sqlalchemy import Connection, case, delete, select, update

from mole.database.bulk import chunks, update_many, upsert
from mole.database.commands import BATCH_SIZE, Rewrite, send_batch
from mole.database.identities import RENAME, RULES, Identities, Rename
from mole.database.news import has_alerts
from mole.database.rewrites import REWRITE, ask_for_rewrite
from mole.database.seen_filter import SeenFilter
from mole.database.tables import (
    State,
    backlogs,
    entries,
    inbox,
    seen_filters,
    shortages,
    site_sources,
    source_stats,
    sources,
    tasks,
)
from mole.source_history.drift import Collapse, RuleStats
from mole.source_history.history import History
from mole_scheduler.stores.task_rows import lists_source

log = logging.getLogger(__name__)

_HOLD_A_NAME = (
    tasks.c.source,
    entries.c.source,
    seen_filters.c.scope,
    site_sources.c.source,
    source_stats.c.name,
    backlogs.c.source,
    shortages.c.source,
)


def apply_renames(connection: Connection, identities: Identities) -> None:
    to_rewrite: set[bytes] = set()
    for rename in identities.renames:
        _move_removed_source_aside(connection, rename)
        to_rewrite.update(_move(connection, rename))
        if SeenFilter(connection, rename.new):  # compacted documents have no task to rewrite them
            ask_for_rewrite(connection, rename.new, stored_as=rename.old)
        if has_alerts(connection):
            from mole.database.alerts import rename_source_in_alerts

            rename_source_in_alerts(connection, rename.old, rename.new)
        log.info("%s is now called %s", rename.old, rename.new)
    for keys in chunks(sorted(to_rewrite), BATCH_SIZE):
        send_batch(connection, identities.renames[-1].new, Rewrite(keys))
    for source, kinds in identities.kinds_to_rename().items():
        _rename_kinds(connection, source, kinds)
    identities.save()


def _move_removed_source_aside(connection: Connection, rename: Rename) -> None:
    """What a removed source has left under the new name must not become this one's."""
    taken = {*connection.scalars(select(source_stats.c.name).union(select(sources.c.name)))}
    names = chain([f"{rename.new} (removed)"], (f"{rename.new} (removed {number})" for number in count(2)))
    aside = next(name for name in names if name not in taken)
    documents = connection.scalar(select(source_stats.c.documents).where(source_stats.c.name == rename.new))
    _move(connection, Rename(rename.place, rename.new, aside), is_known=documents is not None)
    if documents:
        ask_for_rewrite(connection, aside, stored_as=rename.new)


def _move(connection: Connection, rename: Rename, *, is_known: bool = True) -> list[bytes]:
    """Gives the keys of the tasks that may have a document."""
    place, old, new = rename
    is_older = (inbox.c.id < place) & inbox.c.action.not_in((RENAME, RULES))
    connection.execute(
        update(inbox).where(inbox.c.source == old, is_older | (inbox.c.action == REWRITE)).values(source=new)
    )
    if not is_known:
        return []
    rows = connection.execute(
        select(*tasks.c["id", "key", "sources", "lease"]).where(lists_source(old))
    ).all()
    for chunk in chunks(rows):
        renamed = [
            "\n".join(new if name == old else name for name in row.sources.split("\n")) for row in chunk
        ]
        update_many(connection, tasks, {"sources": renamed, "id": [row.id for row in chunk]})
    connection.execute(
        update(tasks).where(tasks.c.state == State.PARKED, tasks.c.site == old).values(site=new)
    )
    for column in _HOLD_A_NAME:
        connection.execute(update(column.table).where(column == old).values({column: new}))
    return [bytes(row.key) for row in rows if row.lease]


def _rename_kinds(connection: Connection, source: str, kinds: Mapping[str, str]) -> None:
    own = tasks.c.source == source, tasks.c.kind.in_(kinds)
    connection.execute(update(tasks).where(*own).values(kind=case(dict(kinds), value=tasks.c.kind)))
    of_source = backlogs.c.source == source
    counted = connection.execute(select(backlogs).where(of_source, backlogs.c.tasks > 0)).all()
    connection.execute(delete(backlogs).where(of_source))
    totals: dict[tuple[str, str], int] = {}
    for row in counted:
        key = row.backend, kinds.get(row.kind, row.kind)
        totals[key] = totals.get(key, 0) + row.tasks
    rows = [
        {"backend": backend, "source": source, "kind": kind, "tasks": total}
        for (backend, kind), total in totals.items()
    ]
    upsert(connection, backlogs, rows)
    is_its = source_stats.c.name == source
    history = History.unpack(connection.scalar(select(source_stats.c.history).where(is_its)))
    watched: list[RuleStats | Collapse] = [*history.rule_stats, *history.collapses]
    for each in watched:
        each.kind = kinds.get(each.kind, each.kind)
    connection.execute(update(source_stats).where(is_its).values(history=history.pack()))
