"""The current tables. `migrations/` creates them, and a test holds the two together.

Only the scheduler writes any but `sources`, `inbox`, `installation` and `repairs`, and those of alerts.
Times are seconds since the epoch.
"""

from enum import IntEnum

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    and_,
    false,
    func,
    select,
    text,
    true,
)


class State(IntEnum):
    QUEUED = 0
    FETCHING = 1
    PROCESSING = 2
    WAITING = 3  # for the time of its next attempt
    PARKED = 4  # its source is paused or removed
    DONE = 5
    FAILED = 6
    HELD = 7  # a link beyond its crawl's bounds, which are free to change


class Priority(IntEnum):
    ROBOTS = 0
    POLL = 1
    FOUND = 2
    REQUESTED = 3  # submitted or refetched, and what that leads to
    CRAWLED = 4  # and each number from here on: a crawl's links, in its order
    LAST = 4000


class Cause(IntEnum):
    """Why Mole has read something that is no news in the world. Alerts only sum those up."""

    FIRST_POLL = 1
    BACKFILL = 2
    REREAD = 3  # or a repair, or edited rules


metadata = MetaData()

# In SQLite, only a primary key of type INTEGER is the rowid.
ROW_ID = BigInteger().with_variant(Integer(), "sqlite")
# Not jsonb, which reorders keys: the first kind under `pages` reads the source's own URL.
_Json = Text().with_variant(JSON(none_as_null=True), "postgresql")


def _partial_index(name: str, *columns: str, where: str) -> Index:
    # The migrations give PostgreSQL the same condition. Naming it here would import its dialect, in 80 ms.
    return Index(name, *columns, sqlite_where=text(where))


# A planner uses a partial index only if the query repeats its condition as a literal.
IS_QUEUED = f"state = {State.QUEUED}"
IS_LEASED = f"state IN ({State.FETCHING}, {State.PROCESSING})"
IS_WAITING = f"state = {State.WAITING}"
IS_PARKED = f"state = {State.PARKED}"
IS_WRITTEN = "written IS NOT NULL"
IS_TROUBLED = "error IS NOT NULL"
IS_SLOWED = "slowdown > 1"
MAY_BE_FLAGGED = "may_be_flagged"

sources = Table(
    "sources",
    metadata,
    Column("name", Text, primary_key=True),
    Column("url", Text),
    Column("every_seconds", Double),
    Column("rate", Double),
    Column("burst", Integer),
    Column("concurrency", Integer),
    Column("enabled", Boolean, nullable=False, server_default=true()),
    Column("spec", _Json),
)

# One row: see installation.py.
installation = Table(
    "installation",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("has_archive", Boolean, nullable=False),
)

# Requests to the scheduler. Triggers on `sources` add "reload"; with no source, it means all.
inbox = Table(
    "inbox",
    metadata,
    Column("id", ROW_ID, primary_key=True),
    Column("action", Text, nullable=False),
    Column("source", Text),
    Column("batch", LargeBinary),  # see commands.py
    Column("size", Integer),  # the tasks that the batch will queue
    Index("inbox_by_action", "action", "id"),
    Index("inbox_by_source", "action", "source", "id", "size"),  # so that counting reads no batch
)

# The rules by which each source's items were stored: see identities.py.
identities = Table(
    "identities",
    metadata,
    Column("name", Text, primary_key=True),
    Column("scope", Text),  # where its keys are made with another name than its own
    Column("rules", LargeBinary, nullable=False),
    _partial_index("identities_moved", "scope", where="scope IS NOT NULL"),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", ROW_ID, primary_key=True, autoincrement=False),
    Column("key", LargeBinary, nullable=False),
    Column("kind", Text, nullable=False),
    Column("first_seen", Double, nullable=False),
    Column("parent", BigInteger),
    Column("source", Text, nullable=False),
    Column("sources", Text, nullable=False),
    Column("url", Text),
    Column("row", LargeBinary),
    Column("row_hash", BigInteger),
    Column("watch_hash", BigInteger),
    Column("modified", BigInteger),
    Column("priority", SmallInteger, nullable=False),
    Column("poll", BigInteger, nullable=False),
    Column("state", SmallInteger, nullable=False),
    Column("site", Text, nullable=False),  # its queue, while it waits for a fetch: see queue_names.py
    Column("needs_fetch", Boolean, nullable=False),
    Column("needs_write", Boolean, nullable=False),
    Column("has_document", Boolean, nullable=False),
    Column("lease", BigInteger, nullable=False),
    Column("due", Double, nullable=False),
    Column("attempts", SmallInteger, nullable=False),
    Column("error", Text),
    Column("hop", LargeBinary),  # a RedirectChain
    Column("page_fields", Text),
    Column("validators", LargeBinary),
    Column("fetched_at", Double),
    Column("variables", LargeBinary),
    Column("walk", LargeBinary),  # a PageCursor
    Column("deleted", Boolean, nullable=False, server_default=false()),
    Column("written", BigInteger),
    Column("document_hash", BigInteger),
    Column("link_hash", BigInteger),
    Column("url_hash", BigInteger),
    Column("trail", LargeBinary),  # a CrawlState
    Column("times_set_aside", SmallInteger, nullable=False, server_default=text("0")),
    Column("digest", LargeBinary),
    Column("text_hash", BigInteger),
    Column("listed_in", BigInteger),
    Column("reread", LargeBinary),
    Column("version", Integer),
    Column("cause", SmallInteger),
    Index("tasks_by_key", "key", unique=True),
    Index("tasks_by_source", "source", "id"),
    _partial_index("tasks_queued", "site", "priority", "due", "id", where=IS_QUEUED),
    _partial_index("tasks_leased", "id", where=IS_LEASED),
    _partial_index("tasks_waiting", "due", where=IS_WAITING),
    _partial_index("tasks_parked", "site", "id", where=IS_PARKED),
    _partial_index("tasks_written", "written", where=IS_WRITTEN),
    _partial_index("tasks_troubled", "source", "id", where=IS_TROUBLED),
    _partial_index("tasks_by_url", "url_hash", where="url_hash IS NOT NULL"),
    _partial_index("tasks_by_link", "link_hash", where="link_hash IS NOT NULL"),
    _partial_index("tasks_by_text", "text_hash", where="text_hash IS NOT NULL"),
)

# What `mole submit --replace` drops. `Task.is_unfetched_submission` says the same.
IS_UNFETCHED_SUBMISSION = and_(
    tasks.c.state.in_((State.QUEUED, State.WAITING, State.PARKED)),
    tasks.c.priority == Priority.REQUESTED,
    tasks.c.sources == tasks.c.source,
    tasks.c.needs_fetch,
    *(tasks.c[name].is_(None) for name in ("parent", "row", "walk", "fetched_at", "written")),
)
LAST_WRITTEN = select(func.max(tasks.c.written)).where(text(IS_WRITTEN))

# More keys for a task: where its redirects ended, and tasks that turned out to be the same page.
aliases = Table(
    "aliases",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("task_key", LargeBinary, nullable=False),
    Index("aliases_by_task", "task_key"),
)

# The keys of compacted tasks: see seen_filter.py.
seen_filters = Table(
    "seen_filters",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("node", BigInteger, primary_key=True, autoincrement=False),
    Column("keys", SmallInteger, nullable=False),
    Column("bits", LargeBinary, nullable=False),
)

# Each feed entry that a source has shown, as fingerprints.
entries = Table(
    "entries",
    metadata,
    Column("source", Text, primary_key=True),
    Column("task_key", LargeBinary, primary_key=True),
    Column("guid", BigInteger),
    Column("link", BigInteger),
    Column("title", BigInteger),
    Column("date", BigInteger),
    Column("guid_repeats", Boolean, nullable=False),
    Column("link_repeats", Boolean, nullable=False),
    Column("row_hash", BigInteger),
    Index("entries_by_guid", "source", "guid"),
    Index("entries_by_link", "source", "link"),
    Index("entries_by_row", "source", "row_hash"),
    Index("entries_by_title", "source", "title"),
)

# A row for each site queue. All those of a site show its one token bucket.
sites = Table(
    "sites",
    metadata,
    Column("name", Text, primary_key=True),
    Column("full_at", Double, nullable=False),
    Column("rate", Double, nullable=False),
    Column("has_queue", Boolean, nullable=False),
    Column("slowdown", Double, nullable=False, server_default=text("1")),
    Column("paused_until", Double, nullable=False, server_default=text("0")),
    Column("crawl_delay", Double, nullable=False, server_default=text("0")),
    Column("answers", Boolean, nullable=False, server_default=false()),
    _partial_index("sites_with_queue", "name", where="has_queue"),
    _partial_index("sites_slowed", "full_at", where=IS_SLOWED),
)

# The sources whose tasks have reached a site, and whose limits therefore cover it.
site_sources = Table(
    "site_sources",
    metadata,
    Column("site", Text, primary_key=True),
    Column("source", Text, primary_key=True),
)

robots = Table(
    "robots",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("text", Text, nullable=False),
    Column("fetched_at", Double, nullable=False),
)

# Kept up as tasks change, so that `mole status` never has to count the frontier.
source_stats = Table(
    "source_stats",
    metadata,
    Column("name", Text, primary_key=True),
    Column("documents", BigInteger, nullable=False),
    Column("pending", BigInteger, nullable=False),
    Column("retrying", BigInteger, nullable=False),
    Column("failed", BigInteger, nullable=False),
    Column("polled_at", Double),
    Column("polled_rules", BigInteger),
    Column("poll_error", Text),
    Column("last_failure", Text),
    Column("expired_up_to", BigInteger),  # the id of the last task that `keep` has dealt with
    Column("history", LargeBinary),  # see mole.source_history
    Column("may_be_flagged", Boolean, nullable=False, server_default=false()),  # spares reading every history
    _partial_index("source_stats_flagged", "name", where=MAY_BE_FLAGGED),
)

# What would mend a flagged source's rules, and what has: see repairs.py.
repairs = Table(
    "repairs",
    metadata,
    Column("scope", Text, primary_key=True),  # its source's, which outlasts a rename
    Column("proposal", LargeBinary),
    Column("applied", LargeBinary),
)

# How many tasks are queued for any backend but plain HTTP, or out with one.
backlogs = Table(
    "backlogs",
    metadata,
    Column("backend", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("tasks", BigInteger, nullable=False),
)

# The sources that wait for a backend which no fetcher offers, as the scheduler last saw it.
shortages = Table(
    "shortages",
    metadata,
    Column("backend", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("queued", BigInteger, nullable=False),
    Column("lack", Text),
)

# What the scheduler remembers that belongs to no source, task or site.
scheduler_state = Table(
    "scheduler_state",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

# The workers of each service, as the scheduler last saw them.
stages = Table(
    "stages",
    metadata,
    Column("name", Text, primary_key=True),
    Column("workers", Integer, nullable=False),
    Column("leased", Integer, nullable=False),
    Column("problem", Text),
    Column("seen_at", Double, nullable=False),
    Column("worker_names", Text),  # one on each line
)

# See alerts.py. An alert's events are numbered from 1.
alerts = Table(
    "alerts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("spec", Text, nullable=False),
    Column("feed_key", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("saved_at", Double, nullable=False),
    Column("cursor", BigInteger, nullable=False),  # news up to this number is older than the alert
    Column("last_event", BigInteger, nullable=False),
    Column("released", BigInteger, nullable=False),  # the events after this one wait for a digest
    Column("digested_at", Double, nullable=False),
    Column("problems", LargeBinary),  # those that it has told of
)

# The new versions of documents that the notifier is yet to match: see news.py.
news = Table(
    "news",
    metadata,
    Column("number", ROW_ID, primary_key=True, autoincrement=False),  # that of its write
    Column("key", LargeBinary, nullable=False),
    Column("source", Text, nullable=False),
    Column("known_version", Integer, nullable=False),
    Column("version", Integer, nullable=False),
    Column("cause", SmallInteger),
)

# The outbox, and what has lately left it: see alert_events.py.
alert_events = Table(
    "alert_events",
    metadata,
    Column("alert", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("event", LargeBinary, nullable=False),
)

alert_destinations = Table(
    "alert_destinations",
    metadata,
    Column("alert", Text, primary_key=True),
    Column("destination", Text, primary_key=True),
    Column("delivered", BigInteger, nullable=False),  # up to this event
    Column("attempted", BigInteger, nullable=False),  # so that a retry sends the same batch
    Column("failures", Integer, nullable=False),
    Column("retry_at", Double, nullable=False),
    Column("failing_since", Double),
    Column("error", Text),
    Column("delivered_at", Double),
    Column("log", LargeBinary),  # its latest attempts
)

# The documents that each alert has lately told of, by which it knows their copies.
alert_stories = Table(
    "alert_stories",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("alert", Text, primary_key=True),
    Column("told_at", Double, nullable=False),
    Index("alert_stories_by_age", "told_at"),
)

# Hashes of those documents' words: see mole.duplicates.keys.
story_keys = Table(
    "story_keys",
    metadata,
    Column("lookup", BigInteger, primary_key=True, autoincrement=False),
    Column("key", LargeBinary, primary_key=True),
    Column("place", SmallInteger, nullable=False),  # how many had it before
    Index("story_keys_by_document", "key"),
    sqlite_with_rowid=False,
)

# What an alert has matched in a first poll, a backfill or a reread.
alert_summaries = Table(
    "alert_summaries",
    metadata,
    Column("alert", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("cause", SmallInteger, primary_key=True, autoincrement=False),
    Column("first_write", BigInteger, nullable=False),
    Column("count", BigInteger, nullable=False),
    Column("examples", LargeBinary, nullable=False),
    Column("added_at", Double, nullable=False),
    Column("is_told", Boolean, nullable=False),
)
