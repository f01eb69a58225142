"""No page's work grows with the tasks or the documents. It is counted in rows and steps, and not in time."""

import asyncio
import threading
from collections import Counter
from contextlib import closing, suppress

import pytest
from sqlalchemy import insert, select

from mole.archive.versions import Change
from mole.archive.writing import Delivered
from mole.database.bulk import chunks
from mole.database.engine import Database
from mole.database.tables import State, source_stats, sources, tasks
from mole.documents import Document
from mole.index import Address
from mole.keys import url_hash
from mole.settings import Settings
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write
from mole_admin.console.app import serve_console
from mole_admin.console.documents import search
from mole_admin.web.listening import listen
from tests.support.console import Client
from tests.support.programs import free_port

pytestmark = pytest.mark.xdist_group("at size")

DOCUMENTS, SOURCES = 100_000, 2000
BEGAN = 1_700_000_000
MOST_ROWS, MOST_STEPS = DOCUMENTS // 20, DOCUMENTS  # a scan takes several steps for each row


def source_of(number):
    """s0 has half of all, with three failures at its old end. s1 has 5,000, which have all failed."""
    return "s0" if number % 2 == 0 else "s1" if number < 10_000 else f"s{number // 2 % (SOURCES - 2) + 2}"


def has_failed(number):
    return number < 6 or source_of(number) == "s1" or (number % 1001 == 0 and number % 2)


def url_of(number):
    return f"https://example.com/{number}"


def address_of(number):
    return Address.of_task(number.to_bytes(16), BEGAN + number)


PAGES = {
    "/": "Story 99999",
    "/changed": "No document has changed",
    "/sources": "2,000",
    "/sources?q=s1999&state=ok": "s1999",
    "/source?name=s0": "Story 99998",
    "/source?name=s1": "Story 9999",
    "/edit?name=s0": "Edit s0",
    "/search": "Story 99999",
    "/search?offset=40&source=s0": "Story 99918",
    "/search?source=s7&since=2023-01-01": "s7",
    "/search?q=word77": "word77",
    "/search?q=word76&source=s0&where=price>=10": "word76",
    "/search?where=price<3": "Story 2",
    f"/document?id={address_of(77_777).id}": "Story 77777",
    "/failures": "See and retry all of them",
    "/failures?source=s0": url_of(4),
    "/failures?source=s1&before=5000": url_of(4997),
    f"/why?url={url_of(77_777)}": "Story 77777",
    "/why?url=https://example.com/none": "Check every source",
    "/why?url=https://example.com/none&all=true": "has not seen",
    "/status": "Longest queues",
    "/metrics": "s1999",
    "/api/sources": "s1000",
    "/api/status": "s1999",
    "/api/documents?after=90000": "Story 90001",
}


def document_of(number):
    address, title = address_of(number), f"Story {number}"
    return Document(
        **address._asdict(),
        sources=[source_of(number)],
        title=title,
        text=f"word{number % 1000}",
        fields={"price": number},
    )


def task_of(number):
    failed, name = bool(has_failed(number)), source_of(number)
    return {
        **{"id": number + 1, "written": number + 1, "key": number.to_bytes(16), "first_seen": BEGAN + number},
        **{"source": name, "sources": name, "url": url_of(number), "url_hash": url_hash(url_of(number))},
        **{"state": State.FAILED if failed else State.DONE, "error": "HTTP 404" if failed else None},
        **{"kind": "auto:article", "site": "example.com", "parent": 1, "has_document": True},
        **dict.fromkeys(("needs_fetch", "needs_write"), False),
        **dict.fromkeys(("priority", "poll", "lease", "due", "attempts"), 0),
    }


@pytest.fixture
def settings(request, size, tmp_path):
    settings = Settings(tmp_path, request.getfixturevalue("database_url") if size == "cluster" else None)
    with closing(Storage.of(settings)) as storage:
        prepare_to_write(storage)
        for numbers in chunks(range(DOCUMENTS), 10_000):
            changes = [Delivered(Change(address_of(each), 1, document_of(each))) for each in numbers]
            storage.index.write(storage.archive.write(changes, BEGAN))
    names = [f"s{number}" for number in range(SOURCES)]
    failed = Counter(map(source_of, filter(has_failed, range(DOCUMENTS))))
    counts = {"documents": 1, "pending": 0, "retrying": 0}
    with Database(settings).transaction() as connection:
        connection.execute(insert(sources), [{"name": name, "url": url_of(name)} for name in names])
        connection.execute(insert(source_stats), [{"name": n, "failed": failed[n], **counts} for n in names])
        connection.execute(insert(tasks).returning(tasks.c.id), list(map(task_of, range(DOCUMENTS))))
    return settings


@pytest.fixture
def client(settings):
    """In this process, where its statements can be watched."""
    listener, loop = listen("127.0.0.1", free_port()), asyncio.new_event_loop()
    client, serving = Client(listener.url), loop.create_task(serve_console(listener, settings))

    def serve():
        with suppress(asyncio.CancelledError), closing(loop):
            loop.run_until_complete(serving)

    (thread := threading.Thread(target=serve)).start()
    yield client
    loop.call_soon_threadsafe(serving.cancel)
    thread.join()


@pytest.mark.slow
def test_no_page_scans_the_tasks_or_the_documents(settings, client, steps, rows, monkeypatch):
    monkeypatch.setattr(search, "MOST_COUNTED", DOCUMENTS // 200)  # so that it stands out from a scan

    def scanned():
        found = (steps.total() > MOST_STEPS and steps.most_common(2)) or (
            rows.total() > MOST_ROWS and rows.most_common(2)
        )
        steps.clear(), rows.clear()
        return found

    for _ in "with no statistics", "with statistics":
        for path, expected in PAGES.items():
            assert expected in client.html(path), path
            assert not scanned(), path
        with Database(settings).transaction() as connection:
            connection.exec_driver_sql("ANALYZE")
            scanned()
            connection.execute(select(tasks.c.id).where(tasks.c.url == "none")).all()
            assert scanned(), "a scan would go unnoticed"
