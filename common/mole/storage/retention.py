"""`keep_pages`: deleting kept responses once they are old."""

from mole.database.clock import read_clock
from mole.database.sources import read_sources
from mole.storage.storage import Storage


def expire_responses(storage: Storage, now: float) -> None:
    with storage.archive.responses() as responses:
        scopes = list(responses.scopes())
    with storage.database.transaction(read_only=True) as connection:
        sources = [row.source for row in read_sources(connection) if row.source] if scopes else []
        clock = read_clock(connection, now)
    clock.advance(now)  # no scheduler may have seen yet that it has jumped
    number = clock.number(clock.trusted(now))
    keeps = {source.own_scope: source.keeps_pages_for for source in sources}
    for scope in scopes:
        storage.archive.expire_responses(scope, number, keeps.get(scope))
    storage.archive.tidy(now, number)
