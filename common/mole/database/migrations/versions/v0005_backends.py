"""The tasks that wait for a browser or an app, and the backends that no fetcher offers."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "backlogs",
        sa.Column("backend", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("tasks", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "shortages",
        sa.Column("backend", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("queued", sa.BigInteger, nullable=False),
        sa.Column("lack", sa.Text),
    )
