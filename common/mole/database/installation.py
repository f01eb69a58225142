"""What makes a database, an archive, an index and queues one Mole's: an id that the database is made with."""

from typing import NamedTuple

from sqlalchemy import Connection, select, update

from mole.database.tables import installation


class Installation(NamedTuple):
    id: int
    has_archive: bool  # so that a missing one is not taken for one that is yet to be made


def read_installation(connection: Connection) -> Installation:
    return Installation(*connection.execute(select(installation)).one())


def note_archive(connection: Connection) -> None:
    connection.execute(update(installation).values(has_archive=True))
