"""The installation's id, and what tasks need for reading kept responses again."""

import secrets

import sqlalchemy as sa
from alembic import op

from mole.database.migrations.ddl import optional, primary, required

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for column in (*optional(sa.BigInteger, "listed_in"), *optional(sa.LargeBinary, "reread")):
        op.add_column("tasks", column)
    table = op.create_table(
        "installation", *primary(sa.BigInteger, "id"), *required(sa.Boolean, "has_archive")
    )
    op.bulk_insert(table, [{"id": secrets.randbits(63), "has_archive": False}])
