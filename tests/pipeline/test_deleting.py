"""`mole delete`, against writes that come late."""

import time
from contextlib import closing

from sqlalchemy import select

from mole.archive.versions import Change
from mole.archive.writing import Delivered
from mole.database.engine import Database
from mole.database.tables import tasks
from mole.index import Address, Write
from mole.settings import Settings
from mole.storage.storage import Storage
from tests.support.pages import story_site
from tests.support.recipes import poll


def test_a_page_that_is_delivered_again_does_not_bring_a_deleted_document_back(mole, origin):
    mole.apply({"name": "s", "url": story_site(origin, 1)})
    poll(mole, origin)
    [stored], settings = mole.documents(), Settings.from_environment(mole.environment)
    with Database(settings).session() as session, session.transaction(read_only=True) as connection:
        lease = connection.scalar(select(tasks.c.lease).where(tasks.c.key == bytes.fromhex(stored["id"])))
    with closing(Storage.of(settings)) as storage:
        [document] = storage.index.read([address := Address(stored["id"], stored["first_seen"])])
        assert "Deleted 1 document" in mole("delete", "--id", stored["id"]).stdout
        assert storage.index.write([Write(address, lease, document)]) == [None]
        assert storage.index.read([address]) == [None]
        [write] = storage.archive.write([Delivered(Change(address, lease, document))], time.time())
    assert write.document is None and mole.documents() == []
