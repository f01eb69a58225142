"""The rules by which each source's items were stored, which outlast its edits, renames and removal.

Only the scheduler writes them. What has happened since waits in the inbox, and every reader replays it.
So all come to the same keys, whether a scheduler is running or not.
"""

from collections.abc import Collection
from itertools import chain, count
from typing import NamedTuple

from msgspec import msgpack, structs
from sqlalchemy import Connection, delete, select

from mole.database.bulk import chunks, upsert
from mole.database.seen_filter import SeenFilter
from mole.database.tables import identities, inbox, source_stats
from mole.errors import Conflict
from mole.spec.edits import identity_after, renamed_kinds, why_items_are_lost
from mole.spec.model import Crawl, Identity, Source, unpack_source

# Actions in the inbox. A trigger adds the first, with the old name as its batch.
RENAME, RULES, PURGE = "rename", "rules", "purge"

_EVENTS = select(inbox).where(inbox.c.action.in_((RENAME, RULES, PURGE))).order_by(inbox.c.id)
_ANY_RENAME = select(inbox.c.id).where(inbox.c.action == RENAME).limit(1)


class Rename(NamedTuple):
    place: int  # in the inbox
    old: str
    new: str


def has_pending_rename(connection: Connection) -> bool:
    return connection.scalar(_ANY_RENAME) is not None


def record_of(source: Source) -> Source:
    """All that its keys depend on."""
    crawl = Crawl() if source.crawling else None
    return Source(source.name, crawl=crawl, pages=source.pages, identity=source.identity)


def identity_row(record: Source) -> dict[str, object]:
    return {"name": record.name, "scope": record.identity.scope, "rules": msgpack.encode(record)}


class Identities:
    def __init__(self, connection: Connection, names: Collection[str] | None) -> None:
        """For these sources, or all."""
        self._connection = connection
        events = connection.execute(_EVENTS).all()
        self.renames = [
            Rename(event.id, bytes(event.batch).decode(), event.source)
            for event in events
            if event.action == RENAME
        ]
        self._replayed = [event.id for event in events if event.action != PURGE]
        involved = {event.source for event in events} | {rename.old for rename in self.renames}
        self._in_table = self._read(None if names is None else {*names, *involved})
        self._records = dict(self._in_table)
        self._as_stored = dict(self._in_table)  # the rules that its tasks were made by
        self._scopes = {record.identity.scope for record in self._records.values()}
        self._counted_as: dict[str, str | None] = {}  # in `source_stats`, where that is not its name
        for event in events:
            if event.action == RENAME:
                self._rename(bytes(event.batch).decode(), event.source)
            elif event.action == RULES:
                self._records[event.source] = unpack_source(bytes(event.batch))
            else:
                self._counted_as[event.source] = None

    def identify(self, source: Source) -> Source:
        """The source with its identity. Raises Conflict if it would store its items a second time."""
        if not (old := self._records.get(source.name)):
            identity = self._new_identity(source.name)
        elif (reason := why_items_are_lost(old, source)) and self._has_documents(source.name):
            raise Conflict(
                f"this edit would store the items of {source.name} a second time, since {reason}."
                " Keep the rules as they were, and add the new ones under another source's name."
                f" Or start afresh: run `mole remove {source.name} --purge`, and then save it again."
            )
        else:
            identity = identity_after(old, source)
        return source if identity == source.identity else structs.replace(source, identity=identity)

    def note(self, source: Source) -> bool:
        """Takes one that has its identity, and says whether its record has changed."""
        old, self._records[source.name] = self._records.get(source.name), record_of(source)
        return old != self._records[source.name]

    def scope_of(self, name: str) -> str:
        """Of a source that may have been removed."""
        return (self._records.get(name) or Source(name, identity=self._new_identity(name))).own_scope

    def may_label_anothers_documents(self, name: str) -> bool:
        """A renamed source's documents keep its old name until they have been written again."""
        if any(name in (rename.old, rename.new) for rename in self.renames):
            return True
        return name in self._scopes and not SeenFilter(self._connection, name)

    def kinds_to_rename(self) -> dict[str, dict[str, str]]:
        """In the tasks of each source."""
        changed = (name for name, old in self._as_stored.items() if old != self._records[name])
        found = {name: renamed_kinds(self._as_stored[name], self._records[name]) for name in changed}
        return {name: kinds for name, kinds in found.items() if kinds}

    def save(self) -> None:
        """For the scheduler, once its tasks have the new names."""
        for names in chunks(self._in_table.keys() - self._records.keys()):
            self._connection.execute(delete(identities).where(identities.c.name.in_(names)))
        changed = (each for name, each in self._records.items() if each != self._in_table.get(name))
        upsert(self._connection, identities, list(map(identity_row, changed)))
        for ids in chunks(self._replayed):
            self._connection.execute(delete(inbox).where(inbox.c.id.in_(ids)))

    def _read(self, names: Collection[str] | None) -> dict[str, Source]:
        """With all those whose scope is not their name, which no other may take."""
        query = select(identities.c.name, identities.c.rules)
        queries = [query]
        if names is not None:
            queries = [query.where(identities.c.name.in_(chunk)) for chunk in chunks(names)]
            queries.append(query.where(identities.c.scope.is_not(None)))
        rows = chain.from_iterable(map(self._connection.execute, queries))
        return {name: unpack_source(bytes(rules)) for name, rules in rows}

    def _rename(self, old: str, new: str) -> None:
        self._counted_as[new], self._counted_as[old] = self._counted_as.get(old, old), None
        self._as_stored.pop(new, None)
        if old in self._as_stored:
            self._as_stored[new] = self._as_stored.pop(old)
        # With no record it has no tasks, though a command may have made keys in its scope.
        record = self._records.pop(old, None) or Source(old, identity=self._new_identity(old))
        identity = structs.replace(
            record.identity, scope=None if record.own_scope == new else record.own_scope
        )
        self._records[new] = structs.replace(record, name=new, identity=identity)
        self._scopes = {each.identity.scope for each in self._records.values()}

    def _new_identity(self, name: str) -> Identity:
        if name not in self._scopes:
            return Identity()
        scopes = (f"{name}/{number}" for number in count(2))  # no name holds a slash
        return Identity(scope=next(scope for scope in scopes if scope not in self._scopes))

    def _has_documents(self, name: str) -> bool:
        query = select(source_stats.c.documents).where(
            source_stats.c.name == self._counted_as.get(name, name)
        )
        return bool(self._connection.scalar(query))
