"""Filling a Mole with many sources and documents, as a crawl of a month would leave it."""

import time
from collections import Counter
from contextlib import closing
from hashlib import md5

from sqlalchemy import delete, insert

from benchmarks.support.story_sites import Writer
from mole.archive.versions import Change
from mole.archive.writing import Delivered
from mole.database.bulk import chunks
from mole.database.tables import State, inbox, source_stats, sources, tasks
from mole.documents import Document
from mole.index import Address
from mole.keys import url_hash
from mole.settings import Settings
from mole.source_history.history import History
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write

_MONTH = 30 * 86_400
_ONE_FAILS_IN = 50  # of the sources' polls, and of the tasks


def key_of(number: int) -> bytes:
    return md5(b"%d" % number).digest()


def fill(settings: Settings, source_count: int, document_count: int) -> None:
    """The source `s0` has a quarter of the documents. One in a thousand has the word `rare`."""
    now, writer = time.time(), Writer()
    names = [f"s{number // 4 * 3 % source_count if number % 4 else 0}" for number in range(document_count)]
    failed = Counter(names[:: _ONE_FAILS_IN + 1])
    with closing(Storage.of(settings)) as storage:
        prepare_to_write(storage)
        for numbers in chunks(range(document_count), 5000):
            changes, rows = [], []
            for number in numbers:
                seen = int(now - _MONTH * (1 - number / document_count))
                address = Address.of_task(key_of(number), seen)
                document = _document(address, number, names[number], writer)
                changes.append(Delivered(Change(address, 1, document)))
                rows.append(_task(number, document, seen))
            storage.index.write(storage.archive.write(changes, now))
            with storage.database.transaction() as connection:
                connection.execute(insert(tasks).returning(tasks.c.id), rows)
        storage.index.refresh()
        documents = Counter(names)
        with storage.database.transaction() as connection:
            for numbers in chunks(range(source_count), 5000):
                urls = [{"name": f"s{n}", "url": f"https://s{n}.example/feed"} for n in numbers]
                stats = [_stats(n, documents[f"s{n}"], failed[f"s{n}"], now) for n in numbers]
                connection.execute(insert(sources).returning(sources.c.name), urls)
                connection.execute(insert(source_stats).returning(source_stats.c.name), stats)
            connection.execute(delete(inbox))  # a scheduler would have taken them in
            connection.exec_driver_sql("ANALYZE")


def _document(address: Address, number: int, source: str, writer: Writer) -> Document:
    return Document(
        **address._asdict(),
        source=source,
        sources=[source],
        url=f"https://{source}.example/{number}",
        site=f"{source}.example",
        title=f"Story {number} {writer.words(6)}",
        text=writer.words(60) + (" rare" if number % 1000 == 0 else ""),
        author=f"Author {number % 300}",
        published_at=address.first_seen,
        language=("en", "de", "fr")[number % 3],
        tags=[f"topic{number % 40}"],
        fields={"price": number % 500},
    )


def _task(number: int, document: Document, seen: int) -> dict[str, object]:
    has_failed = number % (_ONE_FAILS_IN + 1) == 0
    return {
        **{"id": number + 1, "written": number + 1, "key": key_of(number), "first_seen": seen},
        **{"source": document.source, "sources": document.source, "site": document.site},
        **{"url": document.url, "url_hash": url_hash(document.url or "")},
        **{"state": State.FAILED if has_failed else State.DONE, "error": "HTTP 404" if has_failed else None},
        **{"kind": "auto:article", "parent": 1, "has_document": True},
        **dict.fromkeys(("needs_fetch", "needs_write"), False),
        **dict.fromkeys(("priority", "poll", "lease", "due", "attempts"), 0),
    }


def _stats(number: int, documents: int, failed: int, now: float) -> dict[str, object]:
    history, has_failed = History(), number % _ONE_FAILS_IN == 1
    for day in reversed(range(0, 30, 3)):
        history.note_arrivals(1 + (number + day) % 7, now - day * 86_400)
    return {
        **{"name": f"s{number}", "documents": documents, "pending": 0, "retrying": 0, "failed": failed},
        **{"polled_at": now - number % 1800, "history": history.pack()},
        **{"poll_error": "HTTP 503" if has_failed else None, "may_be_flagged": has_failed},
    }
