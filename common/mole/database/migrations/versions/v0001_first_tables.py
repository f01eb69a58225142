"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_sources()
    _create_tasks()
    _create_identities()
    _create_sites()
    _create_health()


def _required(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def _optional(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_) for name in names]


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def _create_sources() -> None:
    op.create_table(
        "sources",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("url", sa.Text),
        *_optional(sa.Double, "every_seconds", "rate"),
        *_optional(sa.Integer, "burst", "concurrency"),
        sa.Column("enabled", sa.Boolean, nullable=False, server_default=sa.true()),
        sa.Column("spec", sa.Text().with_variant(postgresql.JSON(), "postgresql")),
    )
    op.create_table(
        "inbox",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("source", sa.Text),
    )
    reload = "INSERT INTO inbox (action, source) VALUES ('reload', {});"
    if op.get_bind().dialect.name == "sqlite":
        for change, rows in {"INSERT": ["NEW"], "UPDATE": ["OLD", "NEW"], "DELETE": ["OLD"]}.items():
            body = " ".join(reload.format(f"{row}.name") for row in rows)
            op.execute(f"CREATE TRIGGER sources_{change.lower()} AFTER {change} ON sources BEGIN {body} END")
        return
    # As its definer, so that a role needs no right but on `sources` to subscribe.
    op.execute(f"""
        CREATE FUNCTION source_changed() RETURNS trigger
        LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
        BEGIN
            IF TG_OP = 'TRUNCATE' THEN {reload.format("NULL")} END IF;
            IF TG_OP IN ('UPDATE', 'DELETE') THEN {reload.format("OLD.name")} END IF;
            IF TG_OP IN ('INSERT', 'UPDATE') THEN {reload.format("NEW.name")} END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER sources_changed AFTER INSERT OR UPDATE OR DELETE ON sources
            FOR EACH ROW EXECUTE FUNCTION source_changed();
        CREATE TRIGGER sources_truncated AFTER TRUNCATE ON sources EXECUTE FUNCTION source_changed();
    """)


def _create_tasks() -> None:
    op.create_table(
        "tasks",
        sa.Column("id", _Id, primary_key=True, autoincrement=False),
        *_required(sa.BigInteger, "poll", "lease"),
        *_required(sa.Double, "first_seen", "due"),
        *_optional(sa.Double, "fetched_at"),
        *_optional(sa.BigInteger, "parent", "row_hash", "watch_hash"),
        *_required(sa.SmallInteger, "state", "priority", "attempts"),
        *_required(sa.Boolean, "needs_fetch", "needs_write", "has_document"),
        *_required(sa.LargeBinary, "key"),
        *_required(sa.Text, "kind", "source", "sources", "site"),
        *_optional(sa.Text, "url", "error", "page_fields"),
        *_optional(sa.LargeBinary, "hop", "validators", "row"),
    )
    op.create_index("tasks_by_key", "tasks", ["key"], unique=True)
    op.create_index("tasks_by_source", "tasks", ["source", "id"])
    _partial_index("tasks_queued", "tasks", ["site", "priority", "id"], "state = 0")
    _partial_index("tasks_leased", "tasks", ["id"], "state IN (1, 2)")
    _partial_index("tasks_waiting", "tasks", ["due"], "state = 3")
    _partial_index("tasks_parked", "tasks", ["site", "id"], "state = 4")


def _create_identities() -> None:
    op.create_table(
        "aliases", sa.Column("key", sa.LargeBinary, primary_key=True), *_required(sa.LargeBinary, "task_key")
    )
    op.create_table(
        "entries",
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("task_key", sa.LargeBinary, primary_key=True),
        *_optional(sa.BigInteger, "guid", "link", "title", "date", "row_hash"),
        *_required(sa.Boolean, "guid_repeats", "link_repeats"),
    )
    op.create_index("entries_by_guid", "entries", ["source", "guid"])
    op.create_index("entries_by_link", "entries", ["source", "link"])
    op.create_index("entries_by_row", "entries", ["source", "row_hash"])


def _create_sites() -> None:
    op.create_table(
        "sites",
        sa.Column("name", sa.Text, primary_key=True),
        *_required(sa.Double, "full_at", "rate"),
        *_required(sa.Boolean, "has_queue"),
    )
    op.create_table(
        "site_sources",
        sa.Column("site", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
    )
    _partial_index("sites_with_queue", "sites", ["name"], "has_queue")
    op.create_table(
        "robots",
        sa.Column("origin", sa.Text, primary_key=True),
        *_required(sa.Text, "text"),
        *_required(sa.Double, "fetched_at"),
    )


def _create_health() -> None:
    op.create_table(
        "source_stats",
        sa.Column("name", sa.Text, primary_key=True),
        *_required(sa.BigInteger, "documents", "pending", "retrying", "failed"),
        *_optional(sa.Double, "polled_at"),
        *_optional(sa.BigInteger, "polled_rules"),
        *_optional(sa.Text, "poll_error", "last_failure"),
    )
    op.create_table(
        "stages",
        sa.Column("name", sa.Text, primary_key=True),
        *_required(sa.Integer, "workers", "leased"),
        *_optional(sa.Text, "problem"),
        *_required(sa.Double, "seen_at"),
    )
