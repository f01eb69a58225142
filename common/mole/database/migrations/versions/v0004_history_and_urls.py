"""Each source's history, the workers' names, and finding tasks by URL and by failure."""

import msgspec
import sqlalchemy as sa
from alembic import op

from mole.keys import url_hash

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("source_stats", sa.Column("history", sa.LargeBinary))
    op.add_column("stages", sa.Column("worker_names", sa.Text))
    op.add_column("tasks", sa.Column("url_hash", sa.BigInteger))
    op.add_column("tasks", sa.Column("link_hash", sa.BigInteger))
    _hash_urls(op.get_bind())
    for name, columns, condition in (
        ("tasks_by_url", ["url_hash"], "url_hash IS NOT NULL"),
        ("tasks_by_link", ["link_hash"], "link_hash IS NOT NULL"),
        ("tasks_troubled", ["source", "id"], "error IS NOT NULL"),
    ):
        where = sa.text(condition)
        op.create_index(name, "tasks", columns, sqlite_where=where, postgresql_where=where)


def _hash_urls(connection: sa.Connection) -> None:
    read = sa.text('SELECT id, url, "row" FROM tasks WHERE id > :after ORDER BY id LIMIT 1000')
    write = sa.text("UPDATE tasks SET url_hash = :url, link_hash = :link WHERE id = :id")
    after = 0
    while tasks := connection.execute(read, {"after": after}).all():
        hashes = []
        for task, url, row in tasks:
            link = msgspec.msgpack.decode(row)["fields"].get("url") if row else None
            link_hash = url_hash(link) if link and link != url else None
            hashes.append({"id": task, "url": url and url_hash(url), "link": link_hash})
        connection.execute(write, hashes)
        after = tasks[-1].id
