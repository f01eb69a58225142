"""A task remembers the latest time of change that a sitemap gave for it."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("modified", sa.BigInteger))
