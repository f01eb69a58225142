"""For revision 0009: until then, a URL's credentials went into tasks, rows, keys and documents.

Every item keeps its key, and gets as an alias the one that it has without them.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import json, msgpack, structs
from sqlalchemy import Connection, Row, insert, select, update

from mole.database.bulk import upsert
from mole.database.commands import BATCH, Submit, unpack_batch
from mole.database.identities import identity_row, record_of
from mole.database.rewrites import ask_for_rewrite
from mole.database.seen_filter import SeenFilter
from mole.database.sources import read_rows
from mole.database.tables import (
    LAST_WRITTEN,
    Priority,
    State,
    aliases,
    entries,
    identities,
    inbox,
    source_stats,
    tasks,
)
from mole.documents import Fields
from mole.errors import PageError
from mole.keys import fingerprint, url_hash
from mole.messages import PageCursor
from mole.requests.page_request import PageRequest, pack_login
from mole.requests.templates import names_in
from mole.rows import hash_fields, pack_row, unpack_row
from mole.secrets.scrubbing import Scrubber
from mole.secrets.url_credentials import split_login
from mole.spec.model import Identity, Source
from mole.urls import canonical

_STEP = 1000
_HAS_A_LOGIN = re.compile(rb"https?://[\x21\x22\x24-\x2e\x30-\x3e\x41-\x7e]+@").search
# Only the columns of that time, since later revisions add others.
_TASKS = select(
    *tasks.c[
        "id", "key", "kind", "source", "sources", "parent", "priority", "state", "lease", "has_document"
    ],
    *tasks.c[
        "url", "url_hash", "link_hash", "row", "row_hash", "watch_hash", "variables", "walk", "hop", "error"
    ],
)


def record_sources_and_hide_credentials(connection: Connection) -> None:
    sources = {row.name: row.source for row in read_rows(connection) if row.source}
    records = {name: record_of(source) for name, source in sources.items()}
    for name, urls in _urls_with_credentials(connection, sources).items():
        source = sources.get(name) or Source(name)
        pinned = _SourceCleaner(connection, source, Scrubber(urls)).run()
        identity = Identity(pinned=pinned, former_urls=tuple(urls) if SeenFilter(connection, name) else ())
        if name in sources:
            records[name] = structs.replace(records[name], identity=identity)
        ask_for_rewrite(connection, name, stored_as=name, urls=urls)
    if records:
        connection.execute(insert(identities), list(map(identity_row, records.values())))


def _urls_with_credentials(connection: Connection, sources: dict[str, Source]) -> dict[str, list[str]]:
    """By source, removed ones too. A poll's task tells of a URL that its source once had."""
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def note(name: str, url: str | None) -> None:
        hidden = Source(name, url).with_credentials_hidden()
        if url and hidden.url != url:
            found[name][url] = None

    for source in sources.values():
        note(source.name, source.written_url)
    for task in _newest_first(connection, select(*tasks.c["id", "source", "priority", "url", "row"])):
        if task.priority == Priority.POLL:
            note(task.source, task.url)
        if _HAS_A_LOGIN((task.url or "").encode()) or _HAS_A_LOGIN(task.row or b""):
            found.setdefault(task.source, {})
    return {name: list(urls) for name, urls in found.items()}


def _newest_first(connection: Connection, query: Any) -> Iterator[Row[Any]]:
    page = query = query.order_by(tasks.c.id.desc()).limit(_STEP)
    while rows := connection.execute(page).all():
        yield from rows
        page = query.where(tasks.c.id < rows[-1].id)


class _SourceCleaner:
    def __init__(self, connection: Connection, source: Source, scrubber: Scrubber) -> None:
        self._connection = connection
        self._source = source
        self._scrubber = scrubber
        self._clean = scrubber.value
        self._written = max(connection.scalar(LAST_WRITTEN) or 0, int(time.time() * 1e6))
        self._pinned: dict[bytes, bytes] = {}

    def run(self) -> dict[bytes, bytes]:
        """Gives the keys that its polls had, by their new ones."""
        # A parent is older, and so is still as it was.
        for task in _newest_first(self._connection, _TASKS.where(tasks.c.source == self._source.name)):
            self._clean_task(task)
        self._clean_stats()
        self._clean_submissions()
        return self._pinned

    def _clean_task(self, task: Row[Any]) -> None:
        url, row = self._clean(task.url), unpack_row(task.row)
        fields = self._clean(row.fields)
        changes: dict[str, Any] = {}
        if url != task.url:
            changes |= {"url": url, "url_hash": task.url_hash and url_hash(url)}
        if fields != row.fields:
            changes |= self._row_columns(task, row.fields, fields, row.updated)
            changes["row"] = pack_row(structs.replace(row, fields=fields))
            self._clean_entries(task, row.fields, fields, changes["row_hash"])
        if changes and task.has_document:  # so that cursors give the document again
            self._written += 1
            changes |= {"written": self._written, "document_hash": None}
        if changes and task.state in (State.FETCHING, State.PROCESSING):
            changes["lease"] = task.lease + 1  # what is under way would bring the credentials back
        variables = task.variables and json.encode(self._clean(json.decode(task.variables)), order="sorted")
        self._alias(task, self._page_keys(task, url, variables))
        self._alias(task, self._item_keys(task, row.fields, fields))
        login = split_login(task.url or "")[1]
        if login and not (variables or self._source.login) and task.priority == Priority.REQUESTED:
            variables = pack_login(login)
        if task.walk:
            changes["walk"] = self._clean_cursor(msgpack.decode(task.walk, type=PageCursor))
        if changes or task.hop or task.error or task.variables:
            error = self._scrubber.message(task.error)
            changes |= {"variables": variables, "error": error, "hop": None}
            self._connection.execute(update(tasks).where(tasks.c.id == task.id).values(changes))

    def _row_columns(self, task: Row[Any], old: Fields, new: Fields, updated: str | None) -> dict[str, Any]:
        columns: dict[str, Any] = {"row_hash": hash_fields(new, updated)}
        if task.link_hash and "url" in new:
            columns["link_hash"] = url_hash(new["url"])
        watched = [kind.detail.watch for kind in self._source.pages.values() if kind.detail]
        for names in filter(None, watched):
            if hash_fields(_only(names, old)) == task.watch_hash:
                columns["watch_hash"] = hash_fields(_only(names, new))
        return columns

    def _clean_entries(self, task: Row[Any], old: Fields, new: Fields, row_hash: int) -> None:
        hashes = dict(zip(_entry_hashes(old), _entry_hashes(new), strict=True)) | {task.row_hash: row_hash}
        for source in task.sources.split("\n"):
            is_its = entries.c.source == source, entries.c.task_key == task.key
            query = select(*entries.c["guid", "link", "row_hash"]).where(*is_its)
            for entry in self._connection.execute(query).mappings().all():
                values = {name: hashes.get(value, value) for name, value in entry.items()}
                self._connection.execute(update(entries).where(*is_its).values(values))

    def _page_keys(self, task: Row[Any], url: str | None, variables: bytes | None) -> list[bytes]:
        is_further_list = (
            task.walk and (cursor := msgpack.decode(task.walk, type=PageCursor)).page > 1 and not cursor.joins
        )
        if not url or is_further_list:
            return []
        if url == task.url and not self._source.login and variables == task.variables:
            return []
        with suppress(PageError):  # its rules have been edited since
            if task.priority > Priority.POLL:
                return [PageRequest(self._source, task.kind, variables).key(url)]
            # A poll is known by its own key alone, and may have moved since.
            request = PageRequest(self._source, task.kind)
            if (written := self._source.written_url) and request.key(written) == task.key:
                self._pinned[request.key(self._source.url or "")] = bytes(task.key)
            elif task.priority == Priority.POLL and request.key(task.url) == task.key:
                self._pinned.setdefault(request.key(url), bytes(task.key))
        return []

    def _item_keys(self, task: Row[Any], old: Fields, new: Fields) -> Iterator[bytes]:
        source = self._source
        lists = {name: kind for name, kind in source.pages.items() if kind.each}
        if not (lists and task.row):
            return
        parent = self._connection.scalar(select(tasks.c.row).where(tasks.c.id == (task.parent or 0)))
        inherited = unpack_row(parent).fields.get("url")
        query = select(aliases.c.key).where(aliases.c.task_key == task.key)
        known = {bytes(task.key), *map(bytes, self._connection.scalars(query))}
        for name, kind in lists.items():
            template = (kind.detail and kind.detail.template) or ""
            sent = {*names_in(template), *source.needs(task.kind)}
            before = _identities(_only(kind.fields, old), sent, inherited)
            after = _identities(_only(kind.fields, new), sent, self._clean(inherited))
            for was, now in zip(before, after, strict=True):
                for each in {name, task.kind}:
                    if was != now and source.item_key(each, was) in known:
                        yield source.item_key(each, now)

    def _alias(self, task: Row[Any], keys: Any) -> None:
        rows = [{"key": key, "task_key": bytes(task.key)} for key in set(keys) - {bytes(task.key)}]
        upsert(self._connection, aliases, rows)

    def _clean_cursor(self, cursor: PageCursor) -> bytes:
        variables = cursor.variables and json.encode(self._clean(json.decode(cursor.variables)))
        rows = msgpack.decode(cursor.gathered) if cursor.gathered else []
        cleaned = [msgpack.encode(self._clean(msgpack.decode(row))) for row in rows]
        gathered = cursor.gathered and msgpack.encode(cleaned)
        url = self._clean(cursor.url)
        return msgpack.encode(structs.replace(cursor, url=url, variables=variables, gathered=gathered))

    def _clean_stats(self) -> None:
        is_its = source_stats.c.name == self._source.name
        query = select(*source_stats.c["poll_error", "last_failure", "history"]).where(is_its)
        for row in self._connection.execute(query).all():
            values = {
                "poll_error": self._scrubber.message(row.poll_error),
                "last_failure": self._scrubber.message(row.last_failure),
                "history": row.history and msgpack.encode(self._clean(msgpack.decode(row.history))),
            }
            self._connection.execute(update(source_stats).where(is_its).values(values))

    def _clean_submissions(self) -> None:
        query = select(inbox.c.id).where(inbox.c.action == BATCH, inbox.c.source == self._source.name)
        for place in self._connection.scalars(query).all():
            stored = self._connection.execute(select(inbox.c.batch).where(inbox.c.id == place))
            batch = unpack_batch(stored.scalar_one())
            if isinstance(batch, Submit):
                request = PageRequest(self._source, batch.kind)
                urls = list(map(self._source.as_submitted, batch.urls))
                keys = [request.key(split_login(url)[0]) for url in urls]
                packed = msgpack.encode(structs.replace(batch, keys=keys, urls=urls))
                self._connection.execute(update(inbox).where(inbox.c.id == place).values(batch=packed))


def _only(names: Any, fields: Fields) -> Fields:
    return {name: fields[name] for name in names if name in fields}


def _entry_hashes(fields: Fields) -> list[int | None]:
    """Of its link, and of what its guid is if that is its link or is missing."""
    if not (url := fields.get("url")):
        return []
    link = canonical(url)
    return list(map(fingerprint, (url, f"{link}#{url.partition('#')[2]}", link)))


def _identities(own: Fields, sent: set[str], inherited_url: str | None) -> list[str]:
    """Each way in which an item of `each` may be known."""
    url = own.get("url") or ""
    return [
        f"id {own.get('id')}",
        f"url {canonical(url)} {url.partition('#')[2]}",
        f"request {hash_fields(_only(sent, own), inherited_url)}",
        f"content {hash_fields(own, inherited_url)}",
    ]
