"""Deleting all that the archive holds, for a restore."""

from sqlalchemy import Connection, delete

from mole.archive import tables
from mole.archive.responses import Responses
from mole.archive.state import update_state

_AT_ONCE = 1000


def empty_archive(connection: Connection, responses: Responses) -> None:
    while keys := {bytes(row.key) for row in responses.numbers_after(0, _AT_ONCE)}:
        responses.delete_pages(keys)
        responses.delete_lists(keys)
    for table in tables.documents, tables.versions, tables.lists:
        connection.execute(delete(table))
    update_state(connection, documents=0)
