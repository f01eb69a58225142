import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import (
    inspect,
    text,
)

from mole.database import migrations
from mole.database.sources import read_sources
from mole.database.tables import metadata
from mole.errors import MoleError


def test_head_names_the_newest_migration():
    assert ScriptDirectory(str(Path(migrations.__file__).parent)).get_current_head() == migrations.HEAD


def test_the_migrations_build_the_tables_that_the_code_expects(database):
    with database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": migrations.VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_an_index_is_partial_in_both_databases_or_in_neither(database):
    with database.transaction() as connection:
        option = f"{connection.dialect.name}_where"
        built = [index for table in metadata.tables for index in inspect(connection).get_indexes(table)]
    declared = [index for table in metadata.tables.values() for index in table.indexes]
    partial = {index.name for index in declared if index.dialect_options["sqlite"]["where"] is not None}
    assert (
        partial
        and {index["name"] for index in built if option in index.get("dialect_options", {})} == partial
    )


def test_processes_that_start_together_migrate_once(database):
    def version(_):
        with database.transaction() as connection:
            return connection.scalars(text(f"SELECT * FROM {migrations.VERSION_TABLE}")).all()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(version, range(4))) == [[migrations.HEAD]] * 4


@pytest.mark.parametrize(
    ("revision", "message"),
    [
        ("9999", "newer Mole"),
        ("0006", "revision 0006.* Mole 0.1.0 first"),
        ("0008", "revision 0008.* backup"),
    ],
)
def test_a_database_at_an_unknown_revision_is_refused(database, revision, message):
    with database.transaction() as connection:
        connection.execute(text(f"UPDATE {migrations.VERSION_TABLE} SET version_num = '{revision}'"))
    with pytest.raises(MoleError, match=message):
        database.connect()


def test_a_stored_source_keeps_a_first_kind_that_another_leads_to(database, monkeypatch):
    pages = {"story": {"format": "article"}, "index": {"follow": {"select": "a::attr(href)", "as": "story"}}}
    add = text("INSERT INTO sources (name, spec) VALUES (:name, :spec)")
    spec = {"spec": json.dumps({"pages": pages})}
    with monkeypatch.context() as earlier:
        earlier.setattr(migrations, "HEAD", "0007")
        with database.transaction() as connection:
            connection.execute(add, spec | {"name": "earlier"})
    with database.transaction() as connection:
        connection.execute(add, spec | {"name": "later"})
        assert [row.source.first_kind for row in read_sources(connection)] == ["story", "index"]
