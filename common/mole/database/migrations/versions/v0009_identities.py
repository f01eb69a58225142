"""The rules by which each source's items were stored, a trigger for renames, and URLs without credentials."""

import json
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

from mole.database.migrations.stored_credentials import record_sources_and_hide_credentials
from mole.spec.start_kind import is_sorted_as_jsonb, with_start

revision = "0009"
down_revision = "0008"

_RENAME = "INSERT INTO inbox (action, source, batch) VALUES ('rename', NEW.name, {});"


def upgrade() -> None:
    op.create_table(
        "identities",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("scope", sa.Text),
        sa.Column("rules", sa.LargeBinary, nullable=False),
    )
    where = sa.text("scope IS NOT NULL")
    op.create_index("identities_moved", "identities", ["scope"], sqlite_where=where, postgresql_where=where)
    trigger = (
        "CREATE TRIGGER sources_renamed AFTER UPDATE ON sources FOR EACH ROW WHEN (OLD.name <> NEW.name)"
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} BEGIN {_RENAME.format('CAST(OLD.name AS BLOB)')} END")
    else:
        op.execute(f"""
            CREATE FUNCTION source_renamed() RETURNS trigger
            LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
            BEGIN {_RENAME.format("convert_to(OLD.name, 'UTF8')")} RETURN NULL; END $$;
            {trigger} EXECUTE FUNCTION source_renamed();
        """)
    _keep_starts(op.get_bind())
    record_sources_and_hide_credentials(op.get_bind())


def _keep_starts(connection: sa.Connection) -> None:
    """A first kind that others lead to was put there on purpose, unless `jsonb` did it."""
    for name, text in connection.execute(sa.text("SELECT name, CAST(spec AS text) FROM sources")).all():
        with suppress(ValueError, RecursionError):  # such a source is flagged
            spec = json.loads(text or "null")
            if isinstance(spec, dict) and with_start(spec) != spec and not is_sorted_as_jsonb(spec):
                kept = json.dumps(spec | {"start": next(iter(spec["pages"]))})
                query = sa.text("UPDATE sources SET spec = :spec WHERE name = :name")
                connection.execute(query, {"spec": kept, "name": name})
