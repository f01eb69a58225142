"""One statement for many rows, in both dialects. It is several times cheaper than SQLAlchemy's way."""

import io
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from struct import Struct
from typing import Any, TypeVar, cast

import msgspec
from sqlalchemy import Column, Connection, LargeBinary, Table, delete, insert, select
from sqlalchemy.exc import DBAPIError

from mole.runtime.sqlite_files import insert_rows

T = TypeVar("T")
Columns = Mapping[str, Sequence[Any]]  # by each one's name, its value in each row

_MOST_PARAMETERS = 2000  # SQLite allows 32,766 in one statement
_COPY_ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "BIGINT": Struct("!q").pack,
    "INTEGER": Struct("!i").pack,
    "SMALLINT": Struct("!h").pack,
    "DOUBLE": Struct("!d").pack,
    "BOOLEAN": Struct("?").pack,
    "TEXT": str.encode,
    "BLOB": bytes,
}


def chunks(values: Iterable[T], size: int = _MOST_PARAMETERS) -> Iterator[list[T]]:
    """The values in lists that are short enough for `IN (...)`."""
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def on_sqlite(
    connection: Connection, statement: str, parameters: Any = (), *, many: bool = False
) -> list[Any]:
    """Straight to the driver, within a transaction. SQLAlchemy would take longer than the statement."""
    driver = cast(sqlite3.Connection, connection.connection.dbapi_connection)
    try:
        return (driver.executemany if many else driver.execute)(statement, parameters).fetchall()
    except sqlite3.Error as error:
        raise DBAPIError.instance(statement, None, error, sqlite3.Error) from error


def select_by_keys(connection: Connection, query: str, keys: Iterable[bytes]) -> Iterator[Sequence[Any]]:
    """`query` ends with the column that is to hold one of the keys. Binary values may come as views."""
    for chunk in chunks(keys):
        if connection.dialect.name == "sqlite":
            yield from on_sqlite(connection, f"{query} IN ({','.join('?' * len(chunk))})", chunk)
        else:
            array = "{" + ",".join([rf"\\x{key.hex()}" for key in chunk]) + "}"
            yield from connection.exec_driver_sql(f"{query} = ANY(%s::bytea[])", (array,)).all()


def insert_many(connection: Connection, table: Table, columns: Columns) -> None:
    _execute(connection, _insert(table, tuple(columns), connection.dialect.name), table, columns)


def copy_rows(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Inserts whole rows. Unlike `insert_many`, it sends large binary values as they are."""
    if not rows:
        return
    driver: Any = connection.connection.dbapi_connection
    error_type = connection.dialect.loaded_dbapi.Error
    try:
        if connection.dialect.name == "sqlite":
            insert_rows(driver, _with_columns(table), rows)
        else:
            with driver.cursor() as cursor:
                statement = f"COPY {_with_columns(table)} FROM STDIN WITH BINARY"
                cursor.copy_expert(statement, io.BytesIO(_copy_format(table, rows)), 2**18)
    except error_type as error:
        raise DBAPIError.instance(table.name, None, error, error_type) from error


def update_many(connection: Connection, table: Table, columns: Columns) -> None:
    """The last of the columns is the one by which each row is found."""
    _execute(connection, _update(table, tuple(columns), connection.dialect.name), table, columns)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """The rows must have the same columns, and different keys."""
    if rows:
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        _execute(connection, _upsert(table, tuple(columns), connection.dialect.name), table, columns)


def repack_rows(connection: Connection, key: Column[int], ids: Collection[int]) -> None:
    """Rows that have shrunk. SQLite joins its pages when a row is deleted, and not when it is updated."""
    if connection.dialect.name == "sqlite":
        for chunk in chunks(ids):
            rows = connection.execute(select(key.table).where(key.in_(chunk))).mappings().all()
            connection.execute(delete(key.table).where(key.in_(chunk)))
            connection.execute(insert(key.table), list(map(dict, rows)))


def _execute(connection: Connection, statement: str, table: Table, columns: Columns) -> None:
    if connection.dialect.name == "sqlite":
        on_sqlite(connection, statement, zip(*columns.values(), strict=True), many=True)
        return
    # One text is parsed much faster than a statement with a literal for each value.
    values = [_as_json(each) if _is_binary(table, name) else each for name, each in columns.items()]
    records = list(map(_record_type(tuple(columns)), *values))
    connection.exec_driver_sql(statement, (msgspec.json.encode(records).decode(),))


def _copy_format(table: Table, rows: Iterable[tuple[Any, ...]]) -> bytes:
    """PostgreSQL's binary one: each value follows its length."""
    encoders = [_COPY_ENCODERS[str(column.type)] for column in table.columns]
    pieces, start, length = [b"PGCOPY\n\xff\r\n\0" + bytes(8)], len(encoders).to_bytes(2), Struct("!i").pack
    for row in rows:
        pieces.append(start)
        for encode, value in zip(encoders, row, strict=True):
            pieces += (length(-1),) if value is None else (length(len(data := encode(value))), data)
    return b"".join([*pieces, b"\xff\xff"])


def _as_json(values: Iterable[bytes | None]) -> list[str | None]:
    return [None if value is None else "\\x" + value.hex() for value in values]


@lru_cache
def _record_type(names: tuple[str, ...]) -> type[msgspec.Struct]:
    return msgspec.defstruct("Record", names, gc=False)


@lru_cache
def _is_binary(table: Table, name: str) -> bool:
    return isinstance(table.c[name].type, LargeBinary)


@lru_cache
def _with_columns(table: Table) -> str:
    """Migrations may have left them in another order."""
    listed = ", ".join(f'"{column.name}"' for column in table.columns)
    return f"{table.name} ({listed})"


@lru_cache
def _insert(table: Table, names: tuple[str, ...], dialect: str) -> str:
    listed = ", ".join(f'"{name}"' for name in names)
    if dialect == "sqlite":
        return f"INSERT INTO {table.name} ({listed}) VALUES ({', '.join('?' * len(names))})"
    return f"INSERT INTO {table.name} ({listed}) SELECT {listed} FROM {_records(table)}"


@lru_cache
def _upsert(table: Table, names: tuple[str, ...], dialect: str) -> str:
    keys = [column.name for column in table.primary_key]
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in names if name not in keys)
    conflict = ", ".join(f'"{name}"' for name in keys)
    return f"{_insert(table, names, dialect)} ON CONFLICT ({conflict}) DO UPDATE SET {changes}"


@lru_cache
def _update(table: Table, names: tuple[str, ...], dialect: str) -> str:
    *changed, key = (f'"{name}"' for name in names)
    if dialect == "sqlite":
        return f"UPDATE {table.name} SET {', '.join(f'{name} = ?' for name in changed)} WHERE {key} = ?"
    changes = ", ".join(f"{name} = given.{name}" for name in changed)
    return f"UPDATE {table.name} SET {changes} FROM {_records(table)} WHERE {table.name}.{key} = given.{key}"


def _records(table: Table) -> str:
    return f"json_populate_recordset(NULL::{table.name}, %s) AS given"
