"""The rules by which each source's items were stored, a trigger for renames, and URLs without credentials."""

import sqlalchemy as sa
from alembic import op

from mole.database.migrations.stored_credentials import record_sources_and_hide_credentials

revision = "0009"
down_revision = "0008"

_RENAME = "INSERT INTO inbox (action, source, batch) VALUES ('rename', NEW.name, {});"


def upgrade() -> None:
    op.create_table(
        "identities",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("scope", sa.Text),
        sa.Column("rules", sa.LargeBinary, nullable=False),
    )
    where = sa.text("scope IS NOT NULL")
    op.create_index("identities_moved", "identities", ["scope"], sqlite_where=where, postgresql_where=where)
    trigger = (
        "CREATE TRIGGER sources_renamed AFTER UPDATE ON sources FOR EACH ROW WHEN (OLD.name <> NEW.name)"
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} BEGIN {_RENAME.format('CAST(OLD.name AS BLOB)')} END")
    else:
        op.execute(f"""
            CREATE FUNCTION source_renamed() RETURNS trigger
            LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
            BEGIN {_RENAME.format("convert_to(OLD.name, 'UTF8')")} RETURN NULL; END $$;
            {trigger} EXECUTE FUNCTION source_renamed();
        """)
    record_sources_and_hide_credentials(op.get_bind())
