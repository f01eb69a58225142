"""Each site's manners, the trail of a crawled page, and the filters of compacted tasks."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("trail", sa.LargeBinary))
    for name, default in ("slowdown", "1"), ("paused_until", "0"), ("crawl_delay", "0"):
        op.add_column("sites", sa.Column(name, sa.Double, nullable=False, server_default=sa.text(default)))
    op.add_column("sites", sa.Column("answers", sa.Boolean, nullable=False, server_default=sa.false()))
    where = sa.text("slowdown > 1")
    op.create_index("sites_slowed", "sites", ["full_at"], sqlite_where=where, postgresql_where=where)
    op.create_index("inbox_by_source", "inbox", ["action", "source", "id", "size"])
    op.create_index("aliases_by_task", "aliases", ["task_key"])
    op.create_table(
        "seen_filters",
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("node", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("keys", sa.SmallInteger, nullable=False),
        sa.Column("bits", sa.LargeBinary, nullable=False),
    )
