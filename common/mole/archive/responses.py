"""Kept responses as rows, whose content may be in a bucket.

A list's responses stand under the key of its first page. A document's have the `reading` of the version that
they gave. They have none while they are *pending*: unread, or the first pages of one that is not whole yet.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct, msgpack, structs
from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select, update

from mole.archive.bucket import Bucket, Uploads, new_names
from mole.archive.state import ArchiveState, read_state, update_state
from mole.archive.tables import discarded, responses
from mole.archive.versions import Reading
from mole.database.bulk import chunks, copy_rows, select_by_keys
from mole.messages import Body, Part

ITEM_BYTES = 8  # of an item's key

_ROWS = responses.c
_LAST_NUMBER = f"SELECT max(number) FROM {responses.name}"
_PENDING = f"SELECT key FROM {responses.name} WHERE reading IS NULL AND key"
# From one scope to the next in the index, since GROUP BY would read all of it.
_SCOPES = f"""
    WITH RECURSIVE scopes (name) AS (
        SELECT min(scope) FROM {responses.name}
        UNION ALL
        SELECT (SELECT min(scope) FROM {responses.name} WHERE scope > name) FROM scopes WHERE name IS NOT NULL
    )
    SELECT name,
        (SELECT min(lease) FROM {responses.name} WHERE scope = name),
        (SELECT keep_for FROM {responses.name} WHERE scope = name ORDER BY lease DESC LIMIT 1)
    FROM scopes WHERE name IS NOT NULL
"""


class Head(Struct, frozen=True, omit_defaults=True):
    """All that is kept of a response but its content. It has no cookies."""

    url: str
    content_type: str
    plain_size: int
    secrets: tuple[str, ...] = ()
    parts: tuple[tuple[str, str, int], ...] = ()
    robots_tags: tuple[str, ...] = ()


_decode_head = msgpack.Decoder(Head).decode
_encode = msgpack.Encoder().encode


class Response(Struct, gc=False):
    """A row of `archive_responses`."""

    number: int  # 0 until it is kept
    key: bytes
    lease: int
    reading: int | None
    page: int
    is_list: bool
    scope: str  # its source's, which outlasts a rename
    keep_for: float  # as its source then said
    fetched_at: float
    rules: int  # a hash of those that it was read with
    items: bytes  # the start of each key that a list had a row for
    head: bytes
    content: bytes  # compressed

    @property
    def body(self) -> Body:
        """Still compressed."""
        head = _decode_head(self.head)
        return Body(
            head.url,
            self.content,
            head.content_type,
            self.fetched_at,
            secrets=head.secrets,
            parts=tuple(Part(*part) for part in head.parts),
            robots_tags=head.robots_tags,
            plain_size=head.plain_size,
        )


class KeptTask(NamedTuple):
    key: bytes
    is_list: bool
    responses: int


class KeptSummary(NamedTuple):
    """A response without its content."""

    number: int
    key: bytes
    fetched_at: float
    is_list: bool
    is_pending: bool
    rows: int  # of a list


class KeptScope(NamedTuple):
    name: str
    oldest_lease: int
    keep_for: float  # as its newest response has it


def pack_head(body: Body) -> bytes:
    parts = tuple(map(structs.astuple, body.parts))
    return _encode(Head(body.url, body.content_type, body.size, body.secrets, parts, body.robots_tags))


class Responses:
    def __init__(self, connection: Connection, bucket: Bucket, uploads: Uploads | None = None) -> None:
        self._connection, self._bucket, self._uploads = connection, bucket, uploads

    @cached_property
    def _state(self) -> ArchiveState:
        return read_state(self._connection)

    # Reading.

    def behind(self, key: bytes, reading: Reading) -> list[Response]:
        """A version's pages in their order, or its list. Nothing if the first is no longer kept."""
        if reading.list_scope is not None:
            same = _ROWS.scope == reading.list_scope, _ROWS.lease == reading.lease, _ROWS.is_list
            # Lists that were leased together have the same number.
            found = self._connection.execute(select(_ROWS.number, _ROWS["items"]).where(*same)).all()
            # An item that is known by an earlier key is not among any list's items.
            its_own = [row for row in found if key[:ITEM_BYTES] in bytes(row[1]) or len(found) == 1]
            return self._read(select(responses).where(_ROWS.number == its_own[0].number)) if its_own else []
        return self._pages(key, _ROWS.reading == reading.lease) if reading.lease else []

    def pending(self, key: bytes) -> list[Response]:
        return self._pages(key, _ROWS.reading.is_(None))

    def latest_list(self, key: bytes, since: float, before: int | None) -> Response | None:
        query = select(responses).where(_ROWS.key == key, _ROWS.is_list, _ROWS.fetched_at >= since)
        query = query.where(_ROWS.number < before) if before else query
        return next(iter(self._read(query.order_by(_ROWS.number.desc()).limit(1))), None)

    def numbers_after(self, number: int, most: int, *, scopes: Collection[str] = ()) -> list[Any]:
        """Rows without their content, which may be large: see `with_number`."""
        query = select(*(each for each in responses.c if each.name not in ("head", "content", "object")))
        query = query.where(_ROWS.number > number, *([_ROWS.scope.in_(scopes)] if scopes else []))
        return list(self._connection.execute(query.order_by(_ROWS.number).limit(most)))

    def with_number(self, number: int) -> Response | None:
        return next(iter(self._read(select(responses).where(_ROWS.number == number))), None)

    def tasks_of(self, scope: str, since: float) -> Iterator[KeptTask]:
        """The lists first."""
        query = select(_ROWS.key, _ROWS.is_list, func.count())
        query = query.where(_ROWS.scope == scope, _ROWS.fetched_at >= since)
        query = query.group_by(_ROWS.key, _ROWS.is_list).order_by(_ROWS.is_list.desc())
        return map(KeptTask._make, self._connection.execute(query.execution_options(yield_per=1000)))

    def first_pages(self, scope: str, most: int, key: bytes | None = None) -> list[KeptSummary]:
        """The newest first, of one task or of all."""
        rows = func.length(_ROWS["items"]) // ITEM_BYTES
        query = select(*_ROWS["number", "key", "fetched_at", "is_list"], _ROWS.reading.is_(None), rows)
        query = query.where(_ROWS.key == key if key else _ROWS.scope == scope, _ROWS.page == 1)
        found = self._connection.execute(query.order_by(_ROWS.lease.desc()).limit(most))
        return list(map(KeptSummary._make, found))

    def leases_of(self, scope: str) -> list[int | None]:
        """The first and the last, which tell that a response has been kept or has expired."""
        ends = func.min(_ROWS.lease), func.max(_ROWS.lease)
        return [self._connection.scalar(select(end).where(_ROWS.scope == scope)) for end in ends]

    def has(self, key: bytes, reading: int | None, rules: int) -> bool:
        same = _ROWS.key == key, _ROWS.reading == reading, _ROWS.rules == rules
        return bool(reading and self._connection.scalar(select(_ROWS.number).where(*same).limit(1)))

    def scopes(self) -> list[KeptScope]:
        return list(map(KeptScope._make, self._connection.exec_driver_sql(_SCOPES)))

    # Writing.

    def keep(self, new: Sequence[Response], unchanged: Collection[bytes] = ()) -> None:
        """A page replaces the pending ones from its place on, and one with a reading completes the others.

        The documents that are `unchanged` have no more use for their pending pages.
        """
        pages = {each.key: each for each in new if not each.is_list}
        for key in {
            bytes(key) for (key,) in select_by_keys(self._connection, _PENDING, [*pages, *unchanged])
        }:
            pending, page = (_ROWS.key == key, _ROWS.reading.is_(None)), pages.get(key)
            self._delete(*pending, _ROWS.page >= (page.page if page else 0))
            if page and page.reading:
                self._connection.execute(update(responses).where(*pending).values(reading=page.reading))
        self.insert([*(each for each in new if each.is_list), *pages.values()])

    def complete(self, key: bytes, reading: int) -> None:
        """If that is the lease of a pending page, it has now been read."""
        pending = _ROWS.key == key, _ROWS.reading.is_(None)
        if self._connection.scalar(select(_ROWS.number).where(*pending, _ROWS.lease == reading)):
            self._connection.execute(update(responses).where(*pending).values(reading=reading))

    def insert(self, new: Sequence[Response]) -> None:
        if new:
            last = self._connection.exec_driver_sql(_LAST_NUMBER).scalar() or 0
            placed = enumerate(zip(new, self._place_contents(new), strict=True), last + 1)
            rows = [(number, *structs.astuple(each)[1:-1], *place) for number, (each, place) in placed]
            copy_rows(self._connection, responses, rows)

    def delete_pages(self, keys: Collection[bytes]) -> None:
        self._delete(_ROWS.key.in_(keys), ~_ROWS.is_list)

    def delete_lists(self, keys: Collection[bytes]) -> None:
        self._delete(_ROWS.key.in_(keys), _ROWS.is_list)

    def delete_lists_showing(
        self, keys_by_scope: Mapping[str, Collection[bytes]], readings: Iterable[Reading]
    ) -> None:
        """Those with a row for any of these items, and those that gave these readings."""
        leases = defaultdict(set)
        for lease, scope in readings:
            leases[scope].add(lease)
        for scope in {*keys_by_scope, *filter(None, leases)}:
            wanted = {key[:ITEM_BYTES] for key in keys_by_scope.get(scope, ())}
            its_lists = _ROWS.scope == scope, _ROWS.is_list
            found = self._connection.execute(select(*_ROWS["lease", "items"]).where(*its_lists))
            leases[scope].update(lease for lease, items in found if not wanted.isdisjoint(_split(items)))
            # With those that were leased together, or one of them would be taken for a row's own.
            for chunk in chunks(filter(None, leases[scope])):
                self._delete(*its_lists, _ROWS.lease.in_(chunk))

    def without_a_document(self, scope: str | None, before: float | None) -> Iterator[int]:
        """The numbers of lists and pending pages."""
        query = select(_ROWS.number).where(_ROWS.is_list | _ROWS.reading.is_(None))
        query = query if scope is None else query.where(_ROWS.scope == scope)
        query = query if before is None else query.where(_ROWS.fetched_at < before)
        return iter(self._connection.scalars(query.execution_options(yield_per=1000)))

    def leased_before(self, scope: str, lease: int, most: int) -> Sequence[int]:
        """The numbers of a few."""
        query = select(_ROWS.number).where(_ROWS.scope == scope, _ROWS.lease < lease)
        return self._connection.scalars(query.limit(most)).all()

    def delete_numbers(self, numbers: Collection[int]) -> None:
        self._delete(_ROWS.number.in_(numbers))

    def _place_contents(self, new: Sequence[Response]) -> list[tuple[bytes, str | None]]:
        """The columns `content` and `object` of each."""
        self._bucket.check_setting(self._state)
        if not self._bucket.url:
            return [(each.content, None) for each in new]
        if not self._state.bucket:
            update_state(self._connection, bucket=str(self._bucket.url))
        if self._uploads:
            return [(b"", self._uploads.take(each.content)) for each in new]
        self._bucket.put(self._state, names := new_names(len(new)), [each.content for each in new])
        return [(b"", name) for name in names]

    def _delete(self, *where: ColumnElement[bool]) -> None:
        if self._bucket.url or self._state.bucket:
            objects = select(_ROWS.object).where(*where, _ROWS.object.is_not(None))
            self._connection.execute(insert(discarded).from_select(["object"], objects))
        self._connection.execute(delete(responses).where(*where))

    def _pages(self, key: bytes, reading: ColumnElement[bool]) -> list[Response]:
        query = select(responses).where(_ROWS.key == key, reading, ~_ROWS.is_list).order_by(_ROWS.page)
        pages = self._read(query)
        return pages if [each.page for each in pages] == list(range(1, len(pages) + 1)) else []

    def _read(self, query: Select[Any]) -> list[Response]:
        """Nothing if one's object is gone, as it may be since the transaction began."""
        found = []
        for row in self._connection.execute(query).all():
            columns: Sequence[Any] = row[:-1]
            found.append(response := Response(*columns))
            if row.object:
                if (content := self._bucket.get(self._state, row.object)) is None:
                    return []
                response.content = content
        return found


def _split(items: bytes) -> Iterator[bytes]:
    return (items[start : start + ITEM_BYTES] for start in range(0, len(items), ITEM_BYTES))
