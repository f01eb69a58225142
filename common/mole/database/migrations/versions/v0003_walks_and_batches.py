"""Requests with variables, walks of `next`, deletion, numbered writes, and batches in the inbox."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("variables", sa.LargeBinary))
    op.add_column("tasks", sa.Column("walk", sa.LargeBinary))
    op.add_column("tasks", sa.Column("deleted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("tasks", sa.Column("written", sa.BigInteger))
    op.add_column("tasks", sa.Column("document_hash", sa.BigInteger))
    op.execute("UPDATE tasks SET written = id WHERE has_document")
    where = sa.text("written IS NOT NULL")
    op.create_index("tasks_written", "tasks", ["written"], sqlite_where=where, postgresql_where=where)
    op.add_column("inbox", sa.Column("batch", sa.LargeBinary))
    op.add_column("inbox", sa.Column("size", sa.Integer))
    op.create_index("inbox_by_action", "inbox", ["action", "id"])
    op.add_column("source_stats", sa.Column("expired_up_to", sa.BigInteger))
