"""One statement for many rows, in both dialects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar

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


@cache
def _upsert_statement(table: Table, dialect: str) -> Insert:
    statement = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
