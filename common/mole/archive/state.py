"""The archive's one row of state: whose it is, and what is known of its index and its bucket."""

from typing import NamedTuple

from sqlalchemy import Connection, update

from mole.archive import tables


class ArchiveState(NamedTuple):
    format: int
    installation: int
    documents: int = 0
    copied_up_to: str | None = None  # a position in the index, while that has documents which this lacks
    index_id: int | None = None  # which the index carries too. A move to another gives a new one
    index_place: str | None = None
    index_problem: str | None = None  # until a repair has ended
    index_lacks: int = 0  # documents that it has refused
    bucket: str | None = None  # its URL, from the first response that is kept there
    sweeps: int = 0  # how often objects with no row were found in it
    swept_up_to: str = ""  # a position in it, while a sweep is under way
    swept_at: float = 0


_SELECT = f"SELECT {', '.join(ArchiveState._fields)} FROM {tables.state.name}"


def read_state(connection: Connection) -> ArchiveState:
    return ArchiveState(*connection.exec_driver_sql(_SELECT).one())


def lock_state(connection: Connection) -> None:
    """So that writers take turns, as they do anyway in SQLite."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"{_SELECT} FOR UPDATE")


def update_state(connection: Connection, **values: object) -> None:
    connection.execute(update(tables.state).values(values))


def count_documents(connection: Connection, added: int) -> None:
    if added:
        connection.exec_driver_sql(f"UPDATE {tables.state.name} SET documents = documents + {added:d}")
