"""Each task's digest and how often it was set aside, entries by title, and the scheduler's own state."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    never = sa.text("0")
    op.add_column(
        "tasks", sa.Column("times_set_aside", sa.SmallInteger, nullable=False, server_default=never)
    )
    op.add_column("tasks", sa.Column("digest", sa.LargeBinary))
    op.add_column("tasks", sa.Column("text_hash", sa.BigInteger))
    where = sa.text("text_hash IS NOT NULL")
    op.create_index("tasks_by_text", "tasks", ["text_hash"], sqlite_where=where, postgresql_where=where)
    op.create_index("entries_by_title", "entries", ["source", "title"])
    op.create_table(
        "scheduler_state",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.LargeBinary, nullable=False),
    )
