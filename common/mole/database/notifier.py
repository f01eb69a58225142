"""What the notifier keeps of itself: its heartbeat, and the problems that each alert has told."""

from collections.abc import Mapping, Sequence

from msgspec import msgpack
from sqlalchemy import Connection, select

from mole.alerts.events import Problem
from mole.database.bulk import update_many, upsert
from mole.database.tables import alerts, stages

STAGE = "notifier"

_decode_problems = msgpack.Decoder(list[Problem]).decode


def save_heartbeat(connection: Connection, worker: str | None, now: float) -> None:
    """With no worker, it has stopped."""
    row = {"name": STAGE, "workers": int(bool(worker)), "leased": 0, "seen_at": now, "worker_names": worker}
    upsert(connection, stages, [row])


def told_problems(connection: Connection) -> dict[str, list[Problem]]:
    query = select(alerts.c.name, alerts.c.problems).where(alerts.c.problems.is_not(None))
    return {name: _decode_problems(packed) for name, packed in connection.execute(query)}


def save_told_problems(connection: Connection, problems: Mapping[str, Sequence[Problem]]) -> None:
    packed = [msgpack.encode(each) if each else None for each in problems.values()]
    update_many(connection, alerts, {"problems": packed, "name": list(problems)})
