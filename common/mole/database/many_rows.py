"""One statement for many rows, in both dialects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Connection, Insert, Table
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")

_MOST_PARAMETERS = 2000  # SQLite allows 32,766 in one statement


def chunks(values: Iterable[T], size: int = _MOST_PARAMETERS) -> Iterator[list[T]]:
    """The values in lists that are short enough for `IN (...)`."""
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(_upsert_statement(table, connection.dialect.name), rows)


def insert_many(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each row must have every column. It is several times cheaper than SQLAlchemy's way with wide rows."""
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        values = list(map(itemgetter(*table.c.keys()), rows))
        connection.exec_driver_sql(f"INSERT INTO {table.name} {_sqlite_values(table)}", values)
        return
    # One text is parsed much faster than a statement with a literal for each value.
    records = [
        {
            name: f"\\x{value.hex()}" if type(value) is bytes else value
            for name, value in row.items()
            if value is not None
        }
        for row in rows
    ]
    statement = f"INSERT INTO {table.name} SELECT * FROM json_populate_recordset(NULL::{table.name}, %s)"
    connection.exec_driver_sql(statement, (msgspec.json.encode(records).decode(),))


@cache
def _sqlite_values(table: Table) -> str:
    names = ", ".join(f'"{name}"' for name in table.c.keys())  # noqa: SIM118 (it is no mapping)
    return f"({names}) VALUES ({', '.join('?' * len(table.c))})"


@cache
def _upsert_statement(table: Table, dialect: str) -> Insert:
    statement = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
