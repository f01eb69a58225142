"""The notes in a source's status: what its work waits for, short of a fault."""

import shlex
from collections.abc import Iterator

from mole.clock import is_recent
from mole.source_history.history import History
from mole.spec.model import Source
from mole.units import count_of, format_minute, format_time, rough_duration
from mole_admin.stores.sites import Site

_MOST_SITES_NAMED = 3
_TURNOVER_NOTED_FOR = 7 * 86_400


def describe_slowdown(site: Site, now: float) -> str:
    if site.paused_until > now:
        until, left = format_time(site.paused_until), rough_duration(site.paused_until - now)
        return f"{site.name} has asked for a pause, until {until} ({left} from now)"
    return f"{site.name} has been giving errors, so it is asked {site.slowdown:.2g} times less often for now"


def notes_on(source: Source, history: History, slowed: list[Site], now: float) -> Iterator[str]:
    polls = history.polls
    if moved_to := polls.moved_to(source):
        yield f"its URL has moved for good, and is polled at {moved_to}"
    if polls.successor:
        yield f'its feed says that it has moved to {polls.successor}. To follow it, make that the "url"'
    if polls.turned_over_at and is_recent(polls.turned_over_at, _TURNOVER_NOTED_FOR, now):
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
    yield from (describe_slowdown(site, now) for site in slowed[:_MOST_SITES_NAMED])
    if (more := len(slowed) - _MOST_SITES_NAMED) > 0:
        yield f"errors have slowed {count_of(more, 'more site')}"
