"""The archive's tables, in a SQLite file of their own or in PostgreSQL beside the others.

A *reading* is the lease of the fetch whose response a version was read from.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from mole.database.tables import ROW_ID

FORMAT = 1

metadata = MetaData()

# One row: see state.py. Every writer locks it first.
state = Table(
    "archive_state",
    metadata,
    Column("format", Integer, primary_key=True, autoincrement=False),
    Column("installation", BigInteger, nullable=False),
    Column("documents", BigInteger, nullable=False),
    Column("copied_up_to", Text),
    Column("index_id", BigInteger),
    Column("index_place", Text),
    Column("index_problem", Text),
    Column("index_lacks", BigInteger, nullable=False),
    Column("bucket", Text),
    Column("sweeps", BigInteger, nullable=False),
    Column("swept_up_to", Text, nullable=False),
    Column("swept_at", Double, nullable=False),
)

# Each document as it is now: see versions.py. A deleted one stays for a while with no body.
documents = Table(
    "archive_documents",
    metadata,
    Column("number", ROW_ID, primary_key=True, autoincrement=False),
    Column("key", LargeBinary, nullable=False),
    Column("first_seen", Text, nullable=False),
    Column("lease", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("changed_at", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("sources", Text, nullable=False),
    Column("source_tags", Text, nullable=False),
    Column("url_hash", BigInteger),
    Column("reading", BigInteger),
    Column("list_scope", Text),
    Column("body", LargeBinary),
    Column("position", BigInteger, nullable=False, server_default="0"),
    Index("archive_documents_by_key", "key", unique=True),
    Index("archive_documents_by_url", "url_hash"),
)

# The versions before the current one.
versions = Table(
    "archive_versions",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("reading", BigInteger),
    Column("list_scope", Text),
    Column("body", LargeBinary, nullable=False),
)

# See responses.py.
responses = Table(
    "archive_responses",
    metadata,
    Column("number", ROW_ID, primary_key=True, autoincrement=False),
    Column("key", LargeBinary, nullable=False),
    Column("lease", BigInteger, nullable=False),
    Column("reading", BigInteger),
    Column("page", Integer, nullable=False),
    Column("is_list", Boolean, nullable=False),
    Column("scope", Text, nullable=False),
    Column("keep_for", Double, nullable=False),
    Column("fetched_at", Double, nullable=False),
    Column("rules", BigInteger, nullable=False),
    Column("items", LargeBinary, nullable=False),
    Column("head", LargeBinary, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("object", Text),  # in the bucket, if that has the content
    Index("archive_responses_by_key", "key", "reading"),
    Index("archive_responses_by_scope", "scope", "lease"),
)

# Objects that are yet to be deleted from the bucket: see cleanup.py.
discarded = Table("archive_discarded", metadata, Column("object", Text, primary_key=True))

# What each page of a list has shown: see lists.py.
lists = Table(
    "archive_lists",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("page", Integer, primary_key=True, autoincrement=False),
    Column("scope", Text, nullable=False),
    Column("lease", BigInteger, nullable=False),
    Column("rules", BigInteger, nullable=False),
    Column("shown", LargeBinary, nullable=False),
    Index("archive_lists_by_lease", "lease"),
)

# Partial indices that both dialects take in these words. Naming PostgreSQL's would import it, in 80 ms.
IS_DELETED = "version = 0"
DELETIONS_INDEX = f"CREATE INDEX archive_deletions ON archive_documents (changed_at) WHERE {IS_DELETED}"
HAS_CHANGED = "version > 1"
CHANGES_INDEX = f"CREATE INDEX archive_changes ON archive_documents (changed_at, number) WHERE {HAS_CHANGED}"
OBJECTS_INDEX = "CREATE INDEX archive_objects ON archive_responses (object) WHERE object IS NOT NULL"
