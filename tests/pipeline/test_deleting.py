"""`mole delete`, against writes that come late."""

from contextlib import closing

from sqlalchemy import select

from mole.database.engine import Database
from mole.database.tables import tasks
from mole.index import Address, Write, open_index
from mole.settings import Settings
from tests.support.pages import story_site
from tests.support.recipes import poll


def test_a_page_that_is_delivered_again_does_not_bring_a_deleted_document_back(mole, origin):
    mole.apply({"name": "s", "url": story_site(origin, 1)})
    poll(mole, origin)
    [stored], settings = mole.documents(), Settings.from_environment(mole.environment)
    with Database(settings).session() as session, session.transaction(read_only=True) as connection:
        lease = connection.scalar(select(tasks.c.lease).where(tasks.c.key == bytes.fromhex(stored["id"])))
    with closing(open_index(settings)) as index:
        [document] = index.read([address := Address(stored["id"], stored["first_seen"])])
        assert "Deleted 1 document" in mole("delete", "--id", stored["id"]).stdout
        assert index.write([Write(address, lease, document)]) == [None]
        assert index.read([address]) == [None]
