"""Short forms for the columns and indices that revisions create."""

from typing import Any

from alembic import op
from sqlalchemy import Column, text


def primary(type_: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, type_, primary_key=True, autoincrement=False) for name in names]


def required(type_: Any, *names: str, default: Any = None) -> list[Column[Any]]:
    return [Column(name, type_, nullable=False, server_default=default) for name in names]


def optional(type_: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, type_) for name in names]


def create_partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=text(where), postgresql_where=text(where))
