"""Which tables a backup holds, and counting their rows as they pass."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from mole.archive import tables as archive
from mole.backup.format import Rows
from mole.database import tables as database
from mole.storage.storage import Progress

DATABASE_TABLES = (
    database.sources,
    database.inbox,
    database.identities,
    database.tasks,
    database.aliases,
    database.seen_filters,
    database.entries,
    database.sites,
    database.site_sources,
    database.robots,
    database.source_stats,
    database.repairs,
    database.backlogs,
    database.scheduler_state,
    database.alerts,
    database.news,
    database.alert_events,
    database.alert_destinations,
    database.alert_stories,
    database.story_keys,
    database.alert_summaries,
)
ARCHIVE_TABLES = archive.documents, archive.versions, archive.lists
RESPONSES = archive.responses  # by way of `Responses`, since their content may be in a bucket

# These belong to one installation, to its bucket, or to the processes that run on it.
LEFT_OUT = database.installation, database.stages, database.shortages, archive.state, archive.discarded

_SHOW_EVERY = 0.1


class Totals(NamedTuple):
    sources: int
    documents: int
    versions: int  # besides each document's current one
    responses: int

    @classmethod
    def of(cls, rows: Mapping[str, int], documents: int) -> "Totals":
        return cls(rows[database.sources.name], documents, rows[archive.versions.name], rows[RESPONSES.name])


class Tally:
    def __init__(self, verb: str, expected: Mapping[str, int], progress: Progress) -> None:
        self._verb, self._expected, self._progress = verb, expected, progress
        self.rows: Counter[str] = Counter()

    def counting(self, chunks: Iterable[Rows]) -> Iterator[Rows]:
        show_at = 0.0
        for chunk in chunks:
            yield chunk
            self.rows[table := chunk.table] += len(chunk.rows)
            chunk.rows.clear()  # or a large response would stay in memory beside the next
            if (now := time.monotonic()) >= show_at:
                show_at, what = now + _SHOW_EVERY, table.removeprefix("archive_").replace("_", " ")
                self._progress(
                    f"{self._verb} {what}: {self.rows[table]:,} of {self._expected.get(table, 0):,}"
                )
