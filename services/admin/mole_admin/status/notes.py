"""What a source's work is waiting for, short of a fault, and when it will be done."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from mole.clock import is_recent
from mole.database.tables import IS_SLOWED, site_sources, sites
from mole.source_history.history import History
from mole.spec.model import DEFAULT_RATE, Source
from mole.units import count_of, format_minute, format_time, rough_duration

_MOST_SITES_NAMED = 3
_TURNOVER_TOLD_FOR = 7 * 86_400


class Restraint(NamedTuple):
    """On a site that has been giving errors."""

    site: str
    slowdown: float
    paused_until: float

    def describe(self, now: float) -> str:
        if self.paused_until > now:
            left = rough_duration(self.paused_until - now)
            return (
                f"{self.site} has asked for a pause, until {format_time(self.paused_until)} ({left} from now)"
            )
        return (
            f"{self.site} has been giving errors, so it is asked {self.slowdown:.2g} times less often for now"
        )


def read_restraints(connection: Connection, now: float) -> dict[str, list[Restraint]]:
    """By source, the longest pause first. A site whose bucket is full is not being held back."""
    query = (
        select(site_sources.c.source, sites.c.name, sites.c.slowdown, sites.c.paused_until)
        .join_from(sites, site_sources, site_sources.c.site == sites.c.name)
        .where(text(IS_SLOWED), sites.c.full_at > now)
        .order_by(sites.c.paused_until.desc())
    )
    found = defaultdict(list)
    for source, *restraint in connection.execute(query):
        found[source].append(Restraint(*restraint))
    return found


def seconds_left(
    source: Source, history: History, pending: int, restraints: list[Restraint], now: float
) -> int:
    """At the pace that it has lately had, or else at its rate. What its pages lead to is not foreseen."""
    pending -= max(0, history.links_queued - (history.pages_left(source) or 0))
    pause = max([0, *(each.paused_until - now for each in restraints)])
    rate = (source.rate or DEFAULT_RATE) / min((each.slowdown for each in restraints), default=1)
    return round(pause + pending / (history.throughput.tasks_a_second or rate))


def notes_on(source: Source, history: History, restraints: list[Restraint], now: float) -> Iterator[str]:
    polls = history.polls
    if moved_to := polls.moved_to(source):
        yield f"its URL has moved for good, and is polled at {moved_to}"
    if polls.successor:
        yield f'its feed says that it has moved to {polls.successor}. To follow it, make that the "url"'
    if polls.turned_over_at and is_recent(polls.turned_over_at, _TURNOVER_TOLD_FOR, now):
        yield (
            f"all its items were new at {format_minute(polls.turned_over_at)}, so others may have come"
            ' and gone since the poll before. Shorten "every"'
        )
    if not source.enabled:
        if polls.gone:
            resume = f"mole resume {shlex.quote(source.name)}"
            yield f"paused, since {polls.gone}. It is tried again later. To go on now: {resume}"
        return
    if polls.is_backing_off:
        yield f"its last {polls.failures:,} polls have failed, so it is polled less often until one succeeds"
    if source.crawling and history.pages_left(source) == 0:
        yield f'its crawl has reached "max_pages" ({source.crawling.max_pages:,}). Raise that, and it goes on'
    yield from (each.describe(now) for each in restraints[:_MOST_SITES_NAMED])
    if (more := len(restraints) - _MOST_SITES_NAMED) > 0:
        yield f"errors have slowed {count_of(more, 'more site')}"
