"""Proposed and applied repairs of rules, and a quick way to the sources that may need one."""

import sqlalchemy as sa
from alembic import op

from mole.database.migrations.ddl import create_partial_index, optional, primary, required

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table("repairs", *primary(sa.Text, "scope"), *optional(sa.LargeBinary, "proposal", "applied"))
    op.add_column("source_stats", *required(sa.Boolean, "may_be_flagged", default=sa.false()))
    op.execute("UPDATE source_stats SET may_be_flagged = true")  # until each source's next poll
    create_partial_index("source_stats_flagged", "source_stats", ["name"], "may_be_flagged")
