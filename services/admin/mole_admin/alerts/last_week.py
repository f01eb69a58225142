"""What an alert would have matched in the last seven days."""

import re
from typing import NamedTuple

from mole.alerts.model import Alert
from mole.documents import Document
from mole.index import Filter
from mole.index.conditions import parse_conditions
from mole.index.facets import Counting
from mole.index.highlighting import match_pattern, snippet
from mole.index.query_parser import parse_query
from mole.storage.storage import Storage
from mole.units import format_time
from mole_admin.documents.search import MOST_COUNTED, Search, find_in_a_whole_index

_WEEK = 7 * 86_400
_SHOWN, _MOST_LOOKED_AT = 8, 200
_COUNTING = Counting(enough=MOST_COUNTED)


class Matches(NamedTuple):
    kind: str  # "new" or "changed"
    total: int
    may_be_more: bool
    latest: list[tuple[Document, str]]  # each with its snippet
    pattern: re.Pattern[str]


def matches_last_week(storage: Storage, alert: Alert, now: float) -> list[Matches]:
    where = Filter(alert.sources, conditions=parse_conditions(alert.where), query=parse_query(alert.query))
    start, pattern = format_time(now - _WEEK), match_pattern(where.query)
    found = []
    for kind, find in ("new", _new), ("changed", _changed):
        if kind in alert.when:
            documents, total, may_be_more = find(storage, where, start)
            latest = [(each, snippet(each, pattern)) for each in documents[:_SHOWN]]
            found.append(Matches(kind, total, may_be_more, latest, pattern))
    return found


def _new(storage: Storage, where: Filter, start: str) -> tuple[list[Document], int, bool]:
    search = Search(where._replace(since=start), _SHOWN, sort="newest", counting=_COUNTING)
    results = find_in_a_whole_index(storage, search)
    assert results.counts
    return results.documents, results.counts.total, results.counts.is_partial


def _changed(storage: Storage, where: Filter, start: str) -> tuple[list[Document], int, bool]:
    """The index cannot tell a change from a first version, so the week's own documents are looked through."""
    older = Search(
        where._replace(changed_since=start, before=start), _SHOWN, sort="newest", counting=_COUNTING
    )
    known = find_in_a_whole_index(storage, older)
    recent = find_in_a_whole_index(
        storage, Search(where._replace(since=start), _MOST_LOOKED_AT, sort="newest", counting=_COUNTING)
    )
    changed = [each for each in recent.documents if (each.version or 1) > 1]
    documents = sorted(changed + known.documents, key=lambda each: each.changed_at or "", reverse=True)
    assert known.counts
    return documents, known.counts.total + len(changed), recent.has_more or known.counts.is_partial
