"""The scheduler's clock, as it is kept between runs."""

from msgspec import msgpack
from sqlalchemy import Connection, func, select

from mole.clock import Clock
from mole.database.bulk import upsert
from mole.database.tables import scheduler_state, stages, tasks

_NAME = "clock"


def read_clock(connection: Connection, now: float) -> Clock:
    """If none has been saved, the latest time in the tables tells where it stood."""
    if saved := connection.scalar(select(scheduler_state.c.value).where(scheduler_state.c.name == _NAME)):
        return msgpack.decode(saved, type=Clock)
    numbers = connection.execute(select(*map(func.max, tasks.c["lease", "poll", "written"]))).one()
    times = [number / 1e6 for number in numbers if number]
    return Clock(max([*times, *connection.scalars(select(stages.c.seen_at))], default=now))


def save_clock(connection: Connection, clock: Clock) -> None:
    upsert(connection, scheduler_state, [{"name": _NAME, "value": msgpack.encode(clock)}])
