"""Changes to one source, as the commands, the console and the API all make them."""

from typing import Literal

from sqlalchemy import Connection

from mole.database.engine import Database
from mole.database.sources import Saving, plan_saving, read_sources, remove_source, save_as_planned
from mole.errors import Conflict
from mole.index import Index
from mole.spec.model import Source
from mole.units import count_of
from mole_admin.applying import edit_warnings


def save_source(
    connection: Connection, source: Source, if_taken: Literal["refuse", "replace"]
) -> tuple[Source, Saving, list[str]]:
    """The source as it is now stored, what became of it, and the warnings."""
    stored = {row.name: row for row in read_sources(connection, [source.name])}
    [(source, saving)] = plan = list(plan_saving([source], stored))
    if saving == "updated" and if_taken == "refuse":
        raise Conflict(
            f'there is already a source named "{source.name}". Choose another name, or edit that one.'
        )
    save_as_planned(connection, plan)
    return source, saving, list(edit_warnings(stored[source.name].source if stored else None, source))


def remove(database: Database, index: Index, name: str, *, purge: bool) -> int | None:
    """Counts the documents that `purge` has deleted."""
    if purge:
        index.prepare()  # if the index is away, fail before anything has changed
    with database.transaction() as connection:
        remove_source(connection, name, purge=purge)
    # The scheduler would delete them too, but none may be running.
    return index.purge(name) if purge else None


def describe_removal(name: str, deleted: int | None) -> str:
    if deleted is None:
        return f"Removed {name}. Its documents stay."
    return f"Removed {name} and deleted {count_of(deleted, 'document')}."
