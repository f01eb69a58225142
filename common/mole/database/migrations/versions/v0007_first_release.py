"""The tables of Mole 0.1.0. Columns stand in the order in which its databases have them."""

import sqlalchemy as sa
from alembic import op

from mole.database.migrations.ddl import create_partial_index, optional, primary, required

revision = "0007"
down_revision = None

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _create_sources()
    _create_reload_triggers()
    _create_tasks()
    _create_dedup()
    _create_sites()
    _create_status()


def _create_sources() -> None:
    op.create_table(
        "sources",
        *primary(sa.Text, "name"),
        *optional(sa.Text, "url"),
        *optional(sa.Double, "every_seconds", "rate"),
        *optional(sa.Integer, "burst", "concurrency"),
        *required(sa.Boolean, "enabled", default=sa.true()),
        *optional(sa.Text().with_variant(sa.JSON(), "postgresql"), "spec"),
    )
    op.create_table(
        "inbox",
        sa.Column("id", _Id, primary_key=True),
        *required(sa.Text, "action"),
        *optional(sa.Text, "source"),
        *optional(sa.LargeBinary, "batch"),
        *optional(sa.Integer, "size"),
    )
    op.create_index("inbox_by_action", "inbox", ["action", "id"])
    op.create_index("inbox_by_source", "inbox", ["action", "source", "id", "size"])


def _create_reload_triggers() -> None:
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
        *primary(_Id, "id"),
        *required(sa.BigInteger, "poll", "lease"),
        *required(sa.Double, "first_seen", "due"),
        *optional(sa.Double, "fetched_at"),
        *optional(sa.BigInteger, "parent", "row_hash", "watch_hash"),
        *required(sa.SmallInteger, "state", "priority", "attempts"),
        *required(sa.Boolean, "needs_fetch", "needs_write", "has_document"),
        *required(sa.LargeBinary, "key"),
        *required(sa.Text, "kind", "source", "sources", "site"),
        *optional(sa.Text, "url", "error", "page_fields"),
        *optional(sa.LargeBinary, "hop", "validators", "row"),
        *optional(sa.BigInteger, "modified"),
        *optional(sa.LargeBinary, "variables", "walk"),
        *required(sa.Boolean, "deleted", default=sa.false()),
        *optional(sa.BigInteger, "written", "document_hash", "url_hash", "link_hash"),
        *optional(sa.LargeBinary, "trail"),
    )
    op.create_index("tasks_by_key", "tasks", ["key"], unique=True)
    op.create_index("tasks_by_source", "tasks", ["source", "id"])
    create_partial_index("tasks_leased", "tasks", ["id"], "state IN (1, 2)")
    create_partial_index("tasks_waiting", "tasks", ["due"], "state = 3")
    create_partial_index("tasks_parked", "tasks", ["site", "id"], "state = 4")
    create_partial_index("tasks_written", "tasks", ["written"], "written IS NOT NULL")
    create_partial_index("tasks_by_url", "tasks", ["url_hash"], "url_hash IS NOT NULL")
    create_partial_index("tasks_by_link", "tasks", ["link_hash"], "link_hash IS NOT NULL")
    create_partial_index("tasks_troubled", "tasks", ["source", "id"], "error IS NOT NULL")
    create_partial_index("tasks_queued", "tasks", ["site", "priority", "due", "id"], "state = 0")


def _create_dedup() -> None:
    op.create_table("aliases", *primary(sa.LargeBinary, "key"), *required(sa.LargeBinary, "task_key"))
    op.create_index("aliases_by_task", "aliases", ["task_key"])
    op.create_table(
        "entries",
        *primary(sa.Text, "source"),
        *primary(sa.LargeBinary, "task_key"),
        *optional(sa.BigInteger, "guid", "link", "title", "date", "row_hash"),
        *required(sa.Boolean, "guid_repeats", "link_repeats"),
    )
    op.create_index("entries_by_guid", "entries", ["source", "guid"])
    op.create_index("entries_by_link", "entries", ["source", "link"])
    op.create_index("entries_by_row", "entries", ["source", "row_hash"])
    op.create_table(
        "seen_filters",
        *primary(sa.Text, "scope"),
        *primary(sa.BigInteger, "node"),
        *required(sa.SmallInteger, "keys"),
        *required(sa.LargeBinary, "bits"),
    )


def _create_sites() -> None:
    op.create_table(
        "sites",
        *primary(sa.Text, "name"),
        *required(sa.Double, "full_at", "rate"),
        *required(sa.Boolean, "has_queue"),
        *required(sa.Double, "slowdown", default=sa.text("1")),
        *required(sa.Double, "paused_until", "crawl_delay", default=sa.text("0")),
        *required(sa.Boolean, "answers", default=sa.false()),
    )
    create_partial_index("sites_with_queue", "sites", ["name"], "has_queue")
    create_partial_index("sites_slowed", "sites", ["full_at"], "slowdown > 1")
    op.create_table("site_sources", *primary(sa.Text, "site", "source"))
    op.create_table(
        "robots", *primary(sa.Text, "origin"), *required(sa.Text, "text"), *required(sa.Double, "fetched_at")
    )


def _create_status() -> None:
    op.create_table(
        "source_stats",
        *primary(sa.Text, "name"),
        *required(sa.BigInteger, "documents", "pending", "retrying", "failed"),
        *optional(sa.Double, "polled_at"),
        *optional(sa.BigInteger, "polled_rules"),
        *optional(sa.Text, "poll_error", "last_failure"),
        *optional(sa.BigInteger, "expired_up_to"),
        *optional(sa.LargeBinary, "history"),
    )
    op.create_table(
        "stages",
        *primary(sa.Text, "name"),
        *required(sa.Integer, "workers", "leased"),
        *optional(sa.Text, "problem"),
        *required(sa.Double, "seen_at"),
        *optional(sa.Text, "worker_names"),
    )
    op.create_table(
        "backlogs", *primary(sa.Text, "backend", "source", "kind"), *required(sa.BigInteger, "tasks")
    )
    op.create_table(
        "shortages",
        *primary(sa.Text, "backend", "source"),
        *required(sa.BigInteger, "queued"),
        *optional(sa.Text, "lack"),
    )
