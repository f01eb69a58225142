"""Moving the stored times along with a clock that has stepped back, so that every wait keeps its length."""

import logging

from sqlalchemy import Column, Connection, TextClause, func, select, text, update

from mole.clock import Clock
from mole.database.clock import save_clock
from mole.database.tables import (
    IS_LEASED,
    IS_PARKED,
    IS_QUEUED,
    IS_TROUBLED,
    IS_WAITING,
    robots,
    sites,
    source_stats,
    tasks,
)
from mole.units import format_time, rough_duration

log = logging.getLogger(__name__)

# Each task that may yet wait for its `due` is in one of these partial indices, and in only one.
_UNFINISHED = IS_QUEUED, IS_LEASED, IS_WAITING, IS_PARKED
_TASKS = *_UNFINISHED, f"{IS_TROUBLED} AND NOT ({' OR '.join(_UNFINISHED)})"


def follow_step_back(connection: Connection, clock: Clock, now: float) -> None:
    """Past times in `tasks` stay as they are, since there may be billions. See `Clock.first_seen`."""
    back = clock.last_read - now
    log.warning(
        "the clock has gone back by %s, from %s to %s. All waits have been moved with it",
        rough_duration(back),
        format_time(clock.last_read),
        format_time(now),
    )

    def move(column: Column[float], *where: TextClause) -> None:
        connection.execute(update(column.table).where(*where, column > now).values({column: column - back}))

    for where in _TASKS:
        move(tasks.c.due, text(where))
    for column in sites.c.full_at, sites.c.paused_until, robots.c.fetched_at, source_stats.c.polled_at:
        move(column)
    clock.step_back(now, connection.scalar(select(func.max(tasks.c.id))) or 0)
    save_clock(connection, clock)
