"""Fixtures that tell how much of the database each statement reads."""

import re
import sqlite3
from collections import Counter

import pytest
from sqlalchemy import Engine, event


@pytest.fixture
def steps(monkeypatch):
    """SQLite's steps in each statement, but for those that read only tables of sources."""
    counts, connect = Counter(), sqlite3.connect

    def watched(*arguments, **options):
        connection, running = connect(*arguments, **options), [""]

        def count():
            if not re.search(r"FROM (sources|source_stats)\b(?!.*tasks)", running[0], re.DOTALL):
                counts[running[0]] += 100

        connection.set_trace_callback(lambda statement: running.__setitem__(0, statement))
        connection.set_progress_handler(count, 100)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    return counts


@pytest.fixture
def rows():
    """The rows of `tasks` that PostgreSQL reads for each statement."""
    counts = Counter()

    def rows_read(plan):
        removed = plan.get("Rows Removed by Filter", 0) + plan.get("Rows Removed by Index Recheck", 0)
        own = (plan["Actual Rows"] + removed) * plan["Actual Loops"] * (plan.get("Relation Name") == "tasks")
        return own + sum(map(rows_read, plan.get("Plans", ())))

    def explain(connection, cursor, statement, parameters, *_):
        if connection.dialect.name == "postgresql" and "FROM tasks" in statement:
            cursor.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters)
            counts[statement] += rows_read(cursor.fetchone()[0][0]["Plan"])

    event.listen(Engine, "before_cursor_execute", explain)
    yield counts
    event.remove(Engine, "before_cursor_execute", explain)
