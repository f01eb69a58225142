"""Page digests, the scheduler's state, each source's identity, renames, and URLs without credentials."""

import json
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

from mole.database.migrations.ddl import create_partial_index, optional, primary, required
from mole.database.migrations.stored_credentials import record_sources_and_hide_credentials
from mole.spec.start_kind import is_sorted_as_jsonb, with_start

revision = "0009"
down_revision = "0007"

_RENAME = "INSERT INTO inbox (action, source, batch) VALUES ('rename', NEW.name, {});"


def upgrade() -> None:
    for column in (
        *required(sa.SmallInteger, "times_set_aside", default=sa.text("0")),
        *optional(sa.LargeBinary, "digest"),
        *optional(sa.BigInteger, "text_hash"),
    ):
        op.add_column("tasks", column)
    create_partial_index("tasks_by_text", "tasks", ["text_hash"], "text_hash IS NOT NULL")
    op.create_index("entries_by_title", "entries", ["source", "title"])
    op.create_table("scheduler_state", *primary(sa.Text, "name"), *required(sa.LargeBinary, "value"))
    op.create_table(
        "identities",
        *primary(sa.Text, "name"),
        *optional(sa.Text, "scope"),
        *required(sa.LargeBinary, "rules"),
    )
    create_partial_index("identities_moved", "identities", ["scope"], "scope IS NOT NULL")
    _create_rename_trigger()
    _keep_starts(op.get_bind())
    record_sources_and_hide_credentials(op.get_bind())


def _create_rename_trigger() -> None:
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


def _keep_starts(connection: sa.Connection) -> None:
    """A first kind that others lead to was put there on purpose, unless `jsonb` did it."""
    for name, text in connection.execute(sa.text("SELECT name, CAST(spec AS text) FROM sources")).all():
        with suppress(ValueError, RecursionError):  # such a source is flagged
            spec = json.loads(text or "null")
            if isinstance(spec, dict) and with_start(spec) != spec and not is_sorted_as_jsonb(spec):
                kept = json.dumps(spec | {"start": next(iter(spec["pages"]))})
                query = sa.text("UPDATE sources SET spec = :spec WHERE name = :name")
                connection.execute(query, {"spec": kept, "name": name})
