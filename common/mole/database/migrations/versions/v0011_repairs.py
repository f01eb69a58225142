"""Proposed and applied repairs of rules, and a quick way to the sources that may need one."""

import sqlalchemy as sa
from alembic import op

from mole.database.migrations.ddl import create_partial_index, optional, primary, required

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table("repairs", *primary(sa.Text, "scope"), *optional(sa.LargeBinary, "proposal", "applied"))
    # Each source's next poll sets it.
    op.add_column("source_stats", *required(sa.Boolean, "may_be_flagged", default=sa.false()))
    create_partial_index("source_stats_flagged", "source_stats", ["name"], "may_be_flagged")
