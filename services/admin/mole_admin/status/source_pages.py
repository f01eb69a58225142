"""One page of the list of sources. It reads only those that are on it."""

from itertools import chain, islice

from mole.database.engine import Connection
from mole_admin.status.sources import SourceHealth, health_in_turn
from mole_admin.stores.source_list import other_names, suspect_names


def page_of_sources(
    connection: Connection, words: str, state: str, offset: int, size: int
) -> list[SourceHealth]:
    """With one more, if there is one. The flagged come first."""
    suspects = suspect_names(connection, words) if state != "paused" else ()
    others = other_names(connection, words, only_paused=state == "paused") if state != "flagged" else ()
    groups = (others, suspects) if state == "ok" else (suspects, others)
    unread = offset if state in ("", "paused") else 0  # the other states are known only by reading
    health = health_in_turn(connection, islice(chain(*groups), unread, None), size + 1)
    matching = (each for each in health if state in ("", each.status.state))
    return list(islice(matching, offset - unread, offset - unread + size + 1))
