"""Alerts with their outbox, and what a task must know to tell news from a backlog."""

import sqlalchemy as sa
from alembic import op

from mole.database.migrations.ddl import optional, primary, required
from mole.database.tables import ROW_ID

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("tasks", *optional(sa.Integer, "version"))
    op.add_column("tasks", *optional(sa.SmallInteger, "cause"))
    op.create_table(
        "alerts",
        *primary(sa.Text, "name"),
        *required(sa.Text, "spec", "feed_key"),
        *required(sa.Double, "created_at", "saved_at", "digested_at"),
        *required(sa.BigInteger, "cursor", "last_event", "released"),
        *optional(sa.LargeBinary, "problems"),
    )
    op.create_table(
        "news",
        *primary(ROW_ID, "number"),
        *required(sa.LargeBinary, "key"),
        *required(sa.Text, "source"),
        *required(sa.Integer, "known_version", "version"),
        *optional(sa.SmallInteger, "cause"),
    )
    op.create_table(
        "alert_events",
        *primary(sa.Text, "alert"),
        *primary(sa.BigInteger, "number"),
        *required(sa.LargeBinary, "event"),
    )
    op.create_table(
        "alert_destinations",
        *primary(sa.Text, "alert", "destination"),
        *required(sa.BigInteger, "delivered", "attempted"),
        *required(sa.Integer, "failures"),
        *required(sa.Double, "retry_at"),
        *optional(sa.Double, "failing_since", "delivered_at"),
        *optional(sa.Text, "error"),
        *optional(sa.LargeBinary, "log"),
    )
    op.create_table(
        "alert_stories",
        *primary(sa.LargeBinary, "key"),
        *primary(sa.Text, "alert"),
        *required(sa.Double, "told_at"),
    )
    op.create_index("alert_stories_by_age", "alert_stories", ["told_at"])
    op.create_table(
        "story_keys",
        *primary(sa.BigInteger, "lookup"),
        *primary(sa.LargeBinary, "key"),
        *required(sa.SmallInteger, "place"),
        sqlite_with_rowid=False,
    )
    op.create_index("story_keys_by_document", "story_keys", ["key"])
    op.create_table(
        "alert_summaries",
        *primary(sa.Text, "alert", "source"),
        *primary(sa.SmallInteger, "cause"),
        *required(sa.BigInteger, "first_write", "count"),
        *required(sa.LargeBinary, "examples"),
        *required(sa.Double, "added_at"),
        *required(sa.Boolean, "is_told"),
    )
