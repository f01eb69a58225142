"""Documents and their versions as rows."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import structs
from sqlalchemy import ColumnElement, Connection, delete, func, or_, select, text

from mole.archive.state import count_documents
from mole.archive.tables import HAS_CHANGED, IS_DELETED, documents, versions
from mole.archive.versions import Reading, Record, joined_names
from mole.database.bulk import chunks, copy_rows, select_by_keys
from mole.documents import Document, unpack_document
from mole.index import Filter

_SELECT = f"SELECT {', '.join(Record.__struct_fields__)} FROM {documents.name} WHERE key"
_MOST_NAMES = 100
_LAST_NUMBER = f"SELECT max(number) FROM {documents.name}"


class Version(NamedTuple):
    document: Document
    reading: Reading


def read_records(connection: Connection, keys: Iterable[bytes]) -> dict[bytes, Record]:
    """With those that were deleted a short while ago."""
    return {record.key: record for record in map(_from_row, select_by_keys(connection, _SELECT, keys))}


def records_after(connection: Connection, number: int, where: Filter, most: int) -> list[Record]:
    """It leaves the filter's conditions to the caller."""
    query = select(documents).where(documents.c.number > number, documents.c.version > 0, *_tests(where))
    return list(map(_from_row, connection.execute(query.order_by(documents.c.number).limit(most))))


def records_with_url(connection: Connection, url_hash: int) -> list[Record]:
    query = select(documents).where(documents.c.url_hash == url_hash).order_by(documents.c.number)
    return list(map(_from_row, connection.execute(query)))


def last_changed(connection: Connection, most: int, offset: int) -> list[Record]:
    order = documents.c.changed_at.desc(), documents.c.number.desc()
    query = select(documents).where(text(HAS_CHANGED)).order_by(*order).offset(offset).limit(most)
    return list(map(_from_row, connection.execute(query)))


def earlier_versions(connection: Connection, key: bytes, first: int, last: int, most: int) -> list[Version]:
    query = select(versions).where(versions.c.key == key, versions.c.version.between(first, last))
    return [
        Version(unpack_document(row.body), Reading(row.reading, row.list_scope))
        for row in connection.execute(query.order_by(versions.c.version).limit(most))
    ]


def list_readings(connection: Connection, keys: Collection[bytes]) -> set[Reading]:
    """The lists that any version of these documents was read from."""
    return {
        Reading(*row)
        for table in (documents, versions)
        for row in connection.execute(
            select(*table.c["reading", "list_scope"]).where(table.c.key.in_(keys), table.c.list_scope != "")
        )
    }


def save_records(connection: Connection, records: Collection[Record], before: dict[bytes, Record]) -> None:
    """`before` has those that they replace."""
    replaced = [before[record.key] for record in records if record.key in before]
    # Deleted and inserted, since SQLite joins its pages only when a row is deleted.
    for numbers in chunks(record.number for record in replaced):
        connection.execute(delete(documents).where(documents.c.number.in_(numbers)))
    if new := [record for record in records if not record.number]:
        last = connection.exec_driver_sql(_LAST_NUMBER).scalar() or 0
        for number, record in enumerate(new, max([last, *(each.number for each in replaced)]) + 1):
            record.number = number
    copy_rows(connection, documents, list(map(structs.astuple, records)))
    count_documents(connection, _count_live(records) - _count_live(replaced))


def keep_versions(connection: Connection, records: Iterable[Record]) -> None:
    rows = [(each.key, each.version, each.reading, each.list_scope, each.body) for each in records]
    copy_rows(connection, versions, rows)


def delete_versions(connection: Connection, keys: Collection[bytes]) -> None:
    connection.execute(delete(versions).where(versions.c.key.in_(keys)))


def replaced_before(connection: Connection, keys: Iterable[bytes], lease: int) -> list[tuple[bytes, int]]:
    """Each document's last version whose successor is not current, and was fetched before that lease."""
    successor = func.max(versions.c.version).filter(versions.c.reading < lease)
    query = select(versions.c.key, successor - 1).group_by(versions.c.key)
    query = query.having(successor > func.min(versions.c.version))
    return [
        (bytes(key), version)
        for chunk in chunks(keys)
        for key, version in connection.execute(query.where(versions.c.key.in_(chunk)))
    ]


def delete_versions_up_to(connection: Connection, lasts: Iterable[tuple[bytes, int]]) -> None:
    for key, last in lasts:
        connection.execute(delete(versions).where(versions.c.key == key, versions.c.version <= last))


def forget_deletions(connection: Connection, before: str, after: str) -> None:
    is_outside = (documents.c.changed_at < before) | (documents.c.changed_at > after)
    connection.execute(delete(documents).where(text(IS_DELETED), is_outside))


def _count_live(records: Iterable[Record]) -> int:
    return sum(record.version > 0 for record in records)


def _tests(where: Filter) -> Iterable[ColumnElement[bool]]:
    if where.sources:
        # Not by LIKE, which ignores case in SQLite. The caller tests a long list of names by itself.
        names = documents.c.sources
        if len(where.sources) <= _MOST_NAMES:
            yield or_(*(func.replace(names, joined_names([name]), "") != names for name in where.sources))
    if where.since:
        yield documents.c.first_seen >= where.since
    if where.before:
        yield documents.c.first_seen < where.before
    if where.changed_since:
        yield documents.c.changed_at >= where.changed_since


def _from_row(row: Sequence[Any]) -> Record:
    record = Record(*row)
    record.key, record.body = bytes(record.key), record.body and bytes(record.body)
    return record
